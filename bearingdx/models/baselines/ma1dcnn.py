"""MA1DCNN: a convolutional network with attention over time and channels (Wang et al. 2020)."""

from torch import Tensor, nn

from bearingdx.models.baselines.plain_cnn import Classifier
from bearingdx.models.layers import ConvReLU, TimeMean

# (channels, kernel, stride)
STAGES = (32, 32, 1), (32, 16, 2), (64, 9, 2), (64, 6, 2), (128, 3, 4), (128, 3, 4)


class JointAttention(nn.Module):
    """Excitation attention, which weights moments, then channel attention."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.features = ConvReLU(channels, channels, kernel)
        self.moments = nn.Sequential(nn.Linear(channels, 1), nn.Flatten(0, 1), nn.BatchNorm1d(1))
        self.channels = nn.Sequential(
            TimeMean(),
            nn.Linear(channels, channels // 2),
            nn.ReLU(),
            nn.Linear(channels // 2, channels),
            nn.BatchNorm1d(channels),
        )

    def forward(self, x: Tensor) -> Tensor:
        weights = self.moments(x.mT).sigmoid().view(-1, 1, x.shape[2])
        x = x + self.features(x) * weights
        return x * (1 + self.channels(x).sigmoid()).unsqueeze(2)


class MA1DCNN(Classifier, name="ma1dcnn"):
    """Six convolutions, with joint attention after the first five, and a global average.

    References
    ----------
    Wang et al. (2020), Understanding and learning discriminant features based on multiattention
    1DCNN for wheelset bearing fault diagnosis. doi:10.1109/TII.2019.2955540
    """

    title = "MA1DCNN"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, 128)
        layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
        n_in = 1
        for n_out, kernel, stride in STAGES:
            layers += [ConvReLU(n_in, n_out, kernel, stride), JointAttention(n_out, kernel)]
            n_in = n_out
        self.body = nn.Sequential(*layers[:-1], TimeMean())
