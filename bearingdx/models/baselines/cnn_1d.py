"""The CNN-1D baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.layers import ReLUMaxPool, TimeMean
from bearingdx.models.network import Network


def convolutions() -> nn.Sequential:
    """(batch, n) to (batch, 128): three convolutions and a global average."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
    for n_in, n_out in [(1, 32), (32, 64), (64, 128)]:
        layers += [nn.Conv1d(n_in, n_out, 3, padding=1), ReLUMaxPool()]
    return nn.Sequential(*layers, TimeMean())


class CNN1D(Network, name="cnn_1d"):
    """CNN-1D-KAN's convolutions, with a linear head.

    References
    ----------
    Yan et al. (2025), Computers, Materials & Continua. doi:10.32604/cmc.2025.062807
    """

    title = "CNN-1D"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = convolutions()
        self.head = nn.Linear(128, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
