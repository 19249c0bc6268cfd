"""Runs as HTML tables, each cell with its interval, the paper's value and the verdict."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby, product
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from bearingdx.errors import check_choice
from bearingdx.report.claims import Claim
from bearingdx.report.theme import Style
from bearingdx.report.verdicts import (
    PERCENTAGES,
    REPEATS,
    VERDICTS,
    Estimate,
    estimate,
    is_time,
    matches,
    number,
)

MARKS = dict(zip(VERDICTS, "✓▲▼?≠○", strict=True))


def digits(metric: str, value: float) -> str:
    """A format that suits the metric."""
    if metric == "silhouette":
        return ".3f"
    if metric.endswith(PERCENTAGES):
        return ".2f"
    return ",.0f" if value % 1 == 0 or abs(value) >= 1e4 else ",.1f" if is_time(metric) else ",.2f"


def chip(verdict: str, text: str = "") -> str:
    """A verdict's mark and colour. The mark carries the meaning without the colour."""
    mark = f'<span role="img" aria-label="{verdict}">{MARKS[verdict]}</span>'
    kind = verdict.replace(" ", "-")
    return (
        f'<span class="bdx-chip {kind}" title="{verdict}">{mark} {escape(text or verdict)}</span>'
    )


def tally(verdicts: Iterable[str]) -> str:
    """How many claims got each verdict."""
    counts = Counter(verdicts)
    return " ".join(chip(v, f"{counts[v]} {v}") for v in VERDICTS if counts[v])


def key(claims: Sequence[Claim]) -> str:
    """How to read a table that holds these claims."""
    used = [v for v in VERDICTS if any(claim.verdict == v for claim in claims)]
    marks = (f"{MARKS[v]}&nbsp;{'ours ' * (v in ('higher', 'lower'))}{v}" for v in used)
    spread = "Our mean and 95% interval. " * any(c.ours.low < c.ours.high for c in claims)
    text = f"<br>{spread}Tags hold the paper's values: {', '.join(marks)}."
    return text * bool(used)


def printed(paper: str, *, gap: bool = False) -> str:
    """A paper's value or bound, as it reads; with `gap`, that of a difference."""
    text = f"{int(paper):,}" if paper.isdigit() else paper
    if gap and text in (">0", "<0"):
        return "a gain" if text == ">0" else "a fall"
    return text.replace("-", "−").replace(">", "over ").replace("<", "under ")


def _value(ours: Estimate, metric: str) -> str:
    if math.isnan(ours.mean):
        return "–"
    mean, low, high = (
        number(x, digits(metric, ours.mean)) for x in (ours.mean, ours.low, ours.high)
    )
    if abs(ours.mean) >= 10:
        low, high = number(ours.low, ",.1f"), number(ours.high, ",.1f")
    if ours.high - ours.low > 1e-9:
        return f"{mean}<small>{low} to {high}</small>"
    return f"{mean}<small>{'no spread' * (ours.n > 1 and metric in PERCENTAGES)}</small>"


def _wrap(head: str, rows: Iterable[str], kind: str = "") -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    return f'<div class="bdx-table {kind}" tabindex="0">{table}</div>'


def pivot(
    runs: pd.DataFrame,
    rows: list[str],
    columns: list[str],
    metrics: list[str],
    *,
    mean: bool,
    extra: Sequence[str],
    claims: Sequence[Claim],
    style: Style,
) -> tuple[str, pd.DataFrame, list[Claim]]:
    """The table as HTML and as a tidy frame, and the claims that found no cell in it.

    A claim belongs to the cell that averages exactly the same runs.
    """
    label = style.of(runs).label
    for name in (*rows, *columns, *metrics, *extra):
        check_choice("column", name, runs.columns)

    def groups(names: list[str]) -> list[tuple[dict[str, Any], np.ndarray]]:
        values = [runs[name].tolist() for name in names]
        keys = [*dict.fromkeys(zip(*values, strict=True))] or [()]
        keys.sort(key=lambda key: values[0].index(key[0]) if key else 0)  # nested, as they appear
        places = [dict(zip(names, key, strict=True)) for key in keys]
        return [(place, matches(runs, place)) for place in places]

    ((_, everything),) = groups([])
    across = [(", ".join(label(v, k) for k, v in at.items()), at, m) for at, m in groups(columns)]
    across += [("Mean", dict.fromkeys(columns, "mean"), everything)] * mean
    heads = [(*group, metric) for group, metric in product(across, metrics)]
    heads += [("", {}, everything, metric) for metric in extra]
    values = sorted((c for c in claims if not c.versus), key=lambda c: c.paper[0] not in "<>")
    homes = {(c.metric, matches(runs, c.where).tobytes()): c for c in values}  # bounds give way
    slim = runs.filter(list({*metrics, *extra, "seed", "fold", "n_independent"}))

    lines, tidy, placed, above = [], [], [], None
    for place, down in groups(rows):
        first, *others = (escape(label(v, k)) for k, v in place.items())
        kind = "" if not others else "ditto" if first == above else "group"
        line, above = f'<th scope="row" class="{kind}">{first}</th>', first
        line += "".join(f'<th scope="row">{name}</th>' for name in others)
        for _, at, mask, metric in heads:
            cell = slim[down & mask]
            ours = estimate(cell, metric) if len(cell) else Estimate(math.nan)
            claim = homes.get((metric, (down & mask).tobytes()))
            tag = chip(claim.verdict, printed(claim.paper)) if claim else ""
            line += (
                f"<td{' class=extra' * (metric not in metrics)}>{_value(ours, metric)}{tag}</td>"
            )
            numbers = {"ours": ours.mean, "low": ours.low, "high": ours.high, "repeats": ours.n}
            beside = {"paper": claim.paper, "verdict": claim.verdict} if claim else {}
            tidy.append(place | at | {"metric": metric} | numbers | beside)
            placed.append(claim)
        lines.append(line)

    names = [(name, label(metric)) for name, _, _, metric in heads]
    if len(metrics) == 1 and columns:
        over = f"{label(metrics[0])} by {' and '.join(_lower(label(name)) for name in columns)}"
        names = [(over, name) if name else ("", metric) for name, metric in names]
    top = [
        f'<th colspan="{len([*run])}">{escape(name)}</th>'
        for name, run in groupby(n for n, _ in names)
    ]
    head = f'<tr class="over"><td colspan="{len(rows)}"></td>{"".join(top)}</tr>' if columns else ""
    head += "<tr>" + "".join(f'<th class="stub">{escape(label(name))}</th>' for name in rows)
    head += "".join(f'<th scope="col">{escape(name)}</th>' for _, name in names) + "</tr>"
    spread = 2 * sum(cell["low"] < cell["high"] or cell["repeats"] > 1 for cell in tidy) > len(tidy)
    html = _wrap(head, lines, "roomy" if spread and len(heads) + len(rows) <= 6 else "")
    return html, pd.DataFrame(tidy).round(4), [c for c in claims if c not in placed]


