"""The deep residual shrinkage network with channel-wise thresholds (Zhao et al. 2020)."""

from torch import Tensor, nn

from bearingdx.models.layers import NormReLU, TimeMean, same_conv
from bearingdx.models.network import Network


class ShrinkageUnit(nn.Module):
    """A pre-activation residual unit that halves the length, and soft-thresholds what it adds."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            NormReLU(n_in),
            same_conv(n_in, n_out, 3, stride=2, bias=False),
            NormReLU(n_out),
            same_conv(n_out, n_out, 3, bias=False),
        )
        self.share = nn.Sequential(
            nn.Linear(n_out, n_out),
            nn.BatchNorm1d(n_out),
            nn.ReLU(),
            nn.Linear(n_out, n_out),
            nn.Sigmoid(),
        )
        self.shortcut = nn.Conv1d(n_in, n_out, 1, stride=2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        residual = self.body(x).mT  # (batch, time, channels)
        size = residual.abs()
        mean = size.mean(1)
        threshold = mean * self.share(mean)
        shrunk = residual.detach().sign() * (size - threshold.unsqueeze(1)).relu()
        return self.shortcut(x) + shrunk.mT


class DRSN(Network, name="drsn"):
    """Three units, sized to come near the 38,730 parameters that TFPNet's paper lists.

    Parameters
    ----------
    taps : int
        The length of the first kernel. The default, as long as TFPNet's, is our choice.

    References
    ----------
    Zhao et al. (2020), Deep residual shrinkage networks for fault diagnosis.
    doi:10.1109/TII.2019.2943898
    """

    title = "DRSN"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int, taps: int = 63) -> None:
        super().__init__()
        self.body = nn.Sequential(
            same_conv(1, 16, taps, 2, bias=False),
            ShrinkageUnit(16, 16),
            ShrinkageUnit(16, 32),
            ShrinkageUnit(32, 62),
            NormReLU(62),
            TimeMean(),
        )
        self.head = nn.Linear(62, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        return self.body(x.unsqueeze(1))
