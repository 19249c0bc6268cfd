"""Simulated machines drawn at random, for scoring a method on many bearings, speeds and rates."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bearingdx.data import disturbances
from bearingdx.data.simulator import Machine, simulate
from bearingdx.errors import check_choice
from bearingdx.signal.geometry import Bearing

TRAITS = (
    *("waviness", "bent_shaft", "misalignment", "mains_motor", "drive_motor", "belt"),
    *("clipping", "gaps"),
)
"""What a machine may have besides its bearing's state."""


def random_case(
    seed: int, fault: str | None, traits: Collection[str] = ()
) -> tuple[NDArray[np.float32], Machine, float]:
    """A recording of machine number `seed`, the machine, and its speed as an owner would state it.

    Every machine has shaft harmonics, a gear mesh and stray knocks. The stated speed is up to 2%
    off, and a fault's impacts peak at 3 to 30 times the standard deviation of the noise.

    Parameters
    ----------
    seed : int
        The machine's number.
    fault : {"inner", "outer", "ball", "cage"} or None
        None is a sound bearing.
    traits : collection of str
        Of `TRAITS`. Each is drawn at a random strength.

    Returns
    -------
    x : array, shape (n_samples,)
        Vibration, sampled at the machine's `fs`.
    machine : Machine
    stated_rpm : float
        In turns per minute.
    """
    rng = np.random.default_rng(seed)
    machine = with_traits(random_machine(rng), traits, np.random.default_rng([seed, 1]))
    faults = {fault: log_uniform(rng, 3, 30) * machine.noise} if fault else {}
    duration_s = min(log_uniform(rng, 60, 300) * 60 / machine.rpm, 10)
    x = simulate(faults, duration_s, machine, rng=rng)
    return x, machine, machine.rpm * rng.uniform(0.98, 1.02)


def random_machine(rng: np.random.Generator) -> Machine:
    """A machine with shaft harmonics, a gear mesh and stray knocks."""
    between = partial(log_uniform, rng)
    n_elements = int(rng.integers(7, 19))
    rpm = between(400, 4000)
    fs = float(rng.choice([12_000, 20_480, 25_600, 48_000]))
    return Machine(
        # The elements fill 50 to 85% of the pitch circle.
        Bearing(n_elements, rng.uniform(0.5, 0.85) * np.pi / n_elements, 1, rng.uniform(0, 25)),
        rpm=rpm,
        fs=fs,
        resonances_hz=tuple(fs * rng.uniform(0.12, 0.42, rng.integers(1, 4))),
        damping=between(0.015, 0.08),
        slip=rng.uniform(0, 0.02),
        cage_lag=rng.uniform(0, 0.015),
        load_zone=rng.uniform(0.4, 1),
        speed_wander=between(0.0002, 0.003),
        shaft_levels=tuple(between(0.05, 2) / k for k in range(1, rng.integers(4, 13))),
        gear_teeth=int(rng.integers(13, 48)),
        gear_level=between(0.05, 2),
        stray_per_s=between(0.3, 5),
        stray_level=between(1, 10),
        stray_hz=fs * rng.uniform(0.05, 0.45),
    )


def with_traits(machine: Machine, traits: Collection[str], rng: np.random.Generator) -> Machine:
    """A machine with some of `TRAITS`."""
    for trait in traits:
        check_choice("trait", trait, TRAITS)
    if "mains_motor" in traits:  # it turns a little slower than the field of one of its windings
        supply_hz = float(rng.choice([50, 60]))
        pole_pairs = max(round(60 * supply_hz / machine.rpm), 1)
        machine = replace(machine, rpm=60 * supply_hz / pole_pairs * rng.uniform(0.95, 0.995))
    drawn = [_draw(trait, machine, rng) for trait in TRAITS if trait in traits]
    return replace(machine, disturbances=tuple(drawn))


def _draw(trait: str, machine: Machine, rng: np.random.Generator) -> disturbances.Disturbance:
    between = partial(log_uniform, rng)
    match trait:
        case "waviness":
            harmonics = int(rng.integers(3, 16))
            swell = between(0.02, 0.15)
            return disturbances.Waviness(between(0.005, 0.3), harmonics, swell, between(0.03, 0.2))
        case "bent_shaft" | "misalignment":
            per_turn = 1 if trait == "bent_shaft" else 2
            rub = between(0.01, 1)
            return disturbances.ShaftFault(per_turn, between(0.3, 5), rng.uniform(0.05, 0.6), rub)
        case "mains_motor" | "drive_motor":
            return _motor(machine, trait == "drive_motor", rng)
        case "belt":
            order = rng.uniform(0.15, 0.7)
            return disturbances.Belt(order, between(0.05, 1), between(0.02, 0.6), between(0.3, 3))
        case "clipping":
            return disturbances.Clipping(between(0.002, 0.2))
        case _:
            every = int(between(256, 16_384))
            return disturbances.Gaps(every, int(every * between(0.005, 0.15)) + 1)


def _motor(machine: Machine, has_drive: bool, rng: np.random.Generator) -> disturbances.Motor:
    between = partial(log_uniform, rng)
    shaft_hz = machine.rpm / 60
    if has_drive:
        supply_hz: float = shaft_hz * int(rng.integers(1, 4)) * rng.uniform(1.005, 1.05)
    else:
        supply_hz = min((50, 60), key=lambda hz: (hz / shaft_hz) % 1 / (hz / shaft_hz))
    return disturbances.Motor(
        supply_hz=float(supply_hz),
        hum=between(0.05, 2),
        rotor_bars=int(rng.integers(17, 59)),
        slot_level=between(0.05, 2),
        switching_hz=machine.fs * rng.uniform(0.1, 0.4),
        switching_level=between(0.05, 2) if has_drive else 0,
    )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly spread on a logarithmic scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
