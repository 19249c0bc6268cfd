"""Readings: the plausible ways to fill a gap that a paper leaves, each with runs of its own."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd

from bearingdx.experiment.statistics.selection import groups
from bearingdx.report.claims import Claim
from bearingdx.report.theme import Style
from bearingdx.report.verdicts import REPRODUCED, score_in

Readings = dict[str, pd.DataFrame]


def by_reading(runs: pd.DataFrame, columns: Sequence[str], style: Style) -> Readings:
    """The runs of each reading, by its name. A run that has no value in a column is in them all."""
    if not columns:
        return {"": runs}
    found = {}
    for place, _ in groups(runs.dropna(subset=list(columns)), columns):
        mask = np.ones(len(runs), dtype=bool)
        for column, value in place.items():
            mask &= (runs[column].isna() | (runs[column] == value)).to_numpy()
        name = ", ".join(style.label(value, column) for column, value in place.items())
        found[name] = runs[mask]
    return found


def closeness(claims: Iterable[Claim]) -> pd.DataFrame:
    """Each reading's claims `reproduced`, of those `judged`, and its mean `gap` to the paper.

    The gap is over the scores that the paper prints as numbers. The closest reading comes first.
    """
    rows = []
    for claim in claims:
        has_gap = claim.is_value and score_in(claim.metric) and not claim.incomparable
        for finding in claim.findings:
            gap = abs(finding.ours.mean - float(claim.paper)) if has_gap else math.nan
            rows.append([finding.reading, finding.verdict == REPRODUCED, gap])
    table = pd.DataFrame(rows, columns=["reading", "is_reproduced", "gap"])
    totals = table.groupby("reading", sort=False).agg(
        reproduced=("is_reproduced", "sum"), judged=("is_reproduced", "size"), gap=("gap", "mean")
    )
    order = ["judged", "gap", "reproduced"]  # a reading that we ran only in part comes last
    return totals.sort_values(order, ascending=[False, True, False], kind="stable")


def switch(name: str, panels: Mapping[str, str], note: str) -> str:
    """HTML that shows one of the panels at a time. It needs neither a script nor a kernel."""
    if len(panels) == 1:
        return "".join(panels.values())
    parts = []
    for i, (reading, html) in enumerate(panels.items()):
        checked = " checked" if i == 0 else ""
        button = f'<input type="radio" name="{escape(name)}"{checked}>'
        parts.append(f'<label>{button} {escape(reading)}</label><div class="panel">{html}</div>')
    return (
        '<div class="bdx-readings" role="radiogroup" aria-label="Reading of the paper">'
        f"<b>Reading</b>{''.join(parts)}<small>{escape(note)}</small></div>"
    )
