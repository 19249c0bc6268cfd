"""What the diagnosis scorer learns from: simulated machines, and the real rigs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.data import open_dataset, simulate
from bearingdx.data.disturbances import ShaftFault
from bearingdx.data.fleet import TRAITS, log_uniform, random_machine, with_traits
from bearingdx.data.simulator import Machine, ring
from bearingdx.signal import Bearing, Orders, add_noise, as_orders
from bearingdx.signal.arrays import normalise
from bearingdx.signal.diagnosis.families import Lines, families
from bearingdx.signal.diagnosis.search import spectra_of, tolerance
from bearingdx.signal.diagnosis.shaft import find_shaft

# Each rig, and its data set.
RIGS = {
    "cwru": "cwru",
    "jnu": "jnu_faults",
    "mfpt": "mfpt",
    "ims": "ims",
    "hit_sm": "hit_sm",
    "adi": "adi_axes",
}
N_MACHINES = 3600
N_IDEAL = 400
STATES = [(), (), (), (), ("inner",), ("outer",), ("ball",), ("ball",), ("cage",)]
STATES += [("inner",), ("outer",), ("inner", "outer")]
TRAIT_CHANCE = 0.25
FAINT_CHANCE = 0.4  # that the races strike faintly, as sound ones do
SHORT_TURNS = 45


class Example(NamedTuple):
    """One signal. `features` has the shape (faults, views, features); `truth` has each fault's."""

    rig: str
    names: list[str]
    features: NDArray
    truth: NDArray


def example(
    rig: str, x: NDArray, fs: float, rpm: float, orders: Orders, faults: tuple[str, ...]
) -> Example:
    """Measure each fault's families, just as `diagnose` does."""
    spectra = spectra_of(normalise(x[None])[0], fs, rpm / 60, max(orders))
    shaft = find_shaft(spectra, rpm / 60, orders[:3])
    lines = Lines.of(spectra[0], shaft)
    found = [
        [family.features() for family in families(lines, fault, orders, tolerance(shaft))]
        for fault in Orders._fields
    ]
    truth = np.array([fault in faults for fault in Orders._fields], np.float32)
    values = [[list(family.values()) for family in views] for views in found]
    return Example(rig, list(found[0][0]), np.array(values, np.float32), truth)


def simulated(number: int) -> list[Example]:
    """One machine, drawn from a wider range than those that the book scores."""
    rng = np.random.default_rng([number, 2])
    faults = STATES[number % len(STATES)]
    traits = [trait for trait in TRAITS if rng.random() < TRAIT_CHANCE]
    if not faults and rng.random() < 0.4:
        traits.append("waviness")
    machine = _varied(with_traits(random_machine(rng), traits, rng), rng)
    size = log_uniform(rng, 4, 60) * machine.noise
    sizes = {fault: size * log_uniform(rng, 0.7, 1.4) for fault in faults}
    if rng.random() < FAINT_CHANCE:
        faint = {race: log_uniform(rng, 0.5, 2.5) * machine.noise for race in ("inner", "outer")}
        sizes = faint | sizes
    duration_s = min(log_uniform(rng, 20, 320) * 60 / machine.rpm, 6)
    x = simulate(sizes, duration_s, machine, rng=rng)
    orders = machine.bearing.orders
    if not faults and rng.random() < 0.1:  # a deep but smooth swell is no series of impacts
        rate_hz = rng.choice(orders[:2]) * machine.rpm / 60
        swell = np.cos(2 * np.pi * rate_hz * np.arange(len(x)) / machine.fs)
        x = x * np.sqrt(1 + rng.uniform(0.2, 0.9) * swell)
    # At a wrong speed, a sound machine's shaft harmonics fall on the faults' rates.
    is_far_off = not faults and rng.random() < 0.15
    error = log_uniform(rng, 0.6, 1.6) if is_far_off else rng.uniform(0.98, 1.02)
    return [example("", x, machine.fs, machine.rpm * error, orders, faults)]


def _varied(machine: Machine, rng: np.random.Generator) -> Machine:
    """The same, but perhaps with some of its parts taken away, or with a blade or a piston."""
    changes = {"gear_level": 0.0, "stray_per_s": 0.0, "shaft_levels": (), "slip": 0.0}
    machine = replace(machine, **{name: v for name, v in changes.items() if rng.random() < 0.3})
    if rng.random() < 0.2:  # a common design, whose rates all lie close to the shaft's harmonics
        machine = replace(machine, bearing=Bearing(8, rng.uniform(0.228, 0.245), 1))
    if rng.random() < 0.3:
        machine = replace(machine, speed_wander=0.0)
    if rng.random() < 0.6:
        machine = replace(machine, ball_wander=rng.random())
    if rng.random() < 0.25:  # a preloaded bearing, whose whole ring carries load
        machine = replace(machine, load_zone=log_uniform(rng, 1, 5))
    if rng.random() < 0.15:
        blades = ShaftFault(
            int(rng.integers(1, 9)), rng.random(), rng.uniform(0, 0.5), rng.random()
        )
        machine = replace(machine, disturbances=(blades, *machine.disturbances))
    return machine


def ideal(number: int) -> list[Example]:
    """Strikes with no scatter in time or force, as in a textbook. Pre-whitening erases those."""
    rng = np.random.default_rng([number, 3])
    machine = random_machine(rng)
    orders = machine.bearing.orders
    shaft_hz = machine.rpm / 60
    fault = ("inner", "outer", "ball", None)[number % 4]
    order = getattr(orders, fault) if fault else rng.integers(1, 6)  # or the shaft's own knocks
    t = np.arange(int(min(log_uniform(rng, 25, 200) / shaft_hz, 4) * machine.fs)) / machine.fs
    times = np.arange(0, t[-1], 1 / (order * shaft_hz))
    swells_hz = shaft_hz * {"inner": 1, "ball": orders.cage}.get(fault or "", 0)
    force = 1 + rng.uniform(0.3, 1) * np.cos(2 * np.pi * swells_hz * times)
    x = ring(times, force, machine.resonances_hz[0], machine.damping, len(t), machine.fs)
    x = x / x.std() + log_uniform(rng, 0.01, 3) * rng.standard_normal(len(t))
    if not fault or rng.random() < 0.5:
        x += log_uniform(rng, 0.2, 3) * np.sin(2 * np.pi * shaft_hz * t)
    stated_rpm = machine.rpm * rng.uniform(0.98, 1.02)
    return [example("", x, machine.fs, stated_rpm, orders, (fault,) if fault else ())]


def real(rig: str) -> list[Example]:
    """Each recording whole, and in parts, and in noise."""
    rng = np.random.default_rng(0)
    found = []
    for one in open_dataset(RIGS[rig]).recordings():
        orders = as_orders([order for order in one.orders if np.isfinite(order)])
        faults = () if one.fault == "healthy" else (one.fault.removesuffix("_race"),)
        for x in _variants(one.samples, round(SHORT_TURNS * 60 / one.rpm * one.fs), rng):
            found.append(example(rig, x, one.fs, one.rpm, orders, faults))
    return found


def _variants(x: NDArray, short: int, rng: np.random.Generator) -> Iterator[NDArray]:
    yield x
    yield add_noise(x - x.mean(), rng.uniform(0, 15), rng=rng)
    if len(x) > 2 * short:
        yield x[:short]
        yield x[len(x) // 2 :]
