"""Batch normalisation, ReLU and max pooling in two passes over memory each way.

Arrays hold float32, or the bits of bfloat16 as uint16, since NumPy has no such type. Inputs are
(rows, pool, columns) and outputs (rows, columns), where a column is a channel. `places` is
``(0, ..., pool - 1)``: a tuple's length is known to the compiler, which can then unroll the loop
over a pool and vectorise the one over the columns.
"""

from typing import Any

import numba
import numpy as np

from bearingdx.signal.compiling import kernel

compiled = kernel(fastmath={"contract"}, error_model="numpy")
inlined = numba.njit(forceinline=True, fastmath={"contract"})
ZERO = np.float32(0)
SPARE_BITS = np.uint32(16)  # a bfloat16 is the upper half of a float32
HALF_A_STEP = np.uint32(0x8000)


@inlined
def _read(value: Any) -> Any:
    if isinstance(value, np.float32):
        return np.float32(value)
    return np.uint32(np.uint32(value) << SPARE_BITS).view(np.float32)


@inlined
def _write(array: Any, index: Any, value: Any) -> None:
    if isinstance(array[index], np.float32):
        array[index] = value
    else:
        array[index] = np.uint32(np.float32(value).view(np.uint32) + HALF_A_STEP) >> SPARE_BITS


@inlined
def _winner(x: Any, row: int, c: int, places: Any, gain: Any, offset: Any) -> Any:
    """The largest normalised value in a pool, its input, and its place; of equals, the first."""
    source = _read(x[row, 0, c])
    best = source * gain + offset
    place = np.int32(0)
    for p in range(1, len(places)):
        value = _read(x[row, p, c])
        y = value * gain + offset
        if (y > best) | (y != y):  # a NaN wins, as in PyTorch
            best, source, place = y, value, np.int32(p)
    return best, source, place


@compiled
def moments(x: Any, centre: Any) -> Any:
    """Each column's sum and sum of squares, about `centre`. Here `x` is (rows, columns)."""
    first = np.zeros(x.shape[1], np.float32)
    second = np.zeros(x.shape[1], np.float32)
    for row in range(x.shape[0]):
        for c in range(x.shape[1]):
            centred = _read(x[row, c]) - centre[c]
            first[c] += centred
            second[c] += centred * centred
    return first, second


@compiled
def activate(x: Any, places: Any, gain: Any, offset: Any, out: Any) -> None:
    """The pooled ``gain x + offset``, through a ReLU."""
    for row in range(x.shape[0]):
        for c in range(x.shape[2]):
            y = _winner(x, row, c, places, gain[c], offset[c])[0]
            _write(out, (row, c), ZERO if y < ZERO else y)


@compiled
def gather(x: Any, places: Any, gain: Any, offset: Any, grad: Any, mean: Any) -> Any:
    """Each column's sum of the gradient that passes, and of that times the centred input."""
    first = np.zeros(x.shape[2], np.float32)
    second = np.zeros(x.shape[2], np.float32)
    for row in range(x.shape[0]):
        for c in range(x.shape[2]):
            y, source, _ = _winner(x, row, c, places, gain[c], offset[c])
            given = _read(grad[row, c])
            passed = given if y > ZERO else ZERO
            first[c] += passed
            second[c] += passed * (source - mean[c])
    return first, second


@compiled
def scatter(x: Any, places: Any, gain: Any, offset: Any, grad: Any, line: Any, out: Any) -> None:
    """The input's gradient: through each pool's winner, less a `line` for the statistics."""
    slope, level = line
    passed = np.empty(x.shape[2], np.float32)
    winners = np.empty(x.shape[2], np.int32)
    for row in range(x.shape[0]):
        for c in range(x.shape[2]):
            y, _, winners[c] = _winner(x, row, c, places, gain[c], offset[c])
            given = _read(grad[row, c]) * gain[c]
            passed[c] = given if y > ZERO else ZERO
        for p in range(len(places)):
            for c in range(x.shape[2]):
                given = passed[c]
                direct = given if winners[c] == np.int32(p) else ZERO
                _write(out, (row, p, c), direct - slope[c] * _read(x[row, p, c]) - level[c])
