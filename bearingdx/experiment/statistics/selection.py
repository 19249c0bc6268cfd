"""Pick rows out of a table of runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bearingdx.errors import UserError, check_choice


def matches(runs: pd.DataFrame, where: Mapping[str, Any]) -> np.ndarray:
    """Mask of the rows with these values; a list allows any of its members."""
    mask = np.ones(len(runs), dtype=bool)
    for column, value in where.items():
        check_choice("column", column, runs.columns)
        mask &= runs[column].isin(value if isinstance(value, list | range) else [value]).to_numpy()
    return mask


def select(runs: pd.DataFrame, **where: Any) -> pd.DataFrame:
    """The rows that have some values.

    Parameters
    ----------
    runs : DataFrame
    **where
        A value for each of some columns, or a list of values: ``model="mlp", load=[0, 1]``.

    Returns
    -------
    DataFrame
        Never empty: a selection that finds nothing is an error.
    """
    mask = matches(runs, where)
    if not mask.any():
        have = {column: list(dict.fromkeys(runs[column].tolist())) for column in where}
        raise UserError(f"No run has {where}. The runs have {have}.")
    return runs[mask]


def as_list(names: str | Sequence[str]) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def groups(runs: pd.DataFrame, columns: Sequence[str]) -> list[tuple[dict[str, Any], np.ndarray]]:
    """Each combination of these columns' values, with its mask, nested in order of appearance."""
    for column in columns:
        check_choice("column", column, runs.columns)
    if not columns:
        return [({}, np.ones(len(runs), dtype=bool))]
    values = [runs[column].tolist() for column in columns]
    keys = sorted(dict.fromkeys(zip(*values, strict=True)), key=lambda key: values[0].index(key[0]))
    places = [dict(zip(columns, key, strict=True)) for key in keys]
    return [(place, matches(runs, place)) for place in places]
