"""What the three image networks share: a kurtogram as a picture, and a convolution block."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import UserError
from bearingdx.models.network import Network

SIDE = 128


class Picture(nn.Module):
    """Grids (batch, rows, columns) as pictures (batch, 3, 128, 128), from blue through to red.

    Red stands for the kurtosis `top`; by default, as in a plot, for each grid's own largest.
    """

    centres: Tensor

    def __init__(self, top: float | None = None) -> None:
        super().__init__()
        self.top = top
        self.register_buffer("centres", torch.tensor([3.0, 2.0, 1.0]), persistent=False)

    def forward(self, grids: Tensor) -> Tensor:
        if grids.ndim != 3:
            raise UserError('This network needs images: set features="averaged_kurtogram".')
        top = self.top or grids.amax((1, 2), keepdim=True).clamp_min(1e-12)
        share = (grids / top).clamp(0, 1)[..., None]
        colours = (1.5 - (4 * share - self.centres).abs()).clamp(0, 1)  # The "jet" scale.
        return F.interpolate(colours.permute(0, 3, 1, 2), (SIDE, SIDE), mode="nearest-exact")


def block(
    n_in: int,
    n_out: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """A convolution that keeps the size but for its stride, a batch norm and an activation."""
    convolution = nn.Conv2d(n_in, n_out, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), activation())


class Mean(nn.Module):
    """Global average pooling: (batch, channels, height, width) to (batch, channels)."""

    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(x, 1).flatten(1)


class PictureNetwork(Network):
    """A network on kurtogram pictures, trained as Jiang et al. (2024) train all three."""

    body: nn.Sequential
    mixed_precision = True
    fast_layers = True
    at_once = 16

    def __init__(self, top: float | None) -> None:
        super().__init__()
        self.picture = Picture(top)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(self.picture(x))
