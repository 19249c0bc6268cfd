"""The ways to divide recordings between training, validation and test."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.dataset import Recording, State
from bearingdx.data.table import column_name
from bearingdx.data.windows import Windows
from bearingdx.errors import UserError, check_choice

SPLITS = {
    "random": "Overlapping windows dealt at random: the test shares samples with training.",
    "time": "Blocks of time held out: no sample is shared, but the recording and bearing are.",
    "recording": "Whole recordings held out: the bearing and the operating condition are shared.",
    "condition": "Another load or speed held out: the bearing is shared.",
    "bearing": "Physical bearings held out: the rig is shared, and so is a lone healthy bearing.",
    "rig": "A whole test rig held out: nothing is shared but the kinds of fault.",
}
"""Each named split, and what it still shares. Any column of the table is a split too."""

TRAIN, VALIDATION, TEST = range(3)
Roles = NDArray[np.intp]  # the role of each tenth of a recording


class Split(NamedTuple):
    """The three sets. `by_time` lists classes that had one recording, so none to hold out."""

    train: Windows
    validation: Windows
    test: Windows
    by_time: list[int]


def split(
    recordings: Sequence[Recording],
    labels: Sequence[int],
    how: str = "time",
    *,
    window: int,
    hop: int,
    fold: int = 0,
    tenths: tuple[int, int, int] = (7, 2, 1),
) -> Split:
    """Cut recordings into windows, and give each window one role.

    The result depends on `fold` and not on any seed, so that all models share one test set.

    Parameters
    ----------
    recordings : sequence of Recording
    labels : sequence of int
        The class of each recording.
    how : str
        One of `SPLITS`, or a column of the table of recordings, whose values are held out whole.
        Under "condition" these recordings give no test windows.
    window, hop : int
        A window's length, and the step from one to the next, in samples.
    fold : int
        Folds 0 to 9 test on ten different tenths; or on one bearing, rig or value after another.
    tenths : (int, int, int)
        The shares of training, validation and test. Where bearings, rigs or values are held out,
        validation takes its share from each training recording.

    Returns
    -------
    Split
        Its `train`, `validation` and `test` windows.
    """
    roles, by_time = _roles(recordings, np.asarray(labels), how, fold, tenths)
    starts: list[list[NDArray[np.intp]]] = [[], [], []]
    offset = 0
    for recording, role in zip(recordings, roles, strict=True):
        n = len(recording.samples)
        cut = _at_random if how == "random" else _in_blocks
        for kept, found in zip(starts, cut(n, role, window, hop, recording.name), strict=True):
            kept.append(offset + found)
        offset += n
    pool = np.concatenate([recording.samples for recording in recordings])
    train, validation, test = (
        Windows(
            pool,
            np.concatenate(s),
            np.repeat(np.array(labels, np.int64), list(map(len, s))),
            window,
            recordings,
        )
        for s in starts
    )
    return Split(train, validation, test, by_time)


def check_split(how: str, more_columns: Iterable[str] = ()) -> None:
    """Refuse a split that is neither one of `SPLITS` nor a column."""
    columns = State("", "").recording([], 1, "").row
    if how not in SPLITS:
        check_choice("split", column_name(how), dict.fromkeys([*SPLITS, *columns, *more_columns]))


def _at_random(n: int, roles: Roles, window: int, hop: int, name: str) -> list[NDArray[np.intp]]:
    starts = np.arange(0, n - window + 1, hop)
    rng = np.random.default_rng(crc32(name.encode()))
    tenth = (10 * rng.permutation(len(starts)) + rng.integers(10)) // max(len(starts), 1)
    return [starts[roles[tenth] == role] for role in range(3)]


def _in_blocks(n: int, roles: Roles, window: int, hop: int, _: str) -> list[NDArray[np.intp]]:
    """Windows that lie wholly inside a run of tenths with one role."""
    edges = [0, *(np.flatnonzero(np.diff(roles)) + 1), 10]
    found = [np.empty(0, np.intp)] * 3
    for first, last in pairwise(edges):
        starts = np.arange(n * first // 10, n * last // 10 - window + 1, hop)
        found[roles[first]] = np.concatenate([found[roles[first]], starts])
    return found


def _blocks(tenths: tuple[int, int, int], fold: int = 0) -> Roles:
    # Steps of three visit all ten positions.
    return np.roll(np.repeat([TRAIN, VALIDATION, TEST], tenths), 3 * fold)


def _roles(
    recordings: Sequence[Recording],
    labels: NDArray[np.intp],
    how: str,
    fold: int,
    tenths: tuple[int, int, int],
) -> tuple[list[Roles], list[int]]:
    """The role of each tenth of each recording, and the classes that had to be split by time."""
    not_tested = _blocks((10 - tenths[1], tenths[1], 0), fold)
    if how in ("random", "time"):
        return [_blocks(tenths, fold)] * len(recordings), []
    if how == "condition":
        return [not_tested] * len(recordings), []
    column = column_name(how)
    if column == "recording_id":
        cells = [recording.row[column] for recording in recordings]
        units = _linked(cells, [crc32(recording.samples.data) for recording in recordings])
        given, by_time = _deal_recordings(np.array(units), labels, fold, tenths)
        return [given.get(unit, not_tested) for unit in units], by_time
    values = _values(recordings, labels, column)
    held_out = _hold_out(values, labels.tolist(), fold)
    return [_blocks((0, 0, 10)) if value in held_out else not_tested for value in values], []


def _linked(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[int]:
    """A group for each row. Rows that share a value in either column are in one group."""
    groups = np.arange(len(first))
    for column in (first, second):
        first_row: dict[Hashable, int] = {}
        for row, value in enumerate(column):
            groups[groups == groups[row]] = groups[first_row.setdefault(value, row)]
    return groups.tolist()


def _deal_recordings(
    units: NDArray[np.intp], labels: NDArray[np.intp], fold: int, tenths: tuple[int, int, int]
) -> tuple[dict[int, Roles], list[int]]:
    """Deal out each class's recordings in the given shares. Pieces and copies are one unit."""
    given: dict[int, Roles] = {}
    by_time = []
    for label in np.unique(labels):
        distinct = list(dict.fromkeys(units[labels == label].tolist()))
        n = len(distinct)
        if n == 1:
            dealt = [_blocks(tenths, fold)]
            by_time.append(int(label))
            order = np.zeros(1, np.intp)
        else:
            n_test = min(max(round(n * tenths[2] / 10), 1), n - 1)
            n_validation = min(math.ceil(n * tenths[1] / 10), n - n_test - 1)
            dealt = [_blocks((0, 0, 10))] * n_test + [_blocks((0, 10, 0))] * n_validation
            if n_validation:  # otherwise validation takes a block from each training recording
                dealt += [_blocks((10, 0, 0))] * (n - len(dealt))
            order = np.roll(np.random.default_rng(0).permutation(n), fold * n_test)
        for i, roles in zip(order, dealt, strict=False):
            given.setdefault(distinct[i], roles)  # one with two classes keeps its first role
    return given, by_time


