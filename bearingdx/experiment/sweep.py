"""Run many specs: look each one up, and train what is missing."""

import gc
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from tqdm import tqdm

from bearingdx.data import Dataset, Recording, State
from bearingdx.errors import UserError
from bearingdx.experiment import store, workers
from bearingdx.experiment.estimate import estimate_s
from bearingdx.experiment.frame import to_frame
from bearingdx.experiment.freshness import Fingerprint, Prober, mismatch, samples_fingerprint
from bearingdx.experiment.presets import protocol_of
from bearingdx.experiment.profiles import under_profile
from bearingdx.experiment.record import train
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.store import Record
from bearingdx.experiment.task import source
from bearingdx.experiment.trained import Trained, denoises

ASK_ABOVE_S = 600


class Plan(NamedTuple):
    """What a sweep would do. The estimate is for this machine's workers."""

    runs: int
    missing: int
    estimate_s: float

    def __str__(self) -> str:
        hours, minutes = divmod(round(self.estimate_s / 60), 60)
        about = f"{hours} h {minutes} min" if self.estimate_s > 90 else f"{self.estimate_s:.0f} s"
        return (
            f"{self.missing} of {self.runs} runs need training: about {about.removeprefix('0 h ')}"
        )


@contextmanager
def _no_collection() -> Iterator[None]:
    """The garbage collector would walk all of torch's objects again after every few records."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Sweep:
    """Some specs, the records found for them, and the data read on the way."""

    def __init__(
        self,
        specs: Spec | Iterable[Spec],
        profile: str,
        retrain: bool,
        with_weights: bool = False,
        usable: Callable[[Record], bool] = lambda record: True,
    ) -> None:
        self._usable = usable
        given = [specs] if isinstance(specs, Spec) else specs
        self.specs = list(dict.fromkeys(under_profile(spec, profile) for spec in given))
        self.records: dict[Spec, Record] = {}
        self.missing: dict[Spec, None] = {}  # a pretrained part comes before what needs it
        self.stale: list[str] = []
        self._probe, self._places = Prober(), store.folders()
        self._sources: dict[Any, tuple[Dataset, list[State]]] = {}
        self._read = cache(lambda dataset, state: dataset.recordings([state]))
        self._datasets: dict[Any, Dataset] = {}
        self._samples: dict[Any, Fingerprint] = {}
        with _no_collection():
            for spec in self.specs:
                self._look_up(spec, retrain, with_weights or spec.keep_weights)

    def _look_up(self, spec: Spec, retrain: bool, with_weights: bool) -> None:
        """A denoiser's record stands without its weights, until something needs them."""
        if spec in self.missing or (spec in self.records and not with_weights):
            return
        self.records.pop(spec, None)

        def is_fresh(record: Record) -> bool:
            if part := mismatch(record["fingerprint"], self.fingerprint(spec)):
                self.stale.append(f"{spec.key} ({part})")
            return not part and self._usable(record)

        if not retrain and (
            record := store.find(spec.key, is_fresh, self._places, with_weights=with_weights)
        ):
            self.records[spec] = record
        else:
            if spec.pretrained:
                self._look_up(spec.pretrained, retrain, with_weights=True)
            elif isinstance(spec.model, str) and "pretrained" in protocol_of(spec.model):
                raise UserError(f"{spec.model} needs its denoiser. Make the spec with `preset`.")
            self.missing[spec] = None

    def source(self, spec: Spec) -> tuple[Dataset, list[State]]:
        """The spec's data set and states. Each data set is opened, and each state read, once."""
        where = (spec.data, spec.fs, spec.channel, spec.stand_in and (spec.window, spec.split))
        which = (where, spec.loads, spec.test_loads, spec.classes, spec.split)
        if which not in self._sources:
            dataset, states = source(spec)
            self._sources[which] = self._datasets.setdefault(where, dataset), states
        return self._sources[which]

    def recordings(self, spec: Spec) -> list[Recording]:
        """All that the spec's run reads."""
        dataset, states = self.source(spec)
        return [recording for state in states for recording in self._read(dataset, state)]

    def fingerprint(self, spec: Spec) -> Fingerprint:
        """The pipeline's probe and, if its data is here, the hash of the samples."""
        dataset, states = self.source(spec)
        if (which := id(states)) not in self._samples:
            here = dataset.on_disk(states)
            self._samples[which] = samples_fingerprint(self.recordings(spec)) if here else {}
        return self._samples[which] | self._probe(spec)

    def plan(self, n_workers: int | None) -> Plan:
        """Time a few steps of each missing model, and scale up."""
        jobs = [(spec, self.recordings(spec), self.source(spec)[0].fs) for spec in self.missing]
        at_once = max(min(workers.count(n_workers), len(jobs)), 1)
        return Plan(len(self.records) + len(jobs), len(jobs), estimate_s(jobs) / at_once)

    def require_stored(self) -> None:
        """Refuse to go on if any run would have to be trained."""
        if self.missing:
            raise UserError(
                f"{len(self.missing)} runs have no fresh record, such as "
                f"{next(iter(self.missing))}; "
                f"stale: {', '.join(self.stale[:5]) or 'none'}. Building the book does not "
                "train. First run `bearingdx run CHAPTER -p train_missing True`."
            )

    def complete(
        self, allowed: bool = False, n_workers: int | None = None, scheduler: str | None = None
    ) -> None:
        """Train what is missing, if that is `allowed` or will be quick, and report any failures."""
        if not self.missing:
            return
        if not allowed and (ahead := self.plan(n_workers)).estimate_s > ASK_ABOVE_S:
            raise UserError(f"{ahead}. To go ahead, set train_missing to True.")
        failed = self._train(n_workers, scheduler)
        if failed and not any(spec in self.records for spec in self.specs):
            raise next(iter(failed.values()))
        for spec, error in failed.items():
            warnings.warn(f"{spec} failed and is left out: {error!r}", RuntimeWarning, stacklevel=3)

    def _train(self, n_workers: int | None, scheduler: str | None) -> dict[Spec, BaseException]:
        """Train what is missing, storing each record as it arrives. Returns the failures."""
        for spec in self.missing:
            self.recordings(spec)  # a missing file stops the sweep now, not half way
        self._samples.clear()
        waiting, failed = list(self.missing), dict[Spec, BaseException]()
        running: dict[Future, tuple[Spec, Record]] = {}
        alone = len(waiting) == 1
        bar = tqdm(None, "Training", len(waiting), unit="run", smoothing=0, delay=1, disable=alone)
        with bar, workers.pool(len(waiting), n_workers, scheduler) as pool:
            while waiting or running:
                ready = [s for s in waiting if not s.pretrained or s.pretrained in self.records]
                for spec in ready[: max(pool.size() - len(running), 0)]:
                    waiting.remove(spec)
                    try:
                        about, job = self._job(spec)
                        running[pool.submit(train, *job)] = spec, about
                    except Exception as error:
                        failed[spec] = error
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    spec, about = running.pop(future)
                    if problem := future.exception():
                        failed[spec] = problem
                    else:
                        record, weights = future.result()
                        record["provenance"]["commit"] = store.commit()
                        self.records[spec] = store.save(spec.key, record | about, weights)
                    bar.update()
                for spec in [s for s in waiting if s.pretrained in failed]:
                    waiting.remove(spec)
                    failed[spec] = RuntimeError("its pretrained part failed")
        return failed

    def _job(self, spec: Spec) -> tuple[Record, tuple[Any, ...]]:
        dataset = self.source(spec)[0]
        about = {"data_title": dataset.title, "simulated": dataset.simulated}
        weights = spec.pretrained and store.load_weights(self.records[spec.pretrained])
        job = spec, self.recordings(spec), dataset.fs, weights
        return about | {"fingerprint": self.fingerprint(spec)}, job


