"""The MLP baseline of Yan et al. (2025)."""

from torch import Tensor, nn

from bearingdx.models.network import Network


class MLP(Network, name="mlp"):
    """Three linear layers on the raw window, as wide as the KAN's.

    References
    ----------
    Yan et al. (2025), Computers, Materials & Continua. doi:10.32604/cmc.2025.062807
    """

    title = "MLP"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(n_samples, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU())
        self.head = nn.Linear(32, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
