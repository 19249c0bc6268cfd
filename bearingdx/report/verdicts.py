"""The one rule that holds a number of ours against the paper's."""

import math
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from bearingdx.experiment.statistics.intervals import Estimate
from bearingdx.scores import SCORES

REPRODUCED = "reproduced"
HIGHER = "higher"
LOWER = "lower"
DEPENDS = "depends on the reading"
INCONCLUSIVE = "inconclusive"
NOT_COMPARABLE = "not comparable"
NOT_JUDGED = "not judged"
VERDICTS = (REPRODUCED, HIGHER, LOWER, DEPENDS, INCONCLUSIVE, NOT_COMPARABLE, NOT_JUDGED)

TOLERANCES = {**dict.fromkeys(SCORES, 2.0), "fpr": 0.5, "silhouette": 0.05}
ROUNDING = 1e-9
STORED = 1e-5  # the relative rounding of an analysis, which keeps six digits
RARE_DRAW_PERCENT = 5  # a result that we draw less often is not one that chance explains


def is_time(metric: str) -> bool:
    """Times and rates depend on the hardware, so they are shown and not judged."""
    return metric.endswith(("_s", "_ms"))


def score_in(metric: str) -> str | None:
    """The kind of score that a metric is, such as accuracy for ``late_accuracy``, if it is one."""
    return next((name for name in TOLERANCES if metric.endswith(name)), None)


def last_digit(printed: str) -> float:
    """Just under one unit of a number's last printed digit."""
    return 0.999 * 10.0 ** int(Decimal(printed).as_tuple().exponent)


def allowed(paper: str, metric: str, tolerance: float | None) -> tuple[float, float, float]:
    """The least and the most that the paper's words allow, and our tolerance beyond them."""
    if paper.startswith(">"):
        return float(paper[1:]), math.inf, 0
    if paper.startswith("<"):
        return -math.inf, float(paper[1:]), 0
    if tolerance is None:
        tolerance = TOLERANCES.get(score_in(metric) or "", last_digit(paper))
    return float(paper), float(paper), tolerance


def verdict(
    paper: str,
    ours: Estimate,
    metric: str,
    *,
    tolerance: float | None = None,
    gap: bool = False,
    unfinished: bool = False,
) -> str:
    """Judge a printed value, or a bound such as ``>85``, against ours.

    Parameters
    ----------
    tolerance : float, optional
        By default the metric's own, or else the last printed digit. A bound has none.
    gap : bool
        The claim is that one method leads another. A tolerance wider than the lead would pass
        either order, so the interval must also exclude zero on the paper's side.
    unfinished : bool
        Ours comes from shortened runs that had not converged. They show nothing about an order,
        for or against, and nothing by a worse score.
    """
    if is_time(metric):
        return NOT_JUDGED
    if unfinished and gap:
        return INCONCLUSIVE
    least, most, tolerance = allowed(paper, metric, tolerance)
    is_close = least - tolerance - ROUNDING <= ours.mean <= most + tolerance + ROUNDING
    if gap and least >= 0 and most > 0:
        is_close = is_close and ours.low > 0
    if gap and least < 0 and most <= 0:
        is_close = is_close and ours.high < 0
    if is_close:
        return REPRODUCED

    low, high = ours.low, ours.high
    if math.isnan(low) and not score_in(metric):  # a count or a frequency is exact
        low = high = ours.mean
    if low > most:
        found = HIGHER
    elif high < least:
        found = LOWER
    else:
        return INCONCLUSIVE
    worse = HIGHER if metric == "fpr" else LOWER
    return INCONCLUSIVE if unfinished and found == worse else found


def band_verdict(centre_hz: str, width_hz: str, draws: pd.DataFrame) -> tuple[Estimate, str, str]:
    """Judge a band, centre and width together, by how often we draw exactly that band.

    `draws` has a ``centre_hz`` and a ``bandwidth_hz`` for each signal. Returns the centre of our
    most frequent band, the verdict, and the rest in words.
    """
    same_centre = np.isclose(draws["centre_hz"], float(centre_hz), STORED, last_digit(centre_hz))
    same_width = np.isclose(draws["bandwidth_hz"], float(width_hz), STORED, last_digit(width_hz))
    hits = int((same_centre & same_width).sum())
    counts = draws.groupby(["centre_hz", "bandwidth_hz"]).size()
    usual = counts.idxmax()
    words = f"{usual[1]:.1f} Hz wide"
    if len(draws) > 1:
        words += f", in {counts.max()} of {len(draws)} signals; the paper's band in {hits}"
    if 100 * hits >= RARE_DRAW_PERCENT * len(draws):
        return Estimate(usual[0]), REPRODUCED, words
    found = HIGHER if usual > (float(centre_hz), float(width_hz)) else LOWER
    return Estimate(usual[0]), found, words


def over_readings(verdicts: Iterable[str]) -> str:
    """One verdict for a claim, from its verdict under each reading of the paper."""
    distinct = set(verdicts)
    return distinct.pop() if len(distinct) == 1 else DEPENDS
