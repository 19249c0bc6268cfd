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
WEIGHTS_SHA256 = "19d5ad74556ec1e09ba5f5881a6a6508b702c3eab48c666f8d41f0dd1e8ca961"


class Layers(NamedTuple):
    """A network with one hidden layer."""

    first: NDArray
    first_bias: NDArray
    second: NDArray
    second_bias: NDArray

    def log_odds(self, features: NDArray) -> NDArray:
        """The log of the odds that a family's fault is there; the last axis holds its features."""
        return np.tanh(features @ self.first + self.first_bias) @ self.second + self.second_bias


class Thresholds(NamedTuple):
    """Where the verdicts part. Like the weights, they come from the scorer's own rigs alone."""

    to_name: float  # the least score of a fault
    to_clear: float  # below this for every fault, there is "none"
    # With no geometry: the first sidebands' depth over that of their harmonics.
    outer_sidebands: float  # at most
    common_inner_sidebands: float  # at least, at the order of a common bearing's inner race
    inner_sidebands: float  # and at a higher one


class Scorer(NamedTuple):
    """`rigs` are the real ones that it learnt from, besides the simulator."""

    rigs: list[str]
    features: list[str]
    layers: Layers
    thresholds: Thresholds

    def log_odds(self, families: Sequence[Mapping[str, float]]) -> NDArray:
        """For each family's features, the log of the odds that its fault is there."""
        features = [[family[name] for name in self.features] for family in families]
        return self.layers.log_odds(np.array(features))


@cache
def scorers() -> dict[str, Scorer]:
    """By the rig that each has never met. That of "" has met them all."""
    content = WEIGHTS.read_bytes()
    if hashlib.sha256(content).hexdigest() != WEIGHTS_SHA256:
        raise UserError(f"{WEIGHTS} is damaged. Install bearingdx again.")
    stored = json.loads(content)
    return {
        without: Scorer(
            rigs=one["rigs"],
            features=stored["features"],
            layers=Layers(*map(np.array, one["layers"])),
            thresholds=Thresholds(**one["thresholds"]),
        )
        for without, one in stored["without"].items()
    }


def scorer_without(rig: str | None) -> Scorer:
    """The scorer that has never met a rig; by default, the one that has met them all."""
    if rig is not None:
        check_choice("rig", rig, scorers()[""].rigs)
    return scorers()[rig or ""]
