"""Convolutions with their channels innermost in memory, where a CPU runs them fastest.

PyTorch offers that layout only in two dimensions, so a signal is taken as a picture one row high.
Each function takes and gives ordinary (batch, channels, time) tensors.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from bearingdx.models.layers import Convolve, ConvReLU


def as_picture(x: Tensor) -> Tensor:
    """(batch, channels, time) as a channels-last picture; no copy if it already is."""
    return x.unsqueeze(2).contiguous(memory_format=torch.channels_last)


def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int = 1,
    padding: int = 0,
    groups: int = 1,
) -> Tensor:
    """`torch.nn.functional.conv1d`."""
    if x.shape[1] == 1 and not x.requires_grad:
        # One channel has no layout to pass on, so the samples under the kernel become channels.
        frames = F.pad(x, (padding, padding)).squeeze(1).unfold(1, weight.shape[2], stride)
        return F.conv2d(as_picture(frames.mT), as_picture(weight.mT), bias).squeeze(2)
    y = F.conv2d(as_picture(x), as_picture(weight), bias, (1, stride), (0, padding), 1, groups)
    return y.squeeze(2)


def transposed(layer: nn.ConvTranspose1d, x: Tensor) -> Tensor:
    """`torch.nn.ConvTranspose1d`."""
    stride, padding = layer.stride[0], int(layer.padding[0])
    if layer.dilation != (1,) or layer.groups != 1:
        return nn.ConvTranspose1d.forward(layer, x)
    if layer.out_channels == 1 and stride == 1 and layer.bias is not None:
        # With one output channel it is a product for each tap, and an overlap-add.
        taps = conv1d(x, layer.weight.permute(2, 0, 1)).float()
        length = x.shape[2] + taps.shape[1] - 1 - 2 * padding
        added = F.fold(taps, (1, length), (1, taps.shape[1]), padding=(0, padding))
        return added.squeeze(2) + layer.bias
    steps: Any = (1, stride), (0, padding), (0, *layer.output_padding)
    return F.conv_transpose2d(as_picture(x), as_picture(layer.weight), layer.bias, *steps).squeeze(
        2
    )


def conv_relu(layer: ConvReLU, x: Tensor) -> Tensor:
    """`ConvReLU`. It is cut in its own layout, which the gradient then keeps."""
    y = conv1d(x, layer.weight, layer.bias, layer.stride[0], int(layer.padding[0]))
    return y.mT[:, : layer.length(x)].relu().mT


def convolve(layer: Convolve, x: Tensor, kernels: Tensor) -> Tensor:
    """`Convolve`."""
    return conv1d(x, kernels)


class _HalvingDepthwise(torch.autograd.Function):
    """In bfloat16 PyTorch's own gradient of this convolution is slow; these two routes are not."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return F.conv2d(x, weight, None, 2, weight.shape[2] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        pad, channels = weight.shape[2] // 2, len(weight)
        spread = torch.zeros_like(x)
        spread[:, :, ::2, ::2] = grad
        to_x = F.conv2d(spread, weight.flip(2, 3), None, 1, pad, groups=channels)
        if pad > 1:
            x, grad = x.float(), grad.float()
        return to_x, conv2d_weight(x, weight.shape, grad, 2, pad, groups=channels)


def conv2d(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """`torch.nn.Conv2d`."""
    depthwise = layer.groups == layer.in_channels == layer.out_channels and layer.bias is None
    pad = layer.kernel_size[0] // 2
    centred = layer.kernel_size == (2 * pad + 1,) * 2 and layer.padding == (pad, pad)
    plain = layer.dilation == (1, 1) and layer.padding_mode == "zeros"
    if depthwise and centred and plain and layer.stride == (2, 2) and x.dtype == torch.bfloat16:
        return _HalvingDepthwise.apply(x, layer.weight.to(x.dtype))
    return nn.Conv2d.forward(layer, x)
