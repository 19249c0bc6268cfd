"""Digests of what a run reads: its samples, and their rows of the table of recordings."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.experiment.freshness.syntax import digest

Fingerprint = dict[str, Any]
SIMULATED = "simulated samples"
# Simulated samples round differently from one processor to the next, so they are compared by a
# few projections. The simulator's code is compared exactly.
TOLERANCE = 2e-3
MOST_PROJECTED = 50_000
# Records that name no code have no digest of the table either. It was this, by `released_table`.
RELEASED_TABLES = {
    "adi": "274043646a32",
    "bolts": "e9885c5e8459",
    "cwru": "de2c7f847fd4",
    "hit": "ec7fbeca5284",
    "jnu": "a73ebc6e484b",
    "jnu_faults": "89f892132f72",
    "rig": "2d02affb512f",
    "simulated": "de2c7f847fd4",
    "uestc": "b0b5f30371ca",
}


def of_states(dataset: Dataset, states: Iterable[State]) -> Fingerprint:
    """What is known of some recordings without their files."""
    rows = [
        [s.label, s.fault, s.load, s.rpm, s.bearing, s.fs, *s.orders, dict(s.columns)]
        for s in states
    ]
    return {"manifest": digest([_rounded([dataset.fs]), *map(_rounded, rows)])}


def of_recordings(recordings: Sequence[Recording]) -> Fingerprint:
    """The digests of the samples, and of their rows."""
    samples = hashlib.sha256()
    simulated = []
    for r in recordings:
        samples.update(f"{r.label} {r.fault} {r.bearing} {r.fs:g} {len(r.samples)}".encode())
        if r.simulated:
            simulated.append(_projections(r.samples[::11]))
        else:
            samples.update(np.ascontiguousarray(r.samples).data)
    rows = [dict(zip(r.row, _rounded(r.row.values()), strict=True)) for r in recordings]
    found: Fingerprint = {"samples": samples.hexdigest()[:32], "table": digest(rows)}
    return found | {SIMULATED: _projections(simulated)} if simulated else found


def changed(stored: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """What differs in the data, as far as both fingerprints know it."""
    differs = {name for name in now.keys() & stored.keys() if stored[name] != now[name]}
    if SIMULATED in differs:
        distance = math.dist(stored[SIMULATED], now[SIMULATED])
        if distance > TOLERANCE * math.hypot(*now[SIMULATED]):
            differs.add("samples")
    found = ["the samples"] if "samples" in differs else []
    if differs & {"manifest", "table"}:
        found.append("the table of recordings")
    return found


def released_table(dataset: Dataset) -> str:
    """The digest of those columns of a data set that version 0.1.0 had."""
    rows = [[s.label, s.fault, s.load, s.rpm, s.bearing] for s in dataset.states]
    return digest([_rounded([dataset.fs]), *map(_rounded, rows)])


def is_as_released(dataset: Dataset, split: str, recordings: Iterable[Recording]) -> bool:
    """Whether version 0.1.0 knew these recordings as they are known today."""
    if (dataset.name, split) == ("hit", "recording"):
        return False  # it held out segments, not whole runs
    if dataset.name in RELEASED_TABLES:
        return released_table(dataset) == RELEASED_TABLES[dataset.name]
    # Of a folder it knew only classes, and it brought mixed rates to the lowest.
    return all(
        (r.load, r.rpm, r.row["recording_id"]) == (0, 0, r.name) and r.fs < 1.001 * dataset.fs
        for r in recordings
    )


def _rounded(cells: Iterable[Any]) -> list[Any]:
    return [f"{cell:.10g}" if isinstance(cell, int | float | np.number) else cell for cell in cells]


def _projections(values: ArrayLike) -> list[float]:
    """Four projections of an array, which change as much as it does."""
    x = np.asarray(values, float).ravel()
    x = x[:: len(x) // MOST_PROJECTED + 1]
    waves = np.cos(np.outer([0.7, 1.3, 2.1, 2.9], np.arange(len(x))))
    return [float(f"{v:.7g}") for v in waves @ x]
