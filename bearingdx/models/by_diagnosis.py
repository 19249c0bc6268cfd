"""`bearingdx.signal.diagnose` as an entrant of the benchmark."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis import diagnose

CLASS_OF = {"inner": "inner_race", "outer": "outer_race", "ball": "ball"}


class ByDiagnosis:
    """It learns nothing, and reads each recording whole. Any other verdict counts as healthy."""

    def fit(self, x: NDArray, y: NDArray) -> None:
        """There is nothing to learn."""

    def predict(
        self,
        x: NDArray,
        recordings: Sequence[tuple[NDArray, float]],
        rpm: NDArray,
        orders: NDArray,
        classes: list[str],
    ) -> list[int]:
        """Each window gets the verdict on its recording."""
        found: dict[int, int] = {}
        for (samples, fs), speed, rates in zip(recordings, rpm, orders, strict=True):
            if id(samples) not in found:
                verdict = diagnose(samples, fs, speed, rates[np.isfinite(rates)]).verdict
                found[id(samples)] = classes.index(CLASS_OF.get(verdict, "healthy"))
        return [found[id(samples)] for samples, _ in recordings]
