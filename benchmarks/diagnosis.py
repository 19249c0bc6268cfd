"""Diagnosis of ten seconds at 48 kHz, against a seven-band envelope analysis in SciPy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import map_coordinates

from bearingdx.data import Machine, simulate
from bearingdx.signal import Rotation, diagnose, resample_by_angle
from benchmarks.harness import Row, race, with_mean

MACHINE = Machine(fs=48_000, gear_level=0.3, stray_per_s=0.5)
# Far less work than ours, which also whitens, searches 128 views and weighs the evidence.
PEER = """
import numpy as np
from scipy import fft, signal

def envelopes(x, fs=48_000):
    for low in range(7):
        band = max(low, 0.01) * fs / 16, min(low + 2, 7.99) * fs / 16
        y = signal.sosfilt(signal.butter(4, band, "bandpass", fs=fs, output="sos"), x)
        yield np.abs(fft.rfft(np.abs(signal.hilbert(y)) ** 2))
"""


def _children() -> float:
    return os.times().children_user + os.times().children_system


def _tracking(x: np.ndarray) -> Row:
    """Resampling a run-up by angle. The peer's spline is of the same order as ours."""
    times_s = np.linspace(0, (len(x) - 1) / MACHINE.fs, 200)
    rotation = Rotation(times_s, 25 * times_s + 2.5 * times_s**2 / times_s[-1])
    ours = partial(resample_by_angle, x, MACHINE.fs, rotation)
    y, per_turn = ours()

    def peer() -> np.ndarray:
        at = CubicSpline(rotation.turns, times_s)(np.arange(len(y)) / per_turn) * MACHINE.fs
        return map_coordinates(x, [at], order=5, mode="mirror")

    np.testing.assert_allclose(y, peer(), atol=1e-4 * np.ptp(x))
    return Row(f"Order tracking, {len(x):,} samples", "SciPy's splines", *race(ours, peer))


def rows() -> Iterator[Row]:
    long, peer = simulate("inner", 100, MACHINE, rng=0), {}
    exec(PEER, peer)
    x = long[:480_000]
    ours = partial(diagnose, fs=MACHINE.fs, rpm=MACHINE.rpm, bearing=MACHINE.bearing)

    assert ours(x).verdict == ours(long).verdict == "inner"
    line_hz = 100 + list(peer["envelopes"](x))[1][1000:2000].argmax() / 10
    assert abs(line_hz / ours(x).evidence[0].found_hz - 1) < 0.005
    times = race(lambda: ours(x), lambda: list(peer["envelopes"](x)))
    work = "`diagnose`, ten seconds at 48 kHz"
    yield Row(work, "a seven-band envelope analysis in SciPy", *times, headline=work)
    times = race(lambda: ours(long), lambda: [ours(x) for _ in range(10)])
    yield Row("A recording ten times as long", "ten short ones", *times)
    yield from with_mean((_tracking(long[:n]) for n in (48_000, len(long))), "Order tracking")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pump.csv")
        table = np.c_[np.arange(len(x)) / MACHINE.fs, x]
        np.savetxt(path, table, "%.7f", ",", header="time,a", comments="")
        script = f"{PEER}\nimport pandas\nlist(envelopes(pandas.read_csv({str(path)!r})['a']))"
        command = ["from bearingdx.cli import main; main()", "diagnose", str(path), "--rpm=1750"]
        command += ["--bearing=6205", f"--report={Path(folder, 'pump.html')}"]
        run = partial(subprocess.run, check=True, capture_output=True)
        works = [partial(run, [sys.executable, "-c", *part]) for part in (command, [script])]
        work = "From the command line: start, read a CSV, write the report"
        yield Row(work, "pandas and SciPy, no report", *race(*works, clock=_children))
