"""The KAN layers, with their basis and its gradient each in one pass over memory."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from bearingdx.experiment.speed.convolution import conv1d
from bearingdx.models.kan import FIRST_CENTRE, KNOT_STEP, N_BASIS, N_SPLINES, KANConv1d, KANLinear
from bearingdx.signal.compiling import kernel

# A Python number would turn the arithmetic into float64.
ZERO, ONE, TWO, FOUR, HALF, SIXTH = map(np.float32, [0, 1, 2, 4, 1 / 2, 1 / 6])
PER_KNOT = np.float32(1 / KNOT_STEP)
OFFSET = np.float32(-FIRST_CENTRE / KNOT_STEP)
compiled = kernel(fastmath={"contract", "reassoc", "nsz", "arcp"})


@compiled
def _values(x: Any, sigmoid: Any, out: Any) -> None:
    for row in range(x.shape[0]):
        for j in range(N_SPLINES):
            shift = OFFSET - np.float32(j)
            for i in range(x.shape[1]):
                t = abs(x[row, i] * PER_KNOT + shift)
                far, near = max(TWO - t, ZERO), max(ONE - t, ZERO)
                out[row, j, i] = (far * far * far - FOUR * near * near * near) * SIXTH
        for i in range(x.shape[1]):
            out[row, N_SPLINES, i] = x[row, i] * sigmoid[row, i]


@compiled
def _slopes(x: Any, sigmoid: Any, grad: Any, out: Any) -> None:
    for row in range(x.shape[0]):
        for i in range(x.shape[1]):
            s = sigmoid[row, i]
            total = ZERO
            for j in range(N_SPLINES):
                t = x[row, i] * PER_KNOT + (OFFSET - np.float32(j))
                far, near = max(TWO - abs(t), ZERO), max(ONE - abs(t), ZERO)
                slope = TWO * near * near - HALF * far * far
                total += grad[row, j, i] * (slope if t > 0 else -slope)
            silu = s * (ONE + x[row, i] * (ONE - s))
            out[row, i] = total * PER_KNOT + grad[row, N_SPLINES, i] * silu


class _Basis(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        sigmoid = x.sigmoid()
        ctx.save_for_backward(x, sigmoid)
        out = x.new_empty(x.shape[0], N_BASIS, x.shape[1])
        _values(x.detach().numpy(), sigmoid.numpy(), out.numpy())
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        x, sigmoid = ctx.saved_tensors
        out = torch.empty_like(x)
        _slopes(x.detach().numpy(), sigmoid.numpy(), grad.contiguous().numpy(), out.numpy())
        return out


def basis(x: Tensor) -> Tensor:
    """`bearingdx.models.kan.basis` in float32, with its last two axes joined."""
    rows = x.float().reshape(-1, x.shape[-1]).contiguous()
    return _Basis.apply(rows).view(*x.shape[:-1], N_BASIS * x.shape[-1])


def kan_linear(layer: KANLinear, x: Tensor) -> Tensor:
    """`KANLinear`."""
    return F.linear(basis(x), layer.weight().flatten(1))


def kan_convolution(layer: KANConv1d, x: Tensor) -> Tensor:
    """`KANConv1d`."""
    return conv1d(basis(x.mT).mT, layer.weight())
