"""Means and paired differences, with 95% intervals that cover the test set and the training.

The variance of a mean over repeats is their spread, plus the covariance that a common test set
gives them (the Obuchowski-Rockette model).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from bearingdx.errors import check_choice
from bearingdx.experiment.statistics.sampling import pulls
from bearingdx.experiment.statistics.selection import select
from bearingdx.scores import SCORES

PERCENTAGES = (*SCORES, "score", "val_accuracy")  # "score" gathers several scores in one column
NEEDED_COLUMNS = ("fold", "seed", "split", "test_load", "n_independent", "record", "test")
NEGLIGIBLE = 1e-9
QUANTILE = 0.975
Z = float(ndtri(QUANTILE))
SAME_RECORDINGS = ("random", "time", "condition")  # splits that test on known bearings' signals
# The test set is also part of the spread between repeats. Student's wide factor is spared this
# share of it: with three repeats, all of it would cover too seldom, and none of it too often.
KNOWN_SHARE = 0.5


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval.

    In an f-string it reads ``98.9 (95% interval 98.4 to 99.4)``. A unit may follow the format, as
    in ``f"{lead:+.1f points}"``.

    Attributes
    ----------
    mean, low, high : float
        In the metric's unit. The bounds are NaN where there is no interval.
    n : int
        The number of repeats.
    p : float
        For a difference, the two-sided p value that goes with the interval.
    """

    mean: float
    low: float = math.nan
    high: float = math.nan
    n: int = 1
    p: float = math.nan

    def __format__(self, spec: str) -> str:
        digits, space, unit = (spec or ".1f").partition(" ")
        mean, low, high = (number(x, digits) for x in (self.mean, self.low, self.high))
        interval = f" (95% interval {low} to {high})" if self.low < self.high else ""
        return mean + space + unit + interval

    def word(self, above: str, below: str, neither: str) -> str:
        """Choose wording by where the interval lies.

        Parameters
        ----------
        above, below, neither : str
            The wording for an interval above zero, below it, and across it.

        Returns
        -------
        str
        """
        if self.low > 0:
            return above
        return below if self.high < 0 else neither


class TestVariance(NamedTuple):
    """What the test set adds to a mean's variance: `common` to all repeats, and their `own`."""

    common: float = 0
    own: float = 0
    freedom: float = math.inf


def number(x: float, spec: str) -> str:
    """Format with a true minus sign."""
    return format(x, spec).replace("-", "−")


def wilson(percent: float, n: float) -> Estimate:
    """Wilson's 95% interval for a percentage.

    Parameters
    ----------
    percent : float
    n : float
        The number of independent trials.

    Returns
    -------
    Estimate
    """
    share = percent / 100
    pull = Z**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return Estimate(percent, 100 * (centre - half), 100 * (centre + half))


def estimate(runs: pd.DataFrame, metric: str = "accuracy", **where: Any) -> Estimate:
    """The mean of a column, with its 95% interval.

    Parameters
    ----------
    runs : DataFrame
        Rows from `run`, or any table in which ``fold`` and ``seed`` mark the repeats.
    metric : str
        The column.
    **where
        Use only these rows, as for `select`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> runs = pd.DataFrame({"seed": [0, 1, 2], "gain_db": [6.0, 7.0, 5.0]})
    >>> f"{estimate(runs, 'gain_db'):.1f dB}"
    '6.0 dB (95% interval 3.5 to 8.5)'
    """
    runs = select(runs, **where) if where else runs
    repeats = _repeats(runs)
    means = _means(runs, metric, repeats)
    mean = float(np.mean(list(means.values())))
    trials: float = _trials(runs) if metric in PERCENTAGES else 0
    if _has_predictions(runs, metric):
        test = _from_predictions(runs, metric, repeats, _weights(repeats))
    elif trials and len(means) == 1:
        return wilson(mean, trials)
    elif trials:
        test = _binomial(runs, mean * (100 - mean) / trials)
    else:
        test = TestVariance()
    half = _half_width(list(means.values()), test)
    if metric not in PERCENTAGES or math.isnan(half):
        return Estimate(mean, mean - half, mean + half, len(means))
    low, high = mean - half, mean + half
    if trials and metric != "fpr":
        # Near 100% a few errors say little, so the test set's part is Wilson's, which leans away.
        if test.common + test.own > NEGLIGIBLE and 0 < mean < 100:
            trials = mean * (100 - mean) / (test.common + test.own)
        of_test_set = wilson(mean, trials)
        low = min(low, of_test_set.low)
        high = max(high, of_test_set.high)
    return Estimate(mean, max(low, 0), min(high, 100), len(means))


