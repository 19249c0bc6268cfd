"""Harbin Institute of Technology: the inter-shaft bearing of an aero-engine, in four states.

Each file is an array (segments, 8, 20480). Eighteen segments are one run at one pair of rotor
speeds, and share a ``recording_id``. They are not always contiguous, so each is its own signal.
All 28 pairs of speeds are pooled.
"""

from hashlib import sha256
from pathlib import Path

import numpy as np

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = "https://drive.usercontent.google.com/download?id={}&export=download&confirm=t"
FS = 25_000
ROW = 2  # the first of four accelerometers; rows 0 and 1 are displacement
SEGMENTS_PER_RUN = 18


def _read(state: State, paths: list[Path]) -> list[Recording]:
    unique: dict[bytes, Recording] = {}
    for path in paths:
        segments = np.load(path, mmap_mode="r")  # 2.9 GB in all, of which an eighth is read
        if segments.ndim != 3 or segments.shape[1] != 8:
            raise ValueError(f"its shape is {segments.shape}, not (segments, 8, samples)")
        for i, samples in enumerate(segments[:, ROW]):
            run = f"{path.name}, run {i // SEGMENTS_PER_RUN + 1}"
            found = state.recording(samples, FS, f"{path.name}[{i}]", recording_id=run)
            # Some segments are stored twice, and would land on both sides of a split.
            unique.setdefault(sha256(found.samples.data).digest(), found)
    return list(unique.values())


DATASETS = [
    Dataset(
        name="hit",
        title="HIT",
        fs=FS,
        # The label stored in the files has only three values, so the class comes from the name.
        states=manifest(__file__, URL, channel="acceleration_3"),
        read=_read,
        credit="Harbin Institute of Technology; no licence stated. "
        "Cite doi:10.37965/jdmd.2023.314.",
    )
]
