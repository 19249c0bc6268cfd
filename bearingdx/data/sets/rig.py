"""A simulation of the private five-state rig of Jiang et al. (2024).

The bearings, speed and sample rate are the paper's. The rest is ours, and was fixed before any
network was trained. All five states share one machine and one size of flaw, so they differ only in
how often, and how evenly, a flaw is struck.
"""

from pathlib import Path
from zlib import crc32

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.simulator import Machine, simulate
from bearingdx.signal.geometry import BEARINGS

RIG = Machine(
    bearing=BEARINGS["ER-12K"],
    rpm=1800,
    fs=12_000,
    resonances_hz=(1_900, 4_100),
    damping=0.04,
    gear_teeth=18,
    gear_level=0.1,
    stray_per_s=0.3,
    stray_level=2.0,
    stray_hz=2_800,
    noise=0.1,
)
DURATION_S = 120
FLAWS = {
    "healthy": (),
    "inner_race": ("inner",),
    "outer_race": ("outer",),
    "ball": ("ball",),
    "compound": ("inner", "outer"),
}


def _read(state: State, _: list[Path]) -> list[Recording]:
    samples = simulate(FLAWS[state.label], DURATION_S, RIG, rng=crc32(state.label.encode()))
    return [state.recording(samples, RIG.fs, f"simulated rig, {state.label}", simulated=True)]


DATASETS = [
    Dataset(
        name="rig",
        title="Simulated five-state rig",
        fs=RIG.fs,
        states=tuple(
            State(label, label, RIG.rpm, RIG.rpm, label, orders=RIG.bearing.orders)
            for label in FLAWS
        ),
        read=_read,
        load_unit="rpm",
        simulated=True,
    )
]
