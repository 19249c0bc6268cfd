"""White noise at a true signal-to-noise ratio."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError


def add_noise(
    x: ArrayLike, snr_db: ArrayLike, *, rng: np.random.Generator | int | None = None
) -> NDArray[np.floating]:
    """Add white Gaussian noise at a signal-to-noise ratio.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Each row gets noise scaled to its own power, the mean of its squares.
    snr_db : float, or array of shape (...)
        Signal power over noise power, in dB. Infinity adds nothing.
    rng : Generator or seed, optional
        The source of the noise. By default each call gives other noise.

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
    signal, snr = np.asarray(x), np.asarray(snr_db, dtype=float)
    if signal.ndim == 0 or signal.shape[-1] == 0 or signal.dtype.kind not in "fiu":
        raise UserError("add_noise needs an array of real samples, with time on the last axis.")
    if not (snr > -np.inf).all():
        raise UserError(f"The SNR must be a number of dB, not {snr}.")
    signal = signal.astype(np.float32 if signal.dtype == np.float32 else np.float64, copy=False)
    power = np.einsum("...i,...i", signal, signal, dtype=np.float64) / signal.shape[-1]
    if not np.isfinite(power).all():
        raise UserError("The signal holds NaN or infinite samples, so it has no power.")
    noisy = np.random.default_rng(rng).standard_normal(signal.shape, dtype=signal.dtype)
    noisy *= np.sqrt(power * 10 ** (-snr / 10)).astype(signal.dtype)[..., None]
    noisy += signal
    return noisy
