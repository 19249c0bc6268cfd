"""``python -m benchmarks [TOPIC ...] [--write]``: measure each topic's ``rows()``."""

import argparse
import os
import subprocess
import sys
from importlib import import_module

from benchmarks.publishing import amount, publish

RATIOS = ["kurtograms", "kan", "epochs", "classifying", "diagnosis", "reading", "sweeps"]
TOPICS = [*RATIOS, "commands", "recordings", "controls"]
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
# Networks that take turns would push one another's compiled kernels out of oneDNN's caches.
ROOM = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16384", "LRU_CACHE_CAPACITY": "16384"}


def measure(topic: str, write: bool) -> None:
    if topic in RATIOS:
        os.environ.update(ONE_THREAD | ROOM)

    import torch

    from bearingdx.experiment.device import hardware, keep_freed_memory

    keep_freed_memory()  # for both sides
    rows = []
    for row in import_module(f"benchmarks.{topic}").rows():
        rows.append(row)
        figures = [amount(value, row.unit) for value in (row.ours, row.theirs) if value]
        ratio = f"{row.ratio:.2f}" if row.ratio else ""
        cells = [row.work, row.against, *(figures or ["not installed"]), ratio]
        print(" | ".join(filter(None, cells)), flush=True)
    if write:
        cpu = f"{hardware(torch.device('cpu'))}, {os.cpu_count()} cores, torch {torch.__version__}"
        publish(topic, [row for row in rows if row.ours], cpu, TOPICS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; default: all")
    parser.add_argument("--write", action="store_true", help="store the figures, and show them")
    arguments = parser.parse_args()
    if set(arguments.topics) - set(TOPICS):
        parser.error(f"the topics are {', '.join(TOPICS)}")
    if len(arguments.topics) == 1:
        return measure(arguments.topics[0], arguments.write)
    for topic in arguments.topics or TOPICS:  # a process each, or one's heap would slow the next
        options = ["--write"] if arguments.write else []
        subprocess.run([sys.executable, "-m", "benchmarks", topic, *options], check=True)


if __name__ == "__main__":
    main()
