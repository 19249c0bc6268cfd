"""What the diagnosis scorer learns from: simulated machines, and the real rigs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from bearingdx.data import open_dataset, simulate
from bearingdx.data.disturbances import ShaftFault
from bearingdx.data.fleet import TRAITS, log_uniform, random_machine, with_traits
from bearingdx.data.simulator import Machine, ring
from bearingdx.signal import Bearing, Orders, add_noise, as_orders
from bearingdx.signal.diagnosis.evidence import listed_lines
from bearingdx.signal.diagnosis.families import Family, Lines, families
from bearingdx.signal.diagnosis.search import spectra_of, tolerance
from bearingdx.signal.diagnosis.shaft import find_shaft
from bearingdx.signal.diagnosis.steady import Steadied
from bearingdx.signal.diagnosis.unknown import sideband_ratio

# Each rig, and its data set.
RIGS = {
    "cwru": "cwru",
    "jnu": "jnu_faults",
    "mfpt": "mfpt",
    "ims": "ims",
    "hit_sm": "hit_sm",
    "adi": "adi_axes",
}
SIMULATED = ""  # in the place of a rig
N_MACHINES = 3600
N_TUNING_MACHINES = 1200
N_IDEAL = 400
STATES = [(), (), (), (), ("inner",), ("outer",), ("ball",), ("ball",), ("cage",)]
STATES += [("inner",), ("outer",), ("inner", "outer")]
TRAIT_CHANCE = 0.25
FAINT_CHANCE = 0.4  # that the races strike faintly, as sound ones do
SHORT_TURNS = 45


class Example(NamedTuple):
    """One signal. The channels of one recording share its name."""

    rig: str
    recording: str
    orders: Orders
    names: list[str]
    features: NDArray  # shape (faults, views, features)
    has_lines: NDArray  # shape (faults, views)
    sidebands: NDArray  # likewise
    truth: NDArray  # shape (faults,)


def to_train_on() -> list[Example]:
    """Every rig's examples, and the simulator's."""
    jobs = [delayed(real)(rig) for rig in RIGS]
    jobs += [delayed(simulated)(number) for number in range(N_MACHINES)]
    jobs += [delayed(ideal)(number) for number in range(N_IDEAL)]
    return [one for some in Parallel(-1)(jobs) for one in some]


def to_tune_on() -> list[Example]:
    """Further simulated machines, which no scorer is trained on."""
    numbers = range(N_MACHINES, N_MACHINES + N_TUNING_MACHINES)
    return [one for some in Parallel(-1)(map(delayed(simulated), numbers)) for one in some]


def example(
    rig: str, name: str, x: NDArray, fs: float, rpm: float, orders: Orders, faults: tuple[str, ...]
) -> Example:
    """Measure each fault's families, just as `diagnose` does."""
    spectra = spectra_of([Steadied(x, fs)], rpm / 60, max(orders))
    shaft = find_shaft(spectra, rpm / 60, orders[:3])
    lines = Lines.of(spectra[0], shaft)
    found = [families(lines, fault, orders, tolerance(shaft)) for fault in Orders._fields]

    def each(measure: Callable[[Family], Any]) -> NDArray:
        return np.array([[measure(family) for family in views] for views in found], np.float32)

    return Example(
        rig=rig,
        recording=name,
        orders=orders,
        names=list(found[0][0].features()),
        features=each(lambda family: list(family.features().values())),
        has_lines=each(lambda family: bool(listed_lines(family))) > 0,
        sidebands=each(sideband_ratio),
        truth=np.array([fault in faults for fault in Orders._fields], np.float32),
    )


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
    return [example(SIMULATED, str(number), x, machine.fs, machine.rpm * error, orders, faults)]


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
    faults = (fault,) if fault else ()
    return [example(SIMULATED, f"ideal {number}", x, machine.fs, stated_rpm, orders, faults)]


def real(rig: str) -> list[Example]:
    """Each recording whole, and in parts, and in noise."""
    rng = np.random.default_rng(0)
    found = []
    for one in open_dataset(RIGS[rig]).recordings():
        orders = as_orders([order for order in one.orders if np.isfinite(order)])
        faults = () if one.fault == "healthy" else (one.fault.removesuffix("_race"),)
        short = round(SHORT_TURNS * 60 / one.rpm * one.fs)
        for variant, x in enumerate(_variants(one.samples, short, rng)):
            name = f"{one.row['recording_id']} {variant}"
            found.append(example(rig, name, x, one.fs, one.rpm, orders, faults))
    return found


def _variants(x: NDArray, short: int, rng: np.random.Generator) -> Iterator[NDArray]:
    yield x
    yield add_noise(x - x.mean(), rng.uniform(0, 15), rng=rng)
    if len(x) > 2 * short:
        yield x[:short]
        yield x[len(x) // 2 :]
