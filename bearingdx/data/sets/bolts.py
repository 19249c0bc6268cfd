"""A simulated drive on anchor bolts at four torques, in place of Chen et al.'s private escalator.

The settings were fixed before any network was trained on them. They are plausible, not measured.
"""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.simulator import ring
from bearingdx.errors import UserError
from bearingdx.settings import cache_dir

FS, RPM = 1_000, 576
TORQUES = {"torque_100": 1.0, "torque_90": 0.9, "torque_80": 0.8, "torque_70": 0.7}
# Ten runs of 58 half-overlapping windows of 1024 make the paper's 580 windows per class.
RUNS, RUN_S, KEPT = 10, 31, 1024 + 57 * 512
# Rocking, bouncing and frame modes at full torque: Hz, and the joint's share of the compliance.
MODES = ((62.0, 0.8), (148.0, 0.6), (287.0, 0.3))
# Unbalance, misalignment, the worm's mesh and the fan's blades: order of the shaft, and level.
TONES = ((1, 0.5), (2, 0.3), (4, 0.6), (8, 0.3), (11, 0.3))


def joint(torque: float) -> tuple[list[float], float, float]:
    """Modes (Hz), damping ratio, and the rocking (in standard deviations) that lifts a foot.

    Preload follows torque. A rough joint's stiffness goes as the root of its preload, in series
    with the frame's, and its damping by micro-slip as the inverse.
    """
    modes_hz = [hz / np.sqrt(1 - share + share / np.sqrt(torque)) for hz, share in MODES]
    return modes_hz, 0.005 + 0.01 / torque, 3.0 * torque


def bolted_drive(torque: float, run: int = 0, duration_s: float = RUN_S) -> NDArray[np.float32]:
    """Acceleration of the drive's frame at 1 kHz, with its stray knocks still in.

    Parameters
    ----------
    torque : float
        As a share of the nominal torque.
    run : int
        Fixes the speed, the sensor's gain and the frame's temperature. They are the same at every
        torque, so none of them gives the class away.
    """
    if not 0.2 <= torque <= 1.5:
        raise UserError(f"The torque is a share of the nominal one, 0.2 to 1.5, not {torque}.")
    day, rng = np.random.default_rng([0, run]), np.random.default_rng([round(1000 * torque), run])
    speed, gain, warmth = np.exp(day.normal(0, [0.01, 0.2, 0.003]))
    modes_hz, damping, lift = joint(torque * rng.lognormal(0, 0.01))  # a wrench is not exact
    n = round(duration_s * FS)
    t = np.arange(n) / FS

    def drift(spread: float) -> NDArray[np.float64]:
        knots = np.arange(0, duration_s + 2, 2)
        return np.exp(np.interp(t, knots, rng.normal(0, spread, len(knots))))

    turns = np.cumsum(RPM / 60 * speed * drift(0.002)) / FS
    x = sum(level * np.sin(2 * np.pi * (order * turns + rng.random())) for order, level in TONES)
    x += 0.3 * np.sin(2 * np.pi * (100 * t + rng.random()))  # the motor's hum, at twice the mains
    modes = [ring(t, rng.standard_normal(n), hz * warmth, damping, n, FS) for hz in modes_hz]
    rocking, bouncing, frame = (mode / mode.std() for mode in modes)
    x += 0.6 * rocking + 0.6 * bouncing + 0.4 * frame + 0.2 * rng.standard_normal(n)
    # A foot lifts while the rocking overcomes the preload, and slaps the base as it comes down.
    gap = rocking - lift
    lands = np.flatnonzero((gap[:-1] > 0) & (gap[1:] <= 0))
    times_s = t[lands] + gap[lands] / (gap[lands] - gap[lands + 1]) / FS
    x += ring(times_s, 3 * (gap[lands] - gap[lands + 1]), 410, 0.06, n, FS)
    x *= drift(0.1) / x.std()
    knocks = rng.uniform(0, t[-1], rng.poisson(0.3 * duration_s))
    x += ring(knocks, 8 * rng.lognormal(0, 0.3, len(knocks)), 350, 0.1, n, FS)
    return (np.round(gain * x * 2048) / 2048).astype(np.float32)  # the converter's steps


def outliers(x: ArrayLike, fence: float = 1.5) -> NDArray[np.bool_]:
    """Which samples lie more than `fence` interquartile ranges outside the quartiles.

    Examples
    --------
    >>> x = np.array([1, 2, 3, 4, 50])
    >>> x[~outliers(x)].tolist()
    [1, 2, 3, 4]
    """
    signal = np.asarray(x, dtype=float)
    if signal.ndim != 1 or not len(signal) or not np.isfinite(signal).all():
        raise UserError("Outliers are sought in one channel of finite samples.")
    low, high = np.percentile(signal, [25, 75])
    return (signal < low - fence * (high - low)) | (signal > high + fence * (high - low))


def cleaned_copy(folder: str | Path, fs: float | None = None, channel: str | None = None) -> str:
    """Copy a folder of classes to the cache, less its outliers. Returns a spec's `data`.

    Parameters
    ----------
    folder : str or Path
        With a sub-folder of recordings for each class.
    fs : float, optional
        Sample rate in Hz, for files that state none.
    channel : str, optional

    Returns
    -------
    str
    """
    from bearingdx.data.folder import folder_dataset

    if not (folder := Path(folder).expanduser()).is_dir():
        raise UserError(f"{folder} is not a folder. Give one with a sub-folder for each class.")
    recordings, digest = folder_dataset(folder, fs, channel).recordings(), hashlib.sha256()
    for r in recordings:
        digest.update(f"{r.name} {r.fs} ".encode() + r.samples.tobytes())
    copy = cache_dir() / "cleaned" / digest.hexdigest()[:16] / folder.resolve().name
    for r in recordings:
        (copy / r.name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(copy / f"{r.name}.npz", signal=r.samples[~outliers(r.samples)], fs=r.fs)
    return str(copy)


def _read(state: State, _: list[Path]) -> list[Recording]:
    runs = [bolted_drive(TORQUES[state.label], run) for run in range(RUNS)]
    name = f"simulated {state.label}, run"
    return [
        state.recording(x[~outliers(x)][:KEPT], FS, f"{name} {i + 1}", simulated=True)
        for i, x in enumerate(runs)
    ]


DATASETS = [
    Dataset(
        name="bolts",
        title="Simulated bolted drive",
        fs=FS,
        states=tuple(
            State(label, "healthy" if torque == 1 else "loose_bolt", RPM, RPM)
            for label, torque in TORQUES.items()
        ),
        read=_read,
        load_unit="rpm",
        simulated=True,
    )
]
