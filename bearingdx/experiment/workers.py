"""Where runs are carried out: in this process, on every core, on a GPU, or on a Dask cluster."""

import traceback
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

from bearingdx import settings
from bearingdx.errors import UserError

RUNS_PER_GPU = 4  # one of these small networks leaves most of a card idle
Job = Callable[[], Any]
Outcomes = Generator[tuple[int, Any], None, None]


def count(workers: int | None = None) -> int:
    """The number of local workers: as given, or ``BEARINGDX_WORKERS``, or one per core."""
    from joblib import cpu_count

    return settings.worker_count(workers) or (RUNS_PER_GPU if _has_gpu() else cpu_count())


def carry_out(jobs: Sequence[Job], workers: int | None, scheduler: str | None) -> Outcomes:
    """As each job ends, its position and its result or error. Closing this stops the others."""
    if address := scheduler or settings.scheduler():
        return _on_cluster(jobs, address)
    return _here(jobs, max(min(count(workers), len(jobs)), 1))


def _has_gpu() -> bool:
    from bearingdx.experiment.device import pick_device

    return pick_device().type == "cuda"


def _attempt(position: int, job: Job, is_elsewhere: bool) -> tuple[int, Any]:
    try:
        return position, job()
    except Exception as error:
        if is_elsewhere and not isinstance(error, UserError):  # a traceback does not travel
            error.add_note(traceback.format_exc())
        return position, error


def _here(jobs: Sequence[Job], size: int) -> Outcomes:
    from joblib import Parallel, delayed

    # joblib replaces a worker that has grown, between two jobs. No run is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    backend = "threading" if size == 1 else "loky"
    options = {"batch_size": 1, "pre_dispatch": "n_jobs", "max_nbytes": None}
    parallel = Parallel(size, backend, return_as="generator_unordered", **options)
    ended = parallel(delayed(_attempt)(i, job, backend == "loky") for i, job in enumerate(jobs))
    try:
        for outcome in ended:  # noqa: UP028 (`yield from` would close it, with its warning)
            yield outcome
    except BrokenExecutor as error:
        raise UserError(
            "A worker process died, most likely for want of memory. The finished runs are stored: "
            "run again with fewer workers (BEARINGDX_WORKERS)."
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that jobs were cancelled
            ended.close()


def _on_cluster(jobs: Sequence[Job], address: str) -> Outcomes:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise UserError(
            "A scheduler needs Dask: install bearingdx with its `cluster` extra."
        ) from None
    # Each job carries its recordings, so it can restart on any worker.
    with (
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}),
        Client(address, timeout=10, set_as_default=False) as client,
    ):
        executor = client.get_executor(pure=False)
        waiting = list(range(len(jobs)))
        running: dict[Future, int] = {}
        while waiting or running:
            while waiting and len(running) <= sum(client.nthreads().values()):
                position = waiting.pop(0)
                running[executor.submit(_attempt, position, jobs[position], True)] = position
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position = running.pop(future)
                yield (position, future.exception()) if future.exception() else future.result()
