"""Batch normalisation, ReLU and max pooling, or the last two, as one operation.

Run one after another on a CPU, they cost more than the convolution before them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bearingdx.experiment.speed import norm_kernels as kernels
from bearingdx.models.layers import NormReLU, ReLUMaxPool

SIDE_BY_SIDE = 16  # samples read as one row, since few channels make too short a loop
ROUGH_ROWS = 32  # samples behind the rough mean about which the variance is taken

Vector = NDArray[np.float32]


class Scaling(NamedTuple):
    """Each channel's ``gain x + offset``, and the batch's statistics if they are behind it."""

    gain: Vector
    offset: Vector
    mean: Vector | None = None
    inverse_std: Vector | None = None


def norm_relu(layer: NormReLU, x: Tensor) -> Tensor:
    """`NormReLU`."""
    if x.ndim != 3 or x.shape[2] % layer.pool or not _can_normalise(layer, x):
        return NormReLU.forward(layer, x)
    return _normalise(layer, x)


def relu_max_pool(layer: ReLUMaxPool, x: Tensor) -> Tensor:
    """`ReLUMaxPool`."""
    if x.ndim != 3 or x.shape[2] % layer.pool or not _suits(x):
        return ReLUMaxPool.forward(layer, x)
    unscaled = Scaling(np.ones(x.shape[1], np.float32), np.zeros(x.shape[1], np.float32))
    return _Fused.apply(_channels_last(x), layer.pool, unscaled, None, None)


def _suits(x: Tensor) -> bool:
    return x.dtype in (torch.float32, torch.bfloat16) and x.numel() > 0


def _can_normalise(norm: Any, x: Tensor) -> bool:
    frozen = torch.is_grad_enabled() and not norm.training
    fits = x.shape[1] == norm.num_features < x.numel()  # the kernels check no bounds
    usual = norm.affine and norm.track_running_stats and norm.momentum is not None
    return fits and usual and _suits(x) and not frozen


def _channels_last(x: Tensor) -> Tensor:
    """The same (batch, channels, time) tensor, with its channels innermost in memory."""
    return x.mT.contiguous().mT


def _empty(like: Tensor, *shape: int) -> Tensor:
    return torch.empty_permuted(shape, (0, 2, 1), dtype=like.dtype)


def _array(x: Tensor, *row: int) -> Any:
    """A view of a channels-last tensor's memory, as rows of a given shape."""
    bits = x.view(torch.uint16) if x.dtype == torch.bfloat16 else x
    return bits.numpy(force=True).transpose(0, 2, 1).reshape(-1, *row)


def _side_by_side(x: Tensor) -> int:
    return math.gcd(x.numel() // x.shape[1], SIDE_BY_SIDE)


def _statistics(x: Tensor) -> tuple[Vector, Vector]:
    """Each channel's mean and variance."""
    channels, copies = x.shape[1], _side_by_side(x)
    rows = _array(x, channels)
    some = rows[:: len(rows) // ROUGH_ROWS + 1].copy()
    rough = kernels.moments(some, np.zeros(channels, np.float32))[0] / len(some)
    sums = kernels.moments(rows.reshape(-1, copies * channels), np.tile(rough, copies))
    shift, square = np.reshape(sums, (2, copies, channels)).sum(1) / len(rows)
    return rough + shift, np.abs(square - shift**2)


def _normalise(norm: Any, x: Tensor) -> Tensor:
    x = _channels_last(x)
    mean, variance = running = norm.running_mean.numpy(), norm.running_var.numpy()
    if norm.training:
        mean, variance = _statistics(x)
        n = x.numel() // x.shape[1]
        for average, latest in zip(running, (mean, variance * n / (n - 1)), strict=True):
            average += norm.momentum * (latest - average)
        norm.num_batches_tracked += 1
    inverse_std = 1 / np.sqrt(variance + norm.eps)
    gain = norm.weight.numpy(force=True) * inverse_std
    scaling = Scaling(gain, norm.bias.numpy(force=True) - mean * gain, mean, inverse_std)
    return _Fused.apply(x, norm.pool, scaling, norm.weight, norm.bias)


class _Fused(torch.autograd.Function):
    """The last two inputs are a batch norm's weight and bias, there to receive their gradients."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, pool: int, scaling: Scaling, *_: Tensor | None) -> Tensor:
        copies = _side_by_side(x) if pool == 1 else 1
        gain, offset = np.tile([scaling.gain, scaling.offset], copies)
        ctx.form = tuple(range(pool)), gain, offset
        ctx.row = pool, len(gain)
        ctx.scaling = scaling
        ctx.save_for_backward(x)
        out = _empty(x, *x.shape[:-1], x.shape[-1] // pool)
        kernels.activate(_array(x, *ctx.row), *ctx.form, _array(out, len(gain)))
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x,) = ctx.saved_tensors
        gain, _, mean, inverse_std = ctx.scaling
        columns = ctx.row[1]
        copies = columns // len(gain)
        inputs = _array(x, *ctx.row), *ctx.form, _array(_channels_last(grad), columns)
        line = np.zeros((2, columns), np.float32)
        affine: list[Tensor | None] = [None, None]
        if mean is not None:
            sums = kernels.gather(*inputs, np.tile(mean, copies))
            to_bias, centred = np.reshape(sums, (2, copies, -1)).sum(1)
            to_weight = centred * inverse_std
            share = gain / (x.numel() // len(gain))
            slope = share * inverse_std * to_weight
            line = np.tile([slope, share * to_bias - mean * slope], copies)
            affine = [torch.from_numpy(to_weight), torch.from_numpy(to_bias)]
        to_x = _empty(x, *x.shape)
        kernels.scatter(*inputs, tuple(line), _array(to_x, *ctx.row))
        return to_x, None, None, *affine
