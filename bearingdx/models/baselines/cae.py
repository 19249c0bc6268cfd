"""The plain convolutional autoencoder of Chen et al. (2025)."""

import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import check_choice
from bearingdx.models.layers import Conv1d, as_image, linear
from bearingdx.models.network import Network
from bearingdx.models.norm import NormReLU
from bearingdx.models.papers.rcdae_losses import LOSSES, ssim


class Upsample(nn.ConvTranspose1d):
    """A transposed convolution that doubles the length, channels last."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__(n_in, n_out, 3, stride=2, padding=1, output_padding=1, bias=False)

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        steps = (1, 2), (0, 1), (0, 1)
        return F.conv_transpose2d(as_image(x), as_image(self.weight), None, *steps).squeeze(2)


class Merge(nn.ConvTranspose1d):
    """A transposed convolution to one channel: a matrix product, whose rows are overlap-added."""

    bias: nn.Parameter

    def __init__(self, n_in: int, kernel: int) -> None:
        super().__init__(n_in, 1, kernel, padding=kernel // 2)

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        taps = linear(x.mT, self.weight[:, 0].T).mT.float()
        shape = (1, x.shape[2]), (1, self.kernel_size[0])
        return F.fold(taps, *shape, padding=(0, int(self.padding[0])))[:, 0, 0] + self.bias


class CAE(Network, name="cae"):
    """The six convolutions of Table 1, with no way round them.

    `loss` is "mse", "ssim", "fixed" or "dms"; `span` is that of the SSIM.
    """

    title = "CAE"
    task = "denoise"
    mixed_precision = True

    def __init__(self, n_classes: int, n_samples: int, loss: str = "mse", span: int = 11) -> None:
        super().__init__()
        check_choice("loss", loss, LOSSES)
        self.combine, self.span = LOSSES[loss], span
        self.encoder = nn.Sequential(
            *(Conv1d(1, 64, 11, padding=5, bias=False), NormReLU(64)),
            *(Conv1d(64, 128, 3, stride=2, padding=1, bias=False), NormReLU(128)),
            *(Conv1d(128, 256, 3, stride=2, padding=1, bias=False), NormReLU(256)),
        )
        self.decoder = nn.Sequential(
            *(Upsample(256, 128), NormReLU(128)),
            *(Upsample(128, 64), NormReLU(64)),
            Merge(64, 11),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.decoder(self.encoder(x[:, None]))[:, : x.shape[1]]

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        out = self(x)
        return self.combine(F.mse_loss(out, target), 1 - ssim(out, target, self.span).mean())
