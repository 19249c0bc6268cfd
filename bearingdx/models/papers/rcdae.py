"""The gated residual convolutional denoising autoencoder of Chen et al. (2025)."""

import torch
from torch import Tensor, nn

from bearingdx.models.baselines.cae import CAE


class RCDAE(CAE, name="rcdae"):
    """The same, with a learnt gate between its output and its input (Eq. 6)."""

    title = "RCDAE"

    def __init__(self, n_classes: int, n_samples: int, loss: str = "dms", span: int = 11) -> None:
        super().__init__(n_classes, n_samples, loss, span)
        self.gate = nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        return torch.lerp(x, super().forward(x), self.gate.sigmoid())
