"""A task: the recordings, windows, split, noise and test sets that a method is tried on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bearingdx.data.catalogue import Data, is_built_in
from bearingdx.data.splits import SPLITS, check_split
from bearingdx.errors import UserError
from bearingdx.experiment.fields import Fields, check_step, choice, count
from bearingdx.signal.noise import KINDS, add_noise

NOISES: dict[str, Callable[..., Any]] = {kind: partial(add_noise, kind=kind) for kind in KINDS}


@dataclass(frozen=True, eq=False, repr=False)
class Sampling(Fields):
    """The part of a task that decides which samples are trained on, and which are held out."""

    data: Data = "simulated"
    fs: float | None = None
    channel: str | int | None = None
    stand_in: bool = False
    load: float | tuple[float, ...] | None = None
    labels: str = choice("class", "fault")
    classes: tuple[str, ...] = ()
    decimate: bool | None = None
    window: int = count(1024)
    hop: int = count(512)
    max_samples: int | None = count(None)
    split: str = "time"
    fold: int = count(0, least=0)
    tenths: tuple[int, int, int] = (7, 2, 1)
    per_class: int | None = count(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.tenths) != 3 or sum(self.tenths) != 10 or min(self.tenths) < 0:
            raise UserError(f"tenths must be three counts that add up to 10, not {self.tenths}.")
        if self.split in ("random", "time", "condition") and self.fold > 9:
            raise UserError(f"The {self.split} split has the folds 0 to 9, not {self.fold}.")
        # The columns of other data are not known until they are read.
        if self.split not in SPLITS and is_built_in(self.data):
            check_split(self.split)

    @property
    def loads(self) -> tuple[float, ...]:
        """The conditions trained on; empty means all."""
        if self.load is None:
            return ()
        return self.load if isinstance(self.load, tuple) else (self.load,)

    @property
    def decimated(self) -> bool:
        """Whether a built-in set's recordings are brought to its rate."""
        return self.split != "random" if self.decimate is None else self.decimate


@dataclass(frozen=True, eq=False, repr=False)
class Task(Sampling):
    """What is to be learnt, from what, and how it is tested. It names no model.

    Parameters
    ----------
    data : str, path or Dataset, or a list of these
        A data set's name, or a folder. A list spans several rigs.
    fs : float, optional
        The sample rate of a folder's files in Hz, if they state none.
    channel : str or int, optional
        Their channel, if they have several.
    stand_in : bool
        Use simulated data in the set's place.
    load : float or tuple, optional
        The operating conditions to train on, in the data set's unit. By default, all.
    labels : {"class", "fault"}
        Predict the class, or only the damaged part.
    classes : tuple of str
        The classes or faults to use, if not all.
    decimate : bool, optional
        Bring a built-in set's recordings to its rate (CWRU's healthy ones are at four times it).
        None does so under every split but "random", which is the papers' protocol. Other data is
        always brought to one rate.
    window, hop, max_samples : int
        In samples. `max_samples` shortens each recording.
    split, fold, tenths
        See `bearingdx.data.splits.split`.
    per_class : int, optional
        Train on only so many windows of each class. Like the split, they depend on `fold` alone.
    noise : {"white", "pink", "impulsive"} or callable
        See `bearingdx.signal.add_noise`. A function takes ``(windows, snr_db, rng=rng)`` and
        returns the noisy windows.
    snr_db : float or (float, float), optional
        Noise on the training windows, in dB: a level, or a range to draw from for each window.
    val_snr_db : float, optional
        Noise on the validation windows, if it is not that of training.
    test_loads, test_snrs_db : tuple
        More test sets, in every combination. None is a clean test.
    """

    noise: str | Callable[..., Any] = "white"
    snr_db: float | tuple[float, float] | None = None
    val_snr_db: float | None = None
    test_loads: tuple[float, ...] = ()
    test_snrs_db: tuple[float | None, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_step("noise", self.noise, NOISES)
        if self.split == "condition" and (not self.loads or {*self.loads} & {*self.test_loads}):
            raise UserError("The condition split needs a load to train on, and others to test on.")
