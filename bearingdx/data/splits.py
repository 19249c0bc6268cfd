"""The five ways to divide recordings between training, validation and test."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.dataset import Recording
from bearingdx.data.windows import Windows
from bearingdx.errors import UserError, check_choice

SPLITS = {
    "random": "Overlapping windows dealt at random: the test shares samples with training.",
    "time": "Blocks of time held out: no sample is shared, but the recording and bearing are.",
    "recording": "Whole recordings held out: the bearing and the operating condition are shared.",
    "condition": "Another load or speed held out: the bearing is shared.",
    "bearing": "Physical bearings held out: the rig is shared, and so is a lone healthy bearing.",
}
"""Each split, and what it still shares."""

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
    labels : sequence of int
        The class of each recording.
    how : str
        One of `SPLITS`. Under "condition" these recordings give no test windows.
    fold : int
        Folds 0 to 9 test on ten different tenths; under "bearing", on one bearing after another.
    tenths : (int, int, int)
        The shares of training, validation and test.
    """
    check_choice("split", how, SPLITS)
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


def _at_random(n: int, roles: Roles, window: int, hop: int, name: str) -> list[NDArray[np.intp]]:
    starts = np.arange(0, n - window + 1, hop)
    rng = np.random.default_rng(crc32(name.encode()))
    tenth = (10 * rng.permutation(len(starts)) + rng.integers(10)) // max(len(starts), 1)
    return [starts[roles[tenth] == role] for role in range(3)]


def _in_blocks(n: int, roles: Roles, window: int, hop: int, _: str) -> list[NDArray[np.intp]]:
    """Windows that lie wholly inside a run of tenths with one role."""
    edges = [0, *(np.flatnonzero(np.diff(roles)) + 1), 10]
    found = [np.empty(0, np.intp)] * 3
    for first, last in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        starts = np.arange(n * first // 10, n * last // 10 - window + 1, hop)
        found[roles[first]] = np.concatenate([found[roles[first]], starts])
    return found


def _roles(
    recordings: Sequence[Recording],
    labels: NDArray[np.intp],
    how: str,
    fold: int,
    tenths: tuple[int, int, int],
) -> tuple[list[Roles], list[int]]:
    def blocks(*counts: int) -> Roles:
        return np.roll(np.repeat([TRAIN, VALIDATION, TEST], counts), 3 * fold)  # 3 visits all ten

    if how in ("random", "time"):
        return [blocks(*tenths)] * len(recordings), []
    roles, by_time = [blocks(10 - tenths[1], tenths[1], 0)] * len(recordings), []
    for label in np.unique(labels) if how != "condition" else ():
        members = np.flatnonzero(labels == label).tolist()
        units = _units([recordings[i] for i in members], how)
        distinct = list(dict.fromkeys(units))
        n = len(distinct)
        if how == "bearing":
            given = {distinct[fold % n]: blocks(0, 0, 10)}
        elif n == 1:
            given = {distinct[0]: blocks(*tenths)}
            by_time.append(int(label))
        else:
            n_test = min(max(round(n * tenths[2] / 10), 1), n - 1)
            n_validation = min(-(-n * tenths[1] // 10), n - n_test - 1)
            order = np.roll(np.random.default_rng(0).permutation(n), fold * n_test)
            whole = [blocks(0, 0, 10)] * n_test + [blocks(0, 10, 0)] * n_validation
            if n_validation:  # otherwise validation takes a block from each training recording
                whole += [blocks(10, 0, 0)] * (n - len(whole))
            given = {distinct[i]: role for i, role in zip(order, whole, strict=False)}
        for member, unit in zip(members, units, strict=True):
            roles[member] = given.get(unit, roles[member])
    return roles, by_time


def _units(recordings: list[Recording], how: str) -> Sequence[Hashable]:
    """For one class, what each recording belongs to that must be held out whole."""
    if how == "recording":
        return [crc32(r.samples.data) for r in recordings]  # copies of a file stay together
    if len({r.bearing for r in recordings}) > 1:
        return [r.bearing for r in recordings]
    if recordings[0].fault == "healthy" and len({r.load for r in recordings}) > 1:
        return [r.load for r in recordings]
    raise UserError(
        f"The bearing split needs two bearings in each class (or, for the healthy one, two "
        f'loads), and {recordings[0].label} has one. On CWRU, use labels="fault" and several loads.'
    )
