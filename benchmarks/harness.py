"""Timing side by side, and the rows of the performance page."""

import statistics
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple


def race(
    *works: Callable[[], Any], clock: Callable[[], float] = time.process_time, budget_s: float = 2
) -> list[float]:
    """Median seconds per call of each work. They take turns, so that all meet the same noise.

    The first call of each compiles and fills caches. It counts only if it took over five seconds.
    """

    def timed(work: Callable[[], Any], n: int = 1) -> float:
        began = clock()
        for _ in range(n):
            work()
        return (clock() - began) / n

    first = [timed(work) for work in works]
    if min(first) > 5:
        return first
    repeats = [
        1 if s > 0.5 else max(int(0.02 / timed(w)), 1) for w, s in zip(works, first, strict=True)
    ]
    rounds, began = [], clock()
    while len(rounds) < 3 or clock() - began < budget_s:
        rounds.append(list(map(timed, works, repeats)))
    return list(map(statistics.median, zip(*rounds, strict=True)))


def optional(module: str) -> Any:
    """A peer's module, or None if it is not installed."""
    try:
        return import_module(module)
    except ImportError:
        return None


def _amount(value: float | None, unit: str = "s") -> str:
    if value is None:
        return ""
    return f"{1e3 * value:.3g} ms" if unit == "s" and value < 0.9995 else f"{value:.3g} {unit}"


class Ratio(NamedTuple):
    """Ours against a peer. With no figures, the peer is not installed.

    `again` is ours once more, run in the `other` way, whose ratio gets a column of that name.
    """

    work: str
    against: str
    ours: float | None = None
    theirs: float | None = None
    again: float | None = None
    unit: str = "s"
    other: str = "In float32"

    def head(self) -> list[str]:
        return ["Work", "Against", "Ours", "Theirs", "Ratio", self.other]

    def cells(self) -> list[str]:
        if not (self.ours and self.theirs):
            return [self.work, f"{self.against}: not installed", *[""] * 4]
        amounts = [_amount(x, self.unit) if self.unit else "" for x in (self.ours, self.theirs)]
        second = f"{self.theirs / self.again:.2f}" if self.again else ""
        return [self.work, self.against, *amounts, f"**{self.theirs / self.ours:.2f}**", second]


def with_mean(rows: Iterable[Ratio]) -> Iterable[Ratio]:
    """The rows, and then the geometric mean of their ratios."""
    seen = []
    for row in rows:
        if row.ours:
            seen.append(row)
        yield row
    if seen:
        columns = zip(*((r.ours, r.theirs, r.again or r.ours) for r in seen), strict=True)
        ours, theirs, again = map(statistics.geometric_mean, columns)
        yield Ratio("*Geometric mean*", "", ours, theirs, None if again == ours else again, "")


class Wait(NamedTuple):
    """Something that has no peer."""

    work: str
    seconds: float

    def head(self) -> list[str]:
        return ["Work", "Time"]

    def cells(self) -> list[str]:
        return [self.work, _amount(self.seconds)]


def table(rows: list[Ratio] | list[Wait]) -> list[str]:
    """Markdown lines, without any column that is empty."""
    head = rows[0].head()
    rule = ["---" if name in ("Work", "Against") else "--:" for name in head]
    columns = [
        c for c in zip(head, rule, *(row.cells() for row in rows), strict=True) if any(c[2:])
    ]
    return [f"| {' | '.join(line)} |" for line in zip(*columns, strict=True)]
