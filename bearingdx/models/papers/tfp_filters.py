"""TFPNet's time-domain and frequency-domain filters. Each maps (batch, n) to (batch, n)."""

import pywt
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.layers import same_conv

EPSILON = 1e-6


class QuadraticConv(nn.Module):
    """Eq. 1: ``r(x) g(x) + b(x^2)``. It starts as the plain convolution ``r(x)``."""

    def __init__(self, channels: int, taps: int) -> None:
        super().__init__()
        self.linear = same_conv(1, channels, taps)
        self.slow_gain = same_conv(1, channels, taps)
        self.slow_square = same_conv(1, channels, taps)
        for parameter in [*self.slow_gain.parameters(), *self.slow_square.parameters()]:
            nn.init.zeros_(parameter)
        nn.init.ones_(self.slow_gain.get_parameter("bias"))

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x) * self.slow_gain(x) + self.slow_square(x**2)


def linear_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Eq. 4 to 9, on (batch, time, channels): attention with no time-by-time matrix."""
    q, k = F.elu(q) + 1, F.elu(k) + 1  # without the 1, Eq. 9 can divide by zero
    return q @ (k.mT @ v) / (q @ k.sum(1).unsqueeze(2) + EPSILON)


class TimeFilter(nn.Module):
    """Quadratic convolution, positional encoding, separable convolution, gated attention, MLP."""

    def __init__(
        self, channels: int = 4, taps: int = 63, dropout: float = 0.1, mask_per_window: bool = False
    ) -> None:
        super().__init__()
        self.quadratic = QuadraticConv(channels, taps)
        self.position = same_conv(channels, channels, 3, groups=channels)
        self.depthwise = same_conv(channels, channels, 7, groups=channels)
        self.pointwise = nn.Conv1d(channels, channels, 1)
        self.query = nn.Conv1d(channels, channels, 1, bias=False)
        self.key = nn.Conv1d(channels, channels, 1, bias=False)
        self.value = nn.Conv1d(channels, channels, 1, bias=False)
        self.gate = nn.Conv1d(channels, channels, 1, bias=False)
        self.expand = nn.Conv1d(channels, 2 * channels, 1)
        self.merge = nn.Conv1d(2 * channels, 1, 1)
        self.dropout = nn.Dropout(dropout)
        self.mask_per_window = mask_per_window

    def forward(self, x: Tensor) -> Tensor:
        h1 = self.quadratic(x.unsqueeze(1))
        h1 = h1 + self.position(h1)  # Eq. 2
        h2 = self.pointwise(self.depthwise(h1))  # Eq. 3
        attended = linear_attention(self.query(h2).mT, self.key(h2).mT, self.value(h2).mT).mT
        h3 = h1 + attended * F.silu(self.gate(h2))  # Eq. 10
        hidden = F.gelu(self.expand(h3).mT)  # (batch, time, channels)
        masks = hidden.new_ones(hidden.shape if self.mask_per_window else hidden.shape[1:])
        return self.merge((hidden * self.dropout(masks)).mT).squeeze(1)


class WaveletTransform(nn.Module):
    """One level of `pywt.dwt` in its ``zero`` mode: (batch, n) to (batch, 2, about n / 2)."""

    analysis: Tensor
    synthesis: Tensor

    def __init__(self, wavelet: str) -> None:
        super().__init__()
        bank = torch.tensor(pywt.Wavelet(wavelet).filter_bank)
        self.register_buffer("analysis", bank[:2].flip(1).unsqueeze(1), persistent=False)
        self.register_buffer("synthesis", bank[2:].unsqueeze(1), persistent=False)
        self.padding = bank.shape[1] - 2

    def forward(self, x: Tensor) -> Tensor:
        even = F.pad(x, (0, x.shape[1] % 2)).unsqueeze(1)  # Eq. 14
        return F.conv1d(even, self.analysis, stride=2, padding=self.padding)

    def inverse(self, bands: Tensor, n: int) -> Tensor:
        """The first `n` samples of `pywt.idwt`."""
        return F.conv_transpose1d(bands, self.synthesis, stride=2, padding=self.padding)[:, 0, :n]


class FrequencyFilter(nn.Module):
    """Eq. 12 to 20: filter the amplitude spectrum along two paths, and go back to time."""

    def __init__(self, wavelet: str = "db4", levels: int = 3, taps: int = 5) -> None:
        super().__init__()
        self.spectral = same_conv(1, 1, taps, bias=False)
        nn.init.dirac_(self.spectral.weight)
        self.transform = WaveletTransform(wavelet)
        self.bands = nn.ModuleList(
            same_conv(2, 2, taps, groups=2, bias=False) for _ in range(levels)
        )
        self.scales = nn.Parameter(torch.full((levels, 2, 1), 0.1))

    def wavelet_path(self, x: Tensor, level: int = 0) -> Tensor:
        """Split, convolve and scale both bands, add the deeper levels to the low one, and join."""
        bands = self.transform(x)
        filtered = self.bands[level](bands) * self.scales[level]
        if level + 1 < len(self.bands):
            deeper = self.wavelet_path(bands[:, 0], level + 1)
            filtered = filtered + F.pad(deeper.unsqueeze(2), (0, 1)).mT
        return self.transform.inverse(filtered, x.shape[1])

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(x, norm="ortho")
        amplitude = magnitude(spectrum.real, spectrum.imag)
        filtered = self.spectral(amplitude.unsqueeze(1)).squeeze(1) + self.wavelet_path(amplitude)
        # Eq. 13 drops the phase that the inverse FFT needs, so each bin keeps the phase it had.
        return torch.fft.irfft(spectrum * (filtered / amplitude), x.shape[1], norm="ortho")


def magnitude(real: Tensor, imaginary: Tensor) -> Tensor:
    """The size of a complex number, with a gradient at zero."""
    return (real**2 + imaginary**2 + EPSILON**2).sqrt()
