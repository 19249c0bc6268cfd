"""`bearingdx.signal.diagnose` as an entrant of the benchmark."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis import diagnose
from bearingdx.signal.diagnosis.scorer import scorer_without

CLASS_OF = {"inner": "inner_race", "outer": "outer_race", "ball": "ball"}


class ByDiagnosis:
    """It reads each recording whole. Any verdict but a race or a ball counts as healthy."""

    def fit(self, x: NDArray, y: NDArray, rigs: list[str]) -> None:
        """Take the scorer that was trained without the rig that is held out."""
        self.never_met = next((rig for rig in scorer_without(None).rigs if rig not in rigs), None)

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
                known = rates[np.isfinite(rates)].tolist() or None
                verdict = diagnose(
                    samples, fs, speed if speed > 0 else None, known, never_met=self.never_met
                ).verdict
                found[id(samples)] = classes.index(CLASS_OF.get(verdict, "healthy"))
        return [found[id(samples)] for samples, _ in recordings]
