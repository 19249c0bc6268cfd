"""The 1DCNN baseline of Chen et al. (2025), and what that paper's classifiers have in common."""

from torch import Tensor, nn

from bearingdx.errors import UserError
from bearingdx.models.layers import NormReLU
from bearingdx.models.network import Network

WIDTH = 64
SAMPLES_PER_TOKEN = 32


def convolutions() -> nn.Sequential:
    """(batch, n) to (batch, 64, n // 32), in three blocks. The paper gives no sizes."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
    for n_in, n_out, kernel, pool in [(1, 32, 15, 4), (32, WIDTH, 5, 4), (WIDTH, WIDTH, 3, 2)]:
        layers += [nn.Conv1d(n_in, n_out, kernel, padding=kernel // 2, bias=False)]
        layers += [NormReLU(n_out, pool)]
    return nn.Sequential(*layers)


class Classifier(Network):
    """A body and a linear head, trained as the paper trains all its classifiers."""

    body: nn.Module
    mixed_precision = True
    fast_layers = True
    shortest = 2 * SAMPLES_PER_TOKEN

    def __init__(self, n_classes: int, n_samples: int, n_features: int) -> None:
        super().__init__()
        if n_samples < self.shortest:
            raise UserError(f"{self.title} needs windows of at least {self.shortest} samples.")
        self.head = nn.Linear(n_features, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x)


class PlainCNN(Classifier, name="plain_cnn"):
    """The shared convolutions, then two dense layers.

    References
    ----------
    Chen et al. (2025), Sensors. doi:10.3390/s25175219
    """

    title = "1DCNN"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, WIDTH)
        dense = nn.Linear(WIDTH * (n_samples // SAMPLES_PER_TOKEN), WIDTH)
        self.body = nn.Sequential(convolutions(), nn.Flatten(), dense, nn.ReLU())
