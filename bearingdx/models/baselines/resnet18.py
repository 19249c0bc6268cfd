"""ResNet-18 (He et al. 2016)."""

from itertools import pairwise

from torch import Tensor, nn

from bearingdx.models.pictures import Mean, PictureNetwork, block


class Residual(nn.Module):
    """Two convolutions and a shortcut. Where the channels double, the sides halve."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        stride = n_out // n_in
        self.path = nn.Sequential(
            block(n_in, n_out, 3, stride), block(n_out, n_out, 3, activation=nn.Identity)
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride > 1:
            self.shortcut = block(n_in, n_out, 1, stride, activation=nn.Identity)

    def forward(self, x: Tensor) -> Tensor:
        return (self.path(x) + self.shortcut(x)).relu()


class ResNet18(PictureNetwork, name="resnet18"):
    """A 7 x 7 convolution and eight residual blocks.

    Parameters
    ----------
    top : float, optional
        The kurtosis that is drawn as red; by default each kurtogram's largest.

    References
    ----------
    He et al. (2016), Deep residual learning for image recognition. arXiv:1512.03385
    """

    title = "ResNet-18"

    def __init__(self, n_classes: int, n_samples: int, top: float | None = None) -> None:
        super().__init__(top)
        blocks = [Residual(*pair) for pair in pairwise([64, 64, 64, 128, 128, 256, 256, 512, 512])]
        self.body = nn.Sequential(block(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1), *blocks, Mean())
        self.head = nn.Linear(512, n_classes)
