"""The time and spectrum CNN-Transformer of Chen et al. (2025). The paper gives no sizes."""

import torch
from torch import Tensor, nn

from bearingdx.models.baselines.plain_cnn import SAMPLES_PER_TOKEN, WIDTH, Classifier, convolutions

HEADS = 4


class Attention(nn.Module):
    """Multi-head attention (Eq. 8) of one sequence of tokens to another, or to itself."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        query = self.query(x).unflatten(2, (HEADS, -1)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(2, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = (query / query.shape[-1] ** 0.5 @ key.mT).softmax(-1) @ value
        return self.out(heads.transpose(1, 2).flatten(2))


class Branch(nn.Module):
    """Convolutions that make one token of each 32 values, then a Transformer encoder layer."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.convolutions = convolutions()
        self.attention = Attention()
        self.position = nn.Parameter(0.5 * torch.randn(length // SAMPLES_PER_TOKEN, WIDTH))
        self.feed_forward = nn.Sequential(
            nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.norm_1 = nn.LayerNorm(WIDTH)
        self.norm_2 = nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.convolutions(x).mT + self.position
        tokens = self.norm_1(tokens + self.attention(tokens, tokens))
        return self.norm_2(tokens + self.feed_forward(tokens))


class CNNTransformer(Classifier, name="cnn_transformer"):
    """A branch for the window and one for its magnitude spectrum; time queries frequency.

    References
    ----------
    Chen et al. (2025), Research on loosening fault diagnosis method of escalator drive mainframe
    anchor bolts based on improved high-strength denoising RCDAE model. doi:10.3390/s25175219
    """

    title = "CNN-Transformer"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, WIDTH)
        self.time = Branch(n_samples)
        self.spectrum = Branch(n_samples // 2)
        self.cross = Attention()

    def embed(self, x: Tensor) -> Tensor:
        magnitude = torch.fft.rfft(x, norm="ortho")[:, 1:].abs()
        time = self.time(x)
        return (time + self.cross(time, self.spectrum(magnitude))).mean(1)


class CAECNNTransformer(CNNTransformer, name="cae_cnn_transformer"):
    """The classifier behind a plain autoencoder, which `preset` adds as the pretrained part.

    References
    ----------
    Chen et al. (2025), Sensors. doi:10.3390/s25175219
    """

    title = "CAE-CNN-Transformer"


class RCDAECNNTransformer(CNNTransformer, name="rcdae_cnn_transformer"):
    """The paper's model: the classifier behind an RCDAE, which `preset` adds likewise.

    References
    ----------
    Chen et al. (2025), Sensors. doi:10.3390/s25175219
    """

    title = "RCDAE-CNN-Transformer"
