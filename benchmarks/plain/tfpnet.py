"""TFPNet written plainly in PyTorch. It takes the package's weights, and gives its results."""

import math

import pywt
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models import kan
from bearingdx.models.papers import tfpnet
from benchmarks.plain.layers import PlainKANLinear


def conv(n_in: int, n_out: int, taps: int = 1, stride: int = 1, **options: int) -> nn.Conv1d:
    return nn.Conv1d(n_in, n_out, taps, stride, taps // 2, **options)


class TimeFilter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.r, self.g, self.b = (conv(1, 4, 63) for _ in range(3))
        self.position, self.depthwise = conv(4, 4, 3, groups=4), conv(4, 4, 7, groups=4)
        self.pointwise = conv(4, 4)
        self.query, self.key, self.value, self.gate = (conv(4, 4, bias=False) for _ in range(4))
        self.mlp = nn.Sequential(conv(4, 8), nn.GELU(), nn.Dropout(0.1), conv(8, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = x.unsqueeze(1)
        h1 = self.r(x) * self.g(x) + self.b(x**2)
        h1 = h1 + self.position(h1)
        h2 = self.pointwise(self.depthwise(h1))
        q, k, v = F.elu(self.query(h2)) + 1, F.elu(self.key(h2)) + 1, self.value(h2)
        attended = (v @ k.mT) @ q / (k.sum(2).unsqueeze(1) @ q + 1e-6)
        return self.mlp(attended * F.silu(self.gate(h2)) + h1).squeeze(1)


class FrequencyFilter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.Parameter(torch.full((3, 2, 1), 0.1))
        self.spectral = conv(1, 1, 5, bias=False)
        self.bands = nn.ModuleList(conv(2, 2, 5, groups=2, bias=False) for _ in range(3))
        self.bank = torch.tensor(pywt.Wavelet("db4").filter_bank).unsqueeze(1)

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(x, norm="ortho")
        amplitude = low = spectrum.abs().unsqueeze(1)
        levels = []
        for convolution, scale in zip(self.bands, self.scales, strict=True):
            bands = F.conv1d(F.pad(low, (6, 7)), self.bank[:2].flip(2), stride=2)
            levels.append((convolution(bands) * scale, low.shape[2]))
            low = bands[:, :1]
        rebuilt = 0
        for bands, n in reversed(levels):
            bands = torch.cat([bands[:, :1] + rebuilt, bands[:, 1:]], 1)
            rebuilt = F.conv_transpose1d(bands, self.bank[2:], stride=2, padding=6)[..., :n]
        filtered = (self.spectral(amplitude) + rebuilt).squeeze(1)
        return torch.fft.irfft(filtered * torch.sgn(spectrum), x.shape[1], norm="ortho")


class Physics(nn.Module):
    def __init__(self, strength: float) -> None:
        super().__init__()
        self.strength = strength
        self.exponents = nn.Parameter(torch.tensor([1.0, 3.0]).expm1().log())
        self.register_buffer("average", torch.tensor([-3.0, math.log(4)]))

    def forward(self, h4: Tensor, y: Tensor) -> Tensor:
        pieces = h4.unflatten(1, (8, -1))
        centred = pieces - pieces.mean(2, keepdim=True)
        variance = (centred**2).mean(2)
        kurtosis = (centred**4).mean(2) / variance**2
        kurtosis = (kurtosis * variance / variance.sum(1, keepdim=True)).sum(1)

        n = y.shape[1]
        one_sided = torch.zeros(n)
        one_sided[1 : n // 2], one_sided[n // 2] = 2, 1
        envelope = torch.fft.ifft(torch.fft.fft(y) * one_sided).abs()
        lines = torch.fft.rfft(envelope)[:, 1:].abs() * 2 / n
        p, q = F.softplus(self.exponents) + 1
        index = ((lines**q).sum(1) ** (1 / q) / (lines**p).sum(1) ** (1 / p)).log()

        terms = -torch.stack([kurtosis.mean(), index.mean()])
        if self.training:
            self.average = 0.9 * self.average + 0.1 * terms.detach()
        return self.strength * ((self.average / 10).softmax(0) * terms).sum()


class KANBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kan = PlainKANLinear(kan.KANLinear(24, 24))
        self.mix = nn.Sequential(
            conv(24, 24, 3, groups=24, bias=False), nn.BatchNorm1d(24), nn.ReLU()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(self.kan(x.mT).mT)


class TFPNet(nn.Module):
    def __init__(self, n_classes: int, strength: float) -> None:
        super().__init__()
        self.time_filter, self.frequency_filter = TimeFilter(), FrequencyFilter()
        self.physics, self.classifier = Physics(strength), nn.Sequential()
        for shape in (1, 16, 63, 4), (16, 24, 15), (24, 24, 9), (24, 24, 5):
            norm = nn.BatchNorm1d(shape[1])
            self.classifier.extend([conv(*shape, bias=False), norm, nn.ReLU(), nn.MaxPool1d(2)])
        self.classifier.extend([KANBlock(), KANBlock(), nn.AdaptiveAvgPool1d(1), nn.Flatten()])
        self.classifier.append(nn.Linear(24, n_classes))

    def forward(self, x: Tensor) -> Tensor:
        return self.classifier(self.frequency_filter(self.time_filter(x)).unsqueeze(1))

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        h4 = self.time_filter(x)
        y = self.frequency_filter(h4)
        return F.cross_entropy(self.classifier(y.unsqueeze(1)), target) + self.physics(h4, y)


def plain(ours: tfpnet.TFPNet) -> TFPNet:
    """The same network and weights. Both list their parameters in the same order."""
    twin = TFPNet(ours.head.out_features, ours.physics.used[0].item())
    for (name, mine), theirs in zip(ours.named_parameters(), twin.parameters(), strict=True):
        kept = mine.mT if name.endswith("spline_weight") else mine
        theirs.data.copy_(kept.detach())
    return twin
