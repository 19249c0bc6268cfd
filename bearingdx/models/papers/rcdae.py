"""The gated residual convolutional denoising autoencoder of Chen et al. (2025)."""

import torch
from torch import Tensor, nn

from bearingdx.models.baselines.cae import CAE


class RCDAE(CAE, name="rcdae"):
    """The plain autoencoder, with a learnt gate between its output and its input (Eq. 6).

    Parameters
    ----------
    loss : {"mse", "ssim", "fixed", "dms"}
        The reconstruction loss.
    span : int
        The samples over which the SSIM is taken.

    References
    ----------
    Chen et al. (2025), Research on loosening fault diagnosis method of escalator drive mainframe
    anchor bolts based on improved high-strength denoising RCDAE model. doi:10.3390/s25175219
    """

    title = "RCDAE"

    def __init__(self, n_classes: int, n_samples: int, loss: str = "dms", span: int = 11) -> None:
        super().__init__(n_classes, n_samples, loss, span)
        self.gate = nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        share = self.gate.sigmoid()
        return share * super().forward(x) + (1 - share) * x
