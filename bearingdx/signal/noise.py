"""White, pink and impulsive noise, at a true signal-to-noise ratio."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError, check_choice

KINDS = ("white", "pink", "impulsive")
SPIKE_SHARE = 0.01  # of the samples of impulsive noise
SPIKE_POWER_SHARE = 0.9  # of its power; the rest is a white floor


def add_noise(
    x: ArrayLike,
    snr_db: ArrayLike,
    *,
    rng: np.random.Generator | int | None = None,
    kind: str = "white",
) -> NDArray[np.floating]:
    """Add noise at a signal-to-noise ratio.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Each row gets noise scaled to its own power, the mean of its squares.
    snr_db : float, or array of shape (...)
        Signal power over noise power, in dB. Infinity adds nothing.
    rng : Generator or seed, optional
        The source of the noise. By default each call gives other noise.
    kind : {"white", "pink", "impulsive"}
        White noise is Gaussian. Pink noise has equal power in each octave, from one cycle per row
        up. Impulsive noise has nine tenths of its power in a random hundredth of its samples.

    Returns
    -------
    array
        A new array: float32 for float32 input, otherwise float64.

    Examples
    --------
    >>> x = np.sin(np.arange(100_000))
    >>> round(float(np.var(add_noise(x, -10, rng=0) - x) / np.var(x)))
    10
    """
    check_choice("kind of noise", kind, KINDS)
    signal = np.asarray(x)
    snr = np.asarray(snr_db, dtype=float)
    if signal.ndim == 0 or signal.shape[-1] == 0 or signal.dtype.kind not in "fiu":
        raise UserError("add_noise needs an array of real samples, with time on the last axis.")
    if not (snr > -np.inf).all():
        raise UserError(f"The SNR must be a number of dB, not {snr}.")
    signal = signal.astype(np.float32 if signal.dtype == np.float32 else np.float64, copy=False)
    power = np.einsum("...i,...i", signal, signal, dtype=np.float64) / signal.shape[-1]
    if not np.isfinite(power).all():
        raise UserError("The signal holds NaN or infinite samples, so it has no power.")
    rng = np.random.default_rng(rng)
    noisy = rng.standard_normal(signal.shape, dtype=signal.dtype)
    if kind == "pink":
        noisy = _pink(noisy)
    if kind == "impulsive":
        noisy = _impulsive(noisy, rng)
    noisy *= np.sqrt(power * 10 ** (-snr / 10)).astype(signal.dtype)[..., None]
    noisy += signal
    return noisy


def _pink(white: NDArray) -> NDArray:
    """White noise whose power is made to fall as 1 / f."""
    spectrum = np.fft.rfft(white)
    spectrum[..., 0] = 0
    spectrum[..., 1:] /= np.sqrt(np.arange(1, spectrum.shape[-1], dtype=white.dtype))
    return _at_unit_power(np.fft.irfft(spectrum, white.shape[-1]))


def _impulsive(white: NDArray, rng: np.random.Generator) -> NDArray:
    """White noise in which a few samples are far louder (the Bernoulli-Gaussian model)."""
    is_spike = rng.random(white.shape, dtype=np.float32) < SPIKE_SHARE
    spike_variance = SPIKE_POWER_SHARE / SPIKE_SHARE
    floor_variance = (1 - SPIKE_POWER_SHARE) / (1 - SPIKE_SHARE)
    white[is_spike] *= np.sqrt(spike_variance / floor_variance)
    return _at_unit_power(white)


def _at_unit_power(noise: NDArray) -> NDArray:
    """A few lines or spikes hold most of the power, so left alone it would vary from row to row."""
    rms = np.sqrt(np.mean(noise**2, axis=-1, keepdims=True))
    return noise / np.maximum(rms, np.finfo(noise.dtype).tiny)
