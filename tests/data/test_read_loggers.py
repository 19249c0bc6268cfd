"""A logger's jitter and dropped samples are mended, with a note; a long gap is refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.data import Machine, read, simulate
from bearingdx.data.files.grid import MAX_GAP
from bearingdx.errors import UserError
from bearingdx.signal import BEARINGS, diagnose

FS = 3200
N = 3200
X = np.random.default_rng(0).normal(size=N).round(4)
TICKS = np.arange(N)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("logger") / "log.csv"

    def write_and_read(ticks, x, decimals=6, **options):
        table = np.c_[40.25 + ticks / FS, x]
        np.savetxt(path, table, [f"%.{decimals}f", "%.4f"], ",", header="time,accel")
        return read(path, **options)

    return write_and_read


@given(
    jitter=st.sampled_from([0, 0.05, 0.2]),
    gaps=st.dictionaries(st.integers(1, 60), st.integers(1, MAX_GAP), min_size=1, max_size=5),
)
def test_every_sample_that_was_logged_keeps_its_value_and_its_place(load, jitter, gaps):
    kept = np.ones(N, bool)
    for place, length in gaps.items():
        kept[50 * place : 50 * place + length] = False
    ticks = TICKS + np.random.default_rng(1).uniform(-jitter, jitter, N)
    signal = load(ticks[kept], X[kept])
    assert signal.fs == FS
    np.testing.assert_array_equal(signal.samples[kept], X[kept])
    assert f" {np.sum(~kept)} dropped" in signal.notes[0]


def test_many_dropped_samples_do_not_lower_the_rate(load):
    kept = TICKS % 9 != 3
    signal = load(TICKS[kept], X[kept])
    assert signal.fs == FS
    np.testing.assert_array_equal(signal.samples[kept], X[kept])


STAMPS = {
    "slight": np.random.default_rng(2).normal(0, 0.05, N),
    "heavy": np.random.default_rng(2).uniform(-0.5, 0.5, N),
    "one late stamp and a queue": np.where(abs(TICKS - 1002) < 3, (1004 - TICKS) * 0.9, 0),
    "in batches": 31 - TICKS % 32,
}


@pytest.mark.parametrize("kind", STAMPS)
def test_jitter_in_the_stamps_changes_no_sample(load, kind):
    signal = load(TICKS + STAMPS[kind], X)
    assert signal.fs == pytest.approx(FS, rel=2e-4)
    np.testing.assert_array_equal(signal.samples, X)


def test_heavy_jitter_in_coarse_stamps_is_not_taken_for_dropped_samples(load):
    signal = load(TICKS + STAMPS["heavy"], X, decimals=4)
    assert (signal.fs, len(signal.samples)) == (FS, N)


def test_a_loop_that_wanders_is_resampled_at_its_true_times(load):
    ticks = np.r_[0, np.cumsum(np.random.default_rng(3).uniform(0.7, 1.3, N))]
    signal = load(ticks, np.sin(2 * np.pi * 50 * ticks / FS))
    t = np.arange(len(signal.samples)) / signal.fs
    assert signal.fs == pytest.approx(FS, rel=0.01)
    np.testing.assert_allclose(signal.samples, np.sin(2 * np.pi * 50 * t), atol=0.04)
    assert "uneven" in signal.notes[0]


@pytest.mark.parametrize("decimals", [6, 3])
@pytest.mark.parametrize("gap", [MAX_GAP + 5, 50 * N])
def test_a_long_gap_is_refused_with_its_place(load, decimals, gap):
    with pytest.raises(UserError, match="gap at line 1002"):
        load(TICKS + gap * (TICKS >= 1000), X, decimals)


def test_frequent_pauses_are_batches_only_if_the_given_rate_says_so(load):
    ticks = TICKS - 0.9 * (TICKS % 8)
    with pytest.raises(UserError, match="pauses too often"):
        load(ticks, X)
    np.testing.assert_array_equal(load(ticks, X, fs=FS).samples, X)


def test_a_counter_or_whole_milliseconds_show_a_dropped_sample(tmp_path):
    kept = TICKS != 600
    for name, column in ("n", TICKS % 256), ("time (ms)", TICKS):
        table = np.c_[column, X][kept]
        np.savetxt(tmp_path / "log.csv", table, "%g", ",", header=f"{name},accel")
        signal = read(tmp_path / "log.csv", fs=1000)
        np.testing.assert_array_equal(signal.samples[kept], X[kept])


def test_a_fault_is_found_through_jitter_and_dropped_samples(load):
    x = simulate("outer", 2.0, Machine(rpm=1200, fs=4 * FS), rng=0)[::4]
    rng = np.random.default_rng(4)
    kept = rng.random(len(x)) > 0.002
    signal = load((np.arange(len(x)) + rng.normal(0, 0.1, len(x)))[kept], x[kept])
    assert (signal.fs, len(signal.samples)) == (FS, len(x))
    assert diagnose(signal.samples, signal.fs, 1200, BEARINGS["6205"]).verdict == "outer"


def test_a_last_row_that_was_cut_off_is_left_out(tmp_path):
    np.savetxt(path := tmp_path / "log.csv", np.c_[40 + TICKS / FS, X], "%f", ",", header="t,a")
    path.write_text(path.read_text() + "4")
    np.testing.assert_array_equal(read(path).samples, X)


def test_a_column_that_is_not_named_as_time_may_jitter_but_moves_no_sample(tmp_path):
    path = tmp_path / "log.csv"
    np.savetxt(path, np.c_[TICKS + STAMPS["slight"], X], "%f", ",", header="tid,a")
    np.testing.assert_array_equal(read(path, fs=FS).samples, X)
    np.savetxt(path, np.c_[np.cumsum(1 + STAMPS["heavy"]), X], "%f", ",", header="heat,a")
    with pytest.raises(UserError, match="'heat' has uneven"):
        read(path, fs=FS)
