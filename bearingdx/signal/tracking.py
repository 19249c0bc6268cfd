"""Order tracking: the shaft's angle over time, and a signal resampled by that angle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_count, check_rate, check_signal

FEWEST_PULSES = 4
HYSTERESIS = 0.15  # of a pulse's height, each side of its middle
NEIGHBOURS = 9  # the gaps between pulses that say what a usual one is
UNEVEN = 0.2  # a gap this far from a whole number of usual ones is out of step
MOST_UNEVEN = 0.1  # the share of the gaps that may be
FEWEST_SAMPLES_A_KNOT = 64  # a pulse's time is known to a sample, so knots are kept apart
WIDEST_RANGE = 10  # the fastest speed over the slowest
SPLINE_ORDER = 5
SPLINE_REACH = 32  # samples, beyond which a spline's filter has died away
CHUNK = 2**18


class Rotation(NamedTuple):
    """The shaft's angle at some times. Between them it is a smooth curve.

    Attributes
    ----------
    times_s, turns : array
        Both rise.
    """

    times_s: NDArray
    turns: NDArray

    @property
    def rpm(self) -> NDArray:
        """The speed from each time to the next, in turns per minute."""
        return 60 * np.diff(self.turns) / np.diff(self.times_s)

    @property
    def mean_rpm(self) -> float:
        """The speed over the whole time, in turns per minute."""
        return float(60 * np.ptp(self.turns) / np.ptp(self.times_s))


def read_tachometer(tach: ArrayLike, fs: float, pulses: int = 1) -> Rotation:
    """The shaft's angle from a tachometer's pulses. A few may be missing, or come twice.

    Parameters
    ----------
    tach : array, shape (n_samples,)
        Pulses of either sign, or a sine wave.
    fs : float
        Sample rate, in Hz.
    pulses : int
        For each turn of the shaft.

    Returns
    -------
    Rotation
        From the first pulse to the last.

    Examples
    --------
    >>> t = np.arange(10_000) / 10_000
    >>> round(read_tachometer(np.sin(2 * np.pi * 50 * t) > 0.9, 10_000, pulses=2).mean_rpm)
    1500
    """
    x = np.asarray(tach)
    x = check_signal(x.view(np.uint8) if x.dtype == bool else x)
    fs = check_rate(fs)
    pulses = check_count("The number of pulses a turn", pulses)
    if x.ndim != 1:
        raise UserError(f"A tachometer is one channel; this one's shape is {x.shape}.")
    edges = _rising_edges(x)
    if len(edges) < FEWEST_PULSES:
        raise UserError(
            f"The tachometer has {len(edges)} pulses. Check that it is the right channel."
        )
    usual = scipy.ndimage.median_filter(np.diff(edges), NEIGHBOURS, mode="mirror")
    steps = np.diff(edges) / usual
    if np.mean(np.abs(steps - np.maximum(np.rint(steps), 1)) > UNEVEN) > MOST_UNEVEN:
        raise UserError(
            "The tachometer's pulses are not evenly spaced. Check that it is the right channel."
        )
    edges, counts = _in_step(edges, usual)
    # Whole turns lie between the knots, so that unevenly spaced marks do no harm.
    apart = pulses * int(np.ceil(FEWEST_SAMPLES_A_KNOT / (pulses * np.median(usual))))
    is_knot = counts % apart == 0
    if is_knot.sum() < 2:
        raise UserError(f"The tachometer shows under two turns of {pulses} pulses.")
    return Rotation(edges[is_knot] / fs, counts[is_knot] / pulses)


def resample_by_angle(
    x: ArrayLike, fs: float, rotation: Rotation, samples_per_turn: int | None = None
) -> tuple[NDArray[np.float32], int]:
    """Sample a signal at even steps of the shaft's angle, so that its spectrum is in orders.

    Parameters
    ----------
    x : array, shape (..., n_samples)
    fs : float
        Sample rate, in Hz.
    rotation : Rotation
        From `read_tachometer` or `follow_speed`. Only the time that it spans is resampled.
    samples_per_turn : int, optional
        By default, as many as the slowest turn has, so that nothing is lost. With fewer, the
        orders above half of this are filtered out.

    Returns
    -------
    samples : array, shape (..., n_turns * samples_per_turn)
    samples_per_turn : int

    Examples
    --------
    >>> t = np.arange(8001) / 4000
    >>> turns = 20 * t + 2.5 * t**2  # a run-up
    >>> y, n = resample_by_angle(np.sin(6 * np.pi * turns), 4000, Rotation(t[::100], turns[::100]))
    >>> float(np.fft.rfftfreq(len(y), 1 / n)[np.abs(np.fft.rfft(y)).argmax()])
    3.0
    """
    x = check_signal(x)
    fs = check_rate(fs)
    needed = samples_a_turn(x.shape[-1], fs, rotation)
    wanted = check_count("samples_per_turn", samples_per_turn or needed)
    excess = -(-needed // wanted)  # sampled this many times too densely, and then filtered
    resampler = Resampler(fs, rotation, wanted * excess)
    n = resampler.n_samples // excess * excess
    out = np.empty((*x.shape[:-1], n), np.float32)
    for row in np.ndindex(x.shape[:-1]):
        for start in range(0, n, CHUNK):
            stop = min(start + CHUNK, n)
            out[row][start:stop] = resampler.stretch(x[row], start, stop)
    if excess > 1:
        out = scipy.signal.resample_poly(out, 1, excess, axis=-1, padtype="mean")
    return out, wanted


def samples_a_turn(n_samples: int, fs: float, rotation: Rotation) -> int:
    """How many samples the slowest turn has. A rotation that the signal cannot have is refused."""
    rpm = rotation.rpm
    if not len(rpm) or not (rpm > 0).all() or rpm.max() > WIDEST_RANGE * rpm.min():
        raise UserError(
            f"The shaft must keep turning, at no less than 1/{WIDEST_RANGE} of its top speed. "
            "Cut the recording to a stretch in which it does."
        )
    if rotation.times_s[0] < 0 or rotation.times_s[-1] > n_samples / fs:
        raise UserError("The rotation spans a time that the signal does not. Check both rates.")
    return int(np.ceil(60 * fs / rpm.min()))


class Resampler:
    """Even steps of the shaft's angle, at which a signal is read off a spline."""

    def __init__(self, fs: float, rotation: Rotation, per_turn: int) -> None:
        self.n_samples = int(np.ptp(rotation.turns) * per_turn)
        steps = (rotation.turns - rotation.turns[0]) * per_turn
        self._place_of = scipy.interpolate.CubicSpline(steps, fs * rotation.times_s)

    def stretch(self, x: NDArray, start: int, stop: int) -> NDArray[np.float64]:
        """One channel's values from one step to another."""
        at = self._place_of(np.arange(start, stop))
        first = max(int(at[0]) - SPLINE_REACH, 0)
        part = x[first : int(at[-1]) + SPLINE_REACH].astype(float)
        return scipy.ndimage.map_coordinates(part, [at - first], order=SPLINE_ORDER, mode="mirror")


