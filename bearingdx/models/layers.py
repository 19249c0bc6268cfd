"""Small layers that several networks share. Signals are (batch, channels, time)."""

import torch.nn.functional as F
from torch import Tensor, nn


class NormReLU(nn.BatchNorm1d):
    """Batch normalisation, then ReLU, then the largest of each `pool` consecutive samples."""

    def __init__(self, channels: int, pool: int = 1) -> None:
        super().__init__(channels)
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(super().forward(x))
        return F.max_pool1d(x, self.pool) if self.pool > 1 else x

    def extra_repr(self) -> str:
        return f"pool {self.pool}" if self.pool > 1 else ""


class ReLUMaxPool(nn.Module):
    """ReLU, then the largest of each `pool` consecutive samples."""

    def __init__(self, pool: int = 2) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool1d(F.relu(x), self.pool)

    def extra_repr(self) -> str:
        return f"pool {self.pool}"


class ConvReLU(nn.Conv1d):
    """A convolution and ReLU, padded to give one output for each `stride` samples."""

    def __init__(self, n_in: int, n_out: int, kernel: int, stride: int = 1) -> None:
        super().__init__(n_in, n_out, kernel, stride, kernel // 2)

    def length(self, x: Tensor) -> int:
        """How many outputs to keep: an even kernel gives one too many."""
        return (x.shape[2] - 1) // self.stride[0] + 1

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x)[:, :, : self.length(x)].relu()


class Convolve(nn.Module):
    """A convolution whose kernels, (outputs, channels, taps), are worked out elsewhere."""

    def forward(self, x: Tensor, kernels: Tensor) -> Tensor:
        return F.conv1d(x, kernels)


class TimeMean(nn.Module):
    """Global average pooling: (batch, channels, time) to (batch, channels)."""

    def forward(self, x: Tensor) -> Tensor:
        return x.mean(2)


def same_conv(
    n_in: int, n_out: int, taps: int = 1, stride: int = 1, *, groups: int = 1, bias: bool = True
) -> nn.Conv1d:
    """A convolution padded by half its kernel, so that only its stride changes the length."""
    return nn.Conv1d(n_in, n_out, taps, stride, padding=taps // 2, groups=groups, bias=bias)
