"""The commands that an engineer runs on recordings, in wall time on every core."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from bearingdx.data import Machine, simulate
from benchmarks.commands import command, peak_mb, seconds
from benchmarks.harness import Row

MACHINE = Machine(fs=48_000, gear_level=0.3, stray_per_s=0.5)
KNOWN = ("--rpm=1750", "--bearing=6205")
MANY_FILES = 300


def _record(path: Path, *channels: np.ndarray) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.transpose([x / np.abs(x).max() for x in channels]), MACHINE.fs)
    return str(path)


def _diagnosing(file: str, length: str) -> tuple[Row, Row]:
    line = command("diagnose", file, *KNOWN)
    work = f"`diagnose`, {length} at 48 kHz"
    return Row(work, ours=seconds(line)), Row(f"{work}: memory", ours=peak_mb(line), unit="MB")


def _long(folder: Path) -> Iterator[Row]:
    x = simulate("inner", 600, MACHINE, rng=1)
    yield from _diagnosing(_record(folder / "pump.wav", x[: 10 * 48_000]), "10 s")
    time, memory = _diagnosing(_record(folder / "pump.wav", x), "ten minutes")
    yield time._replace(headline=time.work)
    yield memory._replace(headline="Its memory")
    yield from _diagnosing(_record(folder / "pump.wav", np.tile(x, 6)), "an hour")
    t = np.arange(len(x)) / MACHINE.fs
    pulses = (MACHINE.rpm / 60 * t + 0.2 * np.sin(t)) % 1 < 0.3
    line = command("diagnose", _record(folder / "pump.wav", x, pulses * 1.0), *KNOWN, "--tach=1")
    yield Row("`diagnose --tach`, ten minutes at 48 kHz", ours=seconds(line))


def _many(folder: Path) -> Iterator[Row]:
    files = [
        _record(
            folder / "series" / f"{k}.wav", simulate("outer" if k > 9 else (), 5, MACHINE, rng=k)
        )
        for k in range(MANY_FILES)
    ]
    line = command("diagnose", *files, *KNOWN)
    times = [seconds(line, BEARINGDX_WORKERS=str(n)) for n in (2, 1)]
    yield Row(f"`diagnose`, {MANY_FILES} files of 5 s, on two workers", "one worker", *times)
    for n_files, n_sound in [(1, 1), (MANY_FILES - 10, 10)]:
        sound = [f"--baseline={file}" for file in files[:n_sound]]
        line = command("diagnose", *files[-n_files:], *KNOWN, *sound)
        yield Row(f"`diagnose`, {n_files} against a baseline of {n_sound}", ours=seconds(line))


def _predicting(folder: Path) -> Iterator[Row]:
    for k in range(4):
        fault = ("inner", "outer")[k % 2]
        file = _record(folder / "pumps" / fault / f"{k}.wav", simulate(fault, 2, MACHINE, rng=k))
    model = str(folder / "pumps.safetensors")
    training = command("train", f"--data={folder / 'pumps'}", "--epochs=1", f"--save={model}")
    seconds(training, BEARINGDX_CACHE=str(folder), BEARINGDX_STORE="")
    work = "`predict`, one file"
    yield Row(work, ours=seconds(command("predict", model, file)), headline=work)


def rows() -> Iterator[Row]:
    assert (os.cpu_count() or 1) > 1, "two workers need two cores"
    with TemporaryDirectory() as folder:
        for part in (_long, _many, _predicting):
            yield from part(Path(folder))
