"""One bar for a sweep, which moves as each of its runs does."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

EVERY_S = 0.5
LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"


class Share:
    """How far one run has come. It is kept as the length of a file, which any process can set."""

    FULL = 1000

    def __init__(self, path: Path) -> None:
        self.path = path
        self._next = 0.0

    def __call__(self, share: float) -> None:
        if share == 1 or time.monotonic() > self._next:
            self._next = time.monotonic() + EVERY_S
            # A worker on another machine has no such folder: its run counts when it ends.
            with suppress(OSError), self.path.open("ab") as file:
                file.truncate(int(share * self.FULL))


@contextmanager
def progress(n_runs: int) -> Iterator[list[Share]]:
    """Show the share done and the time left. Each run reports through its own `Share`."""
    title = "Training" if n_runs == 1 else f"Training {n_runs} runs"
    unpaced = {"miniters": 0, "mininterval": 0}  # the watcher sets the pace
    bar = tqdm(
        None, title, n_runs * Share.FULL, bar_format=LAYOUT, smoothing=0, delay=EVERY_S, **unpaced
    )
    stopped = threading.Event()

    def show() -> None:
        done = sum(path.stat().st_size for path in Path(folder).iterdir())
        if done > bar.n or not done:  # until the first step, the clock at least moves
            bar.update(done - bar.n)

    def keep_showing() -> None:
        while not stopped.wait(EVERY_S):
            show()

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, bar:
        watcher = threading.Thread(target=keep_showing, daemon=True)
        watcher.start()
        try:
            yield [Share(Path(folder, str(i))) for i in range(n_runs)]
        finally:
            stopped.set()
            watcher.join()
            show()
