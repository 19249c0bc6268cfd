"""A method: a model, with its features and its training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bearingdx.data.augment import AFTER_SCALING, BEFORE_NOISE
from bearingdx.errors import UserError
from bearingdx.experiment.fields import Fields, check_step, choice, count, name_of
from bearingdx.models import index

if TYPE_CHECKING:
    from bearingdx.experiment.spec import Spec


@dataclass(frozen=True, eq=False, repr=False)
class Method(Fields):
    """A model, what it is shown of a window, and how it is trained. It names no data.

    A function given as `features` or in `augment` gets each window's shaft speed if it has a
    parameter ``rpm``, shape (n,), and its fault orders if it has one called ``orders``, shape
    (n, 4): inner, outer, ball and cage.

    Parameters
    ----------
    model : str, scikit-learn classifier, or callable
        A class or function takes ``(n_classes, n_samples, **options)`` and makes a torch module.
    options : dict
        Further arguments of the model.
    scaling : {"window", "global", "none"}
        Standardise each window by itself, or all by the training set's statistics.
    features : str or callable, optional
        A step between the window and the model: a name from `bearingdx.data.features`, or a
        function of ``(windows, fs)``.
    augment : tuple of str or callable
        Names from `bearingdx.data.augment`, or functions of ``(windows, rng)``, which act before
        noise is added.
    fresh_noise : bool
        Draw new noise each time that a window is used. Any augmentation implies it.
    balance : bool
        Draw every class equally often.
    pretrained : Spec, optional
        A denoiser. Its output is the model's input.
    finetune : bool
        Train the denoiser further, with the model.
    epochs, steps : int
        The budget. With `steps`, an epoch is a tenth of them.
    batch_size : int
    lr, weight_decay : float
    optimiser : {"adam", "adamw"}
    schedule : {"constant", "step", "cosine"}
        "step" multiplies the rate by `lr_factor` every `lr_every` epochs. "cosine" has a warm-up.
    patience : int, optional
        Stop after this many epochs without a gain on validation.
    select : {"last", "best"}
        The epoch to keep.
    """

    model: Any = "cnn_kan"
    options: Mapping[str, Any] = field(default_factory=dict)
    scaling: str = choice("window", "global", "none")
    features: str | Callable[..., Any] | None = None
    augment: tuple[str | Callable[..., Any], ...] = ()
    fresh_noise: bool = False
    balance: bool = False
    pretrained: "Spec | None" = None
    finetune: bool = False
    epochs: int = count(20)
    steps: int | None = count(None)
    batch_size: int = count(32)
    lr: float = 1e-3
    optimiser: str = choice("adam", "adamw")
    weight_decay: float = 0
    schedule: str = choice("constant", "step", "cosine")
    lr_every: int = count(10)
    lr_factor: float = 0.5
    patience: int | None = count(None)
    select: str = choice("last", "best")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.augment, tuple):
            raise UserError(f"augment needs a list: write augment=[{name_of(self.augment)}].")
        for step in self.augment:
            check_step("augmentation", step, BEFORE_NOISE | AFTER_SCALING)

    @property
    def name(self) -> str:
        """The model's name."""
        return name_of(self.model)


def denoises(method: Method) -> bool:
    """Whether the model returns windows rather than class scores."""
    known = index.entry(method.model) if isinstance(method.model, str) else method.model
    return getattr(known, "task", None) == "denoise"
