"""Timing side by side, and the rows that it gives."""

import statistics
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple


def race(
    *works: Callable[[], Any],
    clock: Callable[[], float] = time.process_time,
    budget_s: float = 2,
    long_s: float = 5,
) -> list[float]:
    """Median seconds per call of each work. They take turns, so that all meet the same noise.

    The first call of each compiles and fills caches. It counts only if it took over `long_s`.
    """

    def timed(work: Callable[[], Any], n: int = 1) -> float:
        began = clock()
        for _ in range(n):
            work()
        return (clock() - began) / n

    first = [timed(work) for work in works]
    if min(first) > long_s:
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


class Row(NamedTuple):
    """One measurement, perhaps against a peer. With no figures, the peer is not installed.

    `headline` is what the manual's page calls it, if it is shown there.
    """

    work: str
    against: str = ""
    ours: float | None = None
    theirs: float | None = None
    unit: str = "s"
    headline: str = ""

    @property
    def ratio(self) -> float | None:
        return self.theirs / self.ours if self.ours and self.theirs else None


def with_mean(rows: Iterable[Row], headline: str) -> Iterable[Row]:
    """The rows, and then their geometric mean."""
    seen = []
    for row in rows:
        if row.ratio:
            seen.append(row)
        yield row
    if seen:
        ours = statistics.geometric_mean(row.ours for row in seen)
        theirs = statistics.geometric_mean(row.theirs for row in seen)
        work = f"Geometric mean of the {len(seen)} above"
        yield Row(work, seen[0].against, ours, theirs, headline=headline)
