"""WaveletKernelNet (Li et al. 2022): a LeNet whose first kernels are Laplace wavelets."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.layers import Convolve, NormReLU
from bearingdx.models.network import Network

DAMPING = 0.03


class LaplaceWavelets(nn.Module):
    """Kernels that ring and decay like a struck resonance. Each learns a scale and a shift."""

    def __init__(self, channels: int = 64, taps: int = 16) -> None:
        super().__init__()
        self.taps = taps
        cycles_per_sample = torch.linspace(0.01, 0.45, channels).unsqueeze(1)
        self.log_scale = nn.Parameter(-(2 * math.pi * cycles_per_sample).log())
        self.shift = nn.Parameter(torch.full((channels, 1), -0.5))
        self.convolve = Convolve()

    def kernels(self) -> Tensor:
        """Shape (channels, taps); zero before each wavelet's onset."""
        time = torch.arange(self.taps, device=self.shift.device)
        phase = F.relu(time - self.shift) / self.log_scale.exp()
        return (-DAMPING / math.sqrt(1 - DAMPING**2) * phase).exp() * phase.sin()

    def forward(self, x: Tensor) -> Tensor:
        even = x[:, None, 1:]  # gives an even number of outputs, for the pooling that follows
        return self.convolve(even, self.kernels().flip(1).unsqueeze(1))


class LaplaceWKN(Network, name="laplace_wkn"):
    """At ten classes: the 64,430 parameters that TFPNet's paper lists, and 128 for the wavelets.

    References
    ----------
    Li et al. (2022), WaveletKernelNet: an interpretable deep neural network for industrial
    intelligent diagnosis. doi:10.1109/TSMC.2020.3048950
    """

    title = "Laplace Wavelet"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__()
        self.wavelets = LaplaceWavelets()
        self.body = nn.Sequential(NormReLU(64, pool=2), nn.Conv1d(64, 16, 5), NormReLU(16))
        self.dense = nn.Sequential(
            nn.Linear(16 * 25, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()
        )
        self.head = nn.Linear(84, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        peaks = F.adaptive_max_pool1d(self.body(self.wavelets(x)), 25)
        return self.dense(peaks.flatten(1))
