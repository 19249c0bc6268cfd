"""Sweeps, and loading stored records."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bearingdx.experiment import Spec, grid, run, store
from benchmarks.harness import Row, race


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BEARINGDX_STORE"] = folder
        specs = grid(Spec("cnn_kan", load=0, epochs=3), seed=range(8))
        run(specs, retrain=True, workers=2)  # starts the workers, as a long sweep does only once
        two, one = (partial(run, specs, retrain=True, workers=n) for n in (2, 1))
        assert list(two()["confusion"]) == list(one()["confusion"])
        times = race(two, one, clock=time.perf_counter)
        yield Row("8 short runs on two workers", "one worker", *times)

        record = run(specs[0])["record"][0]
        del record["checksum"], record["key"]
        for spec in grid(
            specs[0], seed=range(10_000)
        ):  # copies of one record: only the loading is timed
            store.save(spec.key, record | {"spec": spec.to_dict()})

        def parse() -> list[object]:
            return [json.loads(path.read_bytes()) for path in Path(folder).glob("*.json")]

        unused = [grid(specs[0], seed=range(10_000)) for _ in range(5)]  # a spec caches its key
        times = race(lambda: run(unused.pop()), parse, budget_s=0)
        work = "10,000 records found, checked and tabled"
        yield Row(work, "only parsing them", *times)
        del os.environ["BEARINGDX_STORE"]
