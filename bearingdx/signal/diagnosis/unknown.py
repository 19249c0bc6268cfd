"""A race's fault in a bearing whose geometry is unknown.

With n elements, the outer race is struck about 0.4 n times a turn and the inner about 0.6 n times.
An inner flaw goes through the load zone once a turn, so its lines have the shaft's sidebands.
"""

from dataclasses import replace

import numpy as np

from bearingdx.signal.diagnosis.evidence import TOO_LOW, Evidence
from bearingdx.signal.diagnosis.families import SURE, Family
from bearingdx.signal.diagnosis.scorer import Thresholds
from bearingdx.signal.diagnosis.search import Search
from bearingdx.signal.diagnosis.shaft import FAULT_HARMONICS
from bearingdx.signal.geometry import Orders

ORDERS_SOUGHT = (2.2, 16.0)  # from the outer race of 6 elements to the inner race of 27
SLOWEST_INNER = 4.2  # that of 7 elements
USUAL_CAGE = 0.4
CAGE_ORDERS = (0.33, 0.47)
SERIES_TRIED = 3
ODDS_NEEDED = 2 * SERIES_TRIED  # times those with a geometry: each series is tried as either race
WITHIN = 0.003
# Up to this order a series is more often the inner race of a common bearing, with 7 to 9 balls,
# than the outer race of one with more elements. Above it, neither is likelier.
FASTEST_COMMON_INNER = 5.7
CAGE_SIDEBANDS = 0.25  # their depth over that of their harmonics
MOST_STRAY = 0.7  # the deepest line that the family leaves unexplained, over its own first


def cases_without_geometry(search: Search) -> list[Evidence]:
    """The case for the clearest series that is not the shaft's; or none, if there is no series."""
    cases = [_as_a_race(search, order) for order in _series(search)]
    cases = [case for case in cases if case.lines]
    return sorted(cases, key=lambda case: (bool(case.doubt), -case.depth * case.score))[:1]


def _series(search: Search) -> list[float]:
    """The orders whose harmonics are clearest."""
    shaft = search.shaft.rate
    size = search.channels[0].size
    rates = np.arange(ORDERS_SOUGHT[0] * shaft, min(ORDERS_SOUGHT[1] * shaft, size / 3), 0.25)
    pooled = np.max(
        [np.sqrt(lines.pooled + lines.surprise.mean(0) / 10) for lines in search.channels],
        axis=0,
    )
    strength = pooled[search.channels[0].bins(np.outer(rates, FAULT_HARMONICS))]
    clearness = np.minimum(strength, 1.5 * strength[:, :1]).sum(1) + strength[:, 1]
    found: list[float] = []
    while len(found) < SERIES_TRIED and clearness.max(initial=0) > 0:
        rate = rates[clearness.argmax()]
        found.append(float(rate / shaft))
        # Its harmonics and their sidebands are no series of their own.
        for h in FAULT_HARMONICS:
            sides = (rates - h * rate) / shaft
            clearness[
                (abs(sides - sides.round()) < 0.03 * h * rate / shaft) & (abs(sides) < 3.5)
            ] = 0
    return found


def _as_a_race(search: Search, order: float) -> Evidence:
    ratio = (1 - USUAL_CAGE) / USUAL_CAGE
    as_outer = search.best("outer", Orders(order * ratio, order, order, USUAL_CAGE), WITHIN)
    as_inner = search.best("inner", Orders(order, order / ratio, order, USUAL_CAGE), WITHIN)
    case = max(as_outer, as_inner, key=lambda one: one.score)
    thresholds = search.scorer.thresholds
    sidebands = sideband_ratio(case.family)
    is_common = order < FASTEST_COMMON_INNER
    needed = thresholds.common_inner_sidebands if is_common else thresholds.inner_sidebands
    named = as_inner if order > SLOWEST_INNER and sidebands >= needed else as_outer
    odds = ODDS_NEEDED * thresholds.to_name / (1 - thresholds.to_name)
    score_needed = round(odds / (1 + odds), 2)
    doubt = case.doubt or (TOO_LOW if case.score < score_needed else "")
    doubt = doubt or _doubt(named.family, sidebands, thresholds)
    return replace(named, score=case.score, score_needed=score_needed, doubt=doubt)


def _doubt(family: Family, sidebands: float, thresholds: Thresholds) -> str:
    of_cage = max(sideband_ratio(family, spacing) for spacing in np.linspace(*CAGE_ORDERS, 29))
    if of_cage > max(CAGE_SIDEBANDS, sidebands):
        return "flanked by the cage's, so perhaps a rolling element's"
    if family.fault == "inner":
        return ""
    if family.orders.outer > SLOWEST_INNER and sidebands > thresholds.outer_sidebands:
        return "as likely from the inner race as from the outer race"
    if _stray(family) > MOST_STRAY:
        return "among others as deep, which this speed does not explain"
    return ""


def sideband_ratio(family: Family, spacing_orders: float = 1) -> float:
    """The depth of the first two harmonics' nearest sidebands over their own, in all views."""
    lines = family.lines

    def depth(rates: np.ndarray) -> float:
        return float(lines.mean_depth[lines.bins(rates[:, None] + [-1, 0, 1])].max(1).sum())

    harmonics = family.rate * FAULT_HARMONICS[:2]
    spacing = spacing_orders * lines.shaft.rate
    return (
        (depth(harmonics - spacing) + depth(harmonics + spacing)) / 2 / (depth(harmonics) or np.inf)
    )


def _stray(family: Family) -> float:
    lines = family.lines
    depths = lines.depth[family.view]
    is_stray = ~family.covered & (lines.surprise[family.view] > SURE)
    is_stray[: int(family.rate / 2)] = False
    return float(depths[is_stray].max(initial=0) / (depths[family.bins[:2, 0]].max() or 1e-9))
