"""From a spec to the recordings that its run reads."""

from typing import Any, NamedTuple

from bearingdx.data.catalogue import open_dataset
from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.sets.simulated import stand_in
from bearingdx.experiment.prepared import Prepared
from bearingdx.experiment.profiles import under_profile
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.task import Task

STAND_IN_WINDOWS = 20  # in each recording, so that a tenth of it holds two
STAND_IN_TAKES = 3  # of each state, where whole recordings are held out


class Source(NamedTuple):
    """A data set, and the states of it that a run reads."""

    dataset: Dataset
    states: tuple[State, ...]


class Sources:
    """Opens each data set, and reads each of its states, only once."""

    def __init__(self) -> None:
        self._datasets: dict[Any, Dataset] = {}
        self._sources: dict[Any, Source] = {}
        self._recordings: dict[tuple[Dataset, State], list[Recording]] = {}

    def of(self, task: Task) -> Source:
        """What a task reads. Tasks that read the same get the same object."""
        takes = STAND_IN_TAKES if task.split == "recording" else 1
        size = (STAND_IN_WINDOWS * task.window, takes) if task.stand_in else None
        opened = (task.data, task.fs, task.channel, size)
        if opened not in self._datasets:
            dataset = open_dataset(task.data, fs=task.fs, channel=task.channel)
            self._datasets[opened] = stand_in(dataset, *size) if size else dataset
        dataset = self._datasets[opened]
        loads = task.loads + task.test_loads
        reads_all = not task.loads or (task.split == "condition" and not task.test_loads)
        chosen = (dataset, loads, reads_all, task.classes)
        if chosen not in self._sources:
            dataset.select(loads)  # refuses an unknown load
            states = dataset.select(() if reads_all else loads, task.classes)
            self._sources[chosen] = Source(dataset, tuple(states))
        return self._sources[chosen]

    def read(self, source: Source) -> list[Recording]:
        """A source's recordings, downloaded first if need be."""
        dataset, states = source
        for state in states:
            if (dataset, state) not in self._recordings:
                self._recordings[dataset, state] = dataset.recordings([state])
        return [one for state in states for one in self._recordings[dataset, state]]


def prepare(
    spec: Spec, recordings: list[Recording] | None = None, *, profile: str = "book"
) -> Prepared:
    """A spec's own windows, split and noise: what its model is trained and tested on.

    Parameters
    ----------
    spec : Spec
    recordings : list of Recording, optional
        Cut these up in place of the spec's data; for instance those that `analyse` passes in.
    profile : {"smoke", "book", "paper"}

    Returns
    -------
    Prepared

    Examples
    --------
    >>> data = prepare(Spec(load=0, classes=["healthy", "ball_007"], snr_db=0))
    >>> noisy, labels = data.test_arrays(data.tests[0])
    >>> len(data.train), noisy.shape
    (326, (44, 1024))
    """
    spec = under_profile(spec, profile)
    sources = Sources()
    source = sources.of(spec)
    return Prepared(spec, recordings or sources.read(source), source.dataset.fs)
