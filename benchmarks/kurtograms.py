"""Kurtograms.

The peer is openconmo's fast kurtogram: ``pip install --no-deps openconmo``, and matplotlib, which
it imports. Both sides get the same float64 signal; ours computes in float32, and the peers in
float64.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bearingdx.data import Machine, simulate
from bearingdx.signal import averaged_kurtogram, fast_kurtogram
from benchmarks.harness import Row, optional, race, with_mean
from benchmarks.plain import kurtograms as plain

FS = 12_000
LEVELS = {4_096: 5, 16_384: 7, 121_265: 7, 1_000_000: 7, 10_000_000: 7}


def _signal(n: int) -> NDArray:
    return simulate("outer", n / FS, Machine(fs=FS), rng=0).astype(float)


def _fast() -> Iterator[Row]:
    if not (module := optional("openconmo.kurtogram")):
        yield Row("Fast kurtogram", "openconmo")
        return
    for n, levels in LEVELS.items():
        x = _signal(n)
        ours = partial(fast_kurtogram, x, FS, levels=levels, workers=1)
        peer = partial(module.fast_kurtogram, x.copy(), FS, nlevel=levels)
        # openconmo leaves the last three-way row empty, and shifts each band by its mean in place.
        mine, theirs = (np.delete(grid, -2, axis=0) for grid in (ours().values, peer()[0]))
        np.testing.assert_allclose(mine, theirs, atol=0.05)
        work = f"Fast, {n:,} samples, {levels} levels"
        yield Row(work, "openconmo", *race(ours, peer))


def rows() -> Iterator[Row]:
    yield from with_mean(_fast(), "The fast kurtogram")
    for n in (16_384, 121_265, 1_000_000):
        x = _signal(n)
        ours = partial(averaged_kurtogram, x, FS, levels=7, workers=1)
        peer = partial(plain.averaged_kurtogram, x, 7)
        np.testing.assert_allclose(ours(circular=True).values, peer(), atol=1e-4)
        yield Row(f"Averaged, {n:,} samples, 7 levels", "plain NumPy", *race(ours, peer))
