"""Verdicts and numbers as small pieces of HTML."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from bearingdx.experiment.statistics.intervals import PERCENTAGES, Estimate, number
from bearingdx.report.claims import Claim
from bearingdx.report.conclusions import OUTCOMES
from bearingdx.report.verdicts import HIGHER, LOWER, VERDICTS, is_time

# A mark carries the meaning without the colour.
MARKS = dict(zip(VERDICTS, "✓▲▼⇄?≠○", strict=True)) | dict(zip(OUTCOMES, "✓◐✗?", strict=True))


def chip(verdict: str, text: str = "") -> str:
    """A verdict's mark and colour, beside its name or some other text."""
    spoken = f'role="img" aria-label="{verdict}"' if text else 'aria-hidden="true"'
    return (
        f'<span class="bdx-chip {verdict.replace(" ", "-")}" title="{verdict}">'
        f"<span {spoken}>{MARKS[verdict]}</span> {escape(text or verdict)}</span>"
    )


def tally(verdicts: Iterable[str]) -> str:
    """How many claims got each verdict."""
    counts = Counter(verdicts)
    return " ".join(chip(v, f"{counts[v]} {v}") for v in VERDICTS if counts[v])


def key(claims: Sequence[Claim]) -> str:
    """How to read a table that holds these claims."""
    if not claims:
        return ""
    marks = []
    for verdict in VERDICTS:
        if any(claim.verdict == verdict for claim in claims):
            words = f"ours {verdict}" if verdict in (HIGHER, LOWER) else verdict
            marks.append(f"{MARKS[verdict]}&nbsp;{words}")
    text = f"Tags hold the paper's values: {', '.join(marks)}."
    if any(claim.ours.low < claim.ours.high for claim in claims):
        text = f"Our mean and 95% interval. {text}"
    return f"<br>{text}"


def printed(paper: str, *, gap: bool = False) -> str:
    """A paper's value or bound, as it reads; with `gap`, that of a difference."""
    if gap and paper in (">0", "<0"):
        return "a gain" if paper == ">0" else "a fall"
    text = f"{int(paper):,}" if paper.isdigit() else paper
    return text.replace("-", "−").replace(">", "over ").replace("<", "under ")


def value(ours: Estimate, metric: str) -> str:
    """A mean, with its interval in small print."""
    if math.isnan(ours.mean):
        return "–"
    digits = _digits(metric, ours.mean)
    mean = number(ours.mean, digits)
    if ours.high - ours.low > 1e-9:
        digits = ",.1f" if abs(ours.mean) >= 10 else digits
        return f"{mean}<small>{number(ours.low, digits)} to {number(ours.high, digits)}</small>"
    return f"{mean}<small></small>"


def _digits(metric: str, x: float) -> str:
    if metric == "silhouette":
        return ".3f"
    if metric.endswith(PERCENTAGES):
        return ".2f"
    if x % 1 == 0 or abs(x) >= 1e4:
        return ",.0f"
    return ",.1f" if is_time(metric) else ",.2f"