def difference(
    runs: pd.DataFrame, a: Mapping[str, Any], b: Mapping[str, Any], metric: str = "accuracy"
) -> Estimate:
    """How far some runs lead others, paired by repeat and by test window.

    Parameters
    ----------
    runs : DataFrame
    a, b : dict
        The two sides, as for `select`: ``{"model": "cnn_kan"}``.
    metric : str
        The column.

    Returns
    -------
    Estimate
        `a` less `b`. Sides that cannot be paired have their own intervals combined by Newcombe's
        method, which is wider.
    """
    sides = [select(runs, **a), select(runs, **b)]
    both = pd.concat(sides)
    repeats = _repeats(both)
    of_a, of_b = repeats[: len(sides[0])], repeats[len(sides[0]) :]
    left = _means(sides[0], metric, of_a)
    right = _means(sides[1], metric, of_b)
    gaps = [left[repeat] - right[repeat] for repeat in left if repeat in right]
    if left.keys() == right.keys() and _has_predictions(both, metric):
        weights = np.concatenate([_weights(of_a), -_weights(of_b)])
        test = _from_predictions(both, metric, repeats, weights)
    elif len(gaps) > 1 and (_rotates(both) or metric not in PERCENTAGES or not _trials(both)):
        test = TestVariance()  # the repeats' spread is all that there is to cover
    else:
        return _unpaired(estimate(sides[0], metric), estimate(sides[1], metric))

    gap = float(np.mean(gaps))
    half = _half_width(gaps, test)
    if not half > NEGLIGIBLE and metric in PERCENTAGES and _trials(both):
        half = wilson(0, _trials(both)).high  # they never disagreed, in so many trials
    freedom = len(gaps) - 1 if len(gaps) > 1 else test.freedom
    return Estimate(gap, gap - half, gap + half, len(gaps), _p_value(gap, half, freedom))


def _unpaired(x: Estimate, y: Estimate) -> Estimate:
    gap = x.mean - y.mean
    below = math.hypot(x.mean - x.low, y.high - y.mean)
    above = math.hypot(x.high - x.mean, y.mean - y.low)
    p = _p_value(gap, below if gap > 0 else above, math.inf)
    return Estimate(gap, gap - below, gap + above, min(x.n, y.n), p)


def _p_value(gap: float, half: float, freedom: float) -> float:
    if half == 0:
        return float(gap == 0)
    return 2 * float(stdtr(freedom, -abs(gap) / half * _student(freedom)))


def _student(freedom: float) -> float:
    return float(stdtrit(freedom, QUANTILE))


def _half_width(values: list[float], test: TestVariance) -> float:
    """Half the width of the interval for the mean of these repeats."""
    n = len(values)
    if n == 1 and test == TestVariance():
        return math.nan
    if n == 1:
        return _student(test.freedom) * math.sqrt(test.common + test.own)
    spread = float(np.var(values, ddof=1)) / n
    between = _student(n - 1) ** 2 * (spread - KNOWN_SHARE * test.own)
    at_least = Z**2 * test.own  # a few repeats can agree by chance
    return math.sqrt(_student(test.freedom) ** 2 * test.common + max(between, at_least))


