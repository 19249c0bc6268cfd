"""Wrappers that let the trainer run any torch module or scikit-learn classifier."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn

from bearingdx.errors import UserError
from bearingdx.models.network import Network

# Beside skops' own list of safe types. A file that holds any other type is refused.
TRUSTED_TYPES = ["sklearn.tree._tree.Tree"]


class Wrapped(Network):
    """A plain module that maps (batch, n_samples) to class scores."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.head = nn.Identity()

    def embed(self, x: Tensor) -> Tensor:
        return self.module(x)


class Estimator(Network):
    """A scikit-learn classifier. It is fitted once, on one pass over the training windows.

    Before it is fitted or scored, a run sets `context` to what is known of those windows.
    """

    at_once = 2**20

    def __init__(self, estimator: Any, n_classes: int) -> None:
        from sklearn.base import clone

        super().__init__()
        self.estimator = clone(estimator)
        self.context: dict[str, Any] = {}
        self.n_classes = n_classes
        self.head = nn.Identity()

    def fit(self, x: Tensor, target: Tensor, seed: int) -> None:
        """Fit it, with every random state that it left open set to `seed`."""
        settings = self.estimator.get_params().items()
        unseeded = [name for name, v in settings if name.endswith("random_state") and v is None]
        self.estimator.set_params(**dict.fromkeys(unseeded, seed))
        self.estimator.fit(x.flatten(1).numpy(), target.numpy())

    def embed(self, x: Tensor) -> Tensor:
        rows = x.flatten(1).numpy()
        if hasattr(self.estimator, "predict_proba"):
            chances = torch.from_numpy(self.estimator.predict_proba(rows)).float()
        else:
            chances = torch.eye(self.n_classes)[self.estimator.predict(rows)]
        return chances.clamp_min(1e-6).log()

    def get_extra_state(self) -> Tensor:
        import skops.io

        return torch.frombuffer(bytearray(skops.io.dumps(self.estimator)), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        import skops.io

        self.estimator = skops.io.loads(state.numpy().tobytes(), trusted=TRUSTED_TYPES)


def as_network(model: Any, n_classes: int, n_samples: int, **options: Any) -> Network:
    """Build a network from an estimator, or from a class or function that makes a module."""
    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        if isinstance(model, nn.Module) or not callable(model):
            raise UserError(
                "A model is a name, a scikit-learn classifier, or a class or function that takes "
                "(n_classes, n_samples) and makes a module. Pass the class, not a built module."
            )
        try:
            inspect.signature(model).bind(n_classes, n_samples, **options)
        except TypeError as error:
            raise UserError(f"The model takes {inspect.signature(model)}: {error}.") from None
        model = model(n_classes, n_samples, **options)
    if isinstance(model, nn.Module):
        return model if isinstance(model, Network) else Wrapped(model)
    return Estimator(model, n_classes)
