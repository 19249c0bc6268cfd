import numpy as np
import pytest
import pywt
import torch
import torch.nn.functional as F
from scipy import signal, stats
from torch import nn

from bearingdx.errors import UserError
from bearingdx.experiment import preset, run
from bearingdx.models import model_class
from bearingdx.models.cost import cost
from bearingdx.models.kan import KANLinear
from bearingdx.models.papers.tfp_filters import (
    FrequencyFilter,
    QuadraticConv,
    TimeFilter,
    WaveletTransform,
    linear_attention,
)
from bearingdx.models.papers.tfp_losses import (
    BalancedLoss,
    PhysicsLoss,
    concentration,
    envelope_spectrum,
    weighted_kurtosis,
)
from bearingdx.models.papers.tfpnet import ABLATIONS, ResidualBlock, TFPNet

P_AND_Q = torch.tensor([2.0, 4.0])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradient_size(module):
    return sum(p.grad.abs().sum().item() for p in module.parameters() if p.grad is not None)


@pytest.mark.parametrize("n_classes", [4, 9, 12])
def test_size_matches_table_4(n_classes):
    found = cost(TFPNet(n_classes, 2048), (2048,))
    assert found.parameters == pytest.approx(27_400, rel=0.05)
    assert found.macs == pytest.approx(4.96e6, rel=0.25)


def test_quadratic_convolution_starts_plain_and_follows_equation_1():
    layer, x = QuadraticConv(4, 15), torch.randn(2, 1, 100)

    def conv(part, x):
        return F.conv1d(x, part.weight, part.bias, padding=7)

    torch.testing.assert_close(layer(x), conv(layer.linear, x))
    for parameter in layer.parameters():
        nn.init.normal_(parameter, std=0.2)
    expected = conv(layer.linear, x) * conv(layer.slow_gain, x) + conv(layer.slow_square, x**2)
    torch.testing.assert_close(layer(x), expected)


@pytest.mark.parametrize("n", [64, 65])
def test_linear_attention_equals_its_quadratic_form(n):
    q, k, v = torch.randn(3, 2, n, 4)
    similarity = (F.elu(q) + 1) @ (F.elu(k) + 1).mT
    expected = similarity / similarity.sum(2, keepdim=True) @ v
    torch.testing.assert_close(linear_attention(q, k, v), expected)


@pytest.mark.parametrize("level", [0, -1e4, 1e4])
def test_linear_attention_stays_finite(level):
    x = torch.full((1, 64, 4), float(level), requires_grad=True)
    out = linear_attention(x, x, x)
    out.sum().backward()
    assert out.isfinite().all() and x.grad.isfinite().all()


@pytest.mark.parametrize("ablation", ["none", "NoTime"])
@pytest.mark.parametrize("spike", [0, 1e3])
@pytest.mark.parametrize("balanced", [False, True])
def test_training_stays_finite_on_silence_and_spikes(ablation, spike, balanced):
    model, x = TFPNet(2, 512, ablation, balanced=balanced), torch.zeros(2, 512)
    x[0, 100] = spike
    loss = model.loss(x, torch.arange(2))
    loss.backward()
    assert loss.isfinite() and np.isfinite(gradient_size(model))


@pytest.mark.parametrize("wavelet", ["haar", "db4", "sym5", "bior2.2"])
@pytest.mark.parametrize("n", [64, 129])
def test_wavelet_transform_equals_pywavelets(wavelet, n):
    transform, x = WaveletTransform(wavelet), torch.randn(2, n)
    bands = transform(x)
    np.testing.assert_allclose(bands, np.stack(pywt.dwt(x.numpy(), wavelet, "zero"), 1), atol=1e-5)
    other = torch.randn(bands.shape)
    expected = pywt.idwt(*other.numpy().swapaxes(0, 1), wavelet, "zero")[:, :n]
    np.testing.assert_allclose(transform.inverse(other, n), expected, atol=1e-5)
    torch.testing.assert_close(transform.inverse(bands, n), x)


