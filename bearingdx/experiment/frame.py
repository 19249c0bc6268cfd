"""Records as a tidy table: one row for each run and test set."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bearingdx.data import Dataset
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.store import Record
from bearingdx.scores import SCORES, scores


def to_frame(runs: Iterable[tuple[Spec, Record, Dataset]], profile: str = "book") -> pd.DataFrame:
    """The table that `run` returns. A clean signal has an SNR of infinity."""
    rows = []
    for spec, record, dataset in runs:
        shared = {**spec.options, **spec.to_dict(), "spec": spec, "record": record}
        shared |= {name: record[name] for name in ("key", "parameters", "train_s", "converged")}
        shared |= {
            "pretrained": spec.pretrained,
            "snr_db": _level(spec.snr_db),
            "class_names": record["classes"],
            "data_title": record["data_title"],
            "load_unit": dataset.load_unit,
            "simulated": record["simulated"],
            "profile": profile,
        }
        for test in record["tests"]:
            own = {k: v for k, v in test.items() if k not in ("load", "snr_db", "measures")}
            load = tuple(test["load"]) if isinstance(test["load"], list) else test["load"]
            where = {"test_load": load, "test_snr_db": _level(test["snr_db"]), "test": test}
            rows.append(
                {"silhouette": math.nan, **test.get("measures", {}), **shared, **own, **where}
            )
    values = np.full((len(rows), len(SCORES)), np.nan)
    sizes = np.array([len(row.get("confusion", ())) for row in rows])
    for size in set(sizes) - {0}:
        which = np.flatnonzero(sizes == size)
        found = scores([rows[i]["confusion"] for i in which])
        values[which] = np.transpose([found[name] for name in SCORES])
    return pd.concat([pd.DataFrame(rows), pd.DataFrame(values, columns=SCORES)], axis=1)


def rows_of(runs: pd.DataFrame, specs: Iterable[Spec]) -> pd.DataFrame:
    """The rows that came from some of a sweep's specs.

    Parameters
    ----------
    runs : DataFrame
        From `run`.
    specs : list of Spec
        As they were given to it.

    Returns
    -------
    DataFrame
    """
    keys = {spec.as_of_now().key for spec in specs}
    return runs.loc[[spec.key in keys for spec in runs["spec"]]]


def _level(snr_db: Any) -> Any:
    return math.inf if snr_db is None else snr_db
