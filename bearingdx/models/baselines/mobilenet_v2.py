"""MobileNetV2 (Sandler et al. 2018)."""

from torch import Tensor, nn

from bearingdx.models.pictures import Mean, PictureNetwork, block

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


class InvertedResidual(nn.Module):
    """Widen, filter each channel alone, and narrow again with no activation."""

    def __init__(self, n_in: int, n_out: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide = n_in * expansion
        self.adds = stride == 1 and n_in == n_out
        self.path = nn.Sequential()
        if expansion > 1:
            self.path.append(block(n_in, wide, activation=nn.ReLU6))
        self.path.append(block(wide, wide, 3, stride, groups=wide, activation=nn.ReLU6))
        self.path.append(block(wide, n_out, activation=nn.Identity))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.path(x) if self.adds else self.path(x)


class MobileNetV2(PictureNetwork, name="mobilenet_v2"):
    """Seventeen inverted residual blocks between two ordinary convolutions.

    Parameters
    ----------
    top : float, optional
        The kurtosis that is drawn as red; by default each kurtogram's largest.

    References
    ----------
    Sandler et al. (2018), MobileNetV2: inverted residuals and linear bottlenecks. arXiv:1801.04381
    """

    title = "MobileNetV2"

    def __init__(self, n_classes: int, n_samples: int, top: float | None = None) -> None:
        super().__init__(top)
        channels = 32
        self.body = nn.Sequential(block(3, channels, 3, 2, activation=nn.ReLU6))
        for expansion, n_out, count, stride in STAGES:
            for i in range(count):
                self.body.append(InvertedResidual(channels, n_out, expansion, 1 if i else stride))
                channels = n_out
        self.body.extend([block(channels, 1280, activation=nn.ReLU6), Mean()])
        self.head = nn.Linear(1280, n_classes)
