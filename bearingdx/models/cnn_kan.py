"""CNN-1D-KAN (Yan et al. 2025), and the four networks that its paper compares it with."""

from torch import Tensor, nn

from bearingdx.models.kan import KANConv1d, KANLinear
from bearingdx.models.layers import Conv1d, TimeMean
from bearingdx.models.network import Network
from bearingdx.models.norm import MaxPool1d, ReLUMaxPool


class _Stack(Network):
    """A body and a head, trained as the paper trains all five."""

    body: nn.Sequential

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)


def _convolutions() -> nn.Sequential:
    layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
    for n_in, n_out in [(1, 32), (32, 64), (64, 128)]:
        layers += [Conv1d(n_in, n_out, 3, padding=1), ReLUMaxPool()]
    return nn.Sequential(*layers, TimeMean())


class CNN1DKAN(_Stack, name="cnn_kan"):
    """Three convolutions, a global average, and a KAN layer in place of the linear one."""

    title, mixed_precision = "CNN-1D-KAN", True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = _convolutions()
        self.head = KANLinear(128, n_classes)


class CNN1D(_Stack, name="cnn_1d"):
    """The same convolutions, with a linear head."""

    title, mixed_precision = "CNN-1D", True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = _convolutions()
        self.head = nn.Linear(128, n_classes)


class KAN(_Stack, name="kan"):
    """Three KAN layers on the raw window."""

    title = "KAN"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = nn.Sequential(KANLinear(n_samples, 64), KANLinear(64, 32))
        self.head = KANLinear(32, n_classes)


class KANConv(_Stack, name="kan_conv"):
    """Three KAN convolutions, four poolings and two linear layers; the widths are ours."""

    title = "KANConv"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
        for n_in, n_out in [(1, 4), (4, 8), (8, 16)]:
            layers += [KANConv1d(n_in, n_out, 3), MaxPool1d(2)]
            n_samples = (n_samples - 2) // 2
        dense = nn.Linear(16 * (n_samples // 2), 128)
        self.body = nn.Sequential(*layers, MaxPool1d(2), nn.Flatten(), dense, nn.ReLU())
        self.head = nn.Linear(128, n_classes)


class MLP(_Stack, name="mlp"):
    """Three linear layers on the raw window, as wide as the KAN's."""

    title = "MLP"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(n_samples, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU())
        self.head = nn.Linear(32, n_classes)
