"""A physical model of the vibration of a machine with a damaged bearing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.disturbances import Disturbance, Motion
from bearingdx.errors import UserError, check_choice
from bearingdx.signal.geometry import BEARINGS, Bearing, Orders

Array = NDArray[np.float64]
WANDERING_SLIP = 0.3  # added to the slip of a ball whose axis wanders freely


@dataclass(frozen=True)
class Machine:
    """A machine and its sensor. Levels are peak amplitudes, where a fault of size 1 peaks near 1.

    Attributes
    ----------
    resonances_hz, damping
        The structure's modes, which each impact sets ringing, and their damping ratio.
    slip
        Random scatter of the time between two impacts, as a share of that time. It accumulates,
        so the impacts are not locked to the shaft.
    cage_lag
        The share by which the cage runs slower than pure rolling would have it.
    load_zone
        Stribeck's load distribution factor: 0.5 loads half the ring; larger values load all of it.
    speed_wander
        Slow change of the shaft speed, as a share of `rpm`.
    shaft_levels
        The first harmonics of the shaft: unbalance, misalignment, and so on.
    gear_teeth, gear_level
        A gear on the shaft: three mesh harmonics, modulated once per turn.
    stray_per_s, stray_level, stray_hz
        Knocks at random times, which have nothing to do with the bearing, and their own mode.
    noise
        Standard deviation of the white background noise.
    run_up
        A steady change of speed from the start to the end, as a share of `rpm`, which is the mean.
    ball_wander
        How far a flawed ball's axis wanders, from 0 to 1: its strikes then come and go, and lose
        their rhythm, and swell twice in each turn of the cage.
    disturbances
        What else the machine and its logger add, in order: `Waviness`, `ShaftFault`, `Motor`,
        `Belt`, `Clipping` and `Gaps`.
    """

    bearing: Bearing = BEARINGS["6205"]
    rpm: float = 1750.0
    fs: float = 12_000.0
    resonances_hz: tuple[float, ...] = (3_400.0,)
    damping: float = 0.04
    slip: float = 0.01
    cage_lag: float = 0.0
    load_zone: float = 0.6
    speed_wander: float = 0.0005
    shaft_levels: tuple[float, ...] = (0.05, 0.02, 0.01)
    gear_teeth: int = 23
    gear_level: float = 0.0
    stray_per_s: float = 0.0
    stray_level: float = 3.0
    stray_hz: float = 1_800.0
    noise: float = 0.1
    run_up: float = 0.0
    ball_wander: float = 0.0
    disturbances: tuple[Disturbance, ...] = ()


def simulate(
    faults: str | Iterable[str] | Mapping[str, float],
    duration_s: float,
    machine: Machine = Machine(),
    *,
    rng: np.random.Generator | int | None = None,
) -> NDArray[np.float32]:
    """Simulate an accelerometer on the bearing's housing.

    Parameters
    ----------
    faults : name, names, or mapping of name to size
        Among "inner", "outer", "ball" and "cage". Empty for a healthy bearing.

    Examples
    --------
    >>> simulate({"outer": 0.5}, 1.0, Machine(rpm=1200), rng=0).shape
    (12000,)
    """
    rng, m = np.random.default_rng(rng), machine
    if not isinstance(faults, Mapping):
        faults = dict.fromkeys([faults] if isinstance(faults, str) else faults, 1.0)
    if not (m.rpm > 0 and duration_s * m.fs >= 2):
        raise UserError("A simulation needs a positive speed, duration and sample rate.")
    t = np.arange(round(duration_s * m.fs)) / m.fs
    knots = rng.standard_normal(int(duration_s) + 2)  # the speed drifts over about a second
    speed = m.rpm / 60 * (1 + m.speed_wander * np.interp(t, np.arange(len(knots)), knots))
    speed *= 1 + m.run_up * (t / t[-1] - 0.5)
    turns = rng.random() + np.cumsum(speed) / m.fs

    x = m.noise * rng.standard_normal(len(t))
    for order, level in enumerate(m.shaft_levels, 1):
        x += level * np.sin(2 * np.pi * (order * turns + rng.random()))
    for k in (1, 2, 3):
        if m.gear_level and k * m.gear_teeth * m.rpm / 60 < m.fs / 2:
            mesh = np.sin(2 * np.pi * (k * m.gear_teeth * turns + rng.random()))
            x += m.gear_level / k * (1 + 0.2 * np.cos(2 * np.pi * turns)) * mesh
    for fault, size in faults.items():
        check_choice("fault", fault, Orders._fields)
        at, force = _impacts(fault, turns[0], turns[-1], m, rng)
        times = np.interp(at, turns, t)
        for mode_hz in m.resonances_hz:
            x += ring(times, size * force / len(m.resonances_hz), mode_hz, m.damping, len(t), m.fs)
    if knocks := rng.poisson(m.stray_per_s * duration_s):
        force = m.stray_level * rng.lognormal(0, 0.3, knocks)
        x += ring(rng.uniform(0, t[-1], knocks), force, m.stray_hz, m.damping, len(t), m.fs)
    motion = Motion(t, turns, _lagging(m))
    for disturbance in m.disturbances:
        x = disturbance.apply(x, motion, rng)
    return x.astype(np.float32)


def _lagging(m: Machine) -> Orders:
    """The bearing's orders, with its cage as slow as it really is."""
    ideal = m.bearing.orders
    cage = ideal.cage * (1 - m.cage_lag)
    n = m.bearing.n_elements
    return Orders(
        inner=n * (1 - cage), outer=n * cage, ball=ideal.ball * (1 - m.cage_lag), cage=cage
    )


