"""MobileNetV2 (Sandler et al. 2018)."""

from torch import Tensor, nn

from bearingdx.models.norm import NormReLU6
from bearingdx.models.pictures import Mean, PictureNetwork, block, convolution

# Expansion, output channels, blocks, stride of the first block.
STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


def _capped(n_in: int, n_out: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(convolution(n_in, n_out, kernel, stride, groups), NormReLU6(n_out))


class InvertedResidual(nn.Module):
    """Widen, filter each channel alone, and narrow again with no activation."""

    def __init__(self, n_in: int, n_out: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide, self.adds = n_in * expansion, stride == 1 and n_in == n_out
        self.path = nn.Sequential(
            *([_capped(n_in, wide)] if expansion > 1 else []),
            _capped(wide, wide, 3, stride, groups=wide),
            block(wide, n_out, relu=False),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.path(x) if self.adds else self.path(x)


class MobileNetV2(PictureNetwork, name="mobilenet_v2"):
    """Seventeen inverted residual blocks between two ordinary convolutions."""

    title = "MobileNetV2"

    def __init__(self, n_classes: int, n_samples: int, top: float | None = None) -> None:
        super().__init__(top)
        self.body, channels = nn.Sequential(_capped(3, 32, 3, 2)), 32
        for expansion, n_out, count, stride in STAGES:
            for i in range(count):
                self.body.append(InvertedResidual(channels, n_out, expansion, 1 if i else stride))
                channels = n_out
        self.body.extend([_capped(channels, 1280), Mean()])
        self.head = nn.Linear(1280, n_classes)
