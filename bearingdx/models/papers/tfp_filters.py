"""TFPNet's time-domain and frequency-domain filters. Each maps (batch, n) to (batch, n)."""

import pywt
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.polyphase import NarrowConv1d, narrow_conv1d

EPSILON = 1e-6


class QuadraticConv(nn.Module):
    """Eq. 1: ``r(x) g(x) + b(x^2)``. It starts as the plain convolution ``r(x)``."""

    def __init__(self, channels: int, taps: int) -> None:
        super().__init__()
        self.linear = NarrowConv1d(1, channels, taps)
        self.slow_gain = NarrowConv1d(1, channels, taps)
        self.slow_square = NarrowConv1d(1, channels, taps)
        for name, value in self.named_parameters():
            if name.startswith("slow"):
                nn.init.constant_(value, name == "slow_gain.bias")

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.slow_square(x * x), self.linear(x), self.slow_gain(x))


def linear_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Eq. 4 to 9, on (batch, time, channels): attention with no time-by-time matrix."""
    q, k = F.elu(q) + 1, F.elu(k) + 1  # without the 1, Eq. 9 can divide by zero
    # As in `narrow_conv1d`, a CPU takes runs of four time steps as channels.
    run = 4 if q.device.type == "cpu" and q.shape[1] % 4 == 0 else 1
    shape, blocks = (len(q), run, -1, run, v.shape[2]), torch.eye(run, device=q.device)
    wide_q, wide_k, wide_v = (t.reshape(len(t), -1, run * t.shape[2]) for t in (q, k, v))
    s = (wide_k.mT @ wide_v).view(shape).diagonal(dim1=1, dim2=3).sum(3)
    z = wide_k.sum(1).view(len(k), run, -1, 1).sum(1).expand_as(s)
    s, z = (torch.kron(blocks, t.contiguous()) for t in (s, z))
    return ((wide_q @ s) / (wide_q @ z + EPSILON)).view_as(v)


class TimeFilter(nn.Module):
    """Quadratic convolution, positional encoding, separable convolution, gated attention, MLP."""

    def __init__(self, channels: int = 4, taps: int = 63, dropout: float = 0.1) -> None:
        super().__init__()
        self.quadratic = QuadraticConv(channels, taps)
        self.position = NarrowConv1d(channels, channels, 3, groups=channels)
        self.depthwise = NarrowConv1d(channels, channels, 7, groups=channels)
        self.pointwise = NarrowConv1d(channels, channels)
        self.query, self.key, self.value, self.gate = (
            NarrowConv1d(channels, channels, bias=False) for _ in range(4)
        )
        self.expand, self.merge = (
            NarrowConv1d(channels, 2 * channels),
            NarrowConv1d(2 * channels, 1),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        h1 = self.quadratic(x.unsqueeze(1))
        h1 = h1 + self.position(h1)  # Eq. 2
        h2 = self.pointwise(self.depthwise(h1))  # Eq. 3
        attended = linear_attention(self.query(h2).mT, self.key(h2).mT, self.value(h2).mT).mT
        h3 = torch.addcmul(h1, attended, F.silu(self.gate(h2)))  # Eq. 10
        hidden = F.gelu(self.expand(h3).mT)
        # One dropout mask serves the whole batch: drawing a mask each would cost a sixth of a step.
        kept = hidden * self.dropout(torch.ones_like(hidden[0]))
        return self.merge(kept.mT).squeeze(1)


class WaveletTransform(nn.Module):
    """One level of `pywt.dwt` in its ``zero`` mode: (batch, n) to (batch, 2, about n / 2)."""

    analysis: Tensor
    synthesis: Tensor

    def __init__(self, wavelet: str) -> None:
        super().__init__()
        bank = torch.tensor(pywt.Wavelet(wavelet).filter_bank)
        # The inverse gives even and odd samples as two channels, each from half of the taps.
        phases = bank[2:].unflatten(1, (-1, 2)).flip(1).permute(2, 0, 1)
        self.register_buffer("analysis", bank[:2].flip(1).unsqueeze(1), persistent=False)
        self.register_buffer("synthesis", phases.contiguous(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        even = F.pad(x, (0, x.shape[1] % 2)).unsqueeze(1)  # Eq. 14
        return narrow_conv1d(even, self.analysis, None, 2, self.analysis.shape[2] - 2)

    def inverse(self, bands: Tensor, n: int) -> Tensor:
        """The first `n` samples of `pywt.idwt`."""
        return narrow_conv1d(bands, self.synthesis).mT.flatten(1)[:, :n]


class FrequencyFilter(nn.Module):
    """Eq. 12 to 20: filter the amplitude spectrum along two paths, and go back to time."""

    def __init__(self, wavelet: str = "db4", levels: int = 3, taps: int = 5) -> None:
        super().__init__()
        self.spectral = NarrowConv1d(1, 1, taps, bias=False)
        nn.init.dirac_(self.spectral.weight)
        self.transform = WaveletTransform(wavelet)
        self.bands = nn.ModuleList(
            NarrowConv1d(2, 2, taps, groups=2, bias=False) for _ in range(levels)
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
    return (torch.addcmul(real * real, imaginary, imaginary) + EPSILON**2).sqrt()
