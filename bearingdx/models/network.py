"""What every network in the book has in common."""

from typing import Any, ClassVar

import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.index import REGISTRY


class Network(nn.Module):
    """A network that the trainer can run. ``class Mine(Network, name="mine")`` registers one.

    The constructor takes ``(n_classes, n_samples, **options)``. The input is a float32 batch of
    windows, shape (batch, n_samples), or what the spec's feature step made of them.
    A subclass defines `embed` and a last layer `head`, or else `forward`.

    Attributes
    ----------
    title : str
        Its name in tables and figures.
    task : {"classify", "denoise"}
        A denoiser returns windows, and its target is the clean window.
    defaults : dict
        The fields of a spec that `preset` starts from, for a model that has no listed protocol.
    mixed_precision : bool
        Whether to train under bfloat16 autocast on a CPU that has the instructions for it.
    fast_layers : bool
        Whether training and scoring on a CPU may swap in faster layers. Their results are equal,
        but need not be contiguous in memory (so use `reshape`, not `view`), and can be
        differentiated only once.
    at_once : int
        How many inputs to score at a time on a CPU: few enough to stay in its cache.
    """

    title: ClassVar[str] = ""
    task: ClassVar[str] = "classify"
    defaults: ClassVar[dict[str, Any]] = {}
    mixed_precision: ClassVar[bool] = False
    fast_layers: ClassVar[bool] = False
    at_once: ClassVar[int] = 64
    head: nn.Module

    def __init_subclass__(cls, name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name:
            REGISTRY[name] = cls

    def embed(self, x: Tensor) -> Tensor:
        """The features that the last layer sees, shape (batch, n_features).

        Parameters
        ----------
        x : Tensor, shape (batch, n_samples)

        Returns
        -------
        Tensor
        """
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """Class scores before the softmax.

        Parameters
        ----------
        x : Tensor, shape (batch, n_samples)

        Returns
        -------
        Tensor, shape (batch, n_classes)
        """
        return self.head(self.embed(x))

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        """The training loss of a batch.

        Parameters
        ----------
        x : Tensor, shape (batch, n_samples)
        target : Tensor
            Each window's class, or for a denoiser the clean window.

        Returns
        -------
        Tensor, shape ()
        """
        return F.cross_entropy(self(x).float(), target)

    def learning_rates(self) -> dict[str, float]:
        """Factors on the learning rate, for the parameters whose names contain each key."""
        return {}

    def measure(self, x: Tensor) -> dict[str, Tensor]:
        """One number per window for each name; a record keeps the mean over each test set.

        Parameters
        ----------
        x : Tensor, shape (batch, n_samples)

        Returns
        -------
        dict of Tensor, shape (batch,)
        """
        return {}

    def epoch_figures(self) -> dict[str, float]:
        """Named numbers, asked for after each epoch of training; a record keeps their history."""
        return {}
