"""From a spec's recordings to the arrays that its model trains and is tested on."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.data.augment import AFTER_SCALING, BEFORE_NOISE, Batch
from bearingdx.data.catalogue import is_built_in
from bearingdx.data.dataset import Recording
from bearingdx.data.splits import Split, split
from bearingdx.data.windows import Windows, at_rate
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment.fields import name_of
from bearingdx.experiment.method import denoises
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.task import NOISES

CHUNK_SAMPLES = 2**20  # windows are copied out this many samples at a time
SCALE_WINDOWS = 2048  # the most that "global" scaling measures
Snr = float | tuple[float, float] | None
Arrays = tuple[Batch, NDArray]  # inputs and targets
Kinematics = Mapping[str, NDArray[np.float64]]  # each window's "rpm" and "orders"


def as_windows(windows: ArrayLike, spec: Spec) -> Batch:
    """A user's windows as a batch. Those that the spec's model cannot read are refused."""
    x = np.atleast_2d(np.asarray(windows, np.float32))
    if x.shape[1:] != (spec.window,) or not len(x) or not np.isfinite(x).all():
        raise UserError(f"This model takes finite windows of {spec.window} samples.")
    return x


def standardise(
    x: Batch, spec: Spec, scale: Sequence[float]
) -> tuple[Batch | float, Batch | float]:
    """The offset and divisor that the spec's scaling applies to windows."""
    if spec.scaling == "window":
        return x.mean(-1, keepdims=True), np.maximum(x.std(-1, keepdims=True), np.float32(1e-30))
    return scale[0], scale[1]


def apply_step(
    step: Any, named: Mapping[str, Any], known: Kinematics, x: Batch, *more: Any, **options: Any
) -> Batch:
    """Put windows through a step, given as a function or by name, with what it asks to know."""
    if not callable(step):
        check_choice("step", step, named)
    function = step if callable(step) else named[step]
    asked = {name: known[name] for name in inspect.signature(function).parameters if name in known}
    for name, values in asked.items():
        if np.isnan(values).reshape(len(x), -1).all(1).any():
            raise UserError(
                f"{name_of(step)} asks for {name}, which is not known for every window. Give a "
                "folder's speed_rpm and fault orders in recordings.csv, or pass them to predict."
            )
    result = np.asarray(function(x, *more, **options, **asked), np.float32)
    if result.shape[:1] != x.shape[:1]:
        raise UserError(
            f"{name_of(step)} made the shape {result.shape} of windows of shape {x.shape}. "
            "It must return one row for each window."
        )
    return result


def _without_level(recording: Recording) -> tuple[Batch, float]:
    x = recording.samples - recording.samples.mean()
    return x / (x.std() or 1), recording.fs


@dataclass
class HeldOut:
    """One of the sets that a trained model is scored on."""

    load: float | tuple[float, ...] | None
    snr_db: float | None
    windows: Windows


