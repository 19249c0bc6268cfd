"""KAN layers, against efficient-kan (``efficient_kan``) and torch-conv-kan (``kan_conv``)."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate
from types import ModuleType

import torch
from torch import Tensor, nn

from bearingdx.experiment.speed import FASTER
from bearingdx.models.kan import N_SPLINES, KANConv1d, KANLinear
from benchmarks.harness import Row, optional, race, with_mean

LINEAR = [(32, 128, 10), (32, 1024, 64), (256, 64, 32), (1024, 256, 256), (4096, 16, 16)]


def _both_ways(layer: nn.Module, forward: Callable[..., Tensor], x: Tensor) -> Tensor:
    out = forward(layer, x)
    return torch.autograd.grad(out, [x, *layer.parameters()], out.detach())[0]


def _checked(ours: nn.Module, peer: nn.Module, x: Tensor) -> list[Callable[[], Tensor]]:
    """Ours as the trainer runs it, the peer, and our stock layer."""
    ways = (ours, FASTER[type(ours)]), (peer, type(peer).forward), (ours, type(ours).forward)
    works = [partial(_both_ways, *way, x.requires_grad_()) for way in ways]
    for work in works[1:]:
        torch.testing.assert_close(works[0](), work(), rtol=1e-3, atol=1e-4)
    return works


def _peak_mb(work: Callable[[], Tensor]) -> float:
    """The most that torch has allocated at once. Neither side allocates in any other way."""
    with torch.profiler.profile(profile_memory=True) as profile:
        work()
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns()))) / 1e6


def _layers(module: ModuleType) -> Iterator[tuple[Row, Row]]:
    for batch, n_in, n_out in LINEAR:
        ours, peer = KANLinear(n_in, n_out), module.KANLinear(n_in, n_out)
        peer.base_weight.data, peer.spline_scaler.data = ours.base_weight, ours.spline_scale
        peer.spline_weight.data = ours.spline_weight.mT.contiguous()
        times = race(*_checked(ours, peer, torch.randn(batch, n_in)))
        yield _pair(f"Layer, {n_in} to {n_out}, batch {batch}", "efficient-kan", times)


def _pair(work: str, against: str, figures: Iterable[float], unit: str = "s") -> tuple[Row, Row]:
    fast, theirs, stock = figures
    as_stock = Row(f"{work}, as a stock layer", against, stock, theirs, unit)
    return Row(work, against, fast, theirs, unit), as_stock


def rows() -> Iterator[Row]:
    torch.manual_seed(0)
    if module := optional("efficient_kan"):
        fast, stock = zip(*_layers(module), strict=True)
        yield from with_mean(fast, "A KAN layer, forward and backward, in the trainer")
        yield from with_mean(stock, "")
    else:
        yield Row("KAN layer", "efficient-kan")
    if not (module := optional("kan_conv")):
        yield Row("KAN convolution", "torch-conv-kan")
        return
    for n_in, n_out, length in [(4, 8, 512), (16, 32, 1024)]:
        ours = KANConv1d(n_in, n_out, 3)
        peer = module.KANConv1DLayer(n_in, n_out, 3, base_activation=nn.SiLU)
        peer.layer_norm[0] = peer.prelus[0] = nn.Identity()
        weight = ours.taps.weight().detach().unflatten(2, (3, n_in)).permute(0, 3, 1, 2)
        peer.base_conv[0].weight.data = weight[:, :, N_SPLINES].contiguous()
        peer.spline_conv[0].weight.data = weight[:, :, :N_SPLINES].flatten(1, 2).contiguous()
        works = _checked(ours, peer, torch.randn(32, n_in, length))
        work = f"Convolution, {n_in} to {n_out}, 32 × {length}"
        yield from _pair(work, "torch-conv-kan", race(*works))
        yield from _pair(f"{work}: memory", "torch-conv-kan", map(_peak_mb, works), "MB")
