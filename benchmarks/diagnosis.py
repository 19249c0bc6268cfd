"""Diagnosis of ten seconds at 48 kHz, against a seven-band envelope analysis in SciPy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bearingdx.data import Machine, simulate
from bearingdx.signal import diagnose
from benchmarks.harness import Ratio, race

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


def rows() -> Iterator[Ratio]:
    long, peer = simulate("inner", 100, MACHINE, rng=0), {}
    exec(PEER, peer)
    x = long[:480_000]
    ours = partial(diagnose, fs=MACHINE.fs, rpm=MACHINE.rpm, bearing=MACHINE.bearing)

    assert ours(x).verdict == ours(long).verdict == "inner"
    line_hz = 100 + list(peer["envelopes"](x))[1][1000:2000].argmax() / 10
    assert abs(line_hz / ours(x).evidence[0].found_hz - 1) < 0.005
    yield Ratio("In Python", "SciPy", *race(lambda: ours(x), lambda: list(peer["envelopes"](x))))
    times = race(lambda: ours(long), lambda: [ours(x) for _ in range(10)])
    yield Ratio("A recording ten times as long", "ten short ones", *times)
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
        yield Ratio(work, "pandas and SciPy, no report", *race(*works, clock=_children))
