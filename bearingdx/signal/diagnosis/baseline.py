"""Whether a machine has changed since it was sound, and whether the change is its bearing's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_rate, check_signal
from bearingdx.signal.diagnosis.search import PARTS
from bearingdx.signal.diagnosis.verdict import Diagnosis

# Bands as shares of the sample rate: three octaves, and then eighths of the spectrum.
EDGES = np.array([1 / 128, 1 / 64, 1 / 32, *np.arange(1, 9) / 16])
FRAME = 1024
MOST_FRAMES = 2000
SHAFT_TOP_ORDER = 3.5  # the shaft's own vibration lies below this
SHAFT_TURNS = 200  # over which that is measured, at most
SAME_SPEED = 0.1
SAME_RATE = 0.01
LEAST_RISE_DB = 3.0  # twice the power
# The lowest bands hold a few tones each, which come and go more than a wide band's noise does.
BAND_RISES_DB = np.where(EDGES[:-1] < 1 / 16, 2 * LEAST_RISE_DB, LEAST_RISE_DB)
LEAST_SHAFT_RISE_DB = 6.0  # twice the amplitude
SPREADS = 4  # of the baseline's own, by which a level must exceed its mean
DEEPER = 1.5  # than in any recording of the baseline, for lines that it has too
STOPPED_LEVEL = 0.05  # of the usual RMS


class Condition(NamedTuple):
    """What is compared of one recording. `condition` makes it.

    Attributes
    ----------
    fs, rpm : float
        In Hz, and in turns per minute; the speed is NaN if unknown.
    rms : float
    bands_db : array, shape (n_channels, n_bands)
    shaft_db : array, shape (n_channels,)
        The power up to the shaft's third harmonic.
    named : tuple of str
        The faults that its diagnosis names.
    suspected : tuple of str
        Those that it does not clear.
    depths : dict
        The depth of each fault's lines.
    shows_turning : bool
        Whether it shows a fault or a shaft.
    """

    fs: float
    rpm: float
    rms: float
    bands_db: NDArray
    shaft_db: NDArray
    named: tuple[str, ...]
    suspected: tuple[str, ...]
    depths: dict[str, float]
    shows_turning: bool

    def is_stopped_beside(self, usual_rms: float) -> bool:
        """Whether it is nearly silent, and shows no fault and no shaft.

        Parameters
        ----------
        usual_rms : float
            That of the same machine when it runs.

        Returns
        -------
        bool
        """
        return self.rms < STOPPED_LEVEL * usual_rms and not self.shows_turning


class Change(NamedTuple):
    """How a recording differs from a baseline.

    Attributes
    ----------
    alarm : bool
        Whether it has changed for the worse.
    cause : {"bearing", "shaft", "unknown", None}
        "bearing" only if a fault's lines have come or grown; "shaft" if the shaft's own vibration
        has risen most. None if there is no alarm.
    reason : str
    rise_db, rise_needed_db : float or None
        Of the band that comes nearest to an alarm, or goes furthest past one. None if no recording
        of the baseline has this speed.
    stopped : bool
        Whether the machine seems to stand still.
    """

    alarm: bool
    cause: str | None
    reason: str
    rise_db: float | None = None
    rise_needed_db: float | None = None
    stopped: bool = False


def condition(x: ArrayLike, fs: float, found: Diagnosis) -> Condition:
    """Measure a recording, for a `Baseline` or against one.

    Parameters
    ----------
    x : array, shape (n_samples,) or (n_channels, n_samples)
        In the same unit for all recordings of the machine.
    fs : float
        Sample rate, in Hz.
    found : Diagnosis
        Of the same signal.

    Returns
    -------
    Condition
    """
    channels = np.atleast_2d(check_signal(x))
    fs = check_rate(fs)
    rpm = found.rpm or np.nan
    named = tuple(fault for fault in (found.verdict, *found.also) if fault in PARTS)
    return Condition(
        fs=fs,
        rpm=rpm,
        rms=float(np.mean([row[:: len(row) // 2**20 | 1].std(dtype=float) for row in channels])),
        bands_db=np.array([_bands_db(row) for row in channels]),
        shaft_db=np.array([_shaft_db(row, rpm / 60 / fs) for row in channels]),
        named=named,
        suspected=tuple(case.fault for case in found.evidence if case.is_suspected),
        depths={case.fault: case.depth for case in found.evidence},
        shows_turning=bool(named) or found.rpm_measured,
    )


@dataclass(frozen=True)
class Baseline:
    """Recordings of one machine, by one sensor, from when it was sound.

    Parameters
    ----------
    sound : sequence of Condition
        The more there are, over the loads that it sees, the fewer the false alarms.

    Examples
    --------
    >>> from bearingdx.data import simulate
    >>> from bearingdx.signal import diagnose
    >>> def measured(faults, day):
    ...     x = simulate(faults, 2, rng=day)
    ...     return condition(x, 12_000, diagnose(x, 12_000, 1750, "6205"))
    >>> baseline = Baseline([measured({}, day) for day in range(3)])
    >>> [baseline.compare(measured(faults, 9)).cause for faults in ({}, "outer")]
    [None, 'bearing']
    """

    sound: Sequence[Condition]

    def __post_init__(self) -> None:
        if not self.sound:
            raise UserError("A baseline needs at least one recording of the machine running.")
        for one in self.sound:
            self._check_alike(one)

    def compare(self, now: Condition) -> Change:
        """How a recording differs.

        Parameters
        ----------
        now : Condition

        Returns
        -------
        Change
        """
        self._check_alike(now)
        if now.is_stopped_beside(float(np.median([one.rms for one in self.sound]))):
            return Change(
                False, None, "The machine seems stopped, or the sensor off.", stopped=True
            )
        new_faults = [fault for fault in now.named if self._is_new(fault, now)]
        # Levels follow the speed. An unknown one is taken to be the same.
        alike = [one for one in self.sound if not abs(one.rpm / now.rpm - 1) > SAME_SPEED]
        if not alike:
            unlike = "No recording of the baseline has this speed, so levels are not compared."
            if new_faults:
                return Change(True, "bearing", f"{_lines_of(new_faults)} {unlike}")
            return Change(False, None, unlike)

        bands = _rise(now.bands_db, [one.bands_db for one in alike], BAND_RISES_DB)
        shaft = _rise(now.shaft_db, [one.shaft_db for one in alike], LEAST_SHAFT_RISE_DB)
        band = bands.place % (len(EDGES) - 1)
        where = f"{EDGES[band] * now.fs:,.0f} to {EDGES[band + 1] * now.fs:,.0f} Hz"
        level = f"{where} is at {bands.db:+.1f} dB, where {bands.needed_db:+.1f} is an alarm."
        grown = [f for f in now.suspected if bands.is_alarm and self._has_grown(f, now, 1)]
        if new_faults or grown:
            cause = "bearing"
            reason = f"{_lines_of(new_faults or grown[:1])} {level}"
        elif shaft.is_alarm and shaft.db > bands.db - LEAST_RISE_DB:
            cause = "shaft"
            reason = (
                f"The shaft's own vibration is up {shaft.db:.1f} dB, and no fault's lines have "
                "grown. Look at balance, alignment and mounting."
            )
        elif bands.is_alarm:
            cause = "unknown"
            reason = (
                f"{level} No fault's lines have grown, so it may be the bearing's wear or "
                "lubrication, or another part, or the load."
            )
        else:
            return Change(False, None, f"No change. {level}", bands.db, bands.needed_db)
        return Change(True, cause, reason, bands.db, bands.needed_db)

    def _is_new(self, fault: str, now: Condition) -> bool:
        """A fault that the baseline came close to naming must also have grown."""
        was_suspected = any(fault in one.suspected for one in self.sound)
        return self._has_grown(fault, now, DEEPER if was_suspected else 1)

    def _has_grown(self, fault: str, now: Condition, factor: float) -> bool:
        return now.depths[fault] > factor * max(one.depths.get(fault, 0) for one in self.sound)

    def _check_alike(self, one: Condition) -> None:
        first = self.sound[0]
        if abs(one.fs / first.fs - 1) > SAME_RATE or len(one.bands_db) != len(first.bands_db):
            raise UserError(
                f"The baseline has {len(first.bands_db)} channel(s) at {first.fs:g} Hz, and this "
                f"has {len(one.bands_db)} at {one.fs:g} Hz. Record both in the same way."
            )


class _Rise(NamedTuple):
    """The level that exceeds its limit most: its flat index, its rise, and the rise allowed."""

    place: int
    db: float
    needed_db: float

    @property
    def is_alarm(self) -> bool:
        return self.db > self.needed_db


def _rise(now_db: NDArray, sound_db: list[NDArray], least_db: NDArray | float) -> _Rise:
    rises = (now_db - np.mean(sound_db, 0)).ravel()
    spread = np.std(sound_db, 0, ddof=len(sound_db) > 1)
    needed = np.fmax(SPREADS * spread, least_db).ravel()
    place = int(np.nan_to_num(rises - needed, nan=-np.inf).argmax())
    return _Rise(place, float(rises[place]), float(needed[place]))


def _lines_of(faults: Sequence[str]) -> str:
    return f"The lines of the {' and the '.join(PARTS[fault] for fault in faults)} have grown."


def _bands_db(x: NDArray) -> NDArray:
    """Each band's power in a typical frame: the median, so that a stray knock does not count."""
    length = min(FRAME, len(x))
    starts = np.linspace(0, len(x) - length, min(2 * len(x) // length, MOST_FRAMES)).astype(int)
    frames = x[starts[:, None] + np.arange(length)].astype(float)
    frames -= frames.mean(1, keepdims=True)
    power = np.abs(scipy.fft.rfft(frames * np.hanning(length))) ** 2 / length**2
    bands = np.add.reduceat(power, np.ceil(EDGES[:-1] * length).astype(int), axis=1)
    return 10 * np.log10(np.median(bands, 0) + np.finfo(float).tiny)


def _shaft_db(x: NDArray, turns_a_sample: float) -> float:
    if np.isnan(turns_a_sample):
        return np.nan
    x = x[: scipy.fft.prev_fast_len(min(len(x), int(SHAFT_TURNS / turns_a_sample)), real=True)]
    power = (
        np.abs(scipy.fft.rfft((x - x.mean(dtype=float)) * np.hanning(len(x)))) ** 2 / len(x) ** 2
    )
    turns = turns_a_sample * len(x)
    return 10 * np.log10(power[int(turns / 2) : int(SHAFT_TOP_ORDER * turns)].sum() + 1e-300)