def _lower(text: str) -> str:
    return text if text[:2].isupper() else text[0].lower() + text[1:]


def listing(frame: pd.DataFrame, style: Style) -> str:
    """A frame as it stands: settings, definitions, or numbers quoted from elsewhere."""

    def cells(column: pd.Series) -> list[str]:
        if column.name not in numeric:
            texts = ("–" if pd.isna(value) else str(value) for value in column)
            return [f'<td class="stub">{escape(text)}</td>' for text in texts]
        # Six significant digits at most, and as many decimals in every row.
        shortest = (np.format_float_positional(x, 6, fractional=False) for x in column.dropna())
        spec = f",.{max((len(text.partition('.')[2]) for text in shortest), default=0)}f"
        return [f"<td>{'–' if pd.isna(x) else number(x, spec)}</td>" for x in column]

    numeric = frame.select_dtypes("number").columns
    head = "".join(
        f'<th class="{"" if name in numeric else "stub"}">{escape(style.label(name))}</th>'
        for name in frame
    )
    lines = map("".join, zip(*(cells(column) for _, column in frame.items()), strict=True))
    return _wrap(f"<tr>{head}</tr>", lines, "words")


def claim_list(claims: Sequence[Claim], summary: str) -> str:
    """Claims one to a line, folded away under their tally."""
    head = '<tr><th class="stub">Claim</th><th>Paper</th><th>Ours</th><th>Verdict</th></tr>'
    lines = (
        f'<td class="stub">{escape(c.text)}</td>'
        f"<td>{escape(printed(c.paper, gap=bool(c.versus)))}</td>"
        f"<td>{_value(c.ours, c.metric)}</td><td>{chip(c.verdict)}</td>"
        for c in claims
    )
    title = f"<summary>{summary} {tally(c.verdict for c in claims)}</summary>"
    return f"<details>{title}{_wrap(head, lines, 'words')}</details>" if claims else ""


def provenance(runs: pd.DataFrame, axes: Sequence[str] = ()) -> str:
    """The data, split, profile and repeats behind a table or figure."""
    parts = []
    forms = {"data_title": "{}", "split": "split: {}", "profile": "profile: {}"}
    for column, form in forms.items():
        if column in runs:
            parts.append(form.format(", ".join(map(str, runs[column].dropna().unique()))))
    if repeats := [column for column in REPEATS if column in runs]:
        apart = {"model", "split", "data", "snr_db", *axes} & {*runs.columns} - {*REPEATS}
        cells = runs.groupby([*apart] or (lambda _: 0), sort=False, dropna=False)
        counts = cells[repeats].apply(lambda cell: len(cell.drop_duplicates()))
        varied = [f"{column}s" for column in repeats if cells[column].nunique().max() > 1]
        if varied == ["seeds", "folds"]:
            parts.append(f"{_span(counts)} repeats, over seeds and folds")
        else:
            parts.append(f"{_span(counts)} {varied[0] if varied else 'seed'}")
    if "n_independent" in runs:
        parts.append(f"{_span(runs['n_independent'])} independent test windows per run")
    if "shortened" in runs and runs["shortened"].any():
        parts.append("shortened training")
    return escape(" · ".join(parts))


def _span(values: pd.Series) -> str:
    return " to ".join(f"{x:,.0f}" for x in sorted({values.min(), values.max()}))


def as_csv(frame: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet formula."""

    def guard(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky and pd.isna(pd.to_numeric(value, errors="coerce")) else value

    return frame.map(guard).rename(columns=guard).to_csv(index=False, lineterminator="\n")


def download(name: str, frame: pd.DataFrame) -> str:
    """A link that saves the frame, and needs no server."""
    url = f"data:text/csv;charset=utf-8,{quote(as_csv(frame), safe=',')}"
    return f'<a download="{escape(name)}.csv" href="{url}">Download CSV</a>'
