"""Reading a CSV, with all its checks, against a bare pandas.read_csv of the same file."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from bearingdx.data import read, simulate
from bearingdx.data.simulator import Machine
from benchmarks.harness import Row, race

FS = 48_000


def rows() -> Iterator[Row]:
    x = simulate("outer", 10, Machine(fs=FS), rng=0).astype(float)
    t = np.arange(len(x)) / FS
    tables = {
        "one column": ({"a": x}, {}),
        "time and one channel": ({"time": t, "a": x}, {}),
        "time and three channels, decimal commas": (
            {"time": t, "a": x, "b": x[::-1], "c": -x},
            {"sep": ";", "decimal": ","},
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for (name, (columns, dialect)), seconds in product(tables.items(), (0.1, 10)):
            path = Path(folder, "pump.csv")
            pd.DataFrame(columns)[: int(seconds * FS)].round(6).to_csv(path, index=False, **dialect)
            ours = partial(read, path, fs=FS, channel="a")
            peer = partial(pd.read_csv, path, **dialect)
            np.testing.assert_array_equal(ours().samples, peer()["a"])
            work = f"{seconds:g} s at 48 kHz: {name}"
            yield Row(work, "pandas.read_csv", *race(ours, peer))
