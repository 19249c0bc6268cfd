"""The fast layers and the optimiser, against the PyTorch ones that they stand in for."""

from contextlib import closing, nullcontext
from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from bearingdx.experiment import preset
from bearingdx.experiment.speed import FASTER, faster
from bearingdx.experiment.step import Step
from bearingdx.experiment.trained import FineTuned, build, infer
from bearingdx.models import model_class
from bearingdx.models.index import packaged
from bearingdx.models.kan import KANConv1d, KANLinear
from bearingdx.models.layers import NormReLU, ReLUMaxPool

CPU = torch.device("cpu")
PRECISIONS = st.sampled_from([torch.float32, torch.bfloat16])
SWAPPED = [name for name in packaged() if model_class(name).fast_layers]


def compare(layer, x, tolerance=2e-4):
    """The output, every gradient and every buffer, against the stock layer's in float32."""
    found = []
    for fast in (True, False):
        twin = deepcopy(layer)
        forward = FASTER[type(layer)] if fast else type(layer).forward
        given = (x if fast else x.float()).detach().requires_grad_(x.requires_grad)
        y = forward(twin, given).float()
        push = torch.linspace(-1, 2, y.numel()).view(y.shape).bfloat16().float()
        inputs = [tensor for tensor in (given, *twin.parameters()) if tensor.requires_grad]
        grads = torch.autograd.grad(y, inputs, push)
        with torch.no_grad():
            found.append([y, *grads, *twin.buffers(), forward(twin.eval(), given)])
    for ours, stock in zip(*found, strict=True):
        assert ours.shape == stock.shape
        assert (ours - stock).float().norm() <= tolerance * (stock.float().norm() + 1)


def swapped(model):
    return [layer for layer in model.modules() if "forward" in vars(layer)]


@given(st.integers(4, 41), st.integers(1, 70), st.sampled_from([1, 2, 4]), PRECISIONS)
def test_pooling_is_exact_even_on_ties(length, channels, pool, dtype):
    x = torch.randint(-3, 4, (2, channels, length), generator=torch.manual_seed(0)).to(dtype)
    compare(ReLUMaxPool(pool), x.requires_grad_(), tolerance=0)


@pytest.mark.parametrize("form", [(1, 9), (4, 32), (2, 7), (2, 8)])
@given(st.integers(1, 50), st.sampled_from([0, 3, 50]), PRECISIONS)
def test_fused_normalisation_equals_its_three_layers(form, channels, mean, dtype):
    torch.manual_seed(0)
    pool, *shape = form
    layer = norm = NormReLU(channels, pool)
    nn.init.normal_(norm.weight, std=3), nn.init.normal_(norm.bias)
    x = (mean + torch.randn(5, channels, *shape)).to(dtype).requires_grad_()
    compare(layer, x, 0.02 if dtype == torch.bfloat16 else 2e-4)


def test_a_nan_is_not_hidden_and_a_wrong_width_is_refused():
    x = torch.randn(2, 20, 8).index_fill(2, torch.tensor(3), torch.nan)
    assert FASTER[NormReLU](NormReLU(20, 2), x).isnan().all()
    assert FASTER[ReLUMaxPool](ReLUMaxPool(), x)[:, :, 1].isnan().all()
    with pytest.raises(RuntimeError, match="20"):
        FASTER[NormReLU](NormReLU(16), x)
    with pytest.raises(RuntimeError, match="20"):
        FASTER[nn.Conv1d](nn.Conv1d(10, 4, 3), x)


@given(
    groups=st.sampled_from([1, 2, 4]),
    per_group=st.sampled_from([1, 2, 3, 16]),
    outputs=st.sampled_from([1, 5, 20]),
    taps=st.integers(1, 64),
    stride=st.integers(1, 4),
    padding=st.integers(0, 40),
    n=st.integers(64, 130),
    first=st.booleans(),
)
def test_convolution_is_pytorchs(groups, per_group, outputs, taps, stride, padding, n, first):
    torch.manual_seed(0)
    layer = nn.Conv1d(groups * per_group, groups * outputs, taps, stride, padding, groups=groups)
    compare(layer, torch.randn(2, layer.in_channels, n, requires_grad=not first))


