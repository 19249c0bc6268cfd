"""TFPNet's two physics losses, and the rule that weighs them. Signals are (batch, n)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.papers.tfp_filters import EPSILON, magnitude

SEGMENTS = 8
NEWEST = 0.1  # the latest batch's share of a moving average
SMALLEST_GAP = 1  # between p and q, in `BalancedLoss`


def weighted_kurtosis(x: Tensor, segments: int = SEGMENTS) -> Tensor:
    """Eq. 21 to 23: the kurtosis of each segment, weighted by its share of the variance."""
    pieces = x[:, : x.shape[1] // segments * segments].unflatten(1, (segments, -1))
    squares = (pieces - pieces.mean(2, keepdim=True)).square()
    variance = squares.mean(2) + EPSILON**2
    return (squares.square().mean(2) / variance).sum(1) / variance.sum(1)


def envelope_spectrum(x: Tensor) -> Tensor:
    """Eq. 24: the amplitude spectrum of the Hilbert envelope, without its line at 0 Hz."""
    n = x.shape[1]
    x = x - x.mean(1, keepdim=True)
    quadrature = torch.fft.irfft(F.pad(torch.fft.rfft(x)[:, 1 : (n + 1) // 2] * -1j, (1, 0)), n)
    lines = torch.fft.rfft(magnitude(x, quadrature))[:, 1:] * (2 / n)
    return magnitude(lines.real, lines.imag)


def concentration(spectrum: Tensor, exponents: Tensor) -> Tensor:
    """Eq. 25 as a ratio of norms, ``log(|E|_q / |E|_p)`` for p < q: 0 for one line, else less.

    As printed, the norms are raised to q and to p, and amplifying the signal would raise the index.
    """
    log_norms = (spectrum.log().unsqueeze(1) * exponents.unsqueeze(1)).logsumexp(2) / exponents
    return -log_norms.diff().abs().squeeze(1)  # the same whichever exponent has grown the larger


class PhysicsLoss(nn.Module):
    """Eq. 31 to 33. The term whose moving average is higher gets the larger weight.

    A term that is switched off leaves the other's weight as it was.
    """

    average: Tensor
    used: Tensor
    temperature = 10  # at 1 the kurtosis term, being several units lower, would get no weight

    def __init__(self, kurtosis: bool, envelope: bool, strength: float) -> None:
        super().__init__()
        self.slow_exponents = nn.Parameter(torch.tensor([1.0, 3.0]).expm1().log())  # p = 2, q = 4
        self.register_buffer(
            "used", strength * torch.tensor([kurtosis, envelope]), persistent=False
        )
        # The averages start near the values of white noise.
        self.register_buffer("average", torch.tensor([-3.0, math.log(4)]))

    def exponents(self) -> Tensor:
        """Eq. 26 and 27: p and q."""
        return F.softplus(self.slow_exponents) + 1

    def weights(self) -> Tensor:
        """The weights of the kurtosis and envelope terms."""
        return (self.average / self.temperature).softmax(0) * self.used

    def terms(self, after_time: Tensor, after_frequency: Tensor) -> Tensor:
        """Eq. 31 and 32: the kurtosis and envelope losses, before their weights."""
        sparsity = concentration(envelope_spectrum(after_frequency), self.exponents())
        return -torch.stack([weighted_kurtosis(after_time), sparsity]).mean(1)

    def forward(self, after_time: Tensor, after_frequency: Tensor) -> Tensor:
        terms = self.terms(after_time, after_frequency)
        if self.training:
            self.average.lerp_(terms.detach(), NEWEST)
        return (self.weights() * terms).sum()

    def learnt(self) -> dict[str, Tensor]:
        """The exponents and the weights, by name."""
        values = torch.cat([self.exponents(), self.weights()])
        return dict(zip(["p", "q", "weight_kurtosis", "weight_envelope"], values, strict=True))


class BalancedLoss(PhysicsLoss):
    """A second reading of Eq. 31 to 33, in which neither term can switch itself or the other off.

    Each term is the logarithm of its index as a share of that logarithm's whole range: 1 for the
    flattest signal and 0 for a single spike or line. So the softmax compares like with like, and
    neither weight falls below 1 / (1 + e) of the sum. A kurtosis that has grown pulls no harder.
    Both exponents are learnt, but q stays above p.
    """

    temperature = 1

    def __init__(self, kurtosis: bool, envelope: bool, strength: float) -> None:
        super().__init__(kurtosis, envelope, strength)
        nn.init.constant_(self.slow_exponents, math.log(math.e - 1))  # p = 2, q = 4
        self.average.fill_(0.8)  # white noise gives about this for both

    def exponents(self) -> Tensor:
        """Eq. 26 for p, and the same rule for the gap up to q."""
        above_one, beyond_gap = F.softplus(self.slow_exponents)
        p = 1 + above_one
        return torch.stack([p, p + SMALLEST_GAP + beyond_gap])

    def terms(self, after_time: Tensor, after_frequency: Tensor) -> Tensor:
        one_spike = math.log(after_time.shape[1] // SEGMENTS)  # a kurtosis is below its count
        kurtosis = weighted_kurtosis(after_time).clamp_min(1)  # silence gives 0
        spectrum = envelope_spectrum(after_frequency)
        p, q = exponents = self.exponents()
        flat = (1 / q - 1 / p) * math.log(spectrum.shape[1])
        shares = [1 - kurtosis.log() / one_spike, concentration(spectrum, exponents) / flat]
        return torch.stack(shares).mean(1)
