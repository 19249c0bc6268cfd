"""An epoch of each network in the book's own loop, against its stock layers in a plain loop."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from bearingdx.experiment import Prepared, Spec, prepare, preset
from bearingdx.experiment.device import precision
from bearingdx.experiment.speed import faster
from bearingdx.experiment.trained import Trained, build
from bearingdx.experiment.trainer import fit
from bearingdx.models import Network, model_names
from benchmarks.harness import Ratio, race, with_mean

CPU = torch.device("cpu")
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


def _plain_epoch(twin: Network, spec: Spec, train: list[Tensor], check: list[Tensor]) -> float:
    rule = torch.optim.AdamW if spec.optimiser == "adamw" else torch.optim.Adam
    optimiser = rule(twin.train().parameters(), spec.lr, weight_decay=spec.weight_decay)
    for batch in torch.randperm(len(train[0])).split(spec.batch_size):
        optimiser.zero_grad()
        twin.loss(train[0][batch], train[1][batch]).backward()
        optimiser.step()
    with torch.no_grad():
        parts = zip(check[0].split(64), check[1].split(64), strict=True)
        return sum(twin.eval().loss(*part).item() for part in parts)


def _row(name: str) -> Ratio:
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
    works = [partial(fit, ours, task, CPU, mixed), partial(_plain_epoch, twin, spec, train, check)]
    works += [partial(fit, ours, task, CPU)] * mixed
    size = f"{spec.batch_size} " + ("pictures" if spec.features else f"× {spec.window}")
    return Ratio(f"{ours.title}, {size}", "", *race(*works))


def rows() -> Iterator[Ratio]:
    yield from with_mean(_row(name) for name in model_names() if name not in LEFT_OUT)
