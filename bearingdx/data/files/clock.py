"""Settle a channel's rate from its time column, the file's settings and the rate that is given."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.files import labels
from bearingdx.data.files.channel import Channel
from bearingdx.data.files.grid import RATE_TOLERANCE, Grid, counter_grid, time_grid
from bearingdx.errors import UserError

HOW_TO_GIVE = "with --fs (fs= in Python)"


@dataclass(frozen=True)
class Timing:
    """A channel's samples on an even grid, its rate in Hz, and what a user should be told."""

    samples: NDArray[np.floating]
    fs: float
    notes: tuple[str, ...]


def _agree(one: float, other: float) -> bool:
    return max(one, other) <= (1 + RATE_TOLERANCE) * min(one, other)


def _are_seconds(step: float, hint: float | None) -> bool:
    """Whether times without a unit are seconds. `hint` is a rate known from elsewhere."""
    if hint is None:
        return labels.LOWEST_BARE_HZ <= 1 / step <= labels.HIGHEST_BARE_HZ
    counts_samples = abs(step - 1) < 1e-9
    fits_another_unit = any(_agree(1 / (step * unit), hint) for unit in (1e-3, 1e-6, 1e-9, 86_400))
    return not counts_samples and not fits_another_unit


def _read_clock(clock: Channel, hint: float | None) -> tuple[Grid | None, float | None]:
    """The grid of a time or index column, and the rate that it gives, if any."""
    clock.check_finite()
    if not labels.may_be_time(clock.label):
        return counter_grid(clock), None
    unit = labels.time_unit(clock.label)
    grid = time_grid(clock, 1 / (hint * (unit or 1)) if hint else None)
    if grid and not unit and not labels.gives_unit(clock.label) and _are_seconds(grid.step, hint):
        unit = 1
    return grid, labels.round_rate(1 / (grid.step * unit), grid.error) if grid and unit else None


def _settle(
    given: float | None, timed: float | None, stated: tuple[float, ...]
) -> tuple[float, str]:
    """The rate, and a note if the file contradicts itself and the given rate decides."""
    claims = {timed: "its time column gives"} if timed else {}
    if not (timed and any(_agree(timed, rate) for rate in stated)):
        claims |= dict.fromkeys(stated, "its settings give")
    listed = ", but ".join(f"{source} {rate:g} Hz" for rate, source in claims.items())
    conflict = len(claims) > 1 and not _agree(min(claims), max(claims))
    if given is None:
        if conflict:
            raise UserError(f"{listed}. Give the sample rate that is right {HOW_TO_GIVE}.")
        return next(iter(claims)), ""
    if claims and not any(_agree(given, rate) for rate in claims):
        raise UserError(
            f"the sample rate was given as {given:g} Hz, but {listed}. Correct the file, or "
            f"give the right rate {HOW_TO_GIVE}."
        )
    return given, f"The file is read at {given:g} Hz, as given: {listed}." if conflict else ""


def _best_clock(channel: Channel, hint: float | None) -> tuple[Grid | None, float | None]:
    """The grid and rate of the nearest clock that gives a rate; failing that, the nearest grid."""
    nearest = None
    for clock in channel.clocks:
        if len(clock.values) < len(channel.values):
            place = channel.place(len(clock.values))
            raise UserError(f"{place} has a sample but no time. Correct or remove it.")
        # A last row may be cut off in its time, and then has no sample.
        times = replace(clock, values=np.asarray(clock.values[: len(channel.values)], float))
        grid, fs = _read_clock(times, hint)
        if fs:
            return grid, fs
        nearest = nearest or grid
    return nearest, None


def on_even_grid(channel: Channel, given: float | None) -> Timing:
    """Put a channel on an even grid, at a rate that is certain. `given` is the user's, in Hz."""
    hint = given or next(iter(channel.rates), None)
    grid, timed = _best_clock(channel, hint)
    if not (hint or timed):
        cause = "it has no time column and states no clear rate"
        if channel.clocks:
            cause = f"{channel.clocks[0].label!r} is not a precise time with a known unit"
        raise UserError(f"{cause}, so its sample rate is unknown. Give it in Hz {HOW_TO_GIVE}.")
    fs, conflict = _settle(given, timed, channel.rates)
    notes = [conflict] if conflict else []
    if grid and grid.remark:
        notes.append(f"The samples were put on an even grid at {fs:g} Hz. {grid.remark}")
    samples = grid.resample(channel.values) if grid else channel.values
    return Timing(samples, float(fs), tuple(notes))
