import numpy as np
import pytest
import torch
from scipy import signal

from bearingdx.experiment.step import Step
from bearingdx.models.baselines.csst_net import CSSTNet, Scalogram
from bearingdx.models.baselines.drsn import DRSN, ShrinkageUnit
from bearingdx.models.baselines.laplace_wkn import LaplaceWavelets, LaplaceWKN
from bearingdx.models.papers.tfpnet import TFPNet


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def count(model, *without):
    return sum(p.numel() for n, p in model.named_parameters() if not n.startswith(without))


def test_sizes_are_those_of_table_4():
    assert count(LaplaceWKN(10, 2048), "wavelets") == 64_430
    assert count(DRSN(10, 2048)) == pytest.approx(38_730, rel=0.02)
    assert count(CSSTNet(10, 2048), "position", "class_token") == pytest.approx(626_008, rel=0.002)


@pytest.mark.parametrize(
    ("network", "options"), [(TFPNet, {}), (DRSN, {}), (LaplaceWKN, {}), (CSSTNet, {"size": 32})]
)
def test_overfits_one_batch(network, options):
    model, x, target = network(4, 512, **options), torch.randn(8, 512), torch.arange(8) % 4
    step = Step(model, torch.device("cpu"), lr=3e-3)
    for _ in range(25):
        step(x, target)
    assert model(x).argmax(1).equal(target)


def test_every_laplace_wavelet_trains():
    model = LaplaceWKN(2, 256)
    before = [p.detach().clone() for p in model.wavelets.parameters()]
    Step(model, torch.device("cpu"), lr=1e-2)(torch.randn(4, 256), torch.arange(4) % 2)
    for old, new in zip(before, model.wavelets.parameters(), strict=True):
        assert (old != new).all()


def test_a_laplace_wavelet_is_the_impulse_response_of_a_damped_resonance():
    layer = LaplaceWavelets()
    layer.shift.data.zero_()
    ringing = layer.log_scale[20].exp().reciprocal().item()  # radians per sample
    natural = ringing / np.sqrt(1 - 0.03**2)
    _, expected = signal.impulse(
        ([ringing], [1, 2 * 0.03 * natural, natural**2]), T=np.arange(16.0)
    )
    impulse = torch.zeros(1, 32).index_fill(1, torch.tensor(16), 1)
    np.testing.assert_allclose(layer(impulse)[0, 20].detach(), expected, atol=1e-5)


def test_the_shrinkage_unit_soft_thresholds_its_residual():
    unit, x = ShrinkageUnit(4, 8).eval(), torch.randn(2, 4, 64)
    u = unit.body(x)
    threshold = (u.abs().mean(2) * unit.share(u.abs().mean(2))).unsqueeze(2)
    torch.testing.assert_close(unit(x) - unit.shortcut(x), u - u.clamp(-threshold, threshold))


@pytest.mark.parametrize("size", [64, 96])
def test_a_tone_burst_lands_on_its_own_pixel_of_the_scalogram(size):
    row, column, t = size * 3 // 4, size // 4, torch.arange(2048)
    frequency = np.geomspace(0.004, 0.45, size)[row]
    burst = (-(((t - (column + 0.5) * 2048 / size) / 60) ** 2)).exp() * (
        2 * np.pi * frequency * t
    ).sin()
    picture = Scalogram(2048, size).amplitudes(burst[None])[0]
    assert divmod(picture.argmax().item(), size) == (row, column)


def test_white_noise_is_level_across_the_scalogram():
    power = Scalogram(2048, 32).amplitudes(torch.randn(64, 2048)).square().mean((0, 2))
    np.testing.assert_allclose(power, 1, rtol=0.25)
