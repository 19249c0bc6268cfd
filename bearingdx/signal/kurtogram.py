"""Kurtograms: which band of a signal is the most impulsive?"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal import drawing
from bearingdx.signal.arrays import check_count, check_rate, check_signal, normalise
from bearingdx.signal.envelope import Band, cosine_transform
from bearingdx.signal.packets import TAPS, descend

DEFAULT_LEVELS = 7
MAX_LEVELS = 14  # 49,152 columns; the grid doubles with each level.
MIN_BAND = 128  # Samples in a narrowest band of the fast kurtogram: Antoni's limit.
MIN_PIECE = 8  # Samples in one segment of a narrowest band of the averaged kurtogram.


@dataclass(frozen=True, eq=False, repr=False)
class Kurtogram:
    """The kurtosis of each band at each level. It draws itself in a notebook.

    Attributes
    ----------
    values : array, shape (..., n_rows, n_columns)
        Columns run evenly from 0 to ``fs / 2``; a band's value fills all the columns it covers.
        Gaussian noise gives about 0, and no value is negative.
    n_bands : tuple of int
        How many bands each row has.
    fs : float
        The signal's sample rate, in Hz.
    """

    values: NDArray[np.float64]
    n_bands: tuple[int, ...]
    fs: float

    @property
    def levels(self) -> NDArray[np.float64]:
        """Each row's level; the row has ``2**level`` bands."""
        return np.log2(self.n_bands)

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        """The centre of each column, in Hz."""
        return (np.arange(self.values.shape[-1]) + 0.5) * self.fs / 2 / self.values.shape[-1]

    @property
    def best(self) -> Band:
        """The band with the largest kurtosis; of equals, the widest and then the lowest."""
        *batch, _, columns = self.values.shape
        row, column = np.divmod(np.reshape(self.values, (*batch, -1)).argmax(axis=-1), columns)
        count = np.array(self.n_bands)[row]
        width = self.fs / 2 / count
        band = Band((column * count // columns + 0.5) * width, width)
        return band if batch else Band(*map(float, band))

    def __repr__(self) -> str:
        best = f", best={self.best}" if self.values.ndim == 2 else ""
        return f"Kurtogram({self.values.shape}, fs={self.fs:g}{best})"

    def _repr_svg_(self) -> str | None:
        if self.values.ndim > 2:
            return None
        return drawing.kurtogram(self.values, self.n_bands, self.fs, self.best)


def fast_kurtogram(
    x: ArrayLike, fs: float, *, levels: int | None = None, workers: int | None = None
) -> Kurtogram:
    """Antoni's (2007) fast kurtogram, on the 1/3-binary tree of filters.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers. Their scale and offset do not matter.
    fs : float
        Sample rate, in Hz.
    levels : int, optional
        The narrowest bands are ``fs / 2**(levels + 1)`` wide, which takes ``128 * 2**levels``
        samples. By default 7, or as many as the length allows.
    workers : int, optional
        Threads that share the rows. By default, one per core.

    Returns
    -------
    Kurtogram
        With ``2 * levels`` rows, for levels 0, 1, 1.58, 2, 2.58..., and ``3 * 2**levels`` columns.

    Examples
    --------
    >>> t = np.arange(20_000) / 10_000
    >>> x = np.exp(-900 * (t % 0.05)) * np.sin(2 * np.pi * 3400 * t)
    >>> best = fast_kurtogram(x + np.random.default_rng(0).normal(0, 0.1, t.size), 10_000).best
    >>> best.low_hz < 3400 < best.high_hz
    True
    """
    from bearingdx.signal.kernels import fast_tree

    x, fs = check_signal(x), check_rate(fs)
    depth = _check_levels(levels, x.shape[-1], MIN_BAND, "")

    def fill(rows: NDArray, grids: NDArray) -> None:
        for row, grid in zip(rows, grids, strict=True):
            fast_tree(row, depth, grid)

    n_bands = (1, *(ways << level for level in range(depth) for ways in (2, 3)))[:-1]
    return Kurtogram(_over_rows(fill, x, (2 * depth, 3 << depth), workers), n_bands, fs)


def averaged_kurtogram(
    x: ArrayLike,
    fs: float,
    *,
    levels: int | None = None,
    segments: int = 8,
    circular: bool = False,
    workers: int | None = None,
) -> Kurtogram:
    """The sub-band averaging kurtogram of Wang, Liu, Cao and Zhang (2020).

    Each band of a dual-tree wavelet packet transform is cut into segments, whose kurtoses are
    averaged. A single knock raises one segment; a repeating fault raises them all.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers. Their scale and offset do not matter.
    fs : float
        Sample rate, in Hz.
    levels : int, optional
        The narrowest bands are ``fs / 2**(levels + 1)`` wide, which takes about
        ``(8 * segments + 27) * 2**levels`` samples. By default 7, or as many as the length allows.
    segments : int
        Each should hold a few of the impacts sought.
    circular : bool
        Transform each segment as if it were periodic, as the method's authors do, after trimming
        the signal to a multiple of ``segments * 2**levels``. The jump where a segment wraps round
        then looks like an impact in any quiet band. By default the signal is transformed whole,
        and coefficients that touch its ends are left out.
    workers : int, optional
        Threads that share the rows. By default, one per core.

    Returns
    -------
    Kurtogram
        With ``levels + 1`` rows and ``2**levels`` columns.
    """
    from bearingdx.signal.kernels import add_kurtoses

    x, fs, segments = check_signal(x), check_rate(fs), check_count("segments", segments)
    skip, pieces = (0, 1) if circular else (TAPS - 1, segments)
    shortest = MIN_PIECE * segments + skip
    depth = _check_levels(levels, x.shape[-1], shortest, f" in {segments} segments")
    length = x.shape[-1] // segments
    if circular:
        length -= length % 2**depth

    def fill(rows: NDArray, grids: NDArray) -> None:
        for row, grid in zip(rows, grids, strict=True):
            cut = row[: segments * length].reshape(segments, length)
            total = np.zeros(2 << depth)  # Level l lies at [2**l : 2**(l + 1)].
            add_kurtoses(_analytic(cut, circular), cut.size, 0, segments, total[1:2])
            for part in cut if circular else [row]:
                for level, trees in enumerate(descend(part, depth), 1):
                    bands = total[1 << level : 2 << level]
                    add_kurtoses(trees, len(part) >> level, skip, pieces, bands)
            grid[:] = total[cells] / segments

    level = np.arange(depth + 1)[:, None]
    cells = (1 << level) + (np.arange(1 << depth) >> depth - level)
    n_bands = tuple(1 << level for level in range(depth + 1))
    return Kurtogram(_over_rows(fill, x, cells.shape, workers), n_bands, fs)


def _analytic(cut: NDArray, circular: bool) -> NDArray:
    """Each segment and its Hilbert transform, as two planes with the segments side by side."""
    planes = np.empty((2, *cut.shape), np.float32)
    planes[0], n = cut, cut.shape[-1]
    step = max(1, 2**18 // n)  # Short segments go faster together; long ones need the memory.
    for part in (slice(first, first + step) for first in range(0, len(cut), step)):
        if circular:
            planes[1, part] = scipy.fft.irfft(scipy.fft.rfft(cut[part]) * -1j, n)
        else:  # Each cosine becomes the sine of the same frequency.
            lines = np.roll(cosine_transform(cut[part]), -1, axis=-1)
            lines[:, -1] = 0
            planes[1, part] = scipy.fft.idst(lines, overwrite_x=True)[:, :n]
    return planes.reshape(2, -1)


def _check_levels(levels: int | None, n: int, shortest: int, detail: str) -> int:
    """The depth to use, given that a band needs ``shortest`` samples."""
    most = (n // shortest).bit_length() - 1
    if most < 1:
        raise UserError(f"A kurtogram{detail} needs at least {2 * shortest} samples, not {n}.")
    if levels is None:
        return min(most, DEFAULT_LEVELS)
    if check_count("levels", levels) > min(most, MAX_LEVELS):
        raise UserError(
            f"{n} samples{detail} allow at most {min(most, MAX_LEVELS)} levels, not {levels}. "
            "Ask for fewer levels" + (", or pass a longer signal." if most < MAX_LEVELS else ".")
        )
    return int(levels)


def _over_rows(
    fill: Callable[[NDArray, NDArray], None],
    x: NDArray,
    shape: tuple[int, ...],
    workers: int | None,
) -> NDArray[np.float64]:
    """Fill a grid for each row of ``x``, a few normalised rows at a time, on several threads."""
    rows = x.reshape(-1, x.shape[-1])
    grids = np.empty((len(rows), *shape))
    if workers is None:
        linux = hasattr(os, "sched_getaffinity")
        workers = len(os.sched_getaffinity(0)) if linux else os.cpu_count() or 1
    threads = min(check_count("workers", workers), len(rows))
    step = max(1, min(2**17 // x.shape[-1], len(rows) // threads))

    def work(first: int) -> None:
        fill(normalise(rows[first : first + step])[0], grids[first : first + step])

    if threads == 1:
        list(map(work, range(0, len(rows), step)))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(0, len(rows), step)))
    return grids.reshape(*x.shape[:-1], *shape)
