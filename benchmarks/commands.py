"""Start-up, data loading, each chapter and the whole book, in wall time on every core."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from bearingdx.data import datasets
from bearingdx.site.notebooks import chapters
from benchmarks.harness import Wait, race


def _seconds(*arguments: str) -> float:
    start = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return race(start, clock=time.perf_counter, budget_s=0)[0]


def _command(text: str, *hidden: str) -> Wait:
    main = "from bearingdx.cli import main; main()"
    return Wait(f"`bearingdx {text}`", _seconds("-c", main, *text.split(), *hidden))


def rows() -> Iterator[Wait]:
    yield _command("--help")
    for part in ("signal", "data", "experiment"):
        yield Wait(f"`import bearingdx.{part}`", _seconds("-c", f"import bearingdx.{part}"))
    for name, dataset in datasets().items():
        if not dataset.simulated and dataset.on_disk(dataset.states):
            samples = sum(len(r.samples) for r in dataset.recordings())
            yield Wait(
                f"Read all of `{name}`: {samples / 1e6:.1f} M samples", *race(dataset.recordings)
            )
    if datasets()["cwru"].on_disk(datasets()["cwru"].states):
        yield _command("train --model cnn_kan --data cwru --load 3 --retrain")
    with TemporaryDirectory() as folder:
        for name in chapters():
            yield _command(f"run {name}", "--out", folder)
        yield _command("book", "--out", folder)
