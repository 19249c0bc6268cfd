"""Run many specs: look each one up, and train what is missing."""

import gc
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from bearingdx.errors import UserError
from bearingdx.experiment import failures, store, workers
from bearingdx.experiment.frame import to_frame
from bearingdx.experiment.freshness.checker import PATCHED, Checker
from bearingdx.experiment.freshness.functions import Unreadable
from bearingdx.experiment.freshness.samples import Fingerprint
from bearingdx.experiment.job import Job
from bearingdx.experiment.method import denoises
from bearingdx.experiment.presets import protocol_of
from bearingdx.experiment.profiles import under_profile
from bearingdx.experiment.progress import Share, progress
from bearingdx.experiment.sources import Sources
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.store import Record

if TYPE_CHECKING:
    from bearingdx.experiment.trained import Trained

ASK_ABOVE_S = 600
SECONDS_UP_TO = 90  # a longer estimate is given in minutes


class Plan(NamedTuple):
    """What a sweep would do. The estimate is for this machine's workers."""

    runs: int
    missing: int
    estimate_s: float
    changes: tuple[str, ...] = ()

    def __str__(self) -> str:
        hours, minutes = divmod(round(self.estimate_s / 60), 60)
        about = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        if self.estimate_s <= SECONDS_UP_TO:
            about = f"{self.estimate_s:.0f} s"
        needed = f"{self.missing} of {self.runs} runs need training: about {about}"
        return needed + _naming(self.changes)


