"""A spec: the frozen value that fully determines a run."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from bearingdx.data.augment import AFTER_SCALING, BEFORE_NOISE
from bearingdx.data.splits import SPLITS
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment.keys import describe, make_key
from bearingdx.experiment.presets import protocol_of

CHOICES: dict[str, Iterable[Any]] = {
    "labels": ("class", "fault"),
    "split": SPLITS,
    "fold": range(10),
    "scaling": ("window", "global", "none"),
    "optimiser": ("adam", "adamw"),
    "schedule": ("constant", "step", "cosine"),
    "select": ("last", "best"),
    "embed": (False, "silhouette", True, "all"),
}
COUNTS = ("window", "hop", "max_samples", "epochs", "steps", "batch_size", "lr_every", "patience")
# What decides which samples are tested on. A pretrained part must agree on all of it.
SPLIT_FIELDS = (
    *("data", "fs", "channel", "stand_in", "load", "labels", "classes", "decimate"),
    *("window", "hop", "max_samples", "split", "fold", "tenths"),
)


@dataclass(frozen=True, eq=False)
class Spec:
    """Everything that a run depends on. Equal specs give equal records.

    Attributes
    ----------
    model
        A registered name; a scikit-learn classifier; or a class or function that takes
        ``(n_classes, n_samples, **options)`` and makes a torch module.
    data, fs, channel
        A data set's name, or a folder, with the rate and channel of its files if they need one.
    stand_in
        Use simulated data in the set's place.
    load
        The operating condition to train on (hp or rpm), or several; None for all.
    labels, classes
        Predict the "class" or only the "fault"; and the classes to use, if not all.
    decimate
        Bring recordings to the set's rate (CWRU's healthy ones are at four times it). None does so
        under every split but "random", which is the papers' protocol.
    window, hop, max_samples
        In samples. `max_samples` shortens each recording.
    split, fold, tenths
        See `bearingdx.data.splits.split`.
    scaling
        Standardise each "window", or all by the training set's statistics ("global"), or "none".
    snr_db, val_snr_db
        Noise on the training windows: None, a level, or a range to draw from for each window.
        Validation gets the same, unless it has its own level.
    fresh_noise, augment
        Draw new noise each time that a window is used; any augmentation implies it.
    balance
        Draw every class equally often.
    features
        A step from `bearingdx.data.features` between the window and the model.
    pretrained, finetune
        A denoiser's spec. Its output is the model's input; it stays frozen unless fine-tuned.
    epochs, steps
        The budget. With `steps`, an epoch is a tenth of them.
    schedule, lr_every, lr_factor
        "constant"; "step", which multiplies the rate every few epochs; or "cosine", with a warm-up.
    patience, select
        Stop after this many epochs without a gain on validation; keep the "last" or "best" epoch.
    test_loads, test_snrs_db
        More test sets, in every combination. None is a clean test.
    embed
        Store silhouettes; with True also a t-SNE of the first test set, with "all" of each.
    keep_weights
        Store the model, as is always done for a denoiser.
    seed
        Sets initial weights, batch order and all noise, but not the split.
    """

    model: Any = "cnn_kan"
    options: Mapping[str, Any] = field(default_factory=dict)
    data: str = "simulated"
    fs: float | None = None
    channel: str | int | None = None
    stand_in: bool = False
    load: float | tuple[float, ...] | None = None
    labels: str = "class"
    classes: tuple[str, ...] = ()
    decimate: bool | None = None
    window: int = 1024
    hop: int = 512
    max_samples: int | None = None
    split: str = "time"
    fold: int = 0
    tenths: tuple[int, int, int] = (7, 2, 1)
    scaling: str = "window"
    snr_db: float | tuple[float, float] | None = None
    val_snr_db: float | None = None
    fresh_noise: bool = False
    augment: tuple[str, ...] = ()
    balance: bool = False
    features: str | None = None
    pretrained: "Spec | None" = None
    finetune: bool = False
    epochs: int = 20
    steps: int | None = None
    batch_size: int = 32
    lr: float = 1e-3
    optimiser: str = "adam"
    weight_decay: float = 0
    schedule: str = "constant"
    lr_every: int = 10
    lr_factor: float = 0.5
    patience: int | None = None
    select: str = "last"
    test_loads: tuple[float, ...] = ()
    test_snrs_db: tuple[float | None, ...] = ()
    embed: bool | str = False
    keep_weights: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name in FIELDS[1:]:
            object.__setattr__(self, name, _plain(getattr(self, name)))
        for name, choices in CHOICES.items():
            check_choice(name, getattr(self, name), list(choices))
        for name in self.augment:
            check_choice("augmentation", name, BEFORE_NOISE | AFTER_SCALING)
        for name in COUNTS:
            if (n := getattr(self, name)) is not None and not (isinstance(n, int) and n > 0):
                raise UserError(f"{name} must be a positive whole number, not {n!r}.")
        if not (isinstance(self.seed, int) and self.seed >= 0):
            raise UserError(f"seed must be a whole number from 0 up, not {self.seed!r}.")
        if len(self.tenths) != 3 or sum(self.tenths) != 10 or min(self.tenths) < 0:
            raise UserError(f"tenths must be three counts that add up to 10, not {self.tenths}.")
        if not self.tenths[1] and (self.patience or self.select == "best"):
            raise UserError("Stopping early or keeping the best epoch needs validation windows.")
        if self.split == "condition" and (not self.loads or {*self.loads} & {*self.test_loads}):
            raise UserError("The condition split needs a load to train on, and others to test on.")
        if self.pretrained is not None:
            for name in SPLIT_FIELDS:
                if getattr(self.pretrained, name) != getattr(self, name):
                    raise UserError(
                        f"The pretrained part has another {name}, so it may have seen test windows."
                    )
            if self.pretrained.scaling != self.scaling:
                raise UserError("The pretrained part must use the same scaling as the model.")

    @property
    def loads(self) -> tuple[float, ...]:
        """The conditions trained on; empty means all."""
        if self.load is None:
            return ()
        return self.load if isinstance(self.load, tuple) else (self.load,)

    @property
    def decimated(self) -> bool:
        """Whether recordings are brought to the data set's rate."""
        return self.split != "random" if self.decimate is None else self.decimate

    @property
    def name(self) -> str:
        """The model's name."""
        model = getattr(self.model, "func", self.model)
        return model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        values = dict(zip(FIELDS, _values(self), strict=True))
        inner = self.pretrained and self.pretrained.to_dict()
        return values | {"model": self.name, "pretrained": inner, "decimate": self.decimated}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Spec":
        """The inverse of `to_dict`."""
        inner = values.get("pretrained")
        return cls(**{**values, "pretrained": inner and cls.from_dict(inner)})

    @cached_property
    def key(self) -> str:
        """The name of its record. Defaults are left out, so that fields can be added."""
        values = {k: v for k, v in self.to_dict().items() if v != DEFAULTS[k]}
        values["model"] = self.model if isinstance(self.model, str) else describe(self.model)
        if self.pretrained:
            values["pretrained"] = self.pretrained.key
        return make_key(self.name, values)

    def but(self, **changes: Any) -> "Spec":
        """A copy with some fields changed. A pretrained part follows changes of data and split."""
        for name in changes:
            check_choice("spec field", name, FIELDS)
        if self.pretrained and "pretrained" not in changes:
            shared = {name: changes[name] for name in SPLIT_FIELDS if name in changes}
            changes["pretrained"] = self.pretrained.but(**shared)
        return Spec(**{name: getattr(self, name) for name in FIELDS} | changes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        shown = (n for n in FIELDS[1:] if getattr(self, n) != DEFAULTS[n])
        return (
            f"Spec({', '.join([repr(self.name), *(f'{n}={getattr(self, n)!r}' for n in shown)])})"
        )


FIELDS = tuple(f.name for f in fields(Spec))
_values = attrgetter(*FIELDS)
DEFAULTS: dict[str, Any] = {f.name: f.default for f in fields(Spec)} | {"options": {}}


def _plain(value: Any) -> Any:
    """One spelling for each value: 3 for 3.0, a tuple for a list, None for an infinite SNR."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return None if value == math.inf else int(value) if value.is_integer() else value
    if isinstance(value, list | tuple | range | np.ndarray):
        return tuple(map(_plain, value))
    if isinstance(value, dict):  # a model's options keep their types
        return {k: v.item() if isinstance(v, np.generic) else v for k, v in value.items()}
    return value


def preset(model: str, **changes: Any) -> Spec:
    """A model with its own paper's settings, and any changes to them.

    Examples
    --------
    >>> preset("cnn_kan", data="cwru", load=3).hop
    204
    """
    values = {**protocol_of(model), **changes}
    inner = values.pop("pretrained", None)
    spec = Spec(model).but(**values)
    if isinstance(inner, dict):
        inner = preset(**inner | {name: getattr(spec, name) for name in (*SPLIT_FIELDS, "scaling")})
    return spec.but(pretrained=inner)


def grid(base: Spec | Iterable[Spec], **lists: Iterable[Any]) -> list[Spec]:
    """Every combination of the listed values, applied to one spec or to each of several.

    Examples
    --------
    >>> len(grid(Spec(), load=[0, 1, 2, 3], fold=range(5)))
    20
    """
    for name, values in lists.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise UserError(f"grid needs a list for each field: write {name}=[{values!r}].")
    combinations = list(itertools.product(*lists.values()))
    return [
        spec.but(**dict(zip(lists, values, strict=True)))
        for spec in ([base] if isinstance(base, Spec) else base)
        for values in combinations
    ]
