"""Classifying with each paper's model, and with Sparrow, against its stock layers."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from bearingdx.experiment import preset
from bearingdx.experiment.trained import build, infer
from benchmarks.harness import Ratio, race

WINDOWS = 2048

MODELS = {
    "CNN-1D-KAN": ["cnn_kan"],
    "GhostNet": ["ghostnet"],
    "RCDAE-CNN-Transformer": ["rcdae", "cnn_transformer"],
    "TFPNet": ["tfpnet"],
    "Sparrow": ["sparrow"],
}


@torch.no_grad()
def _plain(model: nn.Module, x: Tensor) -> Tensor:
    return torch.cat([model(part) for part in x.split(64)])


def rows() -> Iterator[Ratio]:
    for title, names in MODELS.items():
        spec, parts = preset(names[0]), [build(preset(name), 10) for name in names]
        ours = nn.Sequential(*parts) if len(parts) > 1 else parts[0]
        x = torch.rand(WINDOWS, 8, 128) if spec.features else torch.randn(WINDOWS, spec.window)
        torch.testing.assert_close(infer(ours, x[:99]), _plain(ours, x[:99]), rtol=1e-3, atol=1e-4)
        yield Ratio(title, "", *race(partial(infer, ours, x), partial(_plain, ours, x)))
