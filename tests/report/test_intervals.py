"""Intervals against SciPy's, and against the truth in simulated experiments."""

import numpy as np
import pandas as pd
import pytest
from designs import DESIGNS, coverage, experiment
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bearingdx.errors import UserError
from bearingdx.experiment import Spec, grid, run
from bearingdx.experiment.predictions import predictions
from bearingdx.experiment.statistics.intervals import difference, estimate, wilson


def frame(**scores):
    rows = [(model, i, x) for model, xs in scores.items() for i, x in enumerate(xs)]
    return pd.DataFrame(rows, columns=["model", "fold", "accuracy"])


def test_interval_over_folds_is_students():
    scores = [91.0, 93.5, 90.2, 94.1, 92.0]
    ours = estimate(frame(a=scores))
    assert (ours.low, ours.high) == pytest.approx(
        stats.ttest_1samp(scores, 0).confidence_interval()
    )


def test_loads_within_a_fold_are_not_counted_as_repeats():
    one = frame(a=[90.0, 92.0, 94.0])
    four = pd.concat([one.assign(load=load) for load in range(4)])
    assert estimate(four).n == 3
    assert estimate(four).low == pytest.approx(estimate(one).low)


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_matches_scipy(n, share):
    k = round(share * n)
    low, high = stats.binomtest(k, n).proportion_ci(method="wilson")
    ours = wilson(100 * k / n, n)
    assert (ours.low, ours.high) == pytest.approx((100 * low, 100 * high), abs=1e-4)


def test_a_single_run_counts_only_its_independent_windows():
    run = frame(a=[90.0]).assign(n_test=590, n_independent=100)
    assert estimate(run).low == pytest.approx(wilson(90, 100).low)


def test_difference_is_a_paired_t_test_whatever_the_order_of_rows():
    a, b = [80.0, 90.0, 95.0, 70.0], [79.0, 88.5, 94.2, 68.0]
    gap = difference(frame(a=a, b=b).sample(frac=1, random_state=0), {"model": "a"}, {"model": "b"})
    test = stats.ttest_rel(a, b)
    assert (gap.low, gap.high, gap.p) == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_unpaired_difference_gives_newcombes_example():
    # Newcombe (1998), Statistics in Medicine 17: 56/70 - 48/80 lies in 0.0524 to 0.3339.
    runs = frame(a=[80.0], b=[60.0]).assign(n_independent=[70, 80])
    gap = difference(runs, {"model": "a"}, {"model": "b"})
    assert (gap.low, gap.high) == pytest.approx((5.24, 33.39), abs=0.01)


def test_an_empty_selection_says_what_there_is():
    with pytest.raises(UserError, match=r"'typo'.*\['a'\]"):
        estimate(frame(a=[1.0]), model="typo")


def test_seeds_on_one_test_set_are_not_new_trials():
    runs = pd.DataFrame({"seed": [0, 1, 2], "accuracy": [96.8, 96.9, 97.0], "n_independent": 233})
    assert estimate(runs).low <= wilson(96.9, 233).low + 1e-9


def test_folds_of_a_held_out_condition_share_their_test_set():
    runs = frame(a=[96.8, 96.9, 97.0]).assign(seed=[0, 1, 2], n_independent=233)
    assert estimate(runs.assign(split="condition")) == estimate(runs.assign(fold=0))
    assert estimate(runs.assign(split="time")).low > estimate(runs.assign(fold=0)).low


def test_seeds_on_one_set_of_bearings_are_not_new_trials():
    sets = frame(a=[91.0, 71.0, 63.0])
    nine = pd.concat([sets.assign(seed=seed) for seed in range(3)])
    assert estimate(nine) == estimate(sets)


def test_pairing_on_predictions_cancels_the_windows_that_both_models_miss():
    runs, _ = experiment(DESIGNS["one run"], 0, np.random.default_rng(0))
    paired = difference(runs, {"model": "a"}, {"model": "b"})
    unpaired = difference(runs.drop(columns="test"), {"model": "a"}, {"model": "b"})
    assert paired.mean == unpaired.mean
    assert paired.high - paired.low < (unpaired.high - unpaired.low) / 2


@pytest.mark.parametrize("name", DESIGNS)
def test_a_95_percent_interval_covers_92_to_98(name):
    """Each experiment draws its own deviation between seeds, from none to a dominant one."""
    for percent in coverage(DESIGNS[name], 500):
        assert 92 <= percent <= 98


def test_a_record_holds_the_predictions_behind_its_confusion_matrix():
    base = Spec("mlp", load=0, epochs=1, max_samples=30_000, test_loads=[1], test_snrs_db=[0])
    for row in run(grid(base, split=["random", "time"]), workers=1).itertuples():
        table = predictions(row.record, row.test)
        counts = np.zeros_like(row.confusion)
        np.add.at(counts, (table.true, table.predicted), 1)
        assert counts.tolist() == row.confusion
        assert table.groupby("recording").true.nunique().eq(1).all()
        assert table.recording.str.contains(f"at {row.test_load:g}").all()
        assert len(table.groupby(["recording", "stretch"])) >= row.n_independent
