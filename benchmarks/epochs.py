"""An epoch of each network in the book's own loop, against the fastest stock PyTorch.

The peer is the same network in a plain loop with a fused optimiser: the best of float32 and
bfloat16, each with and without ``torch.compile``. Compiling is not counted, and is tried only for
the `HEADLINE` networks. Inputs are made beforehand, for both sides.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bearingdx.experiment import Prepared, Spec, prepare, preset
from bearingdx.experiment.device import precision
from bearingdx.experiment.speed import faster
from bearingdx.experiment.trained import Trained, build
from bearingdx.experiment.trainer import fit
from bearingdx.models import Network, model_names
from benchmarks.harness import Row, race, with_mean

Loss = Callable[[Network, Tensor, Tensor], Tensor]
CPU = torch.device("cpu")
HEADLINE = ("cnn_kan", "ghostnet", "rcdae", "cnn_transformer", "tfpnet", "sparrow")
SLOW = ("ghostnet", "resnet18", "mobilenet_v2")  # these get 4 batches to an epoch, the others 12
LEFT_OUT = ("forest", "cae_cnn_transformer", "rcdae_cnn_transformer")  # no network, or a repeat


def _prepared(spec: Spec, batches: int) -> Prepared:
    """A task cut down to some batches, whose inputs are made beforehand, for both sides."""
    task = prepare(spec)
    task.finish = Trained(spec, None, task.classes, task.train.recordings[0].fs).finish
    made = {}
    for role, n in {"train": batches, "validation": batches // 4}.items():
        windows = getattr(task, role)
        some = task.rng(role).integers(len(windows), size=n * spec.batch_size)
        windows = replace(windows, starts=windows.starts[some], labels=windows.labels[some])
        setattr(task, role, windows)
        made[windows] = task.arrays(windows, 0, np.random.default_rng(0))
    task.arrays = lambda windows, *_: made[windows]
    return task


def _plain_epoch(
    twin: Network, loss: Loss, bfloat16: bool, spec: Spec, train: list[Tensor], check: list[Tensor]
) -> float:
    rule = torch.optim.AdamW if spec.optimiser == "adamw" else torch.optim.Adam
    optimiser = rule(twin.train().parameters(), spec.lr, weight_decay=spec.weight_decay, fused=True)
    for batch in torch.randperm(len(train[0])).split(spec.batch_size):
        optimiser.zero_grad()
        with torch.autocast("cpu", enabled=bfloat16):
            value = loss(twin, train[0][batch], train[1][batch])
        value.backward()
        optimiser.step()
    with torch.no_grad(), torch.autocast("cpu", enabled=bfloat16):
        parts = zip(check[0].split(spec.batch_size), check[1].split(spec.batch_size), strict=True)
        return sum(loss(twin.eval(), *part).item() for part in parts)


def _peers(name: str, twin: Network, *task: Any) -> dict[str, Callable[[], float]]:
    """Each stock way to run an epoch that works for this network, after its first call."""
    torch.compiler.reset()
    losses = {"": type(twin).loss}
    if name in HEADLINE:
        losses[", compiled"] = torch.compile(type(twin).loss)
    peers = {}
    for (way, loss), dtype in product(losses.items(), ("float32", "bfloat16")):
        work = partial(_plain_epoch, deepcopy(twin), loss, dtype == "bfloat16", *task)
        try:
            work()
        except RuntimeError as error:  # an FFT takes no bfloat16
            print(f"{name} cannot run in {dtype}{way}: {str(error)[:80]}")
        else:
            peers[dtype + way] = work
    return peers


def _row(name: str) -> Row:
    spec = preset(name, stand_in=True, load=0, max_samples=None, epochs=1, steps=None)
    spec = spec.but(augment=(), fresh_noise=False, schedule="constant", select="last")
    task = _prepared(spec, 4 if name in SLOW else 12)
    ours = build(spec, len(task.classes))
    twin = deepcopy(ours)
    train, check = ([*map(torch.from_numpy, task.arrays(w))] for w in (task.train, task.validation))
    with torch.no_grad(), faster(ours):
        scores = [network.eval()(check[0]) for network in (ours, twin)]
    torch.testing.assert_close(*scores, rtol=1e-3, atol=1e-3)
    mixed = precision(ours, CPU) == "bfloat16"
    peers = _peers(name, twin, spec, train, check)
    mine, *theirs = race(partial(fit, ours, task, CPU, mixed), *peers.values())
    best, way = min(zip(theirs, peers, strict=True))
    size = f"{spec.batch_size} " + ("pictures" if spec.features else f"× {spec.window}")
    against = "the fastest stock PyTorch" if name in HEADLINE else "stock PyTorch, not compiled"
    return Row(f"{ours.title}, {size} (the peer's best: {way})", against, mine, best)


def rows() -> Iterator[Row]:
    yield from with_mean(map(_row, HEADLINE), "An epoch of the papers' networks and Sparrow")
    yield from (_row(name) for name in model_names() if name not in HEADLINE + LEFT_OUT)
