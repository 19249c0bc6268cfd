from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.data import Machine, simulate
from bearingdx.errors import UserError
from bearingdx.signal import Rotation, follow_speed, read_tachometer, resample_by_angle

FS = 10_000
T = np.arange(4 * FS) / FS
TURNS = 20 * T + 2 * T**2 + 0.5 * np.sin(2 * T)
NOISE = np.random.default_rng(0).standard_normal(len(T))


def assert_follows(rotation, within_turns):
    error = rotation.turns - np.interp(rotation.times_s, T, TURNS)
    assert np.ptp(error) < within_turns


@given(st.integers(1, 60), st.floats(0.2, 0.8), st.sampled_from([-24, 0.05, 5]), st.floats(-9, 9))
def test_pulses_of_any_number_width_sign_and_offset(pulses, width, height, offset):
    tach = height * (((pulses * TURNS) % 1 < width) + 0.03 * NOISE) + offset
    assert_follows(read_tachometer(tach, FS, pulses), 0.006)


def test_a_missing_pulse_and_a_stray_one_lose_no_turn():
    tach = 1.0 * (TURNS % 1 < 0.1)
    tach[TURNS.astype(int) == 30] = 0
    tach[np.searchsorted(TURNS, 60.45)] = 8
    assert_follows(read_tachometer(tach, FS), 0.006)


def test_orders_are_lines_after_resampling_and_nothing_is_aliased():
    x = np.sin(2 * np.pi * 7 * TURNS) + 0.5 * np.sin(2 * np.pi * 50 * TURNS)
    rotation = Rotation(T[::100], TURNS[::100])
    for asked, second in [(None, 0.5), (32, 0)]:
        y, per_turn = resample_by_angle(np.stack([x, -x]), FS, rotation, asked)
        np.testing.assert_allclose(y[0], -y[1], atol=1e-5)
        whole = y[0, per_turn : 101 * per_turn]
        amplitudes = np.abs(np.fft.rfft(whole)) / (len(whole) / 2)
        assert amplitudes[700] == pytest.approx(1, abs=0.01)
        assert np.delete(amplitudes, 700).max() == pytest.approx(second, abs=0.01)


def test_a_speed_is_followed_with_no_tachometer():
    x = sum(np.sin(2 * np.pi * k * TURNS) for k in (1, 2, 11, 23)) + NOISE
    assert_follows(follow_speed(x, FS, 60 * TURNS[-1] / T[-1]), 0.15)


@pytest.mark.parametrize("seed", range(5))
def test_a_steady_machine_and_mere_noise_are_left_alone(seed):
    quiet = replace(Machine(), shaft_levels=(), noise=0.5)
    for x in simulate("outer", 3, rng=seed), simulate("outer", 3, quiet, rng=seed):
        assert len(follow_speed(x, 12_000, 1750).turns) == 2


def test_refusals():
    with pytest.raises(UserError, match="has 1 pulses"):
        read_tachometer(T, FS)
    with pytest.raises(UserError, match="must keep turning"):
        resample_by_angle(NOISE, FS, Rotation(np.array([0, 1, 3.0]), np.array([0, 30, 30.1])))
    with pytest.raises(UserError, match="spans a time"):
        resample_by_angle(NOISE, FS, Rotation(np.array([0, 9.0]), np.array([0, 90.0])))
