"""What one forward pass costs: parameters, operations, memory traffic and time."""

import copy
import time
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode

# Operations per input value, for the layers that torchstat counts besides the products.
PER_VALUE = {"batch_norm": 2, "relu": 1, "hardtanh": 1, "max_pool": 1}


class Cost(NamedTuple):
    """The cost of one input.

    Attributes
    ----------
    parameters : int
        Trainable numbers.
    macs : int
        Multiply-accumulates in convolutions and matrix products; a paper's "FLOPs" is often this.
    operations : int
        `macs`, plus one per bias added to a convolution's output, one per value that enters a
        ReLU or a pooling window, and two per value that enters a batch norm. This is torchstat's
        convention. Global means, FFTs and other element-wise work are not counted.
    traffic_bytes : int
        What those same layers read (inputs and weights) and write, where they are called
        by name: not within one of torch's own attention or recurrent layers.
    """

    parameters: int
    macs: int
    operations: int
    traffic_bytes: int


class _Counter(TorchFunctionMode):
    """Adds up the traffic, and the operations that are not products."""

    others = traffic = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        out = func(*args, **kwargs)
        name = func.__name__
        read = [arg for arg in (*args, *kwargs.values()) if isinstance(arg, Tensor)]
        if name.startswith("conv"):
            has_bias = len(read) == 3
            self.others += out.numel() if has_bias else 0
        elif rates := [rate for part, rate in PER_VALUE.items() if part in name]:
            self.others += rates[0] * read[0].numel()
            read = read[:3]  # of a batch norm's four vectors, torchstat counts two
        elif name not in ("linear", "matmul"):
            return out
        self.traffic += sum(tensor.nbytes for tensor in [*read, out])
        return out


def cost(model: nn.Module, shape: tuple[int, ...]) -> Cost:
    """Count a forward pass on one input of a shape, given without its batch axis.

    A copy runs on the "meta" device, so nothing is computed.

    Parameters
    ----------
    model : torch.nn.Module
    shape : tuple of int

    Returns
    -------
    Cost

    Examples
    --------
    >>> cost(nn.Conv1d(2, 4, 3, bias=False), (2, 102)).macs
    2400
    """
    ghost = copy.deepcopy(model).to("meta").eval()
    with torch.no_grad(), FlopCounterMode(display=False) as products, _Counter() as counted:
        ghost(torch.empty(1, *shape, device="meta"))
    parameters = sum(p.numel() for p in model.parameters() if p.requires_grad)
    macs = products.get_total_flops() // 2
    return Cost(parameters, macs, macs + counted.others, counted.traffic)


def inputs_per_second(model: nn.Module, batch: Tensor, *, repeats: int = 10) -> float:
    """How many inputs a model on the CPU classifies per CPU-second, at its best of some tries.

    Parameters
    ----------
    model : torch.nn.Module
    batch : Tensor
        The inputs of one call.
    repeats : int
        The number of tries, besides one to warm up.

    Returns
    -------
    float
    """
    model = copy.deepcopy(model).eval()
    seconds = []
    with torch.inference_mode():
        for _ in range(repeats + 1):
            start = time.process_time()
            model(batch)
            seconds.append(time.process_time() - start)
    return len(batch) / max(min(seconds), 1e-9)
