"""Every fast network gives what the same network gives in plain PyTorch."""

import pytest
import torch

from bearingdx.experiment import preset
from bearingdx.experiment.method import denoises
from bearingdx.experiment.trained import build
from benchmarks.plain.networks import TWINS, loss


@pytest.mark.parametrize("name", TWINS)
def test_scores_loss_and_gradients_are_the_twins(name):
    spec = preset(name, window=768)
    ours = build(spec, 4)
    twin = TWINS[name](ours)
    for layer in (*ours.modules(), *twin.modules()):
        if isinstance(layer, torch.nn.Dropout):
            layer.p = 0
    x = torch.rand(5, 14, 128) if spec.features else torch.randn(5, 768)
    target = x.tanh() if denoises(spec) else torch.arange(5) % 4
    losses = ours.loss(x, target), loss(twin, x, target)
    torch.testing.assert_close(*losses, rtol=1e-3, atol=0)
    sum(losses).backward()
    sizes = [torch.cat([p.grad.flatten() for p in n.parameters()]).norm() for n in (ours, twin)]
    torch.testing.assert_close(*sizes, rtol=0.02, atol=0)
    with torch.no_grad():  # after a pass in training, so the running statistics count too
        for batch in (x, x[:1]):
            torch.testing.assert_close(ours.eval()(batch), twin.eval()(batch), rtol=1e-3, atol=1e-4)
