"""The plain convolutional autoencoder of Chen et al. (2025)."""

import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import check_choice
from bearingdx.models.layers import NormReLU
from bearingdx.models.network import Network
from bearingdx.models.papers.rcdae_losses import LOSSES, ssim


class CAE(Network, name="cae"):
    """The six convolutions of Table 1, with no way round them.

    Parameters
    ----------
    loss : {"mse", "ssim", "fixed", "dms"}
        The reconstruction loss.
    span : int
        The samples over which the SSIM is taken.

    References
    ----------
    Chen et al. (2025), Sensors. doi:10.3390/s25175219
    """

    title = "CAE"
    task = "denoise"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int, loss: str = "mse", span: int = 11) -> None:
        super().__init__()
        check_choice("loss", loss, LOSSES)
        self.combine = LOSSES[loss]
        self.span = span
        self.encoder = nn.Sequential(
            nn.Conv1d(1, 64, 11, padding=5, bias=False),
            NormReLU(64),
            nn.Conv1d(64, 128, 3, stride=2, padding=1, bias=False),
            NormReLU(128),
            nn.Conv1d(128, 256, 3, stride=2, padding=1, bias=False),
            NormReLU(256),
        )
        self.decoder = nn.Sequential(
            nn.ConvTranspose1d(256, 128, 3, stride=2, padding=1, output_padding=1, bias=False),
            NormReLU(128),
            nn.ConvTranspose1d(128, 64, 3, stride=2, padding=1, output_padding=1, bias=False),
            NormReLU(64),
            nn.ConvTranspose1d(64, 1, 11, padding=5),
        )

    def forward(self, x: Tensor) -> Tensor:
        decoded = self.decoder(self.encoder(x.unsqueeze(1)))
        return decoded[:, 0, : x.shape[1]].to(x.dtype)

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        out = self(x)
        return self.combine(F.mse_loss(out, target), 1 - ssim(out, target, self.span).mean())