def _impacts(
    fault: str, first: float, last: float, m: Machine, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The shaft angles, in turns, at which a flaw is struck, and how hard."""
    cage = _lagging(m).cage
    order = getattr(_lagging(m), fault)
    slip = m.slip + WANDERING_SLIP * m.ball_wander if fault == "ball" else m.slip
    gaps = 1 + slip * rng.standard_normal(int(1.1 * order * (last - first)) + 4)
    at = first + (np.cumsum(np.abs(gaps)) - rng.random()) / order
    at = at[(at >= first) & (at < last)]
    force = rng.lognormal(0, 0.1, len(at))
    # An inner flaw passes through the load zone with the shaft, a ball's with the cage.
    if fault in ("inner", "ball"):
        angle = 2 * np.pi * (at * (1 if fault == "inner" else cage) + rng.random())
        force *= np.maximum(1 - (1 - np.cos(angle)) / (2 * m.load_zone), 0) ** 1.5
    if fault == "ball" and m.ball_wander:
        cage_turns = (at - first) * cage
        spells = cage_turns / rng.uniform(1, 8)  # the axis stays for some turns of the cage
        knots = rng.standard_normal(int(spells[-1]) + 2)
        force *= np.exp(1.5 * m.ball_wander * np.interp(spells, np.arange(len(knots)), knots))
        force *= 1 + m.ball_wander * rng.random() * np.cos(
            2 * np.pi * (2 * cage_turns + rng.random())
        )
    if fault == "ball":
        force[::2] *= 0.7  # a strike on the inner race has further to travel to the sensor
    return at, force


def ring(times_s: Array, force: Array, mode_hz: float, damping: float, n: int, fs: float) -> Array:
    """`n` samples of one damped mode struck at the given times, which may fall between samples."""
    from scipy.signal import lfilter

    if not 0 < mode_hz < fs / 2:
        raise UserError(f"A resonance at {mode_hz:g} Hz cannot be sampled at {fs:g} Hz.")
    pole = 2 * np.pi * mode_hz / fs * complex(-damping, np.sqrt(1 - damping**2))
    first = np.minimum(np.ceil(times_s * fs).astype(int), n - 1)
    kicks = np.zeros(n, complex)
    np.add.at(kicks, first, force * np.exp(pole * (first - times_s * fs)))
    return lfilter([1], [1, -np.exp(pole)], kicks).imag