class Prepared:
    """A spec's windows, split, noise and scaling, as `prepare` gives them.

    Attributes
    ----------
    classes : list of str
    train, validation : Windows
        ``take()`` gives their clean samples, shape (n, window), and ``labels`` their classes.
    tests : list
        Each test set's ``load``, ``snr_db`` and ``windows``.
    scale : (float, float)
        Under "global" scaling, the mean and standard deviation of the training windows.
    """

    def __init__(self, spec: Spec, recordings: list[Recording], fs: float) -> None:
        self.spec = spec
        self.denoise = denoises(spec)
        # The last step before the model. A run puts its frozen denoiser and its features here.
        self.finish: Callable[[Batch, Kinematics], Batch] = lambda x, known: x
        self._fs = fs
        self._as_recorded = recordings
        if spec.decimated or not is_built_in(spec.data):
            recordings = [at_rate(r, fs) for r in recordings]
        self._recordings = [replace(r, samples=r.samples[: spec.max_samples]) for r in recordings]
        own = [r for r in self._recordings if not spec.loads or r.load in spec.loads]
        self.classes = list(dict.fromkeys(map(self._label, own)))
        if len(self.classes) < 2 and not self.denoise:
            raise UserError(f"Training needs two classes or more; the data gives {self.classes}.")
        self.train, self.validation, self._test, by_time = self._split(own, spec.split, spec.tenths)
        self.split_by_time = [self.classes[i] for i in by_time]
        self._check(self.train, "training")
        if spec.per_class:
            self.train = self.train.few(spec.per_class, np.random.default_rng(spec.fold))
        if spec.tenths[1]:
            self._check(self.validation, "validation")
        is_all_trained_on = spec.split in ("random", "time") and not spec.tenths[2]
        self.tests = [] if is_all_trained_on else list(self._tests())
        self.scale = self._global_scale() if spec.scaling == "global" else (0.0, 1.0)

    def rng(self, *purpose: object) -> np.random.Generator:
        """A generator for one purpose. It ignores the model, so rivals get equal noise.

        Parameters
        ----------
        *purpose
            Words or numbers that name it, such as "train".

        Returns
        -------
        Generator
        """
        return np.random.default_rng([self.spec.seed, crc32(repr(purpose).encode())])

    def arrays(
        self,
        windows: Windows,
        snr_db: Snr,
        rng: np.random.Generator,
        which: NDArray[np.intp] | None = None,
        augment: Sequence[Any] = (),
    ) -> Arrays:
        """Windows with the spec's noise and scaling, and their targets.

        Parameters
        ----------
        windows : Windows
            `train`, `validation`, or those of a test.
        snr_db : float, (float, float) or None
            In dB.
        rng : Generator
            A run uses ``rng("train")`` and ``rng("validation")``.
        which : array of int, optional
            By default, all.
        augment : sequence

        Returns
        -------
        inputs : array, shape (n, window)
        targets : array
            Positions in `classes`; for a denoiser, the clean windows.
        """
        which = np.arange(len(windows)) if which is None else which
        late = [step for step in augment if isinstance(step, str) and step in AFTER_SCALING]
        early = [step for step in augment if step not in late]
        n_chunks = min(math.ceil(len(which) * windows.length / CHUNK_SAMPLES), len(which))
        inputs = []
        targets = []
        for part in np.array_split(which, n_chunks):
            clean = windows.take(part)
            known = windows.kinematics(part)
            for step in early:
                clean = apply_step(step, BEFORE_NOISE, known, clean, rng)
            x = self._noisy(clean, snr_db, rng, known)
            offset, divisor = standardise(x, self.spec, self.scale)
            x = (x - offset) / divisor
            for step in late:
                x = AFTER_SCALING[step](x, rng)
            inputs.append(self.finish(x, known))
            targets.append((clean - offset) / divisor if self.denoise else windows.labels[part])
        return np.concatenate(inputs, dtype=np.float32), np.concatenate(targets)

    def test_arrays(self, test: HeldOut) -> Arrays:
        """One of `tests`, with the very noise that a run scores it in.

        Parameters
        ----------
        test : one of `tests`

        Returns
        -------
        inputs, targets : array
            As from `arrays`.
        """
        return self.arrays(test.windows, test.snr_db, self.rng("test", test.load, test.snr_db))

    def context(self, windows: Windows) -> dict[str, Any]:
        """What a model with its own ``fit`` and ``predict`` may know of some windows.

        Parameters
        ----------
        windows : Windows

        Returns
        -------
        dict
            The rate ``fs`` in Hz, the ``classes``, the ``seed``, the ``rigs`` that they come from,
            and each window's ``rpm`` and fault ``orders``.
            Where rigs are held out and no noise is added, also ``recordings``:
            for each window, the ``(samples, fs)`` of its whole recording, with no level.
        """
        spec = self.spec
        known = {"fs": self._fs, "classes": self.classes, "seed": spec.seed}
        known["rigs"] = sorted({recording.row["rig"] for recording, _, _ in windows.by_recording()})
        known |= windows.kinematics(np.arange(len(windows)))
        if spec.split == "rig" and spec.snr_db is None and not spec.test_snrs_db:
            whole = dict(zip(self._recordings, self._as_recorded, strict=True))
            known["recordings"] = [
                signal
                for recording, _, starts in windows.by_recording()
                for signal in [_without_level(whole[recording])] * len(starts)
            ]
        return known

    def _noisy(self, x: Batch, snr_db: Snr, rng: np.random.Generator, known: Kinematics) -> Batch:
        if snr_db is None:
            return x
        is_range = isinstance(snr_db, tuple)
        level = rng.uniform(np.min(snr_db), np.max(snr_db), len(x)) if is_range else snr_db
        return apply_step(self.spec.noise, NOISES, known, x, level, rng=rng)

    def _global_scale(self) -> tuple[float, float]:
        n = len(self.train)
        some = np.linspace(0, n - 1, min(n, SCALE_WINDOWS)).astype(np.intp)
        known = self.train.kinematics(some)
        x = self._noisy(self.train.take(some), self.spec.snr_db, self.rng("scale"), known)
        return float(x.mean(dtype=float)), float(x.std(dtype=float)) or 1.0

    def _label(self, recording: Recording) -> str:
        return recording.fault if self.spec.labels == "fault" else recording.label

    def _split(self, recordings: list[Recording], how: str, tenths: tuple[int, int, int]) -> Split:
        if unknown := {self._label(r) for r in recordings} - {*self.classes}:
            raise UserError(f'Training lacks {", ".join(sorted(unknown))}. Try labels="fault".')
        labels = [self.classes.index(self._label(r)) for r in recordings]
        spec = self.spec
        return split(
            recordings, labels, how, window=spec.window, hop=spec.hop, fold=spec.fold, tenths=tenths
        )

    def _check(self, windows: Windows, role: str) -> None:
        lacking = [name for i, name in enumerate(self.classes) if i not in windows.labels]
        # A rig or a bearing that is held out need not have every class.
        has_every_class = role != "test" or self.spec.split in ("random", "time", "recording")
        if lacking and (has_every_class or not len(windows)):
            raise UserError(
                f"The recordings of {', '.join(lacking)} are too short to give a {role} window of "
                f"{self.spec.window} samples under the {self.spec.split} split. "
                "Use longer recordings or a shorter window."
            )

    def _tests(self) -> Iterator[HeldOut]:
        spec = self.spec
        levels = [*spec.test_snrs_db]
        if not isinstance(spec.snr_db, tuple):
            levels.insert(0, spec.snr_db)
        for load, windows in self._test_windows().items():
            if load == spec.load or not len(windows):
                self._check(windows, "test")
            # With no level named, a range of training noise is tested at its two ends.
            for level in dict.fromkeys(levels or spec.snr_db):  # type: ignore[arg-type]
                yield HeldOut(load, level, windows)

    def _test_windows(self) -> dict[Any, Windows]:
        """The windows to test on at each load."""
        spec = self.spec

        def at(load: float) -> list[Recording]:
            return [r for r in self._recordings if r.load == load]

        if spec.split == "condition":
            others = spec.test_loads or sorted({r.load for r in self._recordings} - {*spec.loads})
            if not others:
                raise UserError("This data has no other condition to test on.")
            return {load: self._split(at(load), "time", (0, 0, 10)).test for load in others}
        found = {spec.load: self._test}
        for load in spec.test_loads:
            is_trained_on = not spec.loads or load in spec.loads
            if is_trained_on and spec.split not in ("random", "time"):
                raise UserError(f"Under the {spec.split} split a test load cannot be trained on.")
            found[load] = self._split(at(load), spec.split, spec.tenths).test
        return found
