"""Fit an even grid to a column of times that may be rounded, may jitter, or may skip samples."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.files.channel import Channel
from bearingdx.errors import UserError

Array = NDArray[np.floating]

RATE_TOLERANCE = 0.01  # two rates this close are the same rate
MAX_GAP = 20  # samples lost in a row that are still filled in
MAX_PAUSED = 0.05  # the share of a recording that pauses may take
EVEN = 0.05  # steps within this share of their mean need no remark
DRIFT = 1e-3  # nor do times that leave a straight line by this share of their span
MIN_TICKS = 30  # a clock that moves fewer times than this is too coarse to give a rate
PAUSE = 3  # a step this many times the usual one is more than jitter
NEIGHBOURS = 15  # times whose median shows where the clock stands, under its jitter
PROBES = 4001  # times that are enough to fit a line


@dataclass(frozen=True)
class Grid:
    """An even step, in the clock's unit, and what it takes to put the samples on it."""

    step: float
    error: float  # of the step, as a share of it
    positions: Array | None = None  # of the samples, in steps; None if they are on the grid
    remark: str = ""

    def resample(self, values: Array) -> Array:
        """One value for each step. A sample that lies on the grid is unchanged."""
        if self.positions is None:
            return values
        positions = self.positions[: len(values)]
        return np.interp(np.arange(int(positions[-1]) + 1), positions, values)


def _line(slots: NDArray[np.int_], t: Array) -> tuple[Grid, Array]:
    """The least-squares grid through times at numbered slots, and how late each time is on it."""
    count = slots - slots.mean()
    since = t - t[0]
    step = float(count @ since / (count @ count))
    late = since - since.mean() - step * count
    error = min(2 * np.abs(late).max() / since[-1] + 1e-12, 1e-4)
    return Grid(step, error), late


def _resolution(t: Array) -> Array:
    """The step to which each time was rounded: by decimals, significant digits or float type."""
    found = np.maximum(np.spacing(np.abs(t - t[0]).astype(np.float32)), 2 * np.spacing(np.abs(t)))
    magnitude = 10 ** np.floor(np.log10(np.maximum(np.abs(t), 1e-30)))
    for unit in 1, magnitude:
        x = t / unit
        for digits in range(10):
            if np.abs(x.round(digits) - x).max() < 1e-3 / 10**digits:
                found = np.maximum(found, unit / 10**digits)
                break
    return found


def _even_grid(t: Array, steps: Array) -> Grid | None:
    """The grid of times that are even, or are only as uneven as their rounding explains."""
    span = t[-1] - t[0]
    mean = span / len(steps)
    shortest, longest = steps.min(), steps.max()
    probes = np.linspace(0, len(steps), min(len(t), PROBES)).astype(int)
    grid, late = _line(probes, t[probes])
    if (1 - EVEN) * mean <= shortest and longest <= (1 + EVEN) * mean:
        return grid if np.abs(late).max() <= mean + DRIFT * span else None
    # Rounding lengthens steps often, or shortens some too. A few long ones alone are gaps.
    if shortest > mean / 2 and 0 < np.count_nonzero(steps > 1.5 * mean) < max(2, len(t) / 100):
        return None
    rounding = _resolution(t[probes])
    if shortest < 0 or longest > (1 + EVEN) * mean + 1.01 * rounding.max():
        return None
    allowed = 0.55 * rounding + 0.1 * rounding.max() + EVEN * mean
    return grid if (np.abs(late) <= allowed).all() else None