def _values(recordings: Sequence[Recording], labels: NDArray[np.intp], column: str) -> list[Any]:
    """Each recording's value in a column, of which every class must have two."""
    rows = [recording.row for recording in recordings]
    check_split(column, [name for row in rows for name in row])
    values = [row.get(column, "") for row in rows]
    for recording, value in zip(recordings, values, strict=True):
        if value == "" or (isinstance(value, float) and math.isnan(value)):
            raise UserError(
                f"This split needs every recording's {column}, and {recording.name} has none. "
                "For a folder, give it in recordings.csv."
            )
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label).tolist()
        first = recordings[members[0]]
        own = {values[i] for i in members}
        is_lone_sound_bearing = (
            (column, first.fault) == ("bearing_id", "healthy")
            and len(own) == 1
            and values.count(first.bearing) == len(members)
        )
        if is_lone_sound_bearing:  # most rigs have only one, so a load is held out in its place
            for i in members:
                values[i] = first.bearing, recordings[i].load
        if len({values[i] for i in members}) < 2:
            what = "bearings" if column == "bearing_id" else f"values of {column}"
            raise UserError(
                f"This split needs two {what} in each class (or, of a lone healthy bearing, two "
                f'loads), and {first.label} has one. Use labels="fault" and several loads, or '
                "leave that class out."
            )
    return values


def _hold_out(values: Sequence[Hashable], labels: Sequence[int], fold: int) -> set[Hashable]:
    """The values to test on: at most one of each class, so that each class is still trained on.

    Classes that share values take turns through all of them, one value for each fold.
    """
    classes_of: dict[Hashable, set[int]] = {}
    for value, label in zip(values, labels, strict=True):
        classes_of.setdefault(value, set()).add(label)
    groups = _linked(values, labels)
    held_out: set[Hashable] = set()
    for group in set(groups):
        free = list(dict.fromkeys(v for v, g in zip(values, groups, strict=True) if g == group))
        while free:
            chosen = free[fold % len(free)]
            held_out.add(chosen)
            free = [value for value in free if not classes_of[value] & classes_of[chosen]]
    return held_out
