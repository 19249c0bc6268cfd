"""The compiled filter banks behind the kurtograms. Importing this module loads numba.

A band is two planes, ``band[0]`` real and ``band[1]`` imaginary. Each filter first deals a block
of its input into phases (even and odd samples, say), so that every tap reads consecutive memory
in the first-level cache and the compiler can use vector instructions.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.compiling import kernel

BLOCK = 512  # Outputs per pass.
PAD = 16  # Earlier samples that each phase holds; no filter reaches further back.
ROW = BLOCK + PAD
SETTLE = 16  # Antoni leaves this many start-up samples out of the statistic.
SILENT = 1e-14  # Below this power, relative to the peak, a band is single-precision rounding.

compiled = kernel(fastmath=True, error_model="numpy")
inlined = numba.njit(forceinline=True, fastmath=True, error_model="numpy")


def _lowpass(taps: int, cutoff: float) -> NDArray:
    """``scipy.signal.firwin``, without the half second that importing it takes."""
    h = np.sinc(cutoff * (np.arange(taps) - taps // 2)).round(15) * np.hamming(taps)
    return (h / h.sum()).astype(np.float32)


# Antoni's filters are these prototypes times exp(j pi n k / 4), k = 1, 3, and exp(j pi n k / 6),
# k = 1, 3, 5. The exponentials change sign every 4 and 6 taps. With that sign moved into the
# prototype, taps a period apart are summed in real arithmetic and rotated once.
HALF = _lowpass(17, 0.4) * np.float32(-1) ** (np.arange(17) // 4).astype(np.float32)
THIRD = _lowpass(25, 0.8 / 3) * np.float32(-1) ** (np.arange(25) // 6).astype(np.float32)
At = np.uint64  # An unsigned index needs no test for counting from the end.
J = np.complex64(1j)
SIGNS = np.resize(np.array([-1, 1], np.float32), BLOCK)
COS_45, COS_30, SIN_30 = np.float32(0.5**0.5), np.float32(0.75**0.5), np.float32(0.5)


@compiled
def kurtosis(re: NDArray, im: NDArray, gaussian: float) -> float:
    """Eq. 8 about the mean, floored at zero. Sums move to double precision block by block."""
    n, kind = len(re), np.float32
    sum_re = sum_im = second = fourth = 0.0
    for start in range(0, n, 4 * BLOCK):
        a, b = re[start : start + 4 * BLOCK], im[start : start + 4 * BLOCK]
        s = t = kind(0)
        for i in range(len(a)):
            s, t = s + a[i], t + b[i]
        sum_re, sum_im = sum_re + float(s), sum_im + float(t)
    mean_re, mean_im = kind(sum_re / n), kind(sum_im / n)
    for start in range(0, n, 4 * BLOCK):
        a, b = re[start : start + 4 * BLOCK], im[start : start + 4 * BLOCK]
        s = t = kind(0)
        for i in range(len(a)):
            u, v = a[i] - mean_re, b[i] - mean_im
            power = u * u + v * v
            s, t = s + power, t + power * power
        second, fourth = second + float(s), fourth + float(t)
    return max(n * fourth / second**2 - gaussian, 0.0) if second > SILENT * n else 0.0


@compiled
def _deal(source: NDArray, first: int, count: int, ways: int, phases: NDArray) -> None:
    """Copy what outputs ``first`` to ``first + count`` need, with zeros before the band starts."""
    lead = 0 if first else PAD
    for phase in range(ways):
        phases[phase * ROW : phase * ROW + lead] = 0
    source = source[ways * (first + lead - PAD) :]
    a, b, c = phases[lead:], phases[ROW + lead :], phases[2 * ROW + lead :]
    if ways == 2:
        for i in range(count + PAD - lead):
            a[i], b[i] = source[At(2 * i)], source[At(2 * i + 1)]
    else:
        for i in range(count + PAD - lead):
            a[i], b[i], c[i] = source[At(3 * i)], source[At(3 * i + 1)], source[At(3 * i + 2)]


@inlined
def _tap(p: NDArray, i: int, h: NDArray, n: int, ways: int, early: int) -> np.complex64:
    """What tap ``n`` of a prototype adds to output ``i`` of a block."""
    if n >= len(h):
        return np.complex64(0)
    sample = ways * PAD + ways - 1 + early - n
    at = sample % ways * ROW + sample // ways + i
    return h[n] * (p[At(at)] + J * p[At(at + ways * ROW)])


@inlined
def _fold(p: NDArray, i: int, h: NDArray, n: int, ways: int, early: int) -> np.complex64:
    """Sum taps ``n, n + 2 ways, ...``, written out so that the caller's loop is the innermost."""
    return (
        _tap(p, i, h, n, ways, early)
        + _tap(p, i, h, n + 2 * ways, ways, early)
        + _tap(p, i, h, n + 4 * ways, ways, early)
        + _tap(p, i, h, n + 6 * ways, ways, early)
        + _tap(p, i, h, n + 8 * ways, ways, early)
    )


