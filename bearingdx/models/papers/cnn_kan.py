"""CNN-1D-KAN (Yan et al. 2025)."""

from torch import Tensor

from bearingdx.models.baselines.cnn_1d import convolutions
from bearingdx.models.kan import KANLinear
from bearingdx.models.network import Network


class CNN1DKAN(Network, name="cnn_kan"):
    """Three convolutions, a global average, and a KAN layer in place of the linear one.

    References
    ----------
    Yan et al. (2025), Rolling bearing fault diagnosis based on 1D convolutional neural network and
    Kolmogorov-Arnold network for industrial internet. doi:10.32604/cmc.2025.062807
    """

    title = "CNN-1D-KAN"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = convolutions()
        self.head = KANLinear(128, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)
