"""The KAN baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.kan import KANLinear
from bearingdx.models.network import Network


class KAN(Network, name="kan"):
    """Three KAN layers on the raw window.

    References
    ----------
    Liu et al. (2024), KAN: Kolmogorov-Arnold networks. arXiv:2404.19756

    Yan et al. (2025), Computers, Materials & Continua. doi:10.32604/cmc.2025.062807
    """

    title = "KAN"
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = nn.Sequential(KANLinear(n_samples, 64), KANLinear(64, 32))
        self.head = KANLinear(32, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