def _folds(runs: pd.DataFrame) -> list[int]:
    """Each row's fold. Held-out conditions are the same test set in every fold."""
    if "fold" not in runs or ("split" in runs and set(runs["split"].tolist()) == {"condition"}):
        return [0] * len(runs)
    return runs["fold"].tolist()


def _rotates(runs: pd.DataFrame) -> bool:
    """Whether these runs' test sets differ from fold to fold."""
    return len(set(_folds(runs))) > 1


def _repeats(runs: pd.DataFrame) -> list[Any]:
    """Each row's repeat: its fold, or where all share one fold, its seed.

    Seeds within a fold share its test set and its bearings, so they are averaged, as are loads.
    """
    column = "fold" if _rotates(runs) else "seed"
    return runs[column].tolist() if column in runs else [0] * len(runs)


def _means(runs: pd.DataFrame, metric: str, repeats: list[Any]) -> dict[Any, float]:
    check_choice("metric", metric, runs.columns)
    values: dict[Any, list[float]] = {}
    for repeat, value in zip(repeats, runs[metric].tolist(), strict=True):
        values.setdefault(repeat, []).append(value)
    return {repeat: sum(found) / len(found) for repeat, found in values.items()}


def _weights(repeats: list[Any]) -> np.ndarray:
    """Each row's share in the mean of its repeat."""
    return np.array([1 / repeats.count(repeat) for repeat in repeats])


def _trials(runs: pd.DataFrame) -> int:
    """The independent windows of all the different test sets; 0 if the runs do not say."""
    if "n_independent" not in runs:
        return 0
    loads = runs["test_load"].tolist() if "test_load" in runs else [None] * len(runs)
    test_sets = map(repr, zip(_folds(runs), loads, strict=True))
    return int(sum(dict(zip(test_sets, runs["n_independent"].tolist(), strict=True)).values()))


def _binomial(runs: pd.DataFrame, variance: float) -> TestVariance:
    """Without predictions, runs on one test set are taken to err on the same windows."""
    return TestVariance(own=variance) if _rotates(runs) else TestVariance(common=variance)


def _has_predictions(runs: pd.DataFrame, metric: str) -> bool:
    if metric not in SCORES or not {"record", "test"} <= set(runs.columns):
        return False
    return all(isinstance(test, dict) and "predicted" in test for test in runs["test"].tolist())


def _unit(runs: pd.DataFrame) -> str:
    """What the test set is a sample of."""
    splits = set(runs["split"].tolist())
    if splits <= {*SAME_RECORDINGS}:
        return "block"
    if splits <= {*SAME_RECORDINGS, "recording"}:
        return "recording"
    return "bearing"


def _from_predictions(
    runs: pd.DataFrame, metric: str, repeats: list[Any], weights: np.ndarray
) -> TestVariance:
    """The test set's part in the variance of a weighted sum of rows, averaged over repeats."""
    unit = _unit(runs)
    rows = zip(runs["record"].tolist(), runs["test"].tolist(), strict=True)
    found = [pulls(record, test, metric, unit) for record, test in rows]
    sizes = [len(row.units) for row in found]
    units, column = np.unique(np.concatenate([row.units for row in found]), return_inverse=True)
    distinct, repeat_of_row = np.unique(repeats, return_inverse=True)
    n = len(distinct)
    table = np.zeros((n, len(units)))  # each unit's pull on each repeat
    points = np.concatenate([row.points for row in found]) * np.repeat(weights, sizes)
    np.add.at(table, (np.repeat(repeat_of_row, sizes), column), points)

    covariances = table @ table.T
    variance = covariances.trace() / n
    common = 0.0
    if n > 1:
        common = max((covariances.sum() - covariances.trace()) / (n * (n - 1)), 0)
    freedom = len(units) * sum(row.freedom for row in found) / sum(sizes)
    return TestVariance(common, (variance - common) / n, max(freedom, 1))
