"""A model with all that it needs to read new windows, and its one-file format."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from bearingdx.data.augment import Batch
from bearingdx.errors import check_choice
from bearingdx.experiment import weights
from bearingdx.experiment.device import EXCLUSIVE
from bearingdx.experiment.prepared import Kinematics, apply_step, as_windows, standardise
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.speed import faster
from bearingdx.models import Network, model_class
from bearingdx.models.custom import as_network
from bearingdx.signal.geometry import Orders


def build(spec: Spec, n_classes: int) -> Network:
    """The spec's model, with the initial weights that its seed gives."""
    maker = model_class(spec.model) if isinstance(spec.model, str) else spec.model
    with EXCLUSIVE:
        torch.default_generator.manual_seed(spec.seed)
        return as_network(maker, n_classes, spec.window, **spec.options)


def infer(model: nn.Module, x: Tensor, call: Callable[[Tensor], Tensor] | None = None) -> Tensor:
    """Apply a model (or one of its methods) in evaluation mode, a batch at a time."""
    device = next(model.parameters(), torch.empty(0)).device
    size = 512 if device.type == "cuda" else getattr(model, "at_once", Network.at_once)
    if any(layer.training for layer in model.modules()):  # looking costs less than setting
        model.eval()
    with EXCLUSIVE, torch.no_grad():
        if len(x) <= size:
            return (call or model)(x.to(device)).float().cpu()
        with faster(model):  # a single batch is spared the wait for compiled code
            parts = [(call or model)(part.to(device)) for part in x.split(size)]
        return torch.cat(parts).float().cpu()


class FineTuned(Network):
    """A denoiser and a classifier that train as one."""

    def __init__(self, denoiser: Network, classifier: Network) -> None:
        super().__init__()
        self.denoiser, self.classifier = denoiser, classifier
        vars(self)["mixed_precision"] = denoiser.mixed_precision and classifier.mixed_precision

    def forward(self, x: Tensor) -> Tensor:
        return self.classifier(self.denoiser(x).float())

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        return self.classifier.loss(self.denoiser(x).float(), target)

    def learning_rates(self) -> dict[str, float]:
        return self.classifier.learning_rates()

    def epoch_figures(self) -> dict[str, float]:
        return self.classifier.epoch_figures()


@dataclass
class Trained:
    """A model, with all that it needs to read new windows.

    Attributes
    ----------
    spec : Spec
    model : Network
    classes : list of str
        In the order of the model's outputs.
    fs : float
        The sample rate that it reads, in Hz.
    scale : (float, float)
        The offset and divisor of "global" scaling.
    denoiser : Network or None
    familiar : dict or None
        What its training recordings were like. `save_model` adds it, for `predict_file`.
    """

    spec: Spec
    model: Network
    classes: list[str]
    fs: float
    scale: tuple[float, float] = (0.0, 1.0)
    denoiser: Network | None = None
    familiar: dict[str, Any] | None = None

    def finish(self, x: Batch, known: Kinematics) -> Batch:
        """Scaled windows, through the denoiser and the feature step, if there are any.

        Parameters
        ----------
        x : array, shape (n, window)
        known : dict
            Each window's ``rpm`` and fault ``orders``.

        Returns
        -------
        array
        """
        if self.denoiser is not None:
            x = infer(self.denoiser, torch.from_numpy(x)).numpy()
        if self.spec.features:
            from bearingdx.data.features import FEATURES

            if not callable(self.spec.features):
                check_choice("features", self.spec.features, FEATURES)
            x = apply_step(self.spec.features, FEATURES, known, x, self.fs)
        return x

    def inputs(
        self, windows: ArrayLike, rpm: ArrayLike = np.nan, orders: ArrayLike = np.nan
    ) -> Tensor:
        """What the model is shown of raw windows: scaled, denoised, and made into features.

        Parameters
        ----------
        windows, rpm, orders
            As for `predict`.

        Returns
        -------
        Tensor
            One row for each window.
        """
        x = np.asarray(windows, np.float32)
        known = {
            "rpm": np.broadcast_to(np.asarray(rpm, float), len(x)),
            "orders": np.broadcast_to(np.asarray(orders, float), (len(x), len(Orders._fields))),
        }
        offset, divisor = standardise(x, self.spec, self.scale)
        return torch.from_numpy(self.finish((x - offset) / divisor, known))

    def predict(
        self, windows: ArrayLike, rpm: ArrayLike = np.nan, orders: ArrayLike = np.nan
    ) -> NDArray[np.float32]:
        """Apply the model to raw windows.

        Parameters
        ----------
        windows : array, shape (n, spec.window)
            At the rate `fs`.
        rpm : float, or array of shape (n,)
            The shaft speed, for features that ask for it.
        orders : Orders, or array of shape (n, 4)
            The fault orders, likewise.

        Returns
        -------
        array
            Class probabilities, shape (n, n_classes); from a denoiser, the cleaned windows.
        """
        x = as_windows(windows, self.spec)
        out = infer(self.model, self.inputs(x, rpm, orders))
        if self.model.task == "denoise":
            offset, divisor = standardise(x, self.spec, self.scale)
            return out.numpy() * divisor + offset
        return out.softmax(1).numpy()

    def round_weights(self) -> None:
        """Round the parameters to the half precision that they are stored in."""
        for parameter in self.parts().parameters():
            parameter.data.copy_(parameter.data.half())

    def to_bytes(self) -> bytes:
        """The safetensors file. It holds no code and no pickle."""
        parts = self.parts()
        tensors = {k: v.detach().cpu().contiguous().clone() for k, v in parts.state_dict().items()}
        tensors |= {name: tensors[name].half() for name, _ in parts.named_parameters()}
        about: dict[str, Any] = {"spec": self.spec.to_dict(), "classes": self.classes}
        about |= {"fs": self.fs, "scale": self.scale}
        if self.familiar:
            about["familiar"] = self.familiar
        return weights.to_bytes(tensors, about)

    @classmethod
    def from_bytes(cls, content: bytes, spec: Spec | None = None, name: str = "") -> "Trained":
        """Read `to_bytes`. A model that is not part of the package needs its `spec`.

        Parameters
        ----------
        content : bytes
        spec : Spec, optional
        name : str
            What to call the file in an error.

        Returns
        -------
        Trained
        """
        with weights.naming_damage(name):
            tensors, about = weights.from_bytes(content)
            spec = spec or Spec.from_dict(about["spec"])
            n_classes = len(about["classes"])
            with EXCLUSIVE, torch.random.fork_rng(devices=[]):
                model = build(spec, n_classes)
                denoiser = build(spec.pretrained, n_classes) if spec.pretrained else None
            trained = cls(spec, model, about["classes"], about["fs"], about["scale"], denoiser)
            trained.familiar = about.get("familiar")
            if about["format"] == 1:
                weights.check_unsummed(tensors, trained.parts())
            trained.parts().eval().load_state_dict(tensors)
        return trained

    @classmethod
    def load(cls, path: str | Path) -> "Trained":
        """Read a saved model.

        Parameters
        ----------
        path : path
            A file written by ``bearingdx train --save``. A damaged one is refused.

        Returns
        -------
        Trained
        """
        return cls.from_bytes(Path(path).read_bytes(), name=str(path))

    def parts(self) -> nn.Module:
        """The model and its denoiser, as one module."""
        extra = {} if self.denoiser is None else {"denoiser": self.denoiser}
        return nn.ModuleDict({"model": self.model, **extra})
