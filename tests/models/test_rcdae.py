"""The RCDAE paper's networks and losses, against its text."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from bearingdx.errors import UserError
from bearingdx.models import model_class
from bearingdx.models.papers.rcdae_losses import LOSSES, dms, ssim

CLASSIFIERS = ["plain_cnn", "wdcnn", "ma1dcnn", "cnn_bilstm", "cnn_transformer"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradient(loss, parameters):
    return torch.cat([g.flatten() for g in torch.autograd.grad(loss, list(parameters))])


@given(st.integers(0, 99), st.sampled_from([3, 11, 101]), st.floats(0, 3), st.floats(0.01, 100))
def test_ssim_agrees_with_scikit_image(seed, span, noise, scale):
    clean, error = scale * np.random.default_rng(seed).normal(0.2, 1, (2, 101))
    x = clean + noise * error
    expected = structural_similarity(
        x, clean, win_size=span, data_range=np.ptp(clean), use_sample_covariance=False
    )
    ours = ssim(torch.tensor(x)[None], torch.tensor(clean)[None], span)
    assert ours.item() == pytest.approx(expected, abs=1e-5)


def test_dms_has_the_value_of_the_sum_but_another_gradient():
    clean = torch.randn(4, 256)
    x = (clean + 2 * torch.randn(4, 256)).requires_grad_()

    def parts():
        return F.mse_loss(x, clean), 1 - ssim(x, clean).mean()

    mse, ssim_loss = (part.item() for part in parts())
    assert dms(*parts()).item() == pytest.approx(mse + ssim_loss)
    of_mse, of_ssim = gradient(parts()[0], [x]), gradient(parts()[1], [x])
    of_dms = gradient(dms(*parts()), [x])
    torch.testing.assert_close(of_dms, ssim_loss / mse * of_mse + mse / ssim_loss * of_ssim)
    assert F.cosine_similarity(of_dms, of_mse + of_ssim, 0) < 0.9


@pytest.mark.parametrize("loss", LOSSES)
def test_losses_vanish_on_a_perfect_copy_even_of_silence(loss):
    clean = torch.stack([torch.randn(64), torch.zeros(64)])
    x = clean.clone().requires_grad_()
    value = LOSSES[loss](F.mse_loss(x, clean), 1 - ssim(x, clean).mean())
    assert value.item() == pytest.approx(0, abs=1e-5)
    assert gradient(value, [x]).isfinite().all()


def test_the_autoencoder_is_that_of_table_1():
    layers = [m for m in model_class("rcdae")(4, 1024).modules() if hasattr(m, "kernel_size")]
    found = [(m.in_channels, m.out_channels, *m.kernel_size, *m.stride, *m.padding) for m in layers]
    encoder = [(1, 64, 11, 1, 5), (64, 128, 3, 2, 1), (128, 256, 3, 2, 1)]
    assert found == [*encoder, (256, 128, 3, 2, 1), (128, 64, 3, 2, 1), (64, 1, 11, 1, 5)]


@pytest.mark.parametrize("n", [64, 101])
def test_the_gate_runs_from_the_input_to_the_plain_autoencoder(n):
    gated, cae, x = model_class("rcdae")(4, n), model_class("cae")(4, n), torch.randn(2, n)
    cae.load_state_dict(gated.state_dict(), strict=False)
    for gate, expected in [(-30, x), (30, cae(x))]:
        gated.gate.data.fill_(gate)
        torch.testing.assert_close(gated(x), expected)


def test_ma1dcnn_has_its_authors_size():
    assert round(sum(p.numel() for p in model_class("ma1dcnn")(10, 1024).parameters()), -3) == 324e3


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_overfit_a_batch_of_odd_length(name):
    model, labels = model_class(name)(4, 555), torch.arange(4)
    x = torch.sin(0.6 * (labels[:, None] + 1) * torch.arange(555)) + 0.3 * torch.randn(4, 555)
    optimiser = torch.optim.Adam(model.parameters(), 2e-3, fused=True)
    for _ in range(25):
        optimiser.zero_grad()
        model.loss(x, labels).backward()
        optimiser.step()
    assert model.loss(x, labels) < 0.2


def test_bad_options_are_refused():
    with pytest.raises(UserError, match="Did you mean dms"):
        model_class("rcdae")(4, 1024, loss="dmss")
    with pytest.raises(UserError, match="at least 512"):
        model_class("wdcnn")(4, 256)
