"""One run, from a spec and its recordings to a record."""

import platform
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
import torch
from torch import Tensor

import bearingdx
from bearingdx.data import Recording
from bearingdx.experiment import predictions
from bearingdx.experiment.device import EXCLUSIVE, hardware, pick_device, precision, repeatable
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.task import HeldOut, Task
from bearingdx.experiment.trained import FineTuned, Trained, build, denoises, infer
from bearingdx.experiment.trainer import Diverged, fit
from bearingdx.models import Network
from bearingdx.models.custom import Estimator

MAX_EMBEDDED = 600  # points in a stored t-SNE


def train(
    spec: Spec, recordings: list[Recording], fs: float, pretrained: bytes | None = None
) -> tuple[dict[str, Any], bytes | None]:
    """Train and score one spec. Returns its record and, where they are kept, its weights.

    It reads and writes no file, so a worker needs no disk in common with its client.
    """
    device = pick_device()
    with repeatable(device):
        task = Task(spec, recordings, fs, denoises(spec))
        denoiser = None
        if pretrained:
            earlier = Trained.from_bytes(pretrained, spec.pretrained)
            denoiser, task.scale = earlier.model, earlier.scale  # the scale that it knows
        model = build(spec, len(task.classes))
        trained = Trained(spec, model, task.classes, fs, task.scale, denoiser)
        if isinstance(model, Estimator):
            device = torch.device("cpu")
        with EXCLUSIVE:
            for part in (model, denoiser):
                if part is not None:
                    part.to(device)
        whole = FineTuned(denoiser, model) if spec.finetune and denoiser is not None else model
        if whole is model:
            task.finish = trained.finish
        used = precision(whole, device)
        # One thread's CPU time is what the run would take on an idle machine.
        clock = time.thread_time if device.type == "cpu" else time.perf_counter
        began = clock()
        training = fit(whole, task, device, used == "bfloat16")
        train_s = round(clock() - began, 2)
        task.finish = trained.finish
        if keep := spec.keep_weights or task.denoise:
            trained.round_weights()  # before scoring, so that the stored model gives these scores
        record = {
            "spec": spec.to_dict(),
            "classes": task.classes,
            "split_by_time": task.split_by_time,
            "n_train": len(task.train),
            "n_validation": len(task.validation),
            "parameters": sum(p.numel() for p in model.parameters()),
            "train_s": train_s,
            **training,
            "test_windows": [] if task.denoise else predictions.describe_windows(task.tests),
            "tests": [_score(model, task, test) for test in task.tests],
            "provenance": {
                "hardware": hardware(device),
                "device": device.type,
                "precision": used,
                "versions": {m.__name__: str(m.__version__) for m in (bearingdx, torch, np, scipy)}
                | {"python": platform.python_version()},
            },
        }
        return record, trained.to_bytes() if keep else None


def _score(model: Network, task: Task, test: HeldOut) -> dict[str, Any]:
    x, target = map(torch.from_numpy, task.test_arrays(test))
    out = infer(model, x)
    if not out.isfinite().all():
        raise Diverged("the trained model's outputs are not finite")
    result: dict[str, Any] = {
        "load": test.load,
        "snr_db": test.snr_db,
        "n_test": len(x),
        "n_independent": test.windows.n_independent,
    }
    if type(model).measure is not Network.measure:
        names: list[str] = []

        def measure(batch: Tensor) -> Tensor:
            found = model.measure(batch)
            names[:] = found
            return torch.stack(list(found.values()), 1)

        means = infer(model, x, measure).mean(0).tolist()
        result["measures"] = {n: float(f"{v:.5g}") for n, v in zip(names, means, strict=True)}
    if task.denoise:
        ratios = target.square().sum(1) / (out - target).square().sum(1)
        return result | {"snr_out_db": round(10 * ratios.log10().mean().item(), 3)}
    n = len(task.classes)
    confusion = torch.bincount(n * target + out.argmax(1), minlength=n * n).view(n, n)
    result["confusion"] = confusion.tolist()
    result["predicted"] = predictions.to_text(out.argmax(1).tolist())
    if embed := task.spec.embed:
        tsne = embed == "all" or (embed is True and test is task.tests[0])
        result |= _geometry(lambda rows: infer(model, x[rows], model.embed), target.numpy(), tsne)
    return result


def _geometry(embed: Callable[[Any], Tensor], labels: Any, tsne: bool) -> dict[str, Any]:
    """How the classes lie in the last layer's input: silhouettes, and a t-SNE."""
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score

    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(labels))[:MAX_EMBEDDED])
    points, labels = embed(rows).flatten(1).numpy(), labels[rows]
    found: dict[str, Any] = {
        name: round(float(silhouette_score(points, given)), 4)
        for name, given in [
            ("silhouette", labels),
            ("silhouette_shuffled", rng.permutation(labels)),
        ]
    }
    if tsne:
        start = 1e-4 * rng.standard_normal((len(rows), 2))
        flat = TSNE(perplexity=min(30, len(rows) / 4), init=start).fit_transform(points)
        found["embedding"] = {"xy": flat.astype(float).round(1).tolist(), "labels": labels.tolist()}
    return found
