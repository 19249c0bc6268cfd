"""The KAN baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.kan import KANLinear
from bearingdx.models.network import Network


class KAN(Network, name="kan"):
    """Three KAN layers on the raw window."""

    title = "KAN"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = nn.Sequential(KANLinear(n_samples, 64), KANLinear(64, 32))
        self.head = KANLinear(32, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
