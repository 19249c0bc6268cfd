"""Every network is ordinary PyTorch: it can be traced, exported and hooked."""

import pytest
import torch

from bearingdx.experiment import preset
from bearingdx.experiment.trained import build
from bearingdx.models import model_class
from bearingdx.models.custom import Estimator
from bearingdx.models.index import packaged

NETWORKS = [name for name in packaged() if not issubclass(model_class(name), Estimator)]


@pytest.fixture(params=NETWORKS)
def network(request):
    """A model in evaluation mode, an input, and another of another batch size."""
    spec = preset(request.param, window=512)
    shape = (8, 128) if spec.features else (512,)
    model = build(spec, 4)
    x = torch.rand(5, *shape)
    for layer in model.modules():  # or a deep network's outputs would hardly depend on its input
        if hasattr(layer, "momentum"):
            layer.momentum = 1
    with torch.no_grad():
        model(x)
    return model.eval(), x[:2], x[2:]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_traced_and_exported_copies_give_the_same_outputs(network):
    model, example, other = network
    traced = torch.jit.trace(model, example, check_trace=False)
    any_batch = ({0: torch.export.Dim.DYNAMIC},)
    exported = torch.export.export(model, (example,), dynamic_shapes=any_batch).module()
    with torch.no_grad():
        wanted = model(other)
        assert not torch.allclose(wanted[0], wanted[1], rtol=1e-3, atol=1e-4)
        for copy in (traced, exported):
            torch.testing.assert_close(copy(other), wanted, rtol=1e-4, atol=1e-5)


def test_hooks_fire_on_every_layer_with_weights(network):
    model, x, _ = network
    forward, backward = set(), set()
    own = {layer for layer in model.modules() if list(layer.parameters(recurse=False))}
    for name, layer in model.named_modules():
        if name.endswith(("out_proj", "taps", "physics")):  # read, not called; or only in the loss
            own.discard(layer)
    for layer in own:
        layer.register_forward_hook(lambda layer, *_: forward.add(layer))
        layer.register_full_backward_hook(lambda layer, *_: backward.add(layer))
    model(x.requires_grad_()).sum().backward()
    assert forward == backward == own
