"""Start-up, data loading, training, each chapter and the whole book, in wall time on every core."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bearingdx.data import datasets
from bearingdx.site.notebooks import chapters
from benchmarks.harness import Row, race

SMALL_CNN = """
from torch import nn

def Net(n_classes):
    layers = [nn.Conv1d(1, 16, 64, 16), nn.ReLU(), nn.Conv1d(16, 32, 3, 2), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(32, n_classes))
"""
# A child would start from its parent's peak, so a fresh, small parent measures it.
PEAK_KB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments: str) -> list[str]:
    """The line that runs ``bearingdx`` in this Python."""
    return [sys.executable, "-c", "from bearingdx.cli import main; main()", *arguments]


def seconds(line: list[str], **settings: str) -> float:
    """How long a command takes."""
    env = os.environ | settings
    start = partial(subprocess.run, line, check=True, capture_output=True, env=env)
    return race(start, clock=time.perf_counter, budget_s=0)[0]


def peak_mb(line: list[str]) -> float:
    """The most memory that a command holds, on Linux."""
    return int(subprocess.check_output([sys.executable, "-c", PEAK_KB, *line])) * 1.024e-3


def _training(folder: Path) -> Iterator[Row]:
    line = "train --model cnn_kan --data cwru --load 3 --retrain"
    yield Row(f"`bearingdx {line}`", ours=seconds(command(*line.split())))
    (folder / "net.py").write_text(SMALL_CNN)
    line = command("benchmark", f"{folder / 'net.py'}:Net", f"--out={folder / 'scores'}")
    for budget, options in {"quick": ["--quick"], "default": []}.items():
        work = f"`benchmark` of a small CNN, at the {budget} budget"
        taken = seconds([*line, *options], BEARINGDX_STORE=str(folder / budget))
        yield Row(work, ours=taken, headline=work)


def rows() -> Iterator[Row]:
    yield Row("`bearingdx --help`", ours=seconds(command("--help")))
    for part in ("signal", "data", "experiment"):
        line = f"import bearingdx.{part}"
        yield Row(f"`{line}`", ours=seconds([sys.executable, "-c", line]))
    real = {name: one for name, one in datasets().items() if not one.simulated}
    here = {name: one for name, one in real.items() if one.on_disk(one.states)}
    for name, dataset in here.items():
        yield Row(f"Read all of `{name}`", ours=race(dataset.recordings, budget_s=0)[0])
    with TemporaryDirectory() as folder:
        taken = {
            name: seconds(command("run", name, f"--out={folder}/{name}")) for name in chapters()
        }
        yield from (Row(f"`bearingdx run {name}`", ours=s) for name, s in taken.items())
        slowest = max(s for name, s in taken.items() if chapters()[name].parent.name == "papers")
        work = "The slowest paper's chapter, from stored records"
        yield Row(work, ours=slowest, headline=work)
        book = seconds(command("book", f"--out={folder}/book"))
        yield Row("`bearingdx book`", ours=book, headline="The whole book")
        if {"cwru", "jnu_faults", "mfpt", "ims", "hit_sm", "adi"} <= here.keys():
            yield from _training(Path(folder))
