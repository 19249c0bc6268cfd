"""The class that a model gave each test window, as a record keeps it.

Windows that overlap are not independent trials. So each recording is divided into *stretches*, one
window long, and a record says in which stretch each window begins.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from bearingdx.experiment.prepared import HeldOut


class Source(NamedTuple):
    """A recording's test windows: their `true` class, and how many begin in each stretch."""

    recording: str
    bearing: str
    true: int
    first_stretch: int
    per_stretch: str


def to_text(numbers: Iterable[int]) -> str:
    """Small whole numbers at one character each, counting up from "0".

    Examples
    --------
    >>> to_text([0, 3, 9, 10])
    '039:'
    """
    return "".join(chr(ord("0") + number) for number in numbers)


def from_text(text: str) -> NDArray[np.int64]:
    """The inverse of `to_text`."""
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64) - ord("0")


def describe_windows(tests: Iterable["HeldOut"]) -> list[dict[str, Any]]:
    """Where the test windows at each load come from. They are the same at every SNR."""
    windows_at = {test.load: test.windows for test in tests}
    described = []
    for load, windows in windows_at.items():
        recordings = []
        for recording, true_class, starts in windows.by_recording():
            stretches = starts // windows.length
            first = int(stretches[0])
            counts = to_text(np.bincount(stretches - first))
            source = Source(recording.name, recording.bearing, true_class, first, counts)
            recordings.append(source._asdict())
        described.append({"load": load, "recordings": recordings})
    return described


def predictions(record: Mapping[str, Any], test: Mapping[str, Any]) -> "pd.DataFrame":
    """What a run predicted for each window of one of its test sets.

    Parameters
    ----------
    record, test : dict
        The entries of those names in a row from `run`.

    Returns
    -------
    DataFrame
        One row for each window: its ``recording`` and ``bearing``, the ``stretch`` of the recording
        in which it begins, and its ``true`` and ``predicted`` class, as positions in the record's
        classes.
    """
    import pandas as pd

    if "predicted" not in test:
        raise UserError(
            f"The record {record['key']} keeps no predictions: it is a denoiser's, or in format 1. "
            "Run it with retrain=True to store them."
        )
    sources = sources_of(record, test)
    source, stretch = positions(sources)
    table = pd.DataFrame(sources).loc[source, ["recording", "bearing", "true"]]
    table = table.assign(stretch=stretch, predicted=from_text(test["predicted"]))
    return table.reset_index(drop=True)


def sources_of(record: Mapping[str, Any], test: Mapping[str, Any]) -> tuple[Source, ...]:
    """The recordings that a test set's windows come from, in order."""
    (windows,) = (w for w in record["test_windows"] if w["load"] == test["load"])
    return tuple(Source(**recording) for recording in windows["recordings"])


def positions(sources: Iterable[Source]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each window, the index of its source, and the stretch in which it begins."""
    stretches = []
    for source in sources:
        counts = from_text(source.per_stretch)
        stretches.append(source.first_stretch + np.repeat(np.arange(len(counts)), counts))
    lengths = [len(found) for found in stretches]
    return np.repeat(np.arange(len(lengths)), lengths), np.concatenate(stretches)