@pytest.mark.parametrize(
    "layer",
    [
        nn.Conv1d(4, 4, 3, padding="same"),
        nn.Conv1d(4, 4, 3, dilation=2),
        nn.Conv1d(4, 4, 3, padding=1, padding_mode="reflect"),
        nn.ConvTranspose1d(4, 3, 3, 2, 1, 1),
        nn.ConvTranspose1d(4, 1, 11, padding=2),
        nn.ConvTranspose1d(4, 2, 3, groups=2, dilation=2),
        KANConv1d(4, 5, 3),
        KANLinear(31, 5),
    ],
    ids=str,
)
def test_other_layers_are_the_stock_ones(layer):
    torch.manual_seed(0)
    for parameter in layer.parameters():
        nn.init.normal_(parameter)
    compare(layer, (2 * torch.randn(2, 4, 31)).requires_grad_())


@pytest.mark.parametrize(("kernel", "side"), [(3, 8), (5, 8), (3, 7), (5, 9)])
def test_the_quick_depthwise_gradient_is_the_usual_one(kernel, side):
    torch.manual_seed(0)
    layer = nn.Conv2d(16, 16, kernel, 2, kernel // 2, groups=16, bias=False)
    compare(layer, torch.randn(2, 16, side, side).bfloat16().requires_grad_(), 0.02)


@pytest.mark.parametrize("name", SWAPPED)
def test_a_network_gives_the_same_loss_gradients_and_scores(name):
    spec, found = preset(name, window=768), []
    for swap in (faster, nullcontext):
        model = build(spec, 4)
        for layer in model.modules():  # few values near a ReLU's corner, where rounding would tell
            if isinstance(layer, nn.BatchNorm2d):
                nn.init.constant_(layer.bias, 3)
        x = torch.rand(5, 14, 128) if spec.features else torch.randn(5, 768)
        target = x.tanh() if model.task == "denoise" else torch.arange(5) % 4
        with swap(model):
            assert bool(swapped(model)) == (swap is faster)
            loss = model.loss(x, target)
            gradient = torch.cat(
                [g.flatten() for g in torch.autograd.grad(loss, model.parameters())]
            )
            with torch.no_grad():  # after a pass in training, so the running statistics count too
                found.append((gradient, loss, model.eval()(x), model(x[:1])))
    (ours, *scores), (stock, *wanted) = found
    torch.testing.assert_close(scores, wanted, rtol=1e-3, atol=1e-4)
    assert (ours - stock).norm() <= 0.01 * stock.norm()


def test_the_stock_layers_are_back_after_scoring_training_and_an_error():
    model = FineTuned(model_class("cae")(2, 64), model_class("mlp")(2, 64))
    x, seen = torch.randn(70, 64), []
    model.register_forward_hook(lambda *_: seen.append(len(swapped(model))))
    infer(model, x)
    assert seen[0] and not swapped(model)
    with pytest.raises(IndexError), closing(Step(model, CPU, lr=0.1)) as step:
        infer(model, x)
        assert len(swapped(model)) == seen[0]
        step(x, torch.full((70,), 9))
    assert not swapped(model)


def test_a_model_that_does_not_ask_for_fast_layers_runs_as_written():
    model = nn.Sequential(nn.Conv1d(2, 4, 3))
    with faster(model):
        assert not swapped(model)


@pytest.mark.parametrize(
    ("name", "rule"), [("adam", torch.optim.Adam), ("adamw", torch.optim.AdamW)]
)
def test_a_step_is_that_of_pytorchs_optimiser(name, rule, monkeypatch):
    torch.manual_seed(0)
    ours, x, target = model_class("mlp")(3, 16), torch.randn(6, 16), torch.arange(6) % 3
    ours.unused = nn.Parameter(torch.ones(2))
    theirs = deepcopy(ours)
    monkeypatch.setattr(ours, "learning_rates", lambda: {"head": 0.1})
    step = Step(ours, torch.device("cpu"), lr=0.01, optimiser=name, weight_decay=0.2)
    groups = [{"params": part.parameters()} for part in (theirs.body, theirs.head)]
    optimiser = rule(groups, weight_decay=0.2)
    for share in (1, 0.5, 0.5, 0.2):
        step.set_rate(share)
        step(x, target)
        for group, rate in zip(optimiser.param_groups, (0.01, 0.001), strict=True):
            group["lr"] = rate * share
        optimiser.zero_grad()
        theirs.loss(x, target).backward()
        optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_runs_the_stock_layers():
    model = model_class("cnn_kan")(2, 64).cuda()
    with closing(Step(model, torch.device("cuda"), lr=0.1)):
        assert not swapped(model)
