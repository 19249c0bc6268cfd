"""The offline default: a simulated test rig laid out like CWRU, and stand-ins for other sets."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.sets import cwru
from bearingdx.data.simulator import Machine, simulate

PARTS = {"healthy": (), "inner_race": ("inner",), "outer_race": ("outer",), "ball": ("ball",)}


def _simulate(
    state: State, _: list[Path], *, fs: float, n: int, takes: dict[State, range]
) -> list[Recording]:
    # A bearing keeps its resonances and the size of its flaw from load to load.
    rig = np.random.default_rng(crc32(state.label.encode()))
    machine = Machine(
        rpm=state.rpm,
        fs=fs,
        resonances_hz=(fs * rig.uniform(0.18, 0.26), fs * rig.uniform(0.27, 0.35)),
        damping=rig.uniform(0.02, 0.06),
        cage_lag=rig.uniform(0, 0.01),
        stray_per_s=0.2,
        stray_level=1.0,
        stray_hz=0.15 * fs,
    )
    faults = dict.fromkeys(PARTS.get(state.fault, ("inner", "outer")), rig.uniform(0.6, 2.5))
    recordings = []
    for take in takes[state]:
        name = f"simulated {state.label} at {state.load:g}, take {take + 1}"
        samples = simulate(faults, n / fs, machine, rng=crc32(name.encode()))
        recordings.append(state.recording(samples, fs, name, simulated=True))
    return recordings


def _simulated(state: State) -> State:
    """A state as the simulator plays it: on its own bearing, and at its own speed if need be."""
    not_copied = ("recording_id", "channel", "bearing_model")
    columns = {name: cell for name, cell in state.columns.items() if name not in not_copied}
    rpm = state.rpm or Machine.rpm
    return replace(state, files=(), fs=0, rpm=rpm, orders=Machine.bearing.orders, columns=columns)


def stand_in(dataset: Dataset, n_samples: int = 120_000, takes: int = 1) -> Dataset:
    """A simulated data set with another's classes, loads and rate, and a title that says so."""
    numbered: dict[State, range] = {}
    made: Counter[tuple[str, float]] = Counter()
    for state in dict.fromkeys(map(_simulated, dataset.states)):
        first = made[state.label, state.load]
        numbered[state] = range(first, first + takes)
        made[state.label, state.load] += takes
    return replace(
        dataset,
        title=f"Simulated stand-in for {dataset.title}",
        states=tuple(numbered),
        read=partial(_simulate, fs=dataset.fs, n=n_samples, takes=numbered),
        credit="",
        simulated=True,
    )


DATASETS = [replace(stand_in(cwru.DATASETS[0]), name="simulated", title="Simulated bearings")]
