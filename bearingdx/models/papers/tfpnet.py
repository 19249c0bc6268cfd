"""TFPNet (Li, Cheng and Dong 2025): two learnt filters, two physics losses, a CNN and a DeepKAN.

The paper gives no layer sizes. These meet its Table 4: 27,400 parameters and 4.96 M operations.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.errors import UserError, check_choice
from bearingdx.models.kan import KANLinear
from bearingdx.models.layers import NormReLU, TimeMean, same_conv
from bearingdx.models.network import Network
from bearingdx.models.papers.tfp_filters import FrequencyFilter, TimeFilter
from bearingdx.models.papers.tfp_losses import (
    BalancedLoss,
    PhysicsLoss,
    concentration,
    envelope_spectrum,
    weighted_kurtosis,
)

WIDTH = 24
ABLATIONS = ("NoTime", "NoFreq", "NoAK", "NoG", "NoAKG", "CNN", "Transformer", "ResNet")


def _stage(convolution: nn.Conv1d) -> nn.Sequential:
    return nn.Sequential(convolution, NormReLU(convolution.out_channels, pool=2))


def _conv(n_in: int, taps: int) -> nn.Conv1d:
    return same_conv(n_in, WIDTH, taps, bias=False)


class KANBlock(nn.Module):
    """A KAN layer at each time step, then depthwise convolution, batch norm and ReLU."""

    def __init__(self) -> None:
        super().__init__()
        self.kan = KANLinear(WIDTH, WIDTH)
        depthwise = nn.Conv1d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH, bias=False)
        self.mix = nn.Sequential(depthwise, NormReLU(WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(self.kan(x.mT).mT)


class ResidualBlock(nn.Module):
    """ResNet's basic block, followed by pooling."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _conv(WIDTH, 7), NormReLU(WIDTH), _conv(WIDTH, 7), nn.BatchNorm1d(WIDTH)
        )
        self.pool = nn.MaxPool1d(2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.pool(x + self.body(x)))


class PatchTransformer(nn.Module):
    """Three Transformer layers over patches of 64 samples."""

    def __init__(self, n_samples: int) -> None:
        super().__init__()
        self.patches = nn.Linear(64, WIDTH)
        self.position = nn.Parameter(0.02 * torch.randn(n_samples // 64, WIDTH))
        layers = (
            nn.TransformerEncoderLayer(WIDTH, 2, 5 * WIDTH, 0.0, batch_first=True, norm_first=True)
            for _ in range(3)
        )
        self.encoder = nn.Sequential(*layers, nn.LayerNorm(WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        return self.encoder(self.patches(x[:, 0].unfold(1, 64, 64)) + self.position).mT


def _classifier(ablation: str, n_samples: int) -> nn.Sequential:
    """The CNN and DeepKAN, or what an ablation puts in their place, at about the same size."""
    if ablation == "Transformer":
        return nn.Sequential(PatchTransformer(n_samples), TimeMean())
    if ablation == "ResNet":
        stem = _stage(same_conv(1, WIDTH, 63, 4, bias=False))
        return nn.Sequential(stem, *(ResidualBlock() for _ in range(3)), TimeMean())
    cnn = same_conv(1, 16, 63, 4, bias=False), _conv(16, 15), _conv(WIDTH, 9), _conv(WIDTH, 5)
    deep_kan = [] if ablation == "CNN" else [KANBlock(), KANBlock()]
    return nn.Sequential(*map(_stage, cnn), *deep_kan, TimeMean())


class TFPNet(Network, name="tfpnet"):
    """The whole network, or one of the paper's eight ablations.

    Parameters
    ----------
    ablation : str
        ``"none"``, or one of `ABLATIONS`.
    strength : float
        The sum of the two physics losses' weights. Values above the default validated worse on
        JNU. `balanced` losses need more: there, at 0.3, each gives the filters a gradient about a
        tenth the size of the cross-entropy's.
    balanced : bool
        Whether to read the physics losses as `BalancedLoss` does, and not as `PhysicsLoss`.
    mask_per_window : bool
        Whether dropout draws a mask for each window. One for the whole batch is quicker.

    References
    ----------
    Li, Cheng and Dong (2025), Fault detection and diagnosis of rolling bearings in automated
    container terminals using time-frequency domain filters and CNN-KAN. doi:10.3390/systems13090796
    """

    title = "TFPNet"
    fast_layers = True

    def __init__(
        self,
        n_classes: int,
        n_samples: int,
        ablation: str = "none",
        strength: float = 0.001,
        balanced: bool = False,
        mask_per_window: bool = False,
    ) -> None:
        super().__init__()
        check_choice("ablation", ablation, ("none", *ABLATIONS))
        if n_samples < 64:
            raise UserError(f"TFPNet needs windows of 64 samples or more, not {n_samples}.")
        self.time_filter = (
            nn.Identity() if ablation == "NoTime" else TimeFilter(mask_per_window=mask_per_window)
        )
        self.frequency_filter = nn.Identity() if ablation == "NoFreq" else FrequencyFilter()
        kurtosis = ablation not in ("NoAK", "NoAKG")
        envelope = ablation not in ("NoG", "NoAKG")
        self.physics = (BalancedLoss if balanced else PhysicsLoss)(kurtosis, envelope, strength)
        self.classifier = _classifier(ablation, n_samples)
        self.head = nn.Linear(WIDTH, n_classes)

    def stages(self, x: Tensor) -> dict[str, Tensor]:
        """The windows as they come in, and after each filter."""
        after_time = self.time_filter(x)
        return {"input": x, "time": after_time, "frequency": self.frequency_filter(after_time)}

    def embed(self, x: Tensor) -> Tensor:
        return self.classifier(self.stages(x)["frequency"].unsqueeze(1))

    def loss(self, x: Tensor, target: Tensor) -> Tensor:
        _, after_time, after_frequency = self.stages(x).values()
        scores = self.head(self.classifier(after_frequency.unsqueeze(1)))
        return F.cross_entropy(scores, target) + self.physics(after_time, after_frequency)

    def learning_rates(self) -> dict[str, float]:
        # The rate for quadratic terms is their authors'. It also slows the drift of p and q
        # to p = q, where the envelope loss is zero for every signal.
        return {"slow_": 0.03}

    def measure(self, x: Tensor) -> dict[str, Tensor]:
        fixed = x.new_tensor([2, 4])  # p and q: the same for all runs
        found = {}
        for stage, signal in self.stages(x).items():
            found[f"kurtosis_{stage}"] = weighted_kurtosis(signal)
            found[f"sparsity_{stage}"] = concentration(envelope_spectrum(signal), fixed).exp()
        return found | {name: value.expand(len(x)) for name, value in self.physics.learnt().items()}

    def epoch_figures(self) -> dict[str, float]:
        figures = {name: value.item() for name, value in self.physics.learnt().items()}
        figures["loss_kurtosis"], figures["loss_envelope"] = self.physics.average.tolist()
        return figures
