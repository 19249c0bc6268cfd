"""The learnt part: a small network that says how like a fault's a family of lines is.

``python -m maintenance.scorer`` trains it again.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.errors import UserError, check_choice

WEIGHTS = Path(__file__).with_name("scorer.json")
# Stored results are keyed by the code that made them, so the code names its weights.
WEIGHTS_SHA256 = "31d969e9b2a0bf8e28dbd9028aaeedae3f2e4d5561b6428f326ecab04a095d0e"


class Scorer(NamedTuple):
    """One hidden layer. `rigs` are the real ones that it learnt from, besides the simulator."""

    rigs: list[str]
    features: list[str]
    first: NDArray
    first_bias: NDArray
    second: NDArray
    second_bias: NDArray

    def scores(self, families: Sequence[Mapping[str, float]]) -> NDArray:
        """For each family's features, the log of the odds that its fault is there."""
        x = np.array([[family[name] for name in self.features] for family in families])
        return np.tanh(x @ self.first + self.first_bias) @ self.second + self.second_bias


@cache
def scorers() -> dict[str, Scorer]:
    """By the rig that each has never met. That of "" has met them all."""
    content = WEIGHTS.read_bytes()
    if hashlib.sha256(content).hexdigest() != WEIGHTS_SHA256:
        raise UserError(f"{WEIGHTS} is damaged. Install bearingdx again.")
    stored = json.loads(content)
    return {
        without: Scorer(one["rigs"], stored["features"], *map(np.array, one["layers"]))
        for without, one in stored["without"].items()
    }


def scorer_without(rig: str | None) -> Scorer:
    """The scorer that has never met a rig; by default, the one that has met them all."""
    if rig is not None:
        check_choice("rig", rig, scorers()[""].rigs)
    return scorers()[rig or ""]