def _rising_edges(x: NDArray) -> NDArray:
    """Where the signal passes the upper of two levels, having been below the lower; in samples."""
    run = max(len(x) // (2 * FEWEST_PULSES), 1)  # medians of runs, so that a spike sets no level
    runs = x[: len(x) // run * run].reshape(-1, run)
    low = float(np.median(runs.min(1)))
    height = float(np.median(runs.max(1))) - low
    upper = low + (0.5 + HYSTERESIS) * height
    lower = low + (0.5 - HYSTERESIS) * height
    rises = _entries(x, lambda part: part > upper)
    rises = rises[rises > 0]
    falls_so_far = np.searchsorted(_entries(x, lambda part: part < lower), rises)
    rises = rises[np.diff(falls_so_far, prepend=0) > 0]
    after = x[rises].astype(float)
    return rises - (after - upper) / (after - x[rises - 1])


def _entries(x: NDArray, is_within: Callable[[NDArray], NDArray]) -> NDArray:
    """The first sample of each run that lies within some range."""
    found = [np.flatnonzero(is_within(x[:1]))]
    for start in range(0, len(x), CHUNK):
        within = is_within(x[start : start + CHUNK + 1])
        found.append(start + 1 + np.flatnonzero(within[1:] & ~within[:-1]))
    return np.concatenate(found)


def _in_step(edges: NDArray, usual: NDArray) -> tuple[NDArray, NDArray]:
    """The pulses that come whole usual gaps after the last good one, and their count."""
    kept = [edges[0]]
    counts = [0]
    for edge, gap in zip(edges[1:].tolist(), usual.tolist(), strict=True):
        steps = (edge - kept[-1]) / gap
        if round(steps) >= 1 and (abs(steps - round(steps)) <= UNEVEN or steps > 2):
            kept.append(edge)
            counts.append(counts[-1] + round(steps))
    return np.array(kept), np.array(counts)
