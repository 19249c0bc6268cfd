import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.data import State
from bearingdx.data.splits import split
from bearingdx.data.windows import resample
from bearingdx.errors import UserError


def make(*layout, n=5000):
    """Recordings whose samples count up from a different million each, and their labels."""
    recordings = [
        State(fault, fault, load, bearing=bearing, columns={"rig": bearing[0]}).recording(
            1e6 * i + np.arange(n), 1, f"r{i}"
        )
        for i, (fault, load, bearing) in enumerate(layout)
    ]
    faults = list(dict.fromkeys(fault for fault, *_ in layout))
    return recordings, [faults.index(fault) for fault, *_ in layout]


def samples(windows):
    return set(windows.take().ravel().tolist())


def sources(windows):
    return {int(value // 1e6) for value in samples(windows)}


TWO = [("healthy", 0, "h"), ("ball", 0, "b")]
RIG = [("healthy", 0, "h"), ("healthy", 1, "h")] + [("ball", k, b) for b in "abc" for k in (0, 1)]


@given(
    st.sampled_from(["time", "recording", "bearing", "condition"]),
    st.integers(0, 9),
    st.integers(20, 400),
    st.integers(30, 500),
)
def test_no_sample_is_on_two_sides_and_no_window_spans_a_join(how, fold, window, hop):
    sets = split(*make(*RIG), how, window=window, hop=hop, fold=fold)[:3]
    train, validation, test = map(samples, sets)
    assert train and validation and (test or how == "condition")
    assert not (train & validation or train & test or validation & test)
    assert all((np.diff(windows.take()) == 1).all() for windows in sets)


def test_the_papers_windows_give_five_folds_with_disjoint_test_tenths():
    folds = [
        split(*make(*TWO, n=121_265), "random", window=1024, hop=204, fold=k) for k in range(5)
    ]
    assert {tuple(map(len, fold[:3])) for fold in folds} == {(2 * 413, 2 * 118, 2 * 59)}
    assert len({start for fold in folds for start in fold.test.starts}) == 5 * 2 * 59
    assert not {*folds[0].test.starts} & {*folds[0].train.starts}
    assert len(samples(folds[0].test) & samples(folds[0].train)) > 0.95 * len(
        samples(folds[0].test)
    )


def test_ten_time_folds_test_every_sample_once():
    tests = [split(*make(*TWO), window=100, hop=100, fold=k).test for k in range(10)]
    assert sum(map(len, tests)) * 100 == len(set().union(*map(samples, tests))) == 2 * 5000


def test_independent_windows_do_not_overlap():
    test = split(*make(*TWO), window=100, hop=10).test
    assert (len(test), test.n_independent) == (2 * 41, 2 * 5)


def test_bearing_split_holds_out_a_bearing_at_all_loads_and_a_healthy_load():
    tested = [
        sources(split(*make(*RIG), "bearing", window=99, hop=99, fold=k).test) for k in (0, 1)
    ]
    assert tested == [{0, 2, 3}, {1, 4, 5}]
    with pytest.raises(UserError, match="two bearings"):
        split(*make(*TWO), "bearing", window=100, hop=100)


@given(
    st.sampled_from(["bearing", "rig", "load"]),
    st.integers(0, 12),
    st.lists(
        st.tuples(st.sampled_from(["healthy", "ball"]), st.integers(0, 3), st.sampled_from("abcde"))
    ),
)
def test_a_value_is_on_one_side_though_it_has_two_classes(how, fold, more):
    layout = [("healthy", 0, "a"), ("healthy", 1, "b"), ("ball", 2, "b"), ("ball", 0, "a"), *more]
    parts = split(*make(*layout, n=200), how, window=20, hop=20, fold=fold)
    column = 1 if how == "load" else 2
    tested, seen = (
        {layout[i][column] for windows in side for i in sources(windows)}
        for side in ([parts.test], [parts.train, parts.validation])
    )
    assert tested and not tested & seen
    assert set(parts.train.labels) == {0, 1}


def test_the_folds_hold_out_every_rig_even_one_that_lacks_a_class():
    layout = [(fault, 0, rig) for rig in "ab" for fault in ("healthy", "ball")] + [("ball", 0, "c")]
    tests = [split(*make(*layout), "rig", window=99, hop=99, fold=k).test for k in range(3)]
    assert list(map(sources, tests)) == [{0, 1}, {2, 3}, {4}]


def test_a_lone_healthy_bearing_that_fails_later_is_not_split_by_load():
    layout = [("healthy", 0, "a"), ("healthy", 1, "a"), ("ball", 0, "a"), ("ball", 0, "b")]
    with pytest.raises(UserError, match="two bearings"):
        split(*make(*layout), "bearing", window=100, hop=100)


def test_recording_split_keeps_files_and_their_copies_whole():
    recordings, labels = make(*RIG, ("cage", 0, "z"))
    for fold in range(6):
        parts = split(recordings * 2, labels * 2, "recording", window=100, hop=100, fold=fold)
        assert sources(parts.test) & sources(parts.train) == {8}
        assert parts.by_time == [2]


def test_decimation_keeps_a_tone_and_stops_its_alias():
    t = np.arange(48_000) / 48_000
    kept, stopped = (resample(np.sin(2 * np.pi * hz * t), 48e3, 12e3) for hz in (1000, 9000))
    np.testing.assert_allclose(kept[50:-50], np.sin(2000 * np.pi * t[::4])[50:-50], atol=0.01)
    assert stopped[50:-50].std() < 0.01
