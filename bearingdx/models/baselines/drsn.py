"""The deep residual shrinkage network with channel-wise thresholds (Zhao et al. 2020)."""

import torch
from torch import Tensor, nn

from bearingdx.models.layers import Conv1d, TimeMean
from bearingdx.models.network import Network
from bearingdx.models.norm import NormReLU
from bearingdx.models.polyphase import NarrowConv1d


class ShrinkageUnit(nn.Module):
    """A pre-activation residual unit that halves the length, and soft-thresholds what it adds."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(NormReLU(n_in), Conv1d(n_in, n_out, 3, 2, 1, bias=False)),
            *(NormReLU(n_out), Conv1d(n_out, n_out, 3, 1, 1, bias=False)),
        )
        self.share = nn.Sequential(
            *(nn.Linear(n_out, n_out), nn.BatchNorm1d(n_out), nn.ReLU()),
            *(nn.Linear(n_out, n_out), nn.Sigmoid()),
        )
        self.shortcut = Conv1d(n_in, n_out, 1, 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        u = self.body(x).mT
        size = u.abs()
        mean = size.mean(1)
        threshold = (mean * self.share(mean)).unsqueeze(1)
        return torch.addcmul(self.shortcut(x).mT, u.detach().sign(), (size - threshold).relu_()).mT


class DRSN(Network, name="drsn"):
    """Three units, sized to come near the 38,730 parameters that TFPNet's paper lists."""

    title = "DRSN"
    mixed_precision = True

    def __init__(self, n_classes: int, n_samples: int, taps: int = 63) -> None:
        super().__init__()
        self.body = nn.Sequential(
            NarrowConv1d(1, 16, taps, 2, bias=False),
            *(ShrinkageUnit(*widths) for widths in ((16, 16), (16, 32), (32, 62))),
            *(NormReLU(62), TimeMean()),
        )
        self.head = nn.Linear(62, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x.unsqueeze(1))
