"""Runs as HTML tables, each cell with its interval, the paper's value and the verdict."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd

from bearingdx.errors import check_choice
from bearingdx.experiment.statistics.intervals import NEEDED_COLUMNS, Estimate, estimate, number
from bearingdx.experiment.statistics.selection import groups, matches
from bearingdx.report import tags
from bearingdx.report.claims import UNMEASURED, Claim
from bearingdx.report.theme import Style

MOST_ROOMY_COLUMNS = 6  # up to here, an interval fits beside its mean
CSV_HEADINGS = {
    "metric": "Quantity",
    "ours": "Ours",
    "low": "95% interval from",
    "high": "95% interval to",
    "paper": "The paper",
}


class Layout(NamedTuple):
    """The columns of the runs that head a table's rows and columns, and that fill its cells."""

    rows: list[str]
    columns: list[str]
    metrics: list[str]
    mean: bool
    extra: list[str]


class Column(NamedTuple):
    """One column of a table: the `metric` of the runs in `mask`, which have the values `place`."""

    heading: str
    place: dict[str, Any]
    mask: np.ndarray
    metric: str


def pivot(
    runs: pd.DataFrame, layout: Layout, claims: Sequence[Claim], style: Style
) -> tuple[str, pd.DataFrame, list[Claim]]:
    """The table as HTML and as a tidy frame, and the claims that have a cell in it.

    A claim belongs to the cell that averages exactly the same runs.
    """
    for metric in layout.metrics + layout.extra:
        check_choice("column", metric, runs.columns)
    columns = _columns(runs, layout, style)
    values_last = sorted((c for c in claims if not c.versus), key=lambda claim: claim.is_value)
    homes = {(c.metric, matches(runs, c.where).tobytes()): c for c in values_last}
    slim = runs.filter(list({*layout.metrics, *layout.extra, *NEEDED_COLUMNS, "low", "high"}))

    lines, cells, placed = [], [], []
    above = None
    for place, in_row in groups(runs, layout.rows):
        names = [escape(style.label(value, column)) for column, value in place.items()]
        line = _row_heads(names, above)
        above = names[0]
        for column in columns:
            mask = in_row & column.mask
            ours = _cell(slim[mask], column.metric)
            cell = place | column.place | {"metric": column.metric, "ours": ours.mean}
            cell |= {"low": ours.low, "high": ours.high, "repeats": ours.n}
            html = tags.value(ours, column.metric)
            if claim := homes.get((column.metric, mask.tobytes())):
                html += tags.chip(claim.verdict, tags.printed(claim.paper))
                cell |= {"paper": claim.paper, "verdict": claim.verdict}
                placed.append(claim)
            line += f"<td>{html}</td>" if column.metric in layout.metrics else _extra_cell(html)
            cells.append(cell)
        lines.append(line)

    tidy = pd.DataFrame(cells).round(4)
    mostly_intervals = (tidy["low"] < tidy["high"]).mean() > 0.5
    is_roomy = mostly_intervals and len(columns) + len(layout.rows) <= MOST_ROOMY_COLUMNS
    return _wrap(_head(columns, layout, style), lines, "roomy" if is_roomy else ""), tidy, placed


def _cell(rows: pd.DataFrame, metric: str) -> Estimate:
    """A row of the benchmark's scores brings its own interval."""
    if metric == "score" and len(rows) == 1 and {"low", "high"} <= set(rows.columns):
        return Estimate(*rows[["score", "low", "high"]].iloc[0])
    return estimate(rows, metric) if len(rows) else UNMEASURED


def _columns(runs: pd.DataFrame, layout: Layout, style: Style) -> list[Column]:
    everything = np.ones(len(runs), dtype=bool)
    across = []
    for place, mask in groups(runs, layout.columns):
        heading = ", ".join(style.label(value, column) for column, value in place.items())
        across.append((heading, place, mask))
    if layout.mean:
        across.append(("Mean", dict.fromkeys(layout.columns, "mean"), everything))
    columns = [Column(*group, metric) for group in across for metric in layout.metrics]
    return columns + [Column("", {}, everything, metric) for metric in layout.extra]


def _row_heads(names: list[str], above: str | None) -> str:
    kind = ""
    if len(names) > 1:
        kind = "ditto" if names[0] == above else "group"
    others = "".join(f'<th scope="row">{name}</th>' for name in names[1:])
    return f'<th scope="row" class="{kind}">{names[0]}</th>{others}'


def _extra_cell(html: str) -> str:
    return f'<td class="extra">{html}</td>'


def _head(columns: list[Column], layout: Layout, style: Style) -> str:
    """Two rows of headings: the groups over the metrics, or a lone metric over its groups."""
    headings = [(column.heading, style.label(column.metric)) for column in columns]
    if len(layout.metrics) == 1:
        by = " and ".join(_lower(style.label(name)) for name in layout.columns)
        headings = [
            (f"{metric} by {by}", group) if group else ("", metric) for group, metric in headings
        ]
    head = ""
    if layout.columns:
        head = f'<tr class="over"><td colspan="{len(layout.rows)}"></td>'
        for name, run in groupby(upper for upper, _ in headings):
            head += f'<th colspan="{len(list(run))}">{escape(name)}</th>'
        head += "</tr>"
    stubs = "".join(f'<th class="stub">{escape(style.label(name))}</th>' for name in layout.rows)
    names = "".join(f'<th scope="col">{escape(lower)}</th>' for _, lower in headings)
    return f"{head}<tr>{stubs}{names}</tr>"


