"""Simulated machines drawn at random, for scoring a method on many bearings, speeds and rates."""

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.simulator import Machine, simulate
from bearingdx.signal.geometry import Bearing


def random_case(seed: int, fault: str | None) -> tuple[NDArray[np.float32], Machine, float]:
    """A recording of machine number `seed`, the machine, and its speed as an owner would state it.

    Every machine has shaft harmonics, a gear mesh and stray knocks. The stated speed is up to 2%
    off, and a fault's impacts peak at 3 to 30 times the standard deviation of the noise.

    Parameters
    ----------
    seed : int
        The machine's number.
    fault : {"inner", "outer", "ball", "cage"} or None
        None is a sound bearing.

    Returns
    -------
    x : array, shape (n_samples,)
        Vibration, sampled at the machine's `fs`.
    machine : Machine
    stated_rpm : float
        In turns per minute.
    """
    rng = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    n_elements, rpm = int(rng.integers(7, 19)), between(400, 4000)
    fs = float(rng.choice([12_000, 20_480, 25_600, 48_000]))
    machine = Machine(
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
    faults = {fault: between(3, 30) * machine.noise} if fault else {}
    duration_s = min(between(60, 300) * 60 / rpm, 10)
    return simulate(faults, duration_s, machine, rng=rng), machine, rpm * rng.uniform(0.98, 1.02)
