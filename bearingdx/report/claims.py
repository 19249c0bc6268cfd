"""What a paper prints, read from ``book/claims/<chapter>.csv`` and judged against runs.

============ ==================================================================================
item         ``table_4``, ``figure_6``, or a word such as ``conclusion``
claim        Wording; left empty, it is made from the other columns
metric       A column of the runs; ``band``; or ``photograph``. Empty: the item has no numbers
where        Which runs: ``model=cnn_kan; load=2|3``. Everything else is averaged over
versus       Other runs, as changes to ``where``: the claim is then about the paired difference
paper        As printed: ``99.14``, ``2.79e6``, or a bound, ``>85``. "A beats B" is ``>0``
supports     Optional; the name of the paper's conclusion that rests on this claim
width        For a band, whose centre is under ``paper``: its width, in Hz
tolerance    Optional; replaces the metric's own, and is shown
incomparable Optional; why our number, if we have one, cannot be held against the paper's
============ ==================================================================================
"""

import csv
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bearingdx.errors import UserError
from bearingdx.experiment.statistics.intervals import Estimate, difference, estimate
from bearingdx.experiment.statistics.selection import matches
from bearingdx.report import verdicts
from bearingdx.report.theme import Style

Where = dict[str, list[Any]]
UNMEASURED = Estimate(math.nan)
NUMBER_OR_BOUND = re.compile(r"[<>]?-?\d*\.?\d+(e-?\d+)?")


class Finding(NamedTuple):
    """Our number for a claim under one reading of the paper, and its verdict."""

    ours: Estimate
    verdict: str
    reading: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Claim:
    """One row of a claims file and, once it is judged, a finding for each reading.

    The first finding is that of the reading on which the chapter's tables open.
    """

    item: str
    text: str
    metric: str
    where: Where
    versus: Where
    paper: str
    supports: str = ""
    width: str = ""
    tolerance: float | None = None
    incomparable: str = ""
    findings: tuple[Finding, ...] = ()

    @property
    def ours(self) -> Estimate:
        """Our number, under the first reading."""
        return self.findings[0].ours if self.findings else UNMEASURED

    @property
    def verdict(self) -> str:
        """The verdict over all readings; empty until the claim is judged."""
        if self.findings:
            return verdicts.over_readings(finding.verdict for finding in self.findings)
        return verdicts.NOT_COMPARABLE if self.incomparable else ""

    @property
    def is_value(self) -> bool:
        """Whether the paper prints one number for some runs, and not a bound or a difference."""
        return not self.versus and not self.paper.startswith(("<", ">"))

    def judged(self, readings: Mapping[str, pd.DataFrame], comparable: bool | str) -> "Claim":
        """With a finding for each reading whose runs cover it."""
        findings = []
        for reading, runs in readings.items():
            if finding := self._finding(runs, comparable):
                findings.append(finding._replace(reading=reading))
        return replace(self, findings=tuple(findings))

    def _finding(self, runs: pd.DataFrame, comparable: bool | str) -> Finding | None:
        column = "centre_hz" if self.metric == "band" else self.metric
        rival = self.where | self.versus
        if not {column, *rival} <= set(runs.columns):
            return None
        measured = runs[column].notna().to_numpy()
        own = measured & matches(runs, self.where)
        rivals = measured & matches(runs, rival)
        if not own.any() or not rivals.any():
            return None
        used = runs[own | rivals]
        if self.metric == "band":
            ours, verdict, remark = verdicts.band_verdict(self.paper, self.width, used)
            finding = Finding(ours, verdict, remark=remark)
        else:
            finding = self._against(used, rival)

        if comparable == "rankings":
            comparable = bool(self.versus) and self.paper in (">0", "<0")
        if (comparable and not self.incomparable) or verdicts.is_time(self.metric):
            return finding
        return finding._replace(verdict=verdicts.NOT_COMPARABLE)

    def _against(self, runs: pd.DataFrame, rival: Where) -> Finding:
        if self.versus:
            ours = difference(runs, self.where, rival, self.metric)
        else:
            ours = estimate(runs, self.metric)
        unfinished = "shortened" in runs and (runs["shortened"] & ~runs["converged"]).any()
        verdict = verdicts.verdict(
            self.paper,
            ours,
            self.metric,
            tolerance=self.tolerance,
            gap=bool(self.versus),
            unfinished=bool(unfinished),
        )
        return Finding(ours, verdict)

    def row(self) -> dict[str, Any]:
        """Its line of ``claims.csv``."""
        return {
            "item": self.item,
            "claim": self.text,
            "paper": self.paper,
            "ours": round(self.ours.mean, 4),
            "low": round(self.ours.low, 4),
            "high": round(self.ours.high, 4),
            "verdict": self.verdict,
        }


def read_claims(path: Path, style: Style | None = None) -> list[Claim]:
    """Every row of a claims file, those without numbers too."""
    claims = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line, row in enumerate(csv.DictReader(file, restval=""), start=2):
            try:
                claims.append(_claim(row, style or Style()))
            except (KeyError, ValueError) as error:
                raise UserError(f"Line {line} of {path} is not a claim: {error}.") from error
    return claims


def _claim(row: dict[str, str], style: Style) -> Claim:
    if None in row:
        raise ValueError("it has more cells than the header")
    needs_number = row["metric"] not in ("", "photograph")
    if needs_number != bool(NUMBER_OR_BOUND.fullmatch(row["paper"])):
        raise ValueError("a metric needs a number under `paper`, and the reverse")
    if (row["metric"] == "band") != bool(row.get("width")):
        raise ValueError("a band needs a `width`, and nothing else has one")
    where = _where(row["where"])
    versus = _where(row["versus"])
    text = row["claim"]
    if not text:
        text = f"{style.label(row['metric'])}: {style.describe(where) or 'mean'}"
        if versus:
            text += f", less {style.describe(versus)}"
    if row.get("incomparable"):
        text += f" ({row['incomparable']})"
    return Claim(
        row["item"],
        text,
        row["metric"],
        where,
        versus,
        row["paper"],
        supports=row.get("supports", ""),
        width=row.get("width", ""),
        tolerance=float(row["tolerance"]) if row.get("tolerance") else None,
        incomparable=row.get("incomparable", ""),
    )


def _where(text: str) -> Where:
    pairs = (pair.split("=") for pair in text.split(";") if pair.strip())
    return {key.strip(): [_value(v.strip()) for v in values.split("|")] for key, values in pairs}


def _value(text: str) -> Any:
    with suppress(ValueError):
        return float(text)
    return {"True": True, "False": False}.get(text, text)
