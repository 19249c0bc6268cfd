"""What a paper prints, read from ``book/claims/<chapter>.csv`` and judged against runs.

========== ====================================================================================
item       ``table_4``, ``figure_6``, or a word such as ``conclusion``
claim      Wording; left empty, it is made from the other columns
metric     A column of the runs. ``photograph`` lists a photograph. Empty: the item has no numbers
where      Which runs: ``model=cnn_kan; load=2|3``. Everything else is averaged over
versus     Other runs, as changes to ``where``: the claim is then about the paired difference
paper      As printed: ``99.14``, ``2.79e6``, or a bound, ``>85``. "A beats B" is ``>0``
tolerance  Optional; replaces the metric's own, as with the width of one band
unmeasured Optional; why we have no number of our own. The claim is then not comparable
========== ====================================================================================
"""

import csv
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bearingdx.errors import UserError
from bearingdx.report.theme import Style
from bearingdx.report.verdicts import Estimate, difference, estimate, is_time, matches, verdict

Where = dict[str, list[Any]]
UNMEASURED = Estimate(math.nan)


@dataclass(frozen=True)
class Claim:
    """One row of a claims file and, once it is judged, our number and the verdict."""

    item: str
    claim: str
    metric: str
    where: Where
    versus: Where
    paper: str
    tolerance: float | None = None
    ours: Estimate = UNMEASURED
    verdict: str = ""
    style: Style = field(default_factory=Style, compare=False)

    @property
    def text(self) -> str:
        """The claim in words."""
        rival = f", less {self.style.describe(self.versus)}" if self.versus else ""
        runs = self.style.describe(self.where) or "mean"
        return self.claim or f"{self.style.label(self.metric)}: {runs}{rival}"

    def judged(self, runs: pd.DataFrame, comparable: bool | str) -> "Claim | None":
        """With its verdict; None if these runs do not cover it."""
        sides = [self.where, {**self.where, **self.versus}][: 1 + bool(self.versus)]
        if not {self.metric, *sides[-1]} <= set(runs.columns):
            return None
        runs = runs[runs[self.metric].notna()]
        masks = [matches(runs, side) for side in sides]
        if not all(mask.any() for mask in masks):
            return None
        used = runs[masks[0] | masks[-1]]
        gap = bool(self.versus)
        ours = (
            difference(used, sides[0], sides[1], self.metric)
            if gap
            else estimate(used, self.metric)
        )
        ranking = gap and self.paper in (">0", "<0")
        if not (is_time(self.metric) or (ranking if comparable == "rankings" else comparable)):
            return replace(self, ours=ours, verdict="not comparable")
        unfinished = "shortened" in used and (used["shortened"] & ~used["converged"]).any()
        options: dict[str, Any] = {
            "tolerance": self.tolerance,
            "gap": gap,
            "unfinished": unfinished,
        }
        return replace(self, ours=ours, verdict=verdict(self.paper, ours, self.metric, **options))

    def row(self) -> dict[str, Any]:
        """Its line of ``claims.csv``."""
        ours = {"ours": self.ours.mean, "low": self.ours.low, "high": self.ours.high}
        named = {"item": self.item, "claim": self.text, "paper": self.paper}
        return named | {k: round(v, 4) for k, v in ours.items()} | {"verdict": self.verdict}


def _value(text: str) -> Any:
    with suppress(ValueError):
        return float(text)
    return {"True": True, "False": False}.get(text, text)


def _where(text: str) -> Where:
    pairs = (pair.split("=") for pair in text.split(";") if pair.strip())
    return {key.strip(): [_value(v.strip()) for v in values.split("|")] for key, values in pairs}


def read_claims(path: Path, style: Style | None = None) -> list[Claim]:
    """Every row of a claims file, those without numbers too."""
    claims = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line, row in enumerate(csv.DictReader(file, restval=""), start=2):
            try:
                item, text, metric, paper = (row[k] for k in ("item", "claim", "metric", "paper"))
                numeric = metric not in ("", "photograph")
                if None in row or numeric != bool(
                    re.fullmatch(r"[<>]?-?\d*\.?\d+(e-?\d+)?", paper)
                ):
                    raise ValueError("a metric needs a number under `paper`, and the reverse")
                tolerance = float(row["tolerance"]) if row.get("tolerance") else None
                sides = _where(row["where"]), _where(row["versus"])
                claim = Claim(item, text, metric, *sides, paper, tolerance, style=style or Style())
            except (KeyError, ValueError) as error:
                raise UserError(f"Line {line} of {path} is not a claim: {error}.") from error
            if why := row.get("unmeasured"):
                claim = replace(claim, claim=f"{claim.text} ({why})", verdict="not comparable")
            claims.append(claim)
    return claims
