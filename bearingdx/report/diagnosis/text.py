"""A diagnosis for the terminal."""

import textwrap

from bearingdx.report.diagnosis.findings import Finding
from bearingdx.report.diagnosis.series import Series, headline

WIDTH = 88


def as_text(series: Series) -> str:
    """One file's verdict and evidence, or the summary and the table of several."""
    return _one(series.findings[0]) if len(series.entries) == 1 else _several(series)


def _one(finding: Finding) -> str:
    facts = finding.facts
    speed = "measured" if facts["rpm_measured"] else "as stated"
    lines = [
        f"{finding.name}: {finding.outcome}",
        *(textwrap.fill(sentence, WIDTH) for sentence in (facts["reason"], *facts["notes"])),
        "",
        f"Signal: {finding.channel}, {facts['fs']:g} Hz, {facts['rpm']:.0f} rpm ({speed})",
        "       expected Hz  found Hz  depth %  needs %  the lines are",
    ]
    for case in finding.evidence:
        found = f"{'-':>9} {'-':>8} {'-':>8}"
        if case.lines:
            found = f"{case.found_hz:9.1f} {100 * case.depth:8.1f} {100 * case.depth_needed:8.1f}"
        meaning = case.doubt or "those of a fault"
        lines.append(f"{case.fault:<6}{case.expected_hz:12.1f} {found}  {meaning}")
    return "\n".join(lines)


def _several(series: Series) -> str:
    import pandas as pd  # Importing it takes longer than diagnosing one file.

    table = pd.DataFrame(series.rows()).to_string(index=False)
    notes = [f"{found.name}: {note}" for found in series.findings for note in found.facts["notes"]]
    top = headline(series.verdict, series.faults)
    return "\n".join([top, *series.summary(), "", table, *notes])