@compiled
def _split_in_two(re: NDArray, im: NDArray, out_re: NDArray, out_im: NDArray, p: NDArray) -> None:
    """Write the low and the high child side by side. ``p`` is room for the phases."""
    n = len(re) // 2
    for first in range(0, n, BLOCK):
        count = min(BLOCK, n - first)
        _deal(re, first, count, 2, p)
        _deal(im, first, count, 2, p[2 * ROW :])
        a, b = out_re[first:], out_im[first:]
        for i in range(count):
            u0, u1 = _fold(p, i, HALF, 0, 2, 0), _fold(p, i, HALF, 1, 2, 0)
            u2, u3 = _fold(p, i, HALF, 2, 2, 0), _fold(p, i, HALF, 3, 2, 0)
            c = u0 + J * u2 + COS_45 * (u1 - u3 + J * (u1 + u3))
            a[i], b[i] = c.real, c.imag
        a, b = out_re[n + first :], out_im[n + first :]
        for i in range(count):  # The high filter lacks tap 0, and so runs one sample early.
            u4, u1 = _fold(p, i, HALF, 4, 2, 1), _fold(p, i, HALF, 1, 2, 1)
            u2, u3 = _fold(p, i, HALF, 2, 2, 1), _fold(p, i, HALF, 3, 2, 1)
            c = u4 - J * u2 + COS_45 * (u3 - u1 + J * (u1 + u3))
            c *= SIGNS[i]  # Moves the upper half of the spectrum down.
            a[i], b[i] = c.real, c.imag


@compiled
def _split_in_three(re: NDArray, im: NDArray, out_re: NDArray, out_im: NDArray, p: NDArray) -> None:
    """Write the three children side by side."""
    n = len(re) // 3
    for first in range(0, n, BLOCK):
        count = min(BLOCK, n - first)
        _deal(re, first, count, 3, p)
        _deal(im, first, count, 3, p[3 * ROW :])
        for i in range(count):
            u0, u1 = _fold(p, i, THIRD, 0, 3, 0), _fold(p, i, THIRD, 1, 3, 0)
            u2, u3 = _fold(p, i, THIRD, 2, 3, 0), _fold(p, i, THIRD, 3, 3, 0)
            u4, u5 = _fold(p, i, THIRD, 4, 3, 0), _fold(p, i, THIRD, 5, 3, 0)
            shared = u0 + SIN_30 * (u2 - u4) + J * (u3 + SIN_30 * (u1 + u5))
            opposed = COS_30 * (u1 - u5 + J * (u2 + u4))
            low, high = shared + opposed, shared - opposed
            middle = u0 - u2 + u4 + J * (u1 - u3 + u5)
            # Six separate targets might overlap, for all the compiler knows, so stay within `p`.
            p[At(6 * ROW + i)], p[At(9 * ROW + i)] = low.real, low.imag
            p[At(7 * ROW + i)], p[At(10 * ROW + i)] = middle.real, middle.imag
            p[At(8 * ROW + i)], p[At(11 * ROW + i)] = high.real, high.imag
        for child in range(3):
            to, at = child * n + first, (6 + child) * ROW
            for i in range(count):
                out_re[At(to + i)], out_im[At(to + i)] = p[At(at + i)], p[At(at + 3 * ROW + i)]


