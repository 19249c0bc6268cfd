"""Sparrow, the book's own model: three small views of a window, each with a vote."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import UserError, check_choice
from bearingdx.models.layers import NormReLU
from bearingdx.models.network import Network

WIDTH = 48
RUNGS = 32  # thresholds of loudness
SHORTEST = 256
FLOOR = 0.3  # of the mean power: below it a logarithm would magnify noise


def power(z: Tensor) -> Tensor:
    """The squared magnitude of complex numbers."""
    return z.real**2 + z.imag**2


class Tones(nn.Module):
    """Which frequencies are there: the log power spectrum."""

    size = 1024

    def forward(self, x: Tensor) -> Tensor:
        spectrum = power(torch.fft.rfft(x, 2 * x.shape[1])[:, 1:]) / x.shape[1]
        if x.shape[1] != self.size:
            spectrum = F.adaptive_avg_pool1d(spectrum, self.size)
        return (spectrum + FLOOR).log()


class Knocks(nn.Module):
    """What each impact is like: a short-time spectrum, and three convolutions along it."""

    size = 2 * WIDTH

    def __init__(self) -> None:
        super().__init__()
        self.taper = nn.Buffer(F.normalize(torch.hann_window(32), dim=0))
        self.layers = nn.Sequential()
        for n_in in (17, WIDTH, WIDTH):
            self.layers.extend([nn.Conv1d(n_in, WIDTH, 4, 2, bias=False), NormReLU(WIDTH)])

    def forward(self, x: Tensor) -> Tensor:
        frames = power(torch.fft.rfft(x.unfold(1, 32, 8) * self.taper))
        found = self.layers((frames + FLOOR).log().mT).mT
        return torch.cat([found.mean(1), found.amax(1)], 1)


class Rhythm(nn.Module):
    """How often the impacts come: the mean envelope spectrum of eight bands, up to fs / 32."""

    size = 128

    def forward(self, x: Tensor) -> Tensor:
        n = x.shape[1] // 16
        bands = torch.fft.rfft(x)[:, 1 : 8 * n + 1].unflatten(1, (8, n))
        envelopes = power(torch.fft.ifft(bands, 2 * n)).sqrt()
        envelopes = envelopes - envelopes.mean(2, keepdim=True)
        lines = power(torch.fft.rfft(envelopes, 4 * n)[..., 1 : n + 1]) + 1e-20
        lines = lines / lines.log().mean(2, keepdim=True).exp()  # a loud band counts no more
        return F.adaptive_max_pool1d(lines.mean(1), self.size).log()


VIEWS: dict[str, Any] = {"tones": Tones, "knocks": Knocks, "rhythm": Rhythm}


def voter(n_in: int) -> nn.Sequential:
    """Two dense layers, on standardised inputs."""
    layers = nn.Sequential(nn.BatchNorm1d(n_in, affine=False), nn.Dropout(0.1))
    for n in (n_in, WIDTH):
        layers.extend([nn.Linear(n, WIDTH, bias=False), nn.BatchNorm1d(WIDTH), nn.ReLU()])
    return layers


class Sparrow(Network, name="sparrow"):
    """The sum of three views' class scores. Its size does not depend on the window's length.

    Parameters
    ----------
    without : str, optional
        A view to leave out.
    solo : float
        The weight of the loss that makes each view classify on its own.
    """

    title = "Sparrow"

    def __init__(
        self, n_classes: int, n_samples: int, without: str | None = None, solo: float = 5.0
    ) -> None:
        super().__init__()
        check_choice("view", without, (None, *VIEWS))
        if n_samples < SHORTEST:
            raise UserError(f"Sparrow needs windows of at least {SHORTEST} samples.")
        self.views = nn.ModuleList(view() for name, view in VIEWS.items() if name != without)
        self.voters = nn.ModuleList(voter(v.size + RUNGS) for v in self.views)  # type: ignore
        self.head: nn.Linear = nn.Linear(WIDTH * len(self.views), n_classes)
        self.rungs = nn.Buffer(torch.linspace(-3, 1.5, RUNGS))
        self.solo = solo

    def embed(self, x: Tensor) -> Tensor:
        x = x - x.mean(1, keepdim=True)
        rms = x.square().mean(1, keepdim=True).sqrt() + 1e-6
        # Loudness, as a row of soft thresholds. It is constant if each window was standardised.
        loudness = torch.tanh(2 * (rms.log() - self.rungs))
        x = x / rms
        pairs = zip(self.views, self.voters, strict=True)
        return torch.cat([vote(torch.cat([view(x), loudness], 1)) for view, vote in pairs], 1)

    def votes(self, x: Tensor) -> Tensor:
        """Each view's class scores, shape (batch, views, classes)."""
        parts = (t.unflatten(1, (-1, WIDTH)) for t in (self.embed(x), self.head.weight))
        return torch.einsum("bvf,cvf->bvc", *parts)

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        votes = self.votes(x)
        each = target.repeat_interleave(len(self.views))
        together = F.cross_entropy(votes.sum(1) + self.head.bias, target, label_smoothing=0.05)
        alone = F.cross_entropy(votes.flatten(0, 1), each, label_smoothing=0.05)
        return together + self.solo * alone
