"""The baselines that are more than a chain of layers, and Sparrow. Each copies one of ours."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models import sparrow
from bearingdx.models.baselines import csst_net, laplace_wkn, ma1dcnn
from benchmarks.plain.layers import plain


class CNNBiLSTM(nn.Module):
    def __init__(self, ours: nn.Module) -> None:
        super().__init__()
        self.head, self.body, self.lstm = map(plain, (ours.head, ours.body, ours.lstm))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(self.body(x).transpose(1, 2))[0].mean(1))


class SameConv(nn.Module):
    def __init__(self, ours: nn.Module) -> None:
        super().__init__()
        self.convolution = plain(ours)

    def forward(self, x: Tensor) -> Tensor:
        return self.convolution(x)[..., : -(-x.shape[2] // self.convolution.stride[0])].relu()


class JointAttention(nn.Module):
    def __init__(self, ours: nn.Module) -> None:
        super().__init__()
        self.features = SameConv(ours.features)
        self.moments, self.channels = plain(ours.moments), plain(ours.channels)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.moments(x.transpose(1, 2)).sigmoid().view(len(x), 1, -1)
        x = x + self.features(x) * weights
        return x + x * self.channels(x).sigmoid()[..., None]


def ma1d_cnn(ours: nn.Module) -> nn.Module:
    kinds = {ma1dcnn.SameConv: SameConv, ma1dcnn.JointAttention: JointAttention}
    return nn.Sequential(*(kinds.get(type(part), plain)(part) for part in [*ours.body, ours.head]))


class ShrinkageUnit(nn.Module):
    def __init__(self, ours: nn.Module) -> None:
        super().__init__()
        self.body, self.share, self.shortcut = map(plain, (ours.body, ours.share, ours.shortcut))

    def forward(self, x: Tensor) -> Tensor:
        u = self.body(x)
        size = u.abs()
        mean = size.mean(2)
        return self.shortcut(x) + u.sign() * (size - (mean * self.share(mean))[..., None]).relu()


def drsn(ours: nn.Module) -> nn.Module:
    stem, *units, norm, mean = ours.body
    layers = plain(stem), *map(ShrinkageUnit, units), plain(norm), plain(mean), plain(ours.head)
    return nn.Sequential(nn.Unflatten(1, (1, -1)), *layers)


class LaplaceWKN(nn.Module):
    def __init__(self, ours: laplace_wkn.LaplaceWKN) -> None:
        super().__init__()
        self.wavelets = deepcopy(ours.wavelets)  # only to make the kernels
        pool = nn.AdaptiveMaxPool1d(25), nn.Flatten()
        self.rest = nn.Sequential(plain(ours.body), *pool, plain(ours.dense), plain(ours.head))

    def forward(self, x: Tensor) -> Tensor:
        return self.rest(F.conv1d(x[:, None, 1:], self.wavelets.kernels().flip(1)[:, None]))


class ShuffleBlock(nn.Module):
    def __init__(self, ours: csst_net.ShuffleBlock) -> None:
        super().__init__()
        parts = ours.local, ours.widen, ours.narrow, ours.attention
        local, widen, narrow, self.attention = map(plain, parts)
        self.path = nn.Sequential(local, widen, nn.GELU(), nn.ChannelShuffle(4), narrow)

    def forward(self, x: Tensor) -> Tensor:
        y = self.path(x)
        return x + y * self.attention(torch.stack([y.mean(1), y.amax(1)], 1)).sigmoid()


class CSSTNet(nn.Module):
    def __init__(self, ours: csst_net.CSSTNet) -> None:
        super().__init__()
        self.bank, self.top = ours.scalogram.bank, deepcopy(ours)
        for i, layer in enumerate(ours.stages):
            shuffles = isinstance(layer, csst_net.ShuffleBlock)
            self.top.stages[i] = ShuffleBlock(layer) if shuffles else plain(layer)
        self.top.scalogram = nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        size, bins = self.bank.shape
        spectrum = torch.fft.rfft(x, norm="ortho")[:, None, :bins]
        rows = torch.fft.ifft(spectrum * self.bank, size * -(-bins // size), norm="forward")
        rms = rows.abs().square().unflatten(2, (size, -1)).mean(3).sqrt()
        level = 4 * rms / (1 + rms)
        return self.top(torch.stack([1.5 - (level - c).abs() for c in (3, 2, 1)], 1).clamp(0, 1))


class Sparrow(nn.Module):
    def __init__(self, ours: sparrow.Sparrow) -> None:
        super().__init__()
        self.convolutions = plain(ours.views[1].layers)
        self.voters, self.head = nn.ModuleList(map(plain, ours.voters)), plain(ours.head)
        self.taper, self.rungs, self.solo = ours.views[1].taper, ours.rungs, ours.solo

    def views(self, x: Tensor) -> list[Tensor]:
        spectrum = torch.fft.rfft(x, 2 * x.shape[1])[:, 1:].abs() ** 2 / x.shape[1]
        tones = (F.adaptive_avg_pool1d(spectrum, 1024) + 0.3).log()

        frames = torch.stft(x, 32, 8, window=self.taper, center=False, return_complex=True)
        found = self.convolutions((frames.abs() ** 2 + 0.3).log())
        knocks = torch.cat([found.mean(2), found.amax(2)], 1)

        n = x.shape[1] // 16
        bands = torch.fft.rfft(x)[:, 1 : 8 * n + 1].unflatten(1, (8, n))
        envelopes = torch.fft.ifft(bands, 2 * n).abs()
        envelopes = envelopes - envelopes.mean(2, keepdim=True)
        lines = torch.fft.rfft(envelopes, 4 * n)[..., 1 : n + 1].abs() ** 2 + 1e-20
        lines = lines / lines.log().mean(2, keepdim=True).exp()
        return [tones, knocks, F.adaptive_max_pool1d(lines.mean(1), 128).log()]

    def votes(self, x: Tensor) -> list[Tensor]:
        x = x - x.mean(1, keepdim=True)
        rms = x.square().mean(1, keepdim=True).sqrt() + 1e-6
        loudness = torch.tanh(2 * (rms.log() - self.rungs))
        parts = zip(self.views(x / rms), self.voters, self.head.weight.chunk(3, 1), strict=True)
        return [voter(torch.cat([view, loudness], 1)) @ w.T for view, voter, w in parts]

    def forward(self, x: Tensor) -> Tensor:
        return sum(self.votes(x)) + self.head.bias

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        votes = self.votes(x)
        together, *alone = (
            F.cross_entropy(scores, target, label_smoothing=0.05)
            for scores in [sum(votes) + self.head.bias, *votes]
        )
        return together + self.solo * sum(alone) / 3
