"""How much a score owes to the test windows that happened to be drawn.

Windows are gathered into *units* that are close to independent: blocks of time, recordings or
bearings. Each unit pulls the score up or down, and the squares of those pulls add up to the score's
variance. Two runs that were tested on the same unit are pulled together, and that is what pairs
two models, and what keeps seeds on one test set from counting as new trials.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bearingdx.experiment.predictions import Source, from_text, positions, sources_of
from bearingdx.scores import scores

STRETCHES_PER_BLOCK = 3  # few windows then overlap the next block
NUDGE = 1e-3  # of one window, for a numerical derivative


class Pulls(NamedTuple):
    """The identity of each unit of a test set, and the points that it adds to the score.

    `freedom` is the degrees of freedom of the variance that they give.
    """

    units: NDArray[np.int64]
    points: NDArray[np.float64]
    freedom: int


def pulls(record: Mapping[str, Any], test: Mapping[str, Any], metric: str, unit: str) -> Pulls:
    """The pulls on one run's score on one test set. `unit` is "block", "recording" or "bearing"."""
    return _pulls(sources_of(record, test), test["predicted"], len(record["classes"]), metric, unit)


@lru_cache(maxsize=2**14)
def _pulls(
    sources: tuple[Source, ...], predicted: str, n_classes: int, metric: str, unit: str
) -> Pulls:
    true, units, unit_of_window, stratum_of_unit = _layout(sources, unit)
    cell = true * n_classes + from_text(predicted)
    confusion = np.bincount(cell, minlength=n_classes**2).reshape(n_classes, n_classes)
    totals = np.bincount(unit_of_window, _influence(confusion, metric)[cell])
    sizes = np.bincount(unit_of_window)

    # How hard a class is belongs to the task, not to the draw, so each stratum's mean is removed.
    per_window = np.bincount(stratum_of_unit, totals) / np.bincount(stratum_of_unit, sizes)
    n_units = np.bincount(stratum_of_unit)
    bessel = np.sqrt(n_units / np.maximum(n_units - 1, 1))
    points = (totals - sizes * per_window[stratum_of_unit]) * bessel[stratum_of_unit]
    return Pulls(units, points, len(units) - len(n_units))


def _influence(confusion: NDArray[np.intp], metric: str) -> NDArray[np.float64]:
    """What one more window in each cell of the confusion matrix would add to the score."""
    nudges = NUDGE * np.eye(confusion.size).reshape(-1, *confusion.shape)
    return (scores(confusion + nudges)[metric] - scores(confusion)[metric]) / NUDGE


@lru_cache(maxsize=2**8)
def _layout(sources: tuple[Source, ...], unit: str) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Each window's class; the units; each window's unit; and each unit's stratum.

    Blocks are drawn from within a recording. Recordings and bearings are drawn from within a class.
    """
    source, stretch = positions(sources)
    true = np.array([s.true for s in sources])[source]
    names = [s.bearing if unit == "bearing" and s.bearing else s.recording for s in sources]
    identity = np.array([crc32(name.encode()) << 31 for name in names])[source]
    stratum = true
    if unit == "block":
        identity = identity + stretch // STRETCHES_PER_BLOCK
        stratum = source
    units, first_window, unit_of_window = np.unique(identity, True, True)
    stratum = stratum[first_window]
    is_alone = np.bincount(stratum)[stratum] == 1  # shows no spread, so such strata are merged
    _, stratum_of_unit = np.unique(np.where(is_alone, -1, stratum), return_inverse=True)
    return true, units, unit_of_window, stratum_of_unit