def _lost(steps: Array) -> NDArray[np.int_]:
    """The samples lost at each step, which is given in units of the usual one.

    A late time stamp is followed by a short step. After a lost sample, all times stay late.
    """
    from scipy import ndimage

    excess = steps - 1
    if excess.min() > -0.25 and np.abs(excess - excess.round()).max() < 0.25:  # little jitter
        return excess.round().astype(int)
    lateness = ndimage.median_filter(np.r_[0, np.cumsum(excess)], NEIGHBOURS, mode="nearest")
    rising = ndimage.maximum_filter1d(lateness, NEIGHBOURS) - lateness > 0.5
    stretches, _ = ndimage.label(ndimage.binary_dilation(rising, iterations=NEIGHBOURS))
    lost = np.zeros(len(steps), int)
    for (stretch,) in ndimage.find_objects(stretches):
        first, last = stretch.start, stretch.stop - 1
        count = round(lateness[last] - lateness[first])
        if count > 0:  # each goes to the step that has the most room left for one
            room = excess[first:last, None] - np.arange(np.ceil(excess[first:last].max()) + 1)
            chosen = np.argsort(-room, axis=None)[:count]
            np.add.at(lost, first + chosen // room.shape[1], 1)
    return lost


def _refusal(clock: Channel, cause: str, at: int, usual: float, advice: str = "") -> UserError:
    before, after = clock.values[at : at + 2]
    return UserError(
        f"{clock.name!r} {cause} at {clock.place(at + 1)}: it goes from {before:.12g} to "
        f"{after:.12g}, where the usual step is {usual:.6g}. Keep only an unbroken, evenly "
        f"sampled stretch of the recording.{advice}"
    )


def _usual_step(steps: Array) -> float:
    """The mean of the steps over which no sample seems lost; 0 if most times repeat."""
    median = np.quantile(steps, 0.5, method="lower")
    reach = 0.6 * abs(median)
    if median > 0 and np.mean(steps < median - reach) > 0.01:  # then long steps are jitter too
        return float(steps[steps <= PAUSE * median].mean())
    return float(steps[np.abs(steps - median) <= reach].mean())


def _slots(clock: Channel, steps: Array, expected: float | None) -> NDArray[np.int_]:
    """The number of each sample, counting those that were lost. Refuses a long gap."""
    usual = _usual_step(steps)
    longest = int(np.argmax(steps))
    mean = (steps.sum() - steps[longest]) / max(len(steps) - 1, 1)  # of the other steps
    confirmed = expected is not None and abs(mean / expected - 1) < RATE_TOLERANCE
    many_are_long = usual < (1 - MAX_PAUSED) * mean
    if usual <= 0 or (confirmed and many_are_long):  # samples were stamped a batch at a time
        if steps[longest] - np.median(steps[steps > mean]) > MAX_GAP * mean:
            raise _refusal(clock, "has a gap", longest, mean)
        return np.arange(len(steps) + 1)
    pauses = steps[steps > PAUSE * usual] - usual
    if pauses.sum() > MAX_PAUSED * steps.sum() and len(pauses) > max(1, len(steps) / 100):
        advice = " If whole batches were stamped at once, give the sample rate."
        raise _refusal(clock, "pauses too often, as", longest, usual, advice)
    if pauses.sum() > MAX_PAUSED * steps.sum() or round(steps[longest] / usual) - 1 > MAX_GAP:
        raise _refusal(clock, "has a gap", longest, usual)
    if many_are_long and _resolution(clock.values[:PROBES]).max() > usual / 2:  # by rounding
        return np.arange(len(steps) + 1)
    return np.r_[0, np.cumsum(1 + _lost(steps / usual))]


def _uneven_grid(clock: Channel, t: Array, steps: Array, expected: float | None) -> Grid:
    from scipy.ndimage import median_filter

    slots = _slots(clock, steps, expected)
    grid, late = _line(slots, t)
    late /= grid.step
    jitter = np.diff(late).std()
    wander = np.abs(median_filter(late, NEIGHBOURS, mode="mirror"))
    if wander.max() > 1 + DRIFT * len(t) + 2 * jitter * np.sqrt(len(t)):  # past a random walk
        inner = wander[len(t) // 4 : -len(t) // 4]  # a bent line is also far off at both ends
        raise _refusal(clock, "changes its rate", len(t) // 4 + int(np.argmax(inner)), grid.step)
    if wander.max() > 1 + 6 * jitter:  # the sampling itself is uneven, and not just its stamps
        step = _usual_step(steps) or grid.step
        positions = np.maximum.accumulate(t - t[0]) / step
        remark = f"They were interpolated, as {clock.name!r} has uneven steps."
        return Grid(step, grid.error, positions, remark)
    remarks = []
    if lost := slots[-1] - len(steps):
        remarks.append(f"{lost:,} dropped sample(s) were filled in by interpolation.")
    if jitter > EVEN / 2 or not lost:
        remarks.append(f"{clock.name!r} has a jitter of up to {np.abs(late).max():.2g} steps.")
    return Grid(grid.step, grid.error, slots.astype(float) if lost else None, " ".join(remarks))


def time_grid(clock: Channel, expected: float | None = None) -> Grid | None:
    """The grid of a time column; None if it is too coarsely written to show one.

    `expected` is a step known from elsewhere. It tells samples that were stamped in batches from
    a recording that often pauses.
    """
    t = clock.values
    steps = np.diff(t)
    mean = (t[-1] - t[0]) / len(steps)
    shortest = steps.min()
    if shortest < min(-0.75 * mean, 0) or mean < 0:  # jitter alone may take a small step back
        raise _refusal(clock, "runs backwards", int(np.argmin(steps)), _usual_step(steps))
    if shortest <= 0 and np.count_nonzero(steps) < min(MIN_TICKS, len(steps) / 2):
        return None
    return _even_grid(t, steps) or _uneven_grid(clock, t, steps, expected)


def counter_grid(clock: Channel) -> Grid | None:
    """The grid of an axis that is not known to be time, such as a count of samples that wraps."""
    count = clock.values
    if (count[1:] < count[:-1]).any():
        count = np.unwrap(count, period=np.ptp(count) + 1)
    grid = time_grid(replace(clock, values=count))
    if grid and grid.positions is not None and (grid.positions % 1).any():
        steps = np.diff(count)  # it may be any rising quantity, which must not shift the samples
        raise _refusal(clock, "has uneven steps", int(np.argmax(steps)), grid.step)
    return grid
