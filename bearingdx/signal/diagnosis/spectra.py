"""Envelope spectra of many bands of one recording, and the lines that rise above their floors."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.steady import Steadied
from bearingdx.signal.envelope import Band

BLOCK_TURNS = 160  # Longer blocks would resolve no more: slip and speed drift blur the lines.
MOST_BLOCKS = 40  # Of a longer recording, so many are spread evenly. More would add nothing.
SURPRISING_BLOCKS = 2  # More count as this many, or length alone would make any line sure.
BANDS = (1, 3, 7, 15, 31, 7, 7, 7)  # Per halving of the width; the narrowest cover the low end.
CEILING = 5  # An envelope is cut off at this many medians, so stray knocks count for little.
SILENT = 2e-5  # A floor this far below the signal's peak is that of 16-bit rounding.
CELL = 2  # Bins per resolution cell.
WIDEST = 0.04  # No line is wider than this share of its frequency.
PRESENT = 4  # The least surprise of a line. Noise passes it in a few cells per 1,000.
LEAST_FLOOR_CELLS = 32  # over which a floor is taken
SAMPLES_FOR_THREADS = 2**20
MOST_THREADS = 4  # Each holds a block and all its envelopes.


@dataclass(frozen=True, eq=False)
class Spectra:
    """One row per view of a signal: a band, with or without pre-whitening.

    `power` is squared modulation depth: a line of 0.25 swings the band's power by 50%.
    `tones` is the spectrum of the signal itself over its own floor, on the same bins.
    `flatness` is near 1 for a band of noise, and near 0 for one that a few steady tones fill.
    """

    power: NDArray
    floor: NDArray
    tones: NDArray
    bands: list[Band]
    whitened: NDArray
    flatness: NDArray
    bin_hz: float
    blocks: int

    @property
    def whole_view(self) -> int:
        """The row of the whole signal, pre-whitened."""
        return len(self.bands) // 2


def band_spectra(x: Steadied, shaft_hz: float, top_hz: float, min_hz: float) -> Spectra:
    """Envelope spectra up to `top_hz`, of half-overlapping bands at least `min_hz` wide.

    The bands are a kurtogram's, but all are kept: kurtosis would pick the one with a stray knock.
    """
    blocks = ceil(x.n_samples / x.fs * shaft_hz / BLOCK_TURNS)
    levels = int(np.clip(np.log2(x.fs / min_hz), 1, len(BANDS)))
    unit = 2 ** (levels + 1)  # a block's length is a multiple of this, so that its bands tile it
    n = scipy.fft.prev_fast_len(x.n_samples // blocks // unit, real=True) * unit
    counts = {n // 2 ** (level + 1): BANDS[level] for level in range(levels)}  # by their width
    bin_hz = x.fs / n / CELL
    bins = ceil(top_hz / bin_hz) + CELL
    blocks = min(blocks, MOST_BLOCKS)

    def measure(start: int) -> _Sums:
        return _measure(_spectrum(x.stretch(start, start + n), seed=start), counts, bins)

    starts = np.linspace(0, x.n_samples - n, blocks).astype(int)
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        measured = (pool.map if n * blocks > SAMPLES_FOR_THREADS else map)(measure, starts)
        sums = reduce(lambda so_far, one: _Sums(*map(np.add, so_far, one)), measured)

    cell_hz = x.fs / n
    bands = [Band((i + 1) * w / 2 * cell_hz, w * cell_hz) for w in counts for i in range(counts[w])]
    span = min(max(round(shaft_hz / bin_hz), LEAST_FLOOR_CELLS * CELL), bins)
    power = sums.power / blocks
    return Spectra(
        power=power,
        floor=_floor(power, span, blocks),
        tones=sums.tones / _floor(sums.tones[None], span // 2, blocks)[0],
        bands=2 * bands,
        whitened=np.repeat([False, True], len(bands)),
        flatness=np.tile(sums.flatness / blocks, 2),
        bin_hz=bin_hz,
        blocks=blocks,
    )


class _Sums(NamedTuple):
    """What each block adds to `Spectra`."""

    power: NDArray
    tones: NDArray
    flatness: NDArray


def _spectrum(block: NDArray, seed: int) -> NDArray:
    n = len(block)
    lines = scipy.fft.rfft(_fade(n) * (block - block.mean()))[:-1]
    # A synthetic signal with no noise has only rounding for a floor, and rounding has patterns.
    if np.median(np.abs(lines[:: n // 2048 + 1])) < SILENT * n**0.5:
        dither = np.random.default_rng(seed).standard_normal(n, np.float32)
        lines += scipy.fft.rfft(4 * SILENT * dither)[:-1]
    return lines


def _measure(lines: NDArray, counts: dict[int, int], bins: int) -> _Sums:
    """From a block's spectrum, and the number of bands of each width."""
    fft = scipy.fft
    m = fft.next_fast_len(3 * bins // CELL, real=True)  # samples of an envelope
    window = _arch(m) * (2 / _arch(m).sum())
    both = np.stack([lines, lines / np.maximum(np.abs(lines), 1e-20)])  # plain, pre-whitened
    cuts = [sliding_window_view(both, w, 1)[:, :: w // 2][:, :k] for w, k in counts.items()]
    envelopes = np.concatenate([_envelopes(cut, m) for cut in cuts], axis=1).reshape(-1, m)
    low_end = fft.irfft(lines[: m // 2], m)
    return _Sums(
        power=np.abs(fft.rfft(envelopes * window, CELL * m)[:, :bins]) ** 2,
        tones=np.abs(fft.rfft(low_end * window**2, CELL * m)[:bins]).astype(float) ** 2,
        flatness=np.concatenate([_flatness(cut[0]) for cut in cuts]),
    )


def find_lines(spectra: Spectra, hidden: NDArray) -> tuple[NDArray, NDArray]:
    """The surprise and the depth of a line at each bin that is not `hidden`; zero for no line.

    Surprise is the log likelihood ratio against a floor of noise, whose power follows a gamma law.
    Slip spreads a line over several cells, so each bin takes the width that surprises most.
    """
    ratio = np.where(hidden, 1, spectra.power / spectra.floor)
    surprise, depth = np.zeros((2, ratio.size), np.float32)
    for cells in (1, 3, 7, 19):
        width = (cells - 1) * CELL + 1
        draws = cells * min(spectra.blocks, SURPRISING_BLOCKS)
        mean = scipy.ndimage.uniform_filter1d(ratio, width) if cells > 1 else ratio
        allowed = ~hidden & (np.arange(ratio.shape[1]) >= (width - 1) / WIDEST)
        least = 1 + (2 * PRESENT / draws) ** 0.5 + PRESENT / draws / 2  # spares most logarithms
        at = np.flatnonzero((mean > least) & allowed)
        excess = mean.ravel()[at] - 1
        score = draws * (excess - np.log1p(excess))
        better = score > np.maximum(surprise[at], PRESENT)
        at, spread = at[better], max(1, width / CELL / 1.23)  # The window's own width is 1.23.
        surprise[at] = score[better]
        depth[at] = np.sqrt(excess[better] * spread * spectra.floor.ravel()[at])
    return surprise.reshape(ratio.shape), depth.reshape(ratio.shape)


def vertex(before: Any, top: Any, after: Any) -> Any:
    """How far from its tallest bin a peak really lies, by a parabola through three heights."""
    return (after - before) / (2 * (2 * top - before - after))


def _arch(n: int) -> NDArray:
    return np.sin(np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n)


@lru_cache(maxsize=1)
def _fade(n: int) -> NDArray:
    """Without a fade, the jump from a block's end to its start would rule the whitened phases."""
    return np.sin(np.pi / 2 * np.minimum(10 * _arch(n), 1)) ** 2


def _flatness(cuts: NDArray) -> NDArray:
    """The squared mean of each cut's magnitudes, over their mean square; scaled to 1 for noise."""
    magnitudes = np.abs(cuts)
    return 4 / np.pi * magnitudes.mean(1) ** 2 / (np.square(magnitudes).mean(1) + 1e-30)


def _envelopes(cuts: NDArray, m: int) -> NDArray:
    """`m` samples of the power in each cut of a spectrum, as a swing about its mean."""
    pool = scipy.fft.next_fast_len(ceil(cuts.shape[-1] / m))
    parts = scipy.fft.ifft(cuts, pool * m).view(np.float32).reshape(*cuts.shape[:-1], m, 2 * pool)
    power = np.square(parts, out=parts) @ np.ones(2 * pool, np.float32) + 1e-30
    typical = np.median(power[..., :: m // 256 + 1], axis=-1, keepdims=True)
    np.minimum(power, CEILING * typical, out=power)
    return power / power.mean(axis=-1, keepdims=True) - 1


def _floor(power: NDArray, span: int, blocks: int) -> NDArray:
    """The noise's mean level, from medians over `span` bins, which lines hardly move."""
    pieces = np.sort(sliding_window_view(power, span, axis=1)[:, :: span // 2, ::CELL])
    medians = pieces[..., pieces.shape[-1] // 2] / (1 - 1 / (9 * blocks)) ** 3 + 1e-30
    bins, centres = np.arange(power.shape[1]), span // 2 * np.arange(1, medians.shape[1] + 1)
    return np.array([np.interp(bins, centres, row) for row in medians], np.float32)
