"""A diagnosis for the terminal."""

import textwrap

from bearingdx.report.diagnosis.findings import Finding, printable
from bearingdx.report.diagnosis.series import Series, headline

WIDTH = 88


def as_text(series: Series) -> str:
    """One file's verdict and evidence, or the summary and the table of several."""
    if len(series.entries) > 1:
        return _several(series)
    return _one(series.findings[0], series.bearing.description)


def _one(finding: Finding, bearing: str) -> str:
    facts = finding.facts
    sentences = [facts["reason"], *facts["notes"]]
    if "alarm" in facts:
        state = "Alarm" if facts["alarm"] else "No alarm"
        sentences.append(f"{state} against the baseline. {facts['change']['reason']}")
    sentences += ["", f"Signal: {finding.heard_by}, {facts['fs']:g} Hz, {finding.speed}"]
    if not facts["orders"]:
        sentences.append(f"Bearing: {printable(bearing)}.")
    lines = [f"{finding.name}: {finding.outcome}", *(textwrap.fill(s, WIDTH) for s in sentences)]
    if finding.evidence:
        lines.append("       expected Hz  found Hz  depth %  score  needs  the lines are")
    for case in finding.evidence:
        expected = f"{case.expected_hz:12.1f}" if facts["orders"] else f"{'-':>12}"
        found = f"{'-':>9} {'-':>8} {'-':>6}"
        if case.lines:
            found = f"{case.found_hz:9.1f} {100 * case.depth:8.1f} {case.score:6.2f}"
        meaning = case.doubt or "those of a fault"
        lines.append(f"{case.fault:<6}{expected} {found} {case.score_needed:6.2f}  {meaning}")
    return "\n".join(lines)


def _several(series: Series) -> str:
    import pandas as pd  # Importing it takes longer than diagnosing one file.

    table = pd.DataFrame(series.rows()).to_string(index=False)
    notes = [f"{found.name}: {note}" for found in series.findings for note in found.facts["notes"]]
    top = headline(series.verdict, series.faults)
    return "\n".join([top, *series.summary(), "", table, *notes])