def test_wavelet_path_scales_the_bands_of_a_multilevel_transform():
    layer, x = FrequencyFilter(), torch.randn(2, 257)
    for convolution in layer.bands:
        nn.init.dirac_(convolution.weight, groups=2)
    layer.scales.data = torch.tensor([[0, 2.0], [0, 3], [5, 4]]).unsqueeze(2)
    bands = pywt.wavedec(x.numpy(), "db4", "zero", level=3)
    expected = pywt.waverec(
        [k * b for k, b in zip((5, 4, 3, 2), bands, strict=True)], "db4", "zero"
    )
    np.testing.assert_allclose(layer.wavelet_path(x).detach(), expected[:, :257], atol=1e-4)


@pytest.mark.parametrize("n", [256, 255])
def test_frequency_filter_keeps_the_phase(n):
    layer, x = FrequencyFilter(), torch.randn(2, n)
    nn.init.zeros_(layer.scales)
    torch.testing.assert_close(layer(x), x)


def test_weighted_kurtosis_follows_equations_21_to_23():
    x = torch.randn(3, 8, 64) ** 3 + torch.rand(3, 8, 1)
    expected = np.average(stats.kurtosis(x, 2, fisher=False), 1, weights=x.var(2))
    np.testing.assert_allclose(weighted_kurtosis(x.flatten(1)), expected, rtol=1e-4)


@pytest.mark.parametrize("n", [256, 255])
def test_envelope_spectrum_equals_scipy(n):
    x = torch.randn(2, n) + 3
    envelope = np.abs(signal.hilbert(signal.detrend(x, type="constant")))
    expected = 2 * np.abs(np.fft.rfft(envelope))[:, 1:] / n
    np.testing.assert_allclose(envelope_spectrum(x), expected, atol=1e-5)


def test_concentration_runs_from_flat_to_one_line_whatever_the_scale():
    spectra = torch.stack([torch.ones(256), F.one_hot(torch.tensor(9), 256) + 1e-9])
    expected = torch.tensor([256 ** (1 / 4 - 1 / 2), 1.0]).log()
    torch.testing.assert_close(concentration(spectra, P_AND_Q), expected)
    torch.testing.assert_close(concentration(100 * spectra, P_AND_Q.flip(0)), expected)


@pytest.mark.parametrize(
    ("ablation", "reached"),
    [
        ("none", {"time_filter", "frequency_filter", "physics"}),
        ("NoG", {"time_filter"}),
        ("NoAK", {"time_filter", "frequency_filter", "physics"}),
        ("NoAKG", set()),
    ],
)
def test_each_physics_loss_sends_gradient_into_its_filter(ablation, reached):
    model = TFPNet(2, 512, ablation)
    _, *filtered = model.stages(torch.randn(2, 512)).values()
    model.physics(*filtered).backward()
    assert {name for name, part in model.named_children() if gradient_size(part)} == reached


@pytest.mark.parametrize(
    ("ablation", "term"), [("NoG", "kurtosis_time"), ("NoAK", "sparsity_frequency")]
)
@pytest.mark.parametrize("balanced", [False, True])
def test_descending_a_physics_loss_raises_its_index(ablation, term, balanced):
    model, x = TFPNet(2, 512, ablation, balanced=balanced).eval(), torch.randn(2, 512)
    before, optimiser = model.measure(x)[term].mean(), torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(8):
        optimiser.zero_grad()
        model.physics(*list(model.stages(x).values())[1:]).backward()
        optimiser.step()
    assert model.measure(x)[term].mean() > 1.1 * before


def test_the_term_that_has_made_more_progress_gets_less_weight():
    loss, spiky = PhysicsLoss(True, True, 1.0), torch.randn(2, 512) ** 5
    before = loss.weights()
    torch.testing.assert_close(loss.exponents(), P_AND_Q)
    loss.eval()(spiky, spiky)
    assert loss.weights().equal(before)
    loss.train()(spiky, spiky)
    assert loss.weights()[0] < before[0] and loss.weights().sum().item() == pytest.approx(1)


def parts(model):
    kinds = TimeFilter, FrequencyFilter, KANLinear, nn.TransformerEncoderLayer, ResidualBlock
    found = {kind.__name__ for kind in kinds if any(isinstance(m, kind) for m in model.modules())}
    weights = zip(("kurtosis", "envelope"), model.physics.weights(), strict=True)
    return found | {name for name, weight in weights if weight}


