"""The KANConv baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.kan import KANConv1d
from bearingdx.models.network import Network


class KANConv(Network, name="kan_conv"):
    """Three KAN convolutions, four poolings and two linear layers; the widths are ours.

    References
    ----------
    Bodner et al. (2024), Convolutional Kolmogorov-Arnold networks. arXiv:2406.13155

    Yan et al. (2025), Computers, Materials & Continua. doi:10.32604/cmc.2025.062807
    """

    title = "KANConv"
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
        for n_in, n_out in [(1, 4), (4, 8), (8, 16)]:
            layers += [KANConv1d(n_in, n_out, 3), nn.MaxPool1d(2)]
            n_samples = (n_samples - 2) // 2
        dense = nn.Linear(16 * (n_samples // 2), 128)
        self.body = nn.Sequential(*layers, nn.MaxPool1d(2), nn.Flatten(), dense, nn.ReLU())
        self.head = nn.Linear(128, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
