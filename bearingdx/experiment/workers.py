"""Where runs are carried out: in this process, on every core, on a GPU, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from bearingdx import settings
from bearingdx.errors import UserError
from bearingdx.experiment.device import pick_device

RUNS_PER_GPU = 4  # one of these small networks leaves most of a card idle


class Pool(NamedTuple):
    """A way to start a job, and the number of jobs to keep going at once."""

    submit: Callable[..., Future]
    size: Callable[[], int]


def count(workers: int | None = None) -> int:
    """The number of local workers: as given, or ``BEARINGDX_WORKERS``, or one per core."""
    from joblib import cpu_count

    given = str(workers if workers is not None else settings.workers())
    if not given:
        return RUNS_PER_GPU if pick_device().type == "cuda" else cpu_count()
    if not given.isdecimal() or int(given) < 1:
        raise UserError(f"The number of workers must be 1 or more, not {given}.")
    return int(given)


def _at_once(job: Callable[..., Any], *arguments: Any) -> Future:
    future: Future = Future()
    try:
        future.set_result(job(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future


@contextmanager
def pool(n_jobs: int, workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    """Workers for a sweep; a `scheduler` address, or ``BEARINGDX_SCHEDULER``, selects Dask."""
    size = min(count(workers), n_jobs)
    if scheduler := scheduler or settings.scheduler():
        with _cluster(scheduler) as cluster:
            yield cluster
    elif size == 1:
        yield Pool(_at_once, lambda: 1)
    else:
        from joblib.externals.loky import get_reusable_executor

        def processes() -> Any:  # asked for anew each time: one that a crash broke is replaced
            return get_reusable_executor(size, timeout=30)

        try:
            yield Pool(lambda *job: processes().submit(*job), lambda: size)
        except BaseException:
            processes().shutdown(kill_workers=True)
            raise


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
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
        yield Pool(
            client.get_executor(pure=False).submit, lambda: sum(client.nthreads().values()) + 1
        )