def plan(
    specs: Spec | Iterable[Spec],
    *,
    profile: str = "book",
    retrain: bool = False,
    workers: int | None = None,
) -> Plan:
    """A dry run: how many of the specs need training, and about how long that would take here."""
    return Sweep(specs, profile, retrain).plan(workers)


def run(
    specs: Spec | Iterable[Spec],
    *,
    profile: str = "book",
    retrain: bool = False,
    train_missing: bool = False,
    stored_only: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Get each spec's record, from the store or by training, as one row per run and test set.

    A run that fails or diverges is named in a warning and has no row; the others go on.

    Parameters
    ----------
    profile : {"smoke", "book", "paper"}
        "smoke" shrinks every spec to a few steps on simulated data. The others run them as given.
    retrain : bool
        Ignore what is stored.
    train_missing : bool
        Go ahead even if training will take more than ten minutes.
    stored_only : bool
        Train nothing: a missing or stale record is an error.
    workers : int, optional
        Runs at once; by default one per core. It never changes a result.
    scheduler : str, optional
        The address of a Dask scheduler to train on.
    """
    sweep = Sweep(specs, profile, retrain)
    if stored_only:
        sweep.require_stored()
    sweep.complete(retrain or train_missing or profile == "smoke", workers, scheduler)
    with _no_collection():
        found = [spec for spec in sweep.specs if spec in sweep.records]
        return to_frame([(s, sweep.records[s], sweep.source(s)[0]) for s in found], profile)


def load_model(which: Spec | pd.DataFrame, *, profile: str = "book") -> Trained:
    """The trained model of a denoiser's spec, or of one with ``keep_weights=True``.

    Given rows from `run`, it is the first row's model. That is quicker: they are known to be fresh.
    """
    spec = which if isinstance(which, Spec) else which["spec"].iloc[0]
    if not (spec.keep_weights or denoises(spec)):
        raise UserError(f"{spec} keeps no weights. Set keep_weights=True.")
    if spec.keep_weights and not isinstance(which, Spec):
        return Trained.from_bytes(store.load_weights(which["record"].iloc[0]), spec)
    sweep = Sweep(spec, profile, retrain=False, with_weights=True)
    sweep.complete()
    return Trained.from_bytes(store.load_weights(sweep.records[sweep.specs[0]]), sweep.specs[0])