def _lower(text: str) -> str:
    return text if text[:2].isupper() else text[0].lower() + text[1:]


def _wrap(head: str, rows: Iterable[str], kind: str) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    return f'<div class="bdx-table {kind}" tabindex="0">{table}</div>'


def listing(frame: pd.DataFrame, style: Style) -> str:
    """A frame as it stands: settings, definitions, or numbers quoted from elsewhere."""
    numeric = frame.select_dtypes("number").columns
    head, columns = "", []
    for name, column in frame.items():
        kind = "" if name in numeric else "stub"
        head += f'<th class="{kind}">{escape(style.label(name))}</th>'
        texts = _numbers(column) if name in numeric else column.map(str, na_action="ignore")
        columns.append([f'<td class="{kind}">{escape(text)}</td>' for text in texts.fillna("–")])
    return _wrap(f"<tr>{head}</tr>", map("".join, zip(*columns, strict=True)), "words")


def _numbers(column: pd.Series) -> pd.Series:
    """Six significant digits at most, and as many decimals in every row."""
    shortest = (np.format_float_positional(x, 6, fractional=False) for x in column.dropna())
    decimals = max((len(text.partition(".")[2]) for text in shortest), default=0)
    return column.astype(object).map(lambda x: number(x, f",.{decimals}f"), na_action="ignore")


def claim_list(claims: Sequence[Claim], summary: str) -> str:
    """Claims one to a line, with our number under each reading, folded away under their tally."""
    if not claims:
        return ""
    head = '<tr><th class="stub">Claim</th><th>Paper</th><th>Ours</th><th>Verdict</th></tr>'
    lines = []
    for claim in claims:
        paper = escape(tags.printed(claim.paper, gap=bool(claim.versus)))
        if claim.width:
            paper += f"<small>{escape(claim.width)} Hz wide</small>"
        if claim.tolerance is not None:
            paper += f"<small>within {claim.tolerance:g}</small>"
        lines.append(
            f'<td class="stub">{escape(claim.text)}</td><td>{paper}</td>'
            f"<td>{_findings(claim)}</td><td>{tags.chip(claim.verdict)}</td>"
        )
    title = f"<summary>{summary} {tags.tally(claim.verdict for claim in claims)}</summary>"
    return f"<details>{title}{_wrap(head, lines, 'words')}</details>"


def _findings(claim: Claim) -> str:
    """Our number; or where the readings disagree on it, each one's, with its verdict."""
    differ = len({(finding.ours.mean, finding.remark) for finding in claim.findings}) > 1
    parts = []
    for finding in claim.findings if differ else claim.findings[:1]:
        html = tags.value(finding.ours, claim.metric)
        if finding.remark:
            html += f"<small>{escape(finding.remark)}</small>"
        if differ:
            html += tags.chip(finding.verdict, finding.reading)
        parts.append(f'<div class="finding">{html}</div>')
    return "".join(parts) or "–"


def provenance(runs: pd.DataFrame, axes: Sequence[str] = ()) -> str:
    """The data, split, profile, repeats and test size behind a table or figure."""
    parts = []
    forms = {"data_title": "{}", "split": "split: {}", "profile": "profile: {}"}
    for column, form in forms.items():
        if column in runs:
            parts.append(form.format(", ".join(map(str, runs[column].dropna().unique()))))
    if "seed" in runs or "fold" in runs:
        parts.append(_repeats(runs, axes))
    if "n_independent" in runs:
        parts.append(f"{_span(runs['n_independent'])} independent test windows per run")
    if "shortened" in runs and runs["shortened"].any():
        parts.append("shortened training")
    return escape(" · ".join(parts))


def _repeats(runs: pd.DataFrame, axes: Sequence[str]) -> str:
    repeats = [column for column in ("seed", "fold") if column in runs]
    apart = {"model", "split", "data", "snr_db", *axes} & {*runs.columns} - {*repeats}
    cells = runs.groupby([*apart] or (lambda _: 0), sort=False, dropna=False)
    counts = _span(cells[repeats].apply(lambda cell: len(cell.drop_duplicates())))
    varied = [column for column in repeats if cells[column].nunique().max() > 1]
    if len(varied) == 2:
        return f"{counts} repeats, over seeds and folds"
    return f"{counts} {varied[0]}s" if varied else f"{counts} seed"


def _span(values: pd.Series) -> str:
    return " to ".join(f"{x:,.0f}" for x in sorted({values.min(), values.max()}))


def as_csv(frame: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet formula."""

    def guard(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky and pd.isna(pd.to_numeric(value, errors="coerce")) else value

    return frame.map(guard).rename(columns=guard).to_csv(index=False, lineterminator="\n")


def readable(tidy: pd.DataFrame, axes: Sequence[str], style: Style) -> pd.DataFrame:
    """A tidy table with the page's own words for its headings, its `axes` and its metrics."""
    words = tidy.copy()
    for column in {*axes, "metric"} & {*tidy.columns}:
        words[column] = [style.label(x, column) if pd.notna(x) else "" for x in tidy[column]]
    return words.rename(columns=lambda name: CSV_HEADINGS.get(name) or style.label(name))


def download(name: str, frame: pd.DataFrame) -> str:
    """A link that saves the frame, and needs no server. The mark tells Excel that it is UTF-8."""
    url = f"data:text/csv;charset=utf-8,%EF%BB%BF{quote(as_csv(frame), safe=',')}"
    return f'<a download="{escape(name)}.csv" href="{url}">Download CSV</a>'
