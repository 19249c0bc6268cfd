"""Faster ways to run the book's layers on a CPU, swapped in while a model trains or is scored.

Each is a function of a layer and its input. It uses that layer's own parameters and buffers, and
gives what the layer's `forward` gives, but for rounding and the layout in memory.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from bearingdx.experiment.speed import convolution, norm, polyphase, splines
from bearingdx.models.kan import KANConv1d, KANLinear
from bearingdx.models.layers import Convolve, ConvReLU, NormReLU, ReLUMaxPool

#: The faster `forward` of each class of layer, but not of its subclasses.
FASTER: dict[type, Callable[..., Tensor]] = {
    nn.Conv1d: polyphase.convolution,
    nn.Conv2d: convolution.conv2d,
    nn.ConvTranspose1d: convolution.transposed,
    ConvReLU: convolution.conv_relu,
    Convolve: convolution.convolve,
    NormReLU: norm.norm_relu,
    ReLUMaxPool: norm.relu_max_pool,
    KANLinear: splines.kan_linear,
    KANConv1d: splines.kan_convolution,
}


@contextmanager
def faster(model: nn.Module) -> Iterator[None]:
    """Use the faster layers in each network within `model` that sets `fast_layers`.

    The stock ones are back on leaving, also after an error.
    A model that is not in float32 on a CPU is left as it is.
    """
    suits = all(p.is_cpu and p.dtype == torch.float32 for p in model.parameters())
    networks = [part for part in model.modules() if suits and getattr(part, "fast_layers", False)]
    layers = {layer for network in networks for layer in network.modules()}
    stock = [layer for layer in layers if type(layer) in FASTER and "forward" not in vars(layer)]
    try:
        for layer in stock:
            layer.forward = partial(FASTER[type(layer)], layer)
        yield
    finally:
        for layer in stock:
            vars(layer).pop("forward", None)
