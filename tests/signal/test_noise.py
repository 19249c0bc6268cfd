import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.errors import UserError
from bearingdx.signal.noise import add_noise


@given(st.floats(-20, 30), st.sampled_from([np.float32, np.float64, np.int16]))
def test_each_row_gets_the_snr_asked_for(snr_db, dtype):
    x = (np.array([[30], [3000]]) * np.sin(np.arange(40_000))).astype(dtype)
    before = x.copy()
    noise = add_noise(x, snr_db, rng=0) - x
    measured = 10 * np.log10((x.astype(float) ** 2).mean(1) / (noise**2).mean(1))
    np.testing.assert_allclose(measured, snr_db, atol=0.1)
    np.testing.assert_array_equal(x, before)


def test_infinite_snr_adds_nothing():
    np.testing.assert_array_equal(add_noise([1.0, -2.0], np.inf), [1, -2])


@pytest.mark.parametrize(("x", "snr_db"), [([1, np.nan], 0), ([], 0), ([1, 2], np.nan), (["a"], 0)])
def test_bad_input_is_refused(x, snr_db):
    with pytest.raises(UserError):
        add_noise(x, snr_db)


@pytest.mark.parametrize("kind", ["pink", "impulsive"])
def test_other_noises_have_the_stated_power_in_every_row(kind):
    x = np.sin(np.arange(1024)) * np.array([[1], [30]])
    noise = add_noise(x, -6, rng=0, kind=kind) - x
    assert 10 * np.log10((x**2).mean(1) / (noise**2).mean(1)) == pytest.approx([-6, -6])


def test_pink_noise_has_equal_power_in_each_octave():
    x = np.ones((400, 2048))
    power = (abs(np.fft.rfft(add_noise(x, 0, rng=0, kind="pink") - x)) ** 2).mean(0)
    octaves = [power[2**k : 2 ** (k + 1)].sum() for k in range(5, 10)]
    assert octaves == pytest.approx([octaves[-1]] * 5, rel=0.05)


def test_impulsive_noise_has_most_of_its_power_in_few_samples():
    x = np.ones(200_000)
    power = np.sort((add_noise(x, 0, rng=0, kind="impulsive") - x) ** 2)
    assert power[-2000:].sum() / power.sum() == pytest.approx(0.9, abs=0.02)
