"""A paper's claims, and the verdicts that a chapter has given them so far."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bearingdx.errors import check_choice
from bearingdx.experiment.statistics.intervals import NEEDED_COLUMNS
from bearingdx.experiment.statistics.selection import select
from bearingdx.report.claims import Claim
from bearingdx.report.readings import Readings, by_reading, closeness
from bearingdx.report.theme import Style

Comparable = bool | str | None


def is_simulated(runs: pd.DataFrame) -> bool:
    """Whether any of these runs says that its data is simulated."""
    return "simulated" in runs and bool(runs["simulated"].any())


class Judge:
    """Holds claims against runs, under every reading. See `Chapter.judge` for the arguments."""

    def __init__(self, claims: list[Claim], style: Style, has_real_data: bool) -> None:
        self.claims = claims
        self.style = style
        self.has_real_data = has_real_data
        self._orders: dict[tuple[str, ...], list[str]] = {}

    def judge(
        self, item: str, runs: pd.DataFrame, readings: list[str], comparable: Comparable
    ) -> list[Claim]:
        """Judge the claims of an item that these runs cover, and keep the verdicts."""
        judged = self.tried(item, runs, readings, comparable)
        self.claims = [judged.get(i, claim) for i, claim in enumerate(self.claims)]
        return list(judged.values())

    def tried(
        self, item: str, runs: pd.DataFrame, readings: list[str], comparable: Comparable
    ) -> dict[int, Claim]:
        """The same claims with their verdicts, by their place in the file. Nothing is kept."""
        check_choice("comparable", comparable, (None, True, False, "rankings"))
        if comparable is None or not self.has_real_data:
            comparable = comparable in (None, True) and not is_simulated(runs)
        mine = {i: c for i, c in enumerate(self.claims) if c.item == item and c.paper}
        used = {*NEEDED_COLUMNS, *readings, "shortened", "converged", "centre_hz", "bandwidth_hz"}
        for claim in mine.values():
            used |= {claim.metric, *claim.where, *claim.versus}
        parts = self.in_order(runs.filter(list(used)), readings)
        judged = {i: claim.judged(parts, comparable) for i, claim in mine.items()}
        return {i: claim for i, claim in judged.items() if claim.findings}

    def rank(
        self, readings: list[str], evidence: Mapping[str, pd.DataFrame], comparable: Comparable
    ) -> list[Claim]:
        """Order the readings by closeness to the paper. Returns the claims that decide it."""
        claims: list[Claim] = []
        for item, runs in evidence.items():
            claims += self.tried(item, runs, readings, comparable).values()
        self._orders[tuple(readings)] = list(closeness(claims).index)
        return claims

    def ranks(self, readings: list[str]) -> bool:
        """Whether these readings have been put in order."""
        return tuple(readings) in self._orders

    def in_order(self, runs: pd.DataFrame, readings: list[str]) -> Readings:
        """The runs of each reading: the closest first, or else as they come."""
        parts = by_reading(runs, readings, self.style)
        order = self._orders.get(tuple(readings), [])
        return {name: parts[name] for name in order if name in parts} | parts

    def printed(self, item: str, where: Mapping[str, Any]) -> pd.DataFrame:
        """The numbers that the paper prints in an item, one to a row."""
        check_choice("item", item, dict.fromkeys(claim.item for claim in self.claims))
        rows = []
        for claim in self.claims:
            if claim.item == item and claim.paper and claim.is_value:
                place = {column: values[0] for column, values in claim.where.items()}
                rows.append(place | {"metric": claim.metric, "paper": float(claim.paper)})
        return select(pd.DataFrame(rows), **where)
