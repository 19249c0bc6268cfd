"""A logger's gaps. They silence the signal at a steady rate, which an envelope shows as lines."""

import numpy as np
from numpy.typing import NDArray

LOOKED_AT = 2**20  # samples
SHORTEST_GAP = 4  # equal samples in a row
FEWEST_GAPS = 3
ABRUPT = 0.2  # the usual step into a gap, over the RMS; a ringing that dies away has none
EVEN = 0.02  # how far the time between two gaps usually departs from its median
SAME_RATE = 0.015


def gap_rate_hz(x: NDArray, fs: float) -> float | None:
    """How often a signal is cut off and held still, if that happens at a steady rate."""
    x = x[:LOOKED_AT].astype(float)
    is_still = np.r_[False, x[1:] == x[:-1], False]
    starts, stops = np.flatnonzero(np.diff(is_still)).reshape(-1, 2).T
    starts = starts[(stops - starts + 1 >= SHORTEST_GAP) & (starts > 0)]
    starts = starts[(x[starts] > x.min()) & (x[starts] < x.max())]  # those are clipping
    if len(starts) < FEWEST_GAPS or np.median(abs(x[starts] - x[starts - 1])) < ABRUPT * x.std():
        return None
    period = np.median(np.diff(starts))
    return float(fs / period) if np.median(abs(np.diff(starts) / period - 1)) < EVEN else None


def is_harmonic(hz: float, of_hz: float) -> bool:
    """Whether a rate is a whole multiple of another."""
    return abs(max(round(hz / of_hz), 1) * of_hz / hz - 1) < SAME_RATE
