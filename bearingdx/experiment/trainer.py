"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from copy import deepcopy
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from bearingdx.experiment.prepared import CHUNK_SAMPLES, Prepared
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.step import Step
from bearingdx.experiment.trained import infer
from bearingdx.models import Network
from bearingdx.models.custom import Estimator

WARM_UP_SHARE = 0.05  # of the steps, under the cosine schedule


class Diverged(ArithmeticError):
    """The loss or the outputs stopped being finite."""


def epoch_sizes(spec: Spec, n_train: int) -> list[int]:
    """The number of windows in each epoch."""
    if spec.steps:
        return [len(s) * spec.batch_size for s in np.array_split(range(spec.steps), 10) if len(s)]
    # Batch normalisation cannot train on a last batch of one.
    return [n_train + (n_train % spec.batch_size == 1)] * spec.epochs


def fit(
    model: Network,
    data: Prepared,
    device: torch.device,
    bfloat16: bool = False,
    report: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Train a model in place. Returns its curves, the steps taken and whether it levelled off.

    After each step, `report` is given the share of the steps that is done.
    """
    spec = data.spec
    if isinstance(model, Estimator):
        arrays = data.arrays(data.train, spec.snr_db, data.rng("train"), augment=spec.augment)
        model.context = data.context(data.train)
        model.fit(torch.from_numpy(arrays[0]), torch.from_numpy(arrays[1]), spec.seed)
        return {"history": {}, "steps": 0, "converged": True}

    validation = None
    if len(data.validation):
        level = spec.snr_db if spec.val_snr_db is None else spec.val_snr_db
        arrays = data.arrays(data.validation, level, data.rng("validation"))
        validation = [torch.from_numpy(array).to(device) for array in arrays]
    sizes = epoch_sizes(spec, len(data.train))
    total = sum(math.ceil(size / spec.batch_size) for size in sizes)
    batches = _Batches(data, device)
    history: dict[str, list[float]] = {}
    done = best_epoch = 0
    best_score = (-math.inf, -math.inf)
    best_state = None
    settings = {name: getattr(spec, name) for name in ("lr", "optimiser", "weight_decay", "seed")}
    with closing(Step(model, device, bfloat16=bfloat16, **settings)) as step:
        for epoch, size in enumerate(sizes):
            model.train()
            step.loss_sum.zero_()
            for x, target in batches.epoch(size):
                step.set_rate(_rate(spec, epoch, done, total))
                step(x, target)
                done += 1
                report(done / total)
            scores = model.epoch_figures() | {"loss": step.loss_sum.item() / size}
            if not math.isfinite(scores["loss"]):
                raise Diverged(f"the loss was {scores['loss']} in epoch {epoch + 1}")
            if validation:
                with torch.autocast("cpu", enabled=bfloat16):
                    scores |= _validate(model, *validation)
            for name, value in scores.items():
                history.setdefault(name, []).append(float(f"{value:.5g}"))
            score = scores.get("val_accuracy", 0), -scores.get("val_loss", 0)
            if score > best_score:
                best_epoch = epoch
                best_score = score
                best_state = deepcopy(model.state_dict()) if spec.select == "best" else None
            if spec.patience and epoch - best_epoch >= spec.patience:
                break
    if best_state:
        model.load_state_dict(best_state)
    return {"history": history, "steps": done, "converged": done < total or _levelled(history)}


def _rate(spec: Spec, epoch: int, done: int, total: int) -> float:
    """The share of the initial learning rate in force."""
    if spec.schedule == "cosine":
        warm_up = min((done + 1) / (WARM_UP_SHARE * total), 1)
        return warm_up * (1 + math.cos(math.pi * done / total)) / 2
    return spec.lr_factor ** (epoch // spec.lr_every) if spec.schedule == "step" else 1.0


def _validate(model: Network, x: Tensor, target: Tensor) -> dict[str, float]:
    if model.task == "denoise":
        pairs = torch.stack([x, target], 1)
        losses = infer(model, pairs, lambda p: model.loss(p[:, 0], p[:, 1]).expand(len(p)))
        return {"val_loss": losses.mean().item()}
    scores, target = infer(model, x), target.cpu()
    return {
        "val_loss": F.cross_entropy(scores, target).item(),
        "val_accuracy": 100 * (scores.argmax(1) == target).double().mean().item(),
    }


def _levelled(history: dict[str, list[float]]) -> bool:
    """Whether the last quarter of training gained under a point of accuracy, or 1% of the loss."""
    losses = history.get("val_loss", history["loss"])
    curve = history.get("val_accuracy") or [-100 * v / (abs(losses[-1]) or 1) for v in losses]
    earlier = curve[: len(curve) * 3 // 4]
    return bool(earlier) and max(curve) - max(earlier) < 1


class _Batches:
    """Shuffled training batches. Fixed inputs are made once; fresh ones a chunk at a time."""

    def __init__(self, data: Prepared, device: torch.device) -> None:
        self.data = data
        self.spec = data.spec
        self.device = device
        self.order_rng = data.rng("order")
        self.noise_rng = data.rng("train")
        self.queue = np.empty(0, np.intp)
        self.fixed = None if self.spec.fresh_noise or self.spec.augment else self._make(None)

    def epoch(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        order = self._draw(size)
        batch = self.spec.batch_size
        per_chunk = batch * max(CHUNK_SAMPLES // (batch * self.spec.window), 1)
        for which in np.split(order, range(per_chunk, size, per_chunk)):
            if self.fixed:
                index = torch.from_numpy(which).to(self.device)
                x, target = (tensor.index_select(0, index) for tensor in self.fixed)
            else:
                x, target = self._make(which)
            yield from zip(x.split(batch), target.split(batch), strict=True)

    def _draw(self, size: int) -> NDArray[np.intp]:
        labels = self.data.train.labels
        if self.spec.balance:
            weight = 1 / np.bincount(labels)[labels]
            return self.order_rng.choice(len(labels), size, p=weight / weight.sum())
        while len(self.queue) < size:
            self.queue = np.concatenate([self.queue, self.order_rng.permutation(len(labels))])
        order, self.queue = np.split(self.queue, [size])
        return order

    def _make(self, which: NDArray[np.intp] | None) -> list[Tensor]:
        data, spec = self.data, self.spec
        arrays = data.arrays(data.train, spec.snr_db, self.noise_rng, which, spec.augment)
        return [torch.from_numpy(array).to(self.device) for array in arrays]