def _naming(changes: Iterable[str]) -> str:
    named = ", ".join(changes)
    return f" (changed since a run was stored: {named})" if named else ""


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
    """Some specs, and the records found for them. A record that is not `usable` is passed over."""

    def __init__(
        self,
        specs: Spec | Iterable[Spec],
        profile: str,
        retrain: bool,
        with_weights: bool = False,
        usable: Callable[[Record], bool] = lambda record: True,
    ) -> None:
        given = [specs] if isinstance(specs, Spec) else specs
        self.runs_as = {spec: under_profile(spec, profile) for spec in map(Spec.as_of_now, given)}
        self.records: dict[Spec, Record] = {}
        self.missing: dict[Spec, None] = {}
        self.changes: dict[str, None] = {}
        self.sources = Sources()
        self._profile = profile
        self._retrain = retrain
        self._usable = usable
        self._places = store.folders()
        self._checker = Checker(self.sources)
        with _no_collection():
            for spec in self.runs_as.values():
                self._look_up(spec, with_weights or spec.keep_weights)

    def _look_up(self, spec: Spec, with_weights: bool) -> None:
        """A denoiser's record stands without its weights, until something needs them."""
        if spec in self.missing or (spec in self.records and not with_weights):
            return
        self.records.pop(spec, None)

        changes: list[str] = []

        def is_fresh(record: Record) -> bool:
            found = self._checker.changes(record, spec)
            changes.extend(found)
            return not found and self._usable(record)

        unreadable = [one.reach for one in spec.chain if isinstance(one.reach, Unreadable)]
        if unreadable:
            warnings.warn(
                f"{spec.name} is trained anew each time, as {unreadable[0]}.", stacklevel=4
            )
        elif not self._retrain:
            if record := store.find(spec.key, is_fresh, self._places, with_weights=with_weights):
                self.records[spec] = record
                return
            if any(one.own for one in spec.chain):
                changes = changes or self._checker.edits(spec)
        self.changes |= dict.fromkeys(changes)
        if spec.pretrained:
            self._look_up(spec.pretrained, with_weights=True)
        elif isinstance(spec.model, str) and "pretrained" in protocol_of(spec.model):
            raise UserError(f"{spec.model} needs its denoiser. Make the spec with `preset`.")
        self.missing[spec] = None

    def plan(self, n_workers: int | None) -> Plan:
        """Time a few steps of each missing model, and scale up."""
        n_runs = len(self.records) + len(self.missing)
        if not self.missing:
            return Plan(n_runs, 0, 0)
        from bearingdx.experiment.estimate import estimate_s

        at_once = min(workers.count(n_workers), len(self.missing))
        seconds = estimate_s(self.missing, self.sources) / at_once
        return Plan(n_runs, len(self.missing), seconds, tuple(self.changes))

    def table(self) -> pd.DataFrame:
        """The rows of the runs that have a record."""
        with _no_collection():
            found = [
                (spec, self.records[ran], self.sources.of(ran).dataset)
                for spec, ran in self.runs_as.items()
                if ran in self.records
            ]
            return to_frame(found, self._profile)

    def require_stored(self) -> None:
        """Refuse to go on if any run would have to be trained."""
        if self.missing:
            raise UserError(
                f"{len(self.missing)} runs have no fresh record, such as "
                f"{next(iter(self.missing))}{_naming(self.changes)}. Building the book does not "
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
        for spec in self.missing:
            self.sources.read(self.sources.of(spec))  # a missing file stops it now, not half way
        self._checker.forget_data()
        fingerprints = {spec: self._checker.fingerprint(spec) for spec in self.missing}
        if any(PATCHED in fingerprint["code"] for fingerprint in fingerprints.values()):
            n_workers = 1  # only this process has what the user has put into its modules
        if self.changes:
            print(f"Training again{_naming(self.changes)}.", file=sys.stderr)
        failed: dict[Spec, BaseException] = {}
        with progress(len(self.missing)) as shares:
            waiting = dict(zip(self.missing, shares, strict=True))
            while waiting:  # a second round trains what needs a denoiser from the first
                ready = {s: waiting[s] for s in waiting if s.pretrained not in waiting}
                waiting = {s: waiting[s] for s in waiting if s not in ready}
                for spec in [s for s in ready if s.pretrained in failed]:
                    failed[spec] = RuntimeError("its pretrained part failed")
                    ready.pop(spec)(1)
                if ready:
                    jobs = {s: self._job(s, fingerprints[s], ready[s]) for s in ready}
                    failed |= self._train(jobs, n_workers, scheduler)
        if failed and not any(spec in self.records for spec in self.runs_as.values()):
            raise next(iter(failed.values()))
        failures.warn_of(failed)

    def _train(
        self, jobs: dict[Spec, Job], n_workers: int | None, scheduler: str | None
    ) -> dict[Spec, BaseException]:
        """Train some specs, storing each record as it arrives. Returns the failures."""
        specs, trials = failures.trials_first(list(jobs))
        failed: dict[Spec, BaseException] = {}
        with closing(workers.carry_out([jobs[s] for s in specs], n_workers, scheduler)) as outcomes:
            for position, outcome in outcomes:
                spec = specs[position]
                if isinstance(outcome, BaseException):
                    failed[spec] = outcome
                    if failures.all_in_one_way(failed, trials):
                        raise outcome
                else:
                    trials = set()  # one run has worked, so not all can fail
                    self._save(spec, *outcome)
                jobs[spec].report(1)
        return failed

    def _job(self, spec: Spec, fingerprint: Fingerprint, share: Share) -> Job:
        source = self.sources.of(spec)
        weights = store.load_weights(self.records[spec.pretrained]) if spec.pretrained else None
        return Job(spec, self.sources.read(source), source.dataset.fs, weights, fingerprint, share)

    def _save(self, spec: Spec, record: Record, weights: bytes | None) -> None:
        dataset = self.sources.of(spec).dataset
        record["provenance"]["commit"] = store.commit()
        record |= {"data_title": dataset.title, "simulated": dataset.simulated}
        self.records[spec] = store.save(spec.key, record, weights)


def plan(
    specs: Spec | Iterable[Spec],
    *,
    profile: str = "book",
    retrain: bool = False,
    workers: int | None = None,
) -> Plan:
    """A dry run: how many of the specs need training, and about how long that would take here.

    Parameters
    ----------
    specs, profile, retrain, workers
        As for `run`.

    Returns
    -------
    Plan
        Its ``runs``, how many are ``missing``, ``estimate_s`` in seconds, and the ``changes`` that
        have made stored runs stale.
    """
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
    """Get each spec's record, from the store or by training.

    A run that fails or diverges is named in a warning and has no row; the others go on. If all
    fail in one way, the sweep stops at once with that error.

    Parameters
    ----------
    specs : Spec, or several
    profile : {"smoke", "book", "paper"}
        "smoke" shrinks every spec to two steps on simulated data; its rows still show the fields
        as they were given. The others run them as given.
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

    Returns
    -------
    DataFrame
        One row for each run and test set: the spec's fields, ``test_load``, ``test_snr_db``, the
        scores in percent, and the ``spec``, ``record`` and ``test`` themselves.
    """
    sweep = Sweep(specs, profile, retrain)
    if stored_only:
        sweep.require_stored()
    sweep.complete(retrain or train_missing or profile == "smoke", workers, scheduler)
    return sweep.table()


def load_model(which: Spec | pd.DataFrame, *, profile: str = "book") -> "Trained":
    """The trained model of a denoiser's spec, or of one with ``keep_weights=True``.

    Parameters
    ----------
    which : Spec, or rows from `run`
        Of rows, the first one's model. That is quicker: they are known to be fresh.
    profile : {"smoke", "book", "paper"}
        For a spec. Rows know their own.

    Returns
    -------
    Trained
    """
    from bearingdx.experiment.trained import Trained

    row = None if isinstance(which, Spec) else which.iloc[0]
    spec = which if row is None else row["spec"]
    profile = profile if row is None else row["profile"]
    if not (spec.keep_weights or denoises(spec)):
        raise UserError(f"{spec} keeps no weights. Set keep_weights=True.")
    if row is not None and spec.keep_weights:
        return Trained.from_bytes(store.load_weights(row["record"]), under_profile(spec, profile))
    sweep = Sweep(spec, profile, retrain=False, with_weights=True)
    sweep.complete()
    (ran,) = sweep.runs_as.values()
    return Trained.from_bytes(store.load_weights(sweep.records[ran]), ran)
