"""What the three image networks share: a kurtogram as a picture, and a convolution block."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from bearingdx.errors import UserError
from bearingdx.models.layers import Conv2d
from bearingdx.models.network import Network
from bearingdx.models.norm import Norm, NormReLU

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


class _HalvingGradient(torch.autograd.Function):
    """oneDNN has no fast gradient for a strided depthwise convolution; these two routes have."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return F.conv2d(x, weight, None, 2, weight.shape[2] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        pad, channels = weight.shape[2] // 2, len(weight)
        spread = torch.zeros_like(x)
        spread[:, :, ::2, ::2] = grad
        to_x = F.conv2d(spread, weight.flip(2, 3), None, 1, pad, groups=channels)
        if pad > 1:
            x, grad = x.float(), grad.float()
        return to_x, conv2d_weight(x, weight.shape, grad, 2, pad, groups=channels)


class HalvingDepthwise(Conv2d):
    """`torch.nn.Conv2d` with stride 2 and one filter per channel, quicker to train on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type == "cpu" and x.dtype == torch.bfloat16:
            return _HalvingGradient.apply(x, self.weight.to(x.dtype))
        return super().forward(x)


def convolution(n_in: int, n_out: int, kernel: int, stride: int, groups: int) -> nn.Module:
    """A convolution with no bias, which keeps the size but for its stride."""
    kind = HalvingDepthwise if stride == 2 and groups == n_in == n_out else Conv2d
    layer = kind(n_in, n_out, kernel, stride, kernel // 2, groups=groups, bias=False)
    layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
    return layer


def block(
    n_in: int, n_out: int, kernel: int = 1, stride: int = 1, *, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """That convolution, a batch norm, and maybe a ReLU."""
    norm = (NormReLU if relu else Norm)(n_out)
    return nn.Sequential(convolution(n_in, n_out, kernel, stride, groups), norm)


class Mean(nn.Module):
    """Global average pooling: (batch, channels, height, width) to (batch, channels)."""

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).mean((1, 2))


class PictureNetwork(Network):
    """A network on kurtogram pictures, trained as Jiang et al. (2024) train all three."""

    body: nn.Sequential
    mixed_precision, at_once = True, 16

    def __init__(self, top: float | None) -> None:
        super().__init__()
        self.picture = Picture(top)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(self.picture(x))
