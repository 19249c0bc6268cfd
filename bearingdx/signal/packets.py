"""The dual-tree complex wavelet packet transform (Bayram and Selesnick 2008) and its inverse."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import scipy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_count, check_signal

TAPS = 28
# Kingsbury's 14-tap Q-shift filter: it and its reverse differ by half a sample of delay.
Q_SHIFT = (
    0.00325314, -0.00388321, 0.03466035, -0.03887280, -0.11720389, 0.27529538, 0.75614564,
    0.56881042, 0.01186609, -0.10671180, 0.02382538, 0.01702522, -0.00543948, -0.00455690,
)  # fmt: skip


@cache
def filter_bank(dtype: DTypeLike) -> NDArray:
    """Low and high filters, shape (3, 2, TAPS): db14, then the Q-shift pair of each tree."""
    import pywt

    q, sign = np.array(Q_SHIFT), (-1) ** np.arange(len(Q_SHIFT))
    bank = np.zeros((3, 2, TAPS), dtype)
    bank[0] = pywt.Wavelet("db14").filter_bank[2:]
    bank[1:, :, : len(q)] = [(q, sign * q[::-1]), (q[::-1], sign * q)]
    return bank


def descend(x: NDArray, levels: int) -> Iterator[NDArray]:
    """Yield both trees at each level, bands side by side. The next level reuses the memory."""
    from bearingdx.signal.kernels import split_packets

    trees, out = np.empty((2, 2, len(x)), x.dtype)
    trees[0], trees[1, 0], trees[1, 1:] = x, x[-1], x[:-1]  # The second tree starts a sample late.
    for depth in range(levels):
        split_packets(trees, len(x) >> depth, depth, filter_bank(x.dtype), out)
        yield out
        trees, out = out, trees


def dtcwpt(x: ArrayLike, *, levels: int) -> NDArray[np.complex128]:
    """Split a signal into ``2**levels`` nearly analytic bands of equal width, lowest first.

    The transform is circular and linear. Each tree is orthonormal, so the coefficients hold twice
    the signal's energy.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Zeros are appended up to a multiple of ``2**levels``.
    levels : int
        How many times the spectrum is halved.

    Returns
    -------
    array, shape (..., 2**levels, ceil(n_samples / 2**levels))
        Complex coefficients, in the signal's own unit.

    Examples
    --------
    >>> x = np.sin(0.3 * np.arange(1000))
    >>> bands = dtcwpt(x, levels=4)
    >>> bands.shape, bool(np.allclose(inverse_dtcwpt(bands, n_samples=1000), x, atol=1e-6))
    ((16, 63), True)
    """
    x = check_signal(x, allow_constant=True)
    n, most = x.shape[-1], x.shape[-1].bit_length() - 1
    if check_count("levels", levels) > most:
        raise UserError(f"{n} samples allow at most {most} levels, not {levels}.")
    padded = np.zeros(n + -n % 2**levels)
    out = np.empty((*x.shape[:-1], len(padded)), complex)
    for row in np.ndindex(x.shape[:-1]):
        padded[:n] = x[row]
        *_, (out[row].real, out[row].imag) = descend(padded, levels)
    return out.reshape(*x.shape[:-1], 2**levels, -1)


def inverse_dtcwpt(bands: ArrayLike, *, n_samples: int | None = None) -> NDArray[np.float64]:
    """Rebuild a signal from the output of `dtcwpt`. Zero some bands first to filter it.

    Parameters
    ----------
    bands : array, shape (..., 2**levels, n_coefficients)
        Complex coefficients, lowest band first.
    n_samples : int, optional
        The signal's length, to cut off the zeros that `dtcwpt` appended.

    Returns
    -------
    array, shape (..., n_samples)
        In the signal's own unit.
    """
    bands = np.asarray(bands)
    if bands.ndim < 2 or bands.shape[-2] < 2 or bands.shape[-2].bit_count() > 1:
        raise UserError(f"Expected 2, 4, 8... bands on the last axis but one, not {bands.shape}.")
    if n_samples is not None and not 0 < n_samples <= bands.shape[-2] * bands.shape[-1]:
        raise UserError(f"Bands of shape {bands.shape} do not hold {n_samples} samples.")
    rebuilt, bank = [], filter_bank(np.float64)
    for tree, part in enumerate((bands.real, bands.imag)):
        while parents := part.shape[-2] // 2:
            merged = np.zeros((*bands.shape[:-2], parents, 2 * part.shape[-1]))
            for index, high, phase in np.ndindex(parents, 2, 2):
                edge = parents > 1 and index in (0, parents - 1)
                taps = bank[1 + tree if edge else 0, high, phase::2]
                child = part[..., 2 * index + (high + index) % 2, :]
                # The adjoint of filtering and halving, for even and for odd samples in turn.
                merged[..., index, phase::2] += np.roll(
                    scipy.ndimage.correlate1d(child, taps, output=float, mode="wrap"),
                    -phase - TAPS // 4,
                    axis=-1,
                )
            part = merged
        rebuilt.append(np.roll(part[..., 0, :], -tree, axis=-1))
    return (rebuilt[0] + rebuilt[1])[..., :n_samples] / 2
