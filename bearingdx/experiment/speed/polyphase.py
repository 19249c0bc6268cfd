"""Convolutions with very few channels, made to fill a CPU's vector registers.

A library convolution works on 16 channels at a time, so with one channel it idles. Here runs of
consecutive samples are read as channels, which costs no copy, and the kernel is spread into the
matching block-Toeplitz one. The result is the same, and comes several times sooner.
"""

from math import ceil

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.experiment.speed.convolution import conv1d

VECTOR = 16  # float32 values in a register


def convolution(layer: nn.Conv1d, x: Tensor) -> Tensor:
    """`torch.nn.Conv1d`."""
    padding = layer.padding[0]
    plain = layer.dilation == (1,) and layer.padding_mode == "zeros"
    fits = x.ndim == 3 and x.shape[1] == layer.in_channels
    if isinstance(padding, str) or not (plain and fits):
        return nn.Conv1d.forward(layer, x)
    return narrow_conv1d(x, layer.weight, layer.bias, layer.stride[0], padding)


def narrow_conv1d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int = 1, padding: int = 0
) -> Tensor:
    """`torch.nn.functional.conv1d`, in as many groups as the weight's shape implies."""
    batch, n_in, n = x.shape
    n_out, per_group, taps = weight.shape
    groups = n_in // per_group
    outputs = VECTOR // (n_in * stride)  # per run
    if outputs < 2 or n_out > VECTOR:
        return conv1d(x, weight, bias, stride, padding, groups)
    if groups > 1:
        weight = torch.block_diag(*weight.flatten(1).chunk(groups)).unflatten(1, (n_in, taps))

    run = outputs * stride
    margin = ceil(padding / run)  # the padding, in runs
    lead = margin * run - padding + run - stride
    span = ceil((lead + taps) / run)  # the kernel's length, in runs
    shifted = F.pad(weight, (lead, (span + 1) * run - stride - lead - taps))
    rows = shifted.unfold(2, span * run, stride).flip(2).unflatten(3, (span, run))
    kernel = rows.permute(2, 0, 4, 1, 3).reshape(outputs * n_out, run * n_in, span)

    length = (n + 2 * padding - taps) // stride + 1
    runs = max(ceil(n / run), ceil(length / outputs) + span - 1 - 2 * margin)
    x = x.mT if runs * run == n else F.pad(x.mT, (0, 0, 0, runs * run - n))
    bias = None if bias is None else bias.repeat(outputs)
    y = conv1d(x.reshape(batch, runs, -1).mT, kernel, bias, padding=margin)
    y = y.mT.reshape(batch, -1, n_out)
    return (y if y.shape[1] == length else y[:, :length]).mT