@compiled
def fast_tree(x: NDArray, levels: int, grid: NDArray) -> None:
    """Fill one fast kurtogram. Depth first, so that a branch stays in cache once it fits."""
    room = np.empty((2, 2, len(x)), np.float32)  # A band's children take its place in the other.
    phases = np.empty(12 * ROW, np.float32)
    for i in range(len(x)):
        room[0, 0, i], room[0, 1, i] = x[i], 0
    grid[0] = kurtosis(room[0, 0], room[0, 1], 3.0)
    waiting = [(0, 0, 0)]
    while waiting:
        depth, index, start = waiting.pop()
        n, width, side = len(x) >> depth, grid.shape[1] >> depth, depth % 2
        re, im = room[side, 0, start : start + n], room[side, 1, start : start + n]
        out_re, out_im = room[1 - side, 0, start:], room[1 - side, 1, start:]
        for ways in range(3 if depth < levels - 1 else 2, 1, -1):
            if ways == 3:
                _split_in_three(re, im, out_re, out_im, phases)
            else:
                _split_in_two(re, im, out_re, out_im, phases)
            for child in range(ways):
                first = child * (n // ways) + SETTLE - (child if ways == 2 else 0)
                last, left = (child + 1) * (n // ways), index * width + child * width // ways
                value = kurtosis(out_re[first:last], out_im[first:last], 2.0)
                grid[2 * depth + ways - 1, left : left + width // ways] = value
        if depth < levels - 1:
            waiting.append((depth + 1, 2 * index + 1, start + n // 2))
            waiting.append((depth + 1, 2 * index, start))


@compiled
def _add_taps(p: NDArray, f: NDArray, g: NDArray, low: NDArray, high: NDArray) -> None:
    """Add fourteen taps of two filters: as many as stay in registers."""
    for i in range(len(low)):
        a, b = low[i], high[i]
        for k in range(7):
            even, odd = p[At(i + 7 - k)], p[At(i + ROW + 6 - k)]
            a += f[2 * k] * even + f[2 * k + 1] * odd
            b += g[2 * k] * even + g[2 * k + 1] * odd
        low[i], high[i] = a, b


@compiled
def split_packets(bands: NDArray, n: int, depth: int, bank: NDArray, out: NDArray) -> None:
    """Take both trees one level down, by circular convolution. Bands of ``n`` lie side by side.

    ``bank`` holds three pairs of filters: the common one, and each tree's own for its two
    outermost bands.
    """
    p = np.empty(3 * ROW, bands.dtype)
    half = n // 2
    for tree in range(2):
        for index in range(1 << depth):
            band = bands[tree, index * n : (index + 1) * n]
            edge = depth > 0 and (index == 0 or index == (1 << depth) - 1)
            pair = bank[1 + tree if edge else 0]
            low = out[tree, (2 * index + index % 2) * half :]  # Odd bands are mirrored.
            high = out[tree, (2 * index + 1 - index % 2) * half :]
            for first in range(0, half, BLOCK):
                count = min(BLOCK, half - first)
                _deal(band, first, count, 2, p)
                for i in range(0 if first else 2 * PAD):
                    p[i % 2 * ROW + i // 2] = band[(i - 2 * PAD) % n]
                a, b = low[first : first + count], high[first : first + count]
                a[:], b[:] = 0, 0
                for tap in range(0, 14 if edge else 28, 14):
                    _add_taps(p[PAD - 7 - tap // 2 :], pair[0, tap:], pair[1, tap:], a, b)


@compiled
def add_kurtoses(bands: NDArray, n: int, skip: int, pieces: int, row: NDArray) -> None:
    """Eq. 10's sum for one level: cut each band into pieces, after its first ``skip`` samples."""
    for index in range(len(row)):
        for piece in range(pieces):
            first = index * n + skip + (n - skip) * piece // pieces
            last = index * n + skip + (n - skip) * (piece + 1) // pieces
            row[index] += kurtosis(bands[0, first:last], bands[1, first:last], 2.0)
