"""MA1DCNN: a convolutional network with attention over time and channels (Wang et al. 2020)."""

import torch
from torch import Tensor, nn

from bearingdx.models.baselines.plain_cnn import Classifier
from bearingdx.models.layers import Conv1d, TimeMean

# (channels, kernel, stride)
STAGES = (32, 32, 1), (32, 16, 2), (64, 9, 2), (64, 6, 2), (128, 3, 4), (128, 3, 4)


class SameConv(Conv1d):
    """A convolution and ReLU, padded to give one output for each `stride` samples."""

    def __init__(self, n_in: int, n_out: int, kernel: int, stride: int = 1) -> None:
        super().__init__(n_in, n_out, kernel, stride, kernel // 2)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).mT[:, : -(-x.shape[2] // self.stride[0])].relu().mT


class JointAttention(nn.Module):
    """Excitation attention, which weights moments, then channel attention."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.features = SameConv(channels, channels, kernel)
        self.moments = nn.Sequential(nn.Linear(channels, 1), nn.Flatten(0, 1), nn.BatchNorm1d(1))
        self.channels = nn.Sequential(
            *(TimeMean(), nn.Linear(channels, channels // 2), nn.ReLU()),
            *(nn.Linear(channels // 2, channels), nn.BatchNorm1d(channels)),
        )

    def forward(self, x: Tensor) -> Tensor:
        weights = self.moments(x.mT).sigmoid().view(len(x), -1, 1)
        x = torch.addcmul(x.mT, self.features(x).mT, weights).mT
        return x * (1 + self.channels(x).sigmoid())[:, :, None]


class MA1DCNN(Classifier, name="ma1dcnn"):
    """Six convolutions, with joint attention after the first five, and a global average."""

    title = "MA1DCNN"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, 128)
        layers: list[nn.Module] = [nn.Unflatten(1, (1, -1))]
        n_in = 1
        for n_out, kernel, stride in STAGES:
            layers += [SameConv(n_in, n_out, kernel, stride), JointAttention(n_out, kernel)]
            n_in = n_out
        self.body = nn.Sequential(*layers[:-1], TimeMean())
