"""The class that a model gave each test window, as a record keeps it.

Windows that overlap are not independent trials. So each recording is divided into *stretches*, one
window long, and a record says in which stretch each window begins.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bearingdx.errors import UserError

if TYPE_CHECKING:
    from bearingdx.experiment.prepared import HeldOut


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
            recordings.append(
                {
                    "recording": recording.name,
                    "bearing": recording.bearing,
                    "true": true_class,
                    "first_stretch": int(stretches[0]),
                    "per_stretch": to_text(np.bincount(stretches - stretches[0])),
                }
            )
        described.append({"load": load, "recordings": recordings})
    return described


def predictions(record: Mapping[str, Any], test: Mapping[str, Any]) -> pd.DataFrame:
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
    if "predicted" not in test:
        raise UserError(
            f"The record {record['key']} keeps no predictions: it is a denoiser's, or in format 1. "
            "Run it with retrain=True to store them."
        )
    (windows,) = (w for w in record["test_windows"] if w["load"] == test["load"])
    recordings = pd.DataFrame(windows["recordings"])
    stretches = []
    for recording in windows["recordings"]:
        counts = from_text(recording["per_stretch"])
        stretches.append(recording["first_stretch"] + np.repeat(np.arange(len(counts)), counts))
    rows = recordings.index.repeat([len(found) for found in stretches])
    table = recordings.loc[rows, ["recording", "bearing", "true"]].reset_index(drop=True)
    return table.assign(stretch=np.concatenate(stretches), predicted=from_text(test["predicted"]))