CHANGES = {
    "NoTime": ({"TimeFilter"}, set()),
    "NoFreq": ({"FrequencyFilter"}, set()),
    "NoAK": ({"kurtosis"}, set()),
    "NoG": ({"envelope"}, set()),
    "NoAKG": ({"kurtosis", "envelope"}, set()),
    "CNN": ({"KANLinear"}, set()),
    "Transformer": ({"KANLinear"}, {"TransformerEncoderLayer"}),
    "ResNet": ({"KANLinear"}, {"ResidualBlock"}),
}


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_each_ablation_removes_what_it_names_and_trains_the_rest(ablation):
    whole, model = TFPNet(2, 512), TFPNet(2, 512, ablation)
    assert (parts(whole) - parts(model), parts(model) - parts(whole)) == CHANGES[ablation]
    model.loss(torch.randn(2, 512), torch.arange(2)).backward()
    idle = [n for n, p in model.named_parameters() if not p.grad.any()]
    assert idle == ["physics.slow_exponents"] * (ablation in ("NoG", "NoAKG"))


def test_bad_options_are_named():
    with pytest.raises(UserError, match="Did you mean NoTime"):
        TFPNet(2, 512, "Notime")
    with pytest.raises(UserError, match="64 samples or more"):
        TFPNet(2, 32)
    with pytest.raises(UserError, match="multiple of 32"):
        model_class("csst_net")(2, 512, size=100)


def test_balanced_terms_run_from_one_to_zero_and_neither_weight_collapses():
    loss, time = BalancedLoss(True, True, 1.0), torch.arange(2048.0)
    torch.testing.assert_close(loss.exponents(), P_AND_Q)
    noise = torch.randn(8, 2048)
    torch.testing.assert_close(loss.terms(noise, noise), loss.average, atol=0.1, rtol=0)
    spikes = (time % 256 == 0).float()[None]
    one_line = ((2 + torch.cos(torch.pi * time / 64)) * torch.cos(torch.pi * time / 2))[None]
    torch.testing.assert_close(loss.terms(spikes, one_line), torch.zeros(2), atol=0.01, rtol=0)
    as_printed = PhysicsLoss(True, True, 1.0)
    for _ in range(50):
        loss(spikes, noise[:1])
        as_printed(spikes, noise[:1])
    assert as_printed.weights()[0] < 1e-6 and loss.weights()[0] > 1 / (1 + np.e)


def test_the_balanced_kurtosis_term_pulls_no_harder_as_kurtosis_grows():
    def pull(kind, power):
        x = F.normalize(torch.randn(8, 2048) ** power).requires_grad_()
        return torch.autograd.grad(kind(True, True, 1.0).terms(x, x)[0], x)[0].norm()

    assert pull(PhysicsLoss, 3) > 10 * pull(PhysicsLoss, 1)
    assert pull(BalancedLoss, 3) < 1.5 * pull(BalancedLoss, 1)


def test_balanced_exponents_are_learnt_but_cannot_meet():
    loss, x = BalancedLoss(False, True, 1.0), torch.randn(2, 256)
    optimiser = torch.optim.Adam(loss.parameters(), 0.1)
    for _ in range(60):
        optimiser.zero_grad()
        loss(x, x).backward()
        optimiser.step()
    assert (loss.exponents() - P_AND_Q).abs().min() > 0.5 and loss.terms(x, x)[1] > 0.1
    nn.init.constant_(loss.slow_exponents, -100)
    assert loss.exponents().tolist() == [1, 2]


@pytest.mark.parametrize("per_window", [False, True])
def test_copies_of_a_window_differ_only_with_a_dropout_mask_each(per_window):
    x = torch.randn(256).expand(2, -1)
    first, second = TFPNet(2, 256, mask_per_window=per_window).time_filter(x)
    assert torch.allclose(first, second, atol=1e-5) != per_window


def test_a_record_holds_the_history_of_the_physics_losses():
    small = {"window": 128, "hop": 512, "max_samples": 10_000, "steps": 3, "batch_size": 4}
    spec = preset("tfpnet", load=0, options={"balanced": True, "strength": 0.5}, **small)
    history = run(spec)["record"][0]["history"]
    for name in ("p", "q", "weight_kurtosis", "weight_envelope", "loss_kurtosis", "loss_envelope"):
        assert len(history[name]) == 3 and history[name][0] != history[name][-1]
    np.testing.assert_allclose(
        np.add(history["weight_kurtosis"], history["weight_envelope"]), 0.5, 1e-3
    )
