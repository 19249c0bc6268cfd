"""From an entrant's runs on a task to its score, and to its lead over another."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bearingdx.experiment.predictions import predictions
from bearingdx.experiment.statistics.intervals import Estimate, estimate, wilson


def by_recording(record: Mapping[str, Any], test: Mapping[str, Any]) -> pd.DataFrame:
    """Each test recording's vote, from a run's record.

    Parameters
    ----------
    record, test : dict
        The entries of those names in a row from `run`.

    Returns
    -------
    DataFrame
        The ``recording``, its ``true`` class, and the class that most of its windows ``said``.
        Where classes tie, each has a row, and they split the recording's ``weight`` of 1.
    """
    votes = predictions(record, test).value_counts(["recording", "true", "predicted"], sort=False)
    won = votes[votes == votes.groupby("recording").transform("max")].reset_index()
    classes = np.array(record["classes"])
    return pd.DataFrame(
        {
            "recording": won["recording"],
            "true": classes[won["true"]],
            "said": classes[won["predicted"]],
            "weight": 1 / won.groupby("recording")["true"].transform("size"),
        }
    )


def balanced_per_recording(record: Mapping[str, Any], test: Mapping[str, Any]) -> float:
    """The share of each class's recordings that are named right, averaged over the classes."""
    votes = by_recording(record, test)
    right = (votes["weight"] * (votes["true"] == votes["said"])).groupby(votes["true"]).sum()
    return 100 * float((right / votes.groupby("true")["weight"].sum()).mean())


def score_of(rows: pd.DataFrame, metric: str) -> Estimate:
    """The mean of some rows, with its interval. A score per recording has that over the rigs."""
    if metric in rows:
        return estimate(rows, metric)
    if len(rows) == 1:  # one rig, so only its recordings are left to count
        n_recordings = by_recording(rows["record"].iloc[0], rows["test"].iloc[0])["weight"].sum()
        return wilson(rows["score"].iloc[0], n_recordings)
    return estimate(rows[["fold", "score"]], "score")


def holm(p_values: Sequence[float]) -> list[float]:
    """P values corrected for their number, by Holm's method. NaN counts as no test.

    Examples
    --------
    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    tested = sorted((p, i) for i, p in enumerate(p_values) if not math.isnan(p))
    corrected = [math.nan] * len(p_values)
    highest = 0.0
    for rank, (p, position) in enumerate(tested):
        highest = max(highest, min((len(tested) - rank) * p, 1))
        corrected[position] = highest
    return corrected


def cpu_s(records: Sequence[Mapping[str, Any] | None]) -> float:
    """The CPU time that some runs took in all. NaN if any is lost, or was trained on a GPU."""
    return sum(
        record["train_s"] if record and record["provenance"]["device"] == "cpu" else math.nan
        for record in records
    )
