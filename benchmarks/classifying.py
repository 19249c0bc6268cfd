"""Classifying with each paper's model, and with Sparrow, against its stock layers.

Each side is given what the network reads: windows, or GhostNet's kurtograms.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from bearingdx.experiment import preset, to_onnx
from bearingdx.experiment.runtime import AT_ONCE
from bearingdx.experiment.trained import Trained, build, infer
from benchmarks.harness import Row, race, with_mean

MODELS = ("cnn_kan", "ghostnet", "rcdae_cnn_transformer", "tfpnet", "sparrow")
MANY = 10_000
PEER = "plain PyTorch"
PEERS_BATCH = 64


@torch.no_grad()
def _plain(model: nn.Module, x: Tensor) -> Tensor:
    return torch.cat([model(part) for part in x.split(PEERS_BATCH)]).softmax(1)


def _by_onnx(session: onnxruntime.InferenceSession, x: Tensor) -> np.ndarray:
    name = session.get_inputs()[0].name
    return np.concatenate([session.run(None, {name: some.numpy()})[0] for some in x.split(AT_ONCE)])


def _one_and_many(name: str) -> tuple[Row, Row, Row]:
    spec = preset(name, scaling="none")
    denoiser = spec.pretrained and build(spec.pretrained, 10).eval()
    trained = Trained(spec, build(spec, 10).eval(), list("0123456789"), 12_000, denoiser=denoiser)
    network = nn.Sequential(denoiser, trained.model) if denoiser else trained.model
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(trained), options)
    x = torch.rand(MANY, 8, 128) if spec.features else torch.randn(MANY, spec.window)
    ways = (
        partial(_by_onnx, session),
        lambda x: infer(network, x).softmax(1),
        partial(_plain, network),
    )
    for way in ways[:2]:
        np.testing.assert_allclose(way(x[:99]), ways[2](x[:99]), atol=1e-4)

    title = trained.model.title
    one = race(partial(ways[0], x[:1]), partial(ways[2], x[:1]))
    by_onnx, by_torch, plain = race(*(partial(way, x) for way in ways), long_s=1)
    return (
        Row(f"{title}, one window, ONNX Runtime", PEER, *one),
        Row(f"{title}, {MANY:,} windows, fast layers", PEER, by_torch, plain),
        Row(f"{title}, {MANY:,} windows, ONNX Runtime", PEER, by_onnx, plain),
    )


def rows() -> Iterator[Row]:
    one, by_torch, by_onnx = zip(*map(_one_and_many, MODELS), strict=True)
    yield from with_mean(one, "Classifying one window, in ONNX Runtime")
    yield from with_mean(by_torch, f"Classifying {MANY:,} windows, with the fast layers")
    yield from by_onnx
