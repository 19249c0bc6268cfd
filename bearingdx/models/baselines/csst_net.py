"""CSST-Net (Wang, Xiong and Tan 2025): a CNN and a Transformer layer on Morlet scalograms."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import UserError
from bearingdx.models.network import Network

WIDTHS = 3, 12, 24, 48, 96, 192
GROUPS = 4


class Scalogram(nn.Module):
    """Windows (batch, n) as colour images (batch, 3, size, size) of their Morlet transform."""

    bank: Tensor

    def __init__(self, n_samples: int, size: int) -> None:
        super().__init__()
        centres = torch.logspace(math.log10(0.004), math.log10(0.45), size)  # cycles per sample
        frequencies = torch.arange(n_samples // 2) / n_samples
        bank = (-0.5 * (6 * (frequencies / centres.unsqueeze(1) - 1)) ** 2).exp()
        # Unit gain for white noise in every row. The far tails would be slow, subnormal numbers.
        self.register_buffer("bank", F.normalize(F.threshold(bank, 1e-9, 0)), persistent=False)

    def amplitudes(self, x: Tensor) -> Tensor:
        """The transform's RMS over each pixel, shape (batch, frequency, time)."""
        size, bins = self.bank.shape
        per_pixel = (bins + size - 1) // size
        spectrum = torch.fft.rfft(x, norm="ortho")[:, None, :bins]
        rows = torch.fft.ifft(spectrum * self.bank, size * per_pixel, norm="forward")
        pixels = torch.view_as_real(rows).reshape(-1, size, size, 2 * per_pixel)
        return torch.linalg.vector_norm(pixels, dim=3) / math.sqrt(per_pixel)

    def forward(self, x: Tensor) -> Tensor:
        amplitude = self.amplitudes(x).unsqueeze(3)
        level = 4 * amplitude / (1 + amplitude)
        colours = 1.5 - (level - torch.arange(3, 0, -1, device=x.device)).abs()  # blue to red
        return colours.clamp(0, 1).permute(0, 3, 1, 2)


class ShuffleBlock(nn.Module):
    """Depthwise and shuffled group convolutions, gated by spatial attention, with a skip."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Conv2d(width, width, 5, padding=2, groups=width), nn.BatchNorm2d(width)
        )
        self.widen = nn.Conv2d(width, 4 * width, 1, groups=GROUPS)
        self.narrow = nn.Conv2d(4 * width, width, 1, groups=GROUPS)
        self.attention = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        y = F.gelu(self.widen(self.local(x)))
        y = self.narrow(F.channel_shuffle(y, GROUPS))
        summary = torch.cat([y.mean(1, keepdim=True), y.max(1, keepdim=True).values], 1)
        return x + y * self.attention(summary).sigmoid()


class CSSTNet(Network, name="csst_net"):
    """Five halving stages, one Transformer layer and a dense layer, on images of side `size`.

    Parameters
    ----------
    size : int
        In pixels; a multiple of 32.

    References
    ----------
    Wang, Xiong and Tan (2025), A high-precision aeroengine bearing fault diagnosis based on spatial
    enhancement convolution and vision Transformer. doi:10.1109/TIM.2024.3502884
    """

    title = "CSST-Net"
    mixed_precision = True
    fast_layers = True

    def __init__(self, n_classes: int, n_samples: int, size: int = 224) -> None:
        super().__init__()
        if size < 32 or size % 32:
            raise UserError(f"CSST-Net's image size must be a multiple of 32, not {size}.")
        self.scalogram = Scalogram(n_samples, size)
        self.stages = nn.Sequential()
        width = WIDTHS[-1]
        for n_in, n_out in pairwise(WIDTHS):
            self.stages.extend([nn.Conv2d(n_in, n_out, 2, 2), nn.BatchNorm2d(n_out)])
            self.stages.append(ShuffleBlock(n_out) if n_out < width else nn.Identity())
        self.tokens = nn.Linear(width, width)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.position = nn.Parameter(0.02 * torch.randn((size // 32) ** 2 + 1, width))
        self.encoder = nn.TransformerEncoderLayer(
            width, 8, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
        )
        self.dense = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 64), nn.GELU())
        self.head = nn.Linear(64, n_classes)

    def embed(self, x: Tensor) -> Tensor:
        tokens = self.tokens(self.stages(self.scalogram(x)).flatten(2).mT)
        tokens = torch.cat([self.class_token.expand(x.shape[0], -1, -1), tokens], 1)
        return self.dense(self.encoder(tokens + self.position)[:, 0])
