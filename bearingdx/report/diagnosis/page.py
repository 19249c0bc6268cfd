"""A diagnosis as one HTML page, with no script and nothing to fetch."""

import re
from datetime import UTC, datetime, timedelta
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np

from bearingdx import __version__
from bearingdx.report.diagnosis.charts import Chart
from bearingdx.report.diagnosis.findings import Finding
from bearingdx.report.diagnosis.series import Series, headline
from bearingdx.signal import PARTS

MAX_DETAILED = 12  # With more files, the page details the last one and the first of each outcome.
# How the reports of every version begin and end.
_REPORT = re.compile(
    r"<!doctype html>\n<html lang=\"en\">\n(<meta .*\n)+<title>Bearing diagnosis: (?s:.*)"
    r"Made by bearingdx \S+ on [\d-]+\.</p>\n</footer>\n</html>\s*"
)


def as_page(series: Series) -> str:
    """The report: for several files a summary, charts and a table, and then the evidence."""
    from jinja2 import Environment, StrictUndefined

    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    engine = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    engine.globals |= {"zip": zip, "headline": headline, "PARTS": PARTS}
    several = len(series.entries) > 1
    return engine.from_string(template).render(
        series=series,
        several=several,
        overview=_overview(series) if len(series.running) > 1 else [],
        download=_download(series) if several else "",
        detailed=_detailed(series),
        bearing=series.bearing,
        made=f"bearingdx {__version__} on {datetime.now(UTC):%Y-%m-%d}",
    )


def is_report(path: Path) -> bool:
    """Whether a file is a report of this or an earlier version."""
    return bool(_REPORT.fullmatch(path.read_text(encoding="utf-8", errors="replace")))


def framed(path: str | Path) -> str:
    """Show a report of ``bearingdx diagnose`` in a notebook, apart from the notebook's styles.

    Parameters
    ----------
    path : path
        The file that ``--report`` wrote.

    Returns
    -------
    str
        HTML for `Chapter.figure`.
    """
    html = escape(Path(path).read_text(encoding="utf-8"))
    style = "width:100%;height:640px;border:1px solid #8885"
    return f'<iframe title="Diagnosis report" srcdoc="{html}" style="{style}"></iframe>'


def _overview(series: Series) -> list[Chart]:
    """Each fault's depth, the level and the kurtosis, file by file."""
    running = series.running
    if series.dates:
        start = min(series.dates.values())
        x = np.array([(series.dates[finding] - start) / timedelta(days=1) for finding in running])
        x_name = "Days, from the dates in the names"
    else:
        x = 1 + np.flatnonzero([not finding.facts["stopped"] for finding in series.findings])
        x_name = "File, in the order given"
    depths = {
        fault: (x, np.array([finding.depth_percent(fault) for finding in running]))
        for fault in PARTS
    }
    rms = np.array([finding.facts["rms"] for finding in running])
    kurtosis = np.array([finding.facts["kurtosis"] for finding in running])
    against_baseline = []
    if series.has_baseline:
        rise_db = np.array([finding.facts["change"]["rise_db"] or 0 for finding in running])
        title = "Level over the baseline's, in the band that rose most (dB)"
        against_baseline.append(Chart(title, x_name, {"data": (x, np.maximum(rise_db, 0))}))
    return [
        *against_baseline,
        Chart("Depth of each fault's lines (%)", x_name, depths),
        Chart("RMS (the files' own unit)", x_name, {"data": (x, rms)}),
        Chart("Kurtosis (3 for Gaussian noise)", x_name, {"data": (x, kurtosis)}),
    ]


def _download(series: Series) -> str:
    import pandas as pd  # Importing these takes longer than diagnosing one file.

    from bearingdx.report import tables

    return tables.download("diagnoses", pd.DataFrame(series.rows()))


def _detailed(series: Series) -> list[Finding]:
    if len(series.entries) == 1:
        return series.findings
    if len(series.findings) <= MAX_DETAILED or not series.running:
        return series.running
    firsts = {finding.outcome: finding for finding in reversed(series.running)}
    chosen = {*firsts.values(), series.running[-1]}
    return [finding for finding in series.running if finding in chosen]
