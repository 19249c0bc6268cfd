"""The CNN-1D baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.layers import Conv1d, TimeMean
from bearingdx.models.network import Network
from bearingdx.models.norm import ReLUMaxPool


def convolutions() -> nn.Sequential:
    """(batch, n) to (batch, 128): three convolutions and a global average."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
    for n_in, n_out in [(1, 32), (32, 64), (64, 128)]:
        layers += [Conv1d(n_in, n_out, 3, padding=1), ReLUMaxPool()]
    return nn.Sequential(*layers, TimeMean())


class CNN1D(Network, name="cnn_1d"):
    """The same convolutions, with a linear head."""

    title = "CNN-1D"
    mixed_precision = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = convolutions()
        self.head = nn.Linear(128, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
