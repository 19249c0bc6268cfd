"""The time and spectrum CNN-Transformer of Chen et al. (2025). The paper gives no sizes."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.baselines.plain_cnn import SAMPLES_PER_TOKEN, WIDTH, Classifier, convolutions
from bearingdx.models.layers import Linear

HEADS = 4


class Attention(nn.Module):
    """Multi-head attention (Eq. 8) of one sequence of tokens to another, or to itself."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key_value = Linear(WIDTH, WIDTH), Linear(WIDTH, 2 * WIDTH)
        self.out = Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        query = self.query(x).unflatten(2, (HEADS, -1)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(2, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if x.is_cuda:  # one kernel there, but slow on a CPU for so few tokens
            heads = F.scaled_dot_product_attention(query, key, value)
        else:
            heads = (query / query.shape[-1] ** 0.5 @ key.mT).softmax(-1) @ value
        return self.out(heads.transpose(1, 2).flatten(2))


class Branch(nn.Module):
    """Convolutions that make one token of each 32 values, then a Transformer encoder layer."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.convolutions, self.attention = convolutions(), Attention()
        self.position = nn.Parameter(0.5 * torch.randn(length // SAMPLES_PER_TOKEN, WIDTH))
        self.feed_forward = nn.Sequential(
            Linear(WIDTH, 2 * WIDTH), nn.ReLU(), Linear(2 * WIDTH, WIDTH)
        )
        self.norm_1, self.norm_2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.convolutions(x).mT + self.position
        tokens = self.norm_1(tokens + self.attention(tokens, tokens))
        return self.norm_2(tokens + self.feed_forward(tokens))


class CNNTransformer(Classifier, name="cnn_transformer"):
    """A branch for the window and one for its magnitude spectrum; time queries frequency."""

    title = "CNN-Transformer"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, WIDTH)
        self.time, self.spectrum = Branch(n_samples), Branch(n_samples // 2)
        self.cross = Attention()

    def embed(self, x: Tensor) -> Tensor:
        magnitude = torch.fft.rfft(x.float(), norm="ortho")[:, 1:].abs()
        time = self.time(x)
        return (time + self.cross(time, self.spectrum(magnitude))).mean(1)


class CAECNNTransformer(CNNTransformer, name="cae_cnn_transformer"):
    """The classifier behind a plain autoencoder, which `preset` adds as the pretrained part."""

    title = "CAE-CNN-Transformer"


class RCDAECNNTransformer(CNNTransformer, name="rcdae_cnn_transformer"):
    """The paper's model: the classifier behind an RCDAE, which `preset` adds likewise."""

    title = "RCDAE-CNN-Transformer"
