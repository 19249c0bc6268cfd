import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from torch import Tensor, nn

from bearingdx.models import KANLinear, model_class
from bearingdx.models.kan import KANConv1d, basis


def cox_de_boor(x: Tensor) -> Tensor:
    """The eight cubic B-splines on twelve knots, from their definition: (...) to (..., 8)."""
    t, x = torch.linspace(-2.2, 2.2, 12, dtype=x.dtype), x.unsqueeze(-1)
    b = ((t[:-1] <= x) & (x < t[1:])).to(x.dtype)
    for k in (1, 2, 3):
        rising = (x - t[: -k - 1]) / (t[k:-1] - t[: -k - 1])
        falling = (t[k + 1 :] - x) / (t[k + 1 :] - t[1:-k])
        b = rising * b[..., :-1] + falling * b[..., 1:]
    return b


class PlainKANLinear(nn.Module):
    """A KAN layer with the weights of one of ours."""

    def __init__(self, ours: KANLinear) -> None:
        super().__init__()
        self.base_weight = nn.Parameter(ours.base_weight.detach().clone())
        self.spline_scale = nn.Parameter(ours.spline_scale.detach().clone())
        self.spline_weight = nn.Parameter(ours.spline_weight.detach().mT.contiguous())

    def forward(self, x: Tensor) -> Tensor:
        scaled = self.spline_weight * self.spline_scale.unsqueeze(-1)
        splines = F.linear(cox_de_boor(x).flatten(-2), scaled.flatten(1))
        return F.linear(F.silu(x), self.base_weight) + splines


def gradients(layer, x):
    x = x.clone().requires_grad_()
    out = layer(x)
    out.backward(torch.linspace(-1, 1, out.numel(), dtype=out.dtype).view(out.shape))
    return out, x.grad


def test_the_recursion_used_as_reference_is_scipys():
    x, knots = np.linspace(-3, 3, 201), np.linspace(-2.2, 2.2, 12)
    splines = [BSpline.basis_element(knots[j : j + 5], extrapolate=False)(x) for j in range(8)]
    np.testing.assert_allclose(cox_de_boor(torch.tensor(x)).T, np.nan_to_num(splines), atol=1e-12)


@given(st.integers(1, 40), st.integers(1, 9), st.sampled_from([torch.float32, torch.float64]))
def test_kan_layer_equals_cox_de_boor_in_value_and_gradient(n_in, n_out, dtype):
    torch.manual_seed(n_in)
    ours = KANLinear(n_in, n_out).to(dtype)
    torch.nn.init.normal_(ours.spline_weight)
    twin = PlainKANLinear(ours)
    on_knots = torch.linspace(-2.2, 2.2, 12)[:, None].expand(12, n_in)
    x = torch.cat([2 * torch.randn(20, n_in), on_knots]).to(dtype)
    close = {"rtol": 1e-4, "atol": 2e-5} if dtype == torch.float32 else {}
    torch.testing.assert_close(gradients(ours, x), gradients(twin, x), **close)
    torch.testing.assert_close(ours.base_weight.grad, twin.base_weight.grad, **close)
    torch.testing.assert_close(ours.spline_scale.grad, twin.spline_scale.grad, **close)
    torch.testing.assert_close(ours.spline_weight.grad.mT, twin.spline_weight.grad, **close)


def test_splines_sum_to_one_on_the_grid_and_vanish_beyond_the_knots():
    torch.testing.assert_close(basis(torch.linspace(-1, 1, 50))[:8].sum(0), torch.ones(50))
    assert not basis(torch.tensor([-1e30, -2.3, 2.3, 1e30]))[:8].any()


def test_edges_add_up_to_the_layer():
    layer, x = KANLinear(3, 2), torch.tensor([0.3, -1.2, 2.0])
    torch.testing.assert_close(layer.edges(x).diagonal(dim1=1, dim2=2).sum(1), layer(x))


def test_kan_convolution_is_a_kan_layer_on_each_patch():
    ours, x = KANConv1d(3, 5, 4), torch.randn(2, 3, 17)
    torch.nn.init.normal_(ours.taps.spline_weight)

    def on_patches(x):
        return PlainKANLinear(ours.taps)(x.unfold(2, 4, 1).permute(0, 2, 3, 1).flatten(2)).mT

    torch.testing.assert_close(gradients(ours, x), gradients(on_patches, x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("name", "count"), [("cnn_kan", 43_840), ("kan", 679_040)])
def test_parameter_counts_are_the_papers(name, count):
    assert sum(p.numel() for p in model_class(name)(10, 1024).parameters()) == count


@pytest.fixture(params=[(KANLinear, (3, 2), (2, 3)), (KANConv1d, (2, 2, 3), (2, 2, 4))])
def layer_and_input(request):
    kind, sizes, shape = request.param
    torch.manual_seed(0)
    layer, x = kind(*sizes), torch.randn(shape)
    for parameter in layer.parameters():
        nn.init.normal_(parameter)
    x.view(-1)[:2] = torch.tensor([-1.4, 0.2], dtype=x.dtype)  # on knots
    return layer, x


def test_second_derivatives_are_the_numerical_ones(layer_and_input):
    layer, x = layer_and_input
    x = x.double().round(decimals=3).requires_grad_()
    assert torch.autograd.gradgradcheck(layer.double(), x, atol=1e-3)


def test_torch_func_agrees_with_autograd(layer_and_input):
    layer, x = layer_and_input

    def size(weights, x):
        return torch.func.functional_call(layer, weights, x).square().sum()

    weights = dict(layer.named_parameters())
    each = torch.func.vmap(torch.func.grad(size), (None, 0))(weights, x[:, None])
    whole = torch.autograd.grad(size(weights, x), list(weights.values()))
    torch.testing.assert_close([grads.sum(0) for grads in each.values()], list(whole))
    twice = torch.autograd.functional.hessian(lambda x: size(weights, x), x)
    assert twice.any()
    torch.testing.assert_close(torch.func.hessian(size, 1)(weights, x), twice, rtol=1e-4, atol=1e-3)
