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
from bearingdx.data.dataset import Recording
from bearingdx.errors import UserError
from bearingdx.experiment.device import hardware, pick_device, repeatable
from bearingdx.experiment.predictions import describe_windows, to_text
from bearingdx.experiment.prepared import HeldOut, Prepared
from bearingdx.experiment.ready import make_ready
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.trained import infer
from bearingdx.experiment.trainer import Diverged, fit
from bearingdx.models.custom import Estimator
from bearingdx.models.network import Network

MAX_EMBEDDED = 600  # points in a stored t-SNE


def train(
    spec: Spec,
    recordings: list[Recording],
    fs: float,
    pretrained: bytes | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> tuple[dict[str, Any], bytes | None]:
    """Train and score one spec. Returns its record and, where they are kept, its weights.

    It needs no file, so a worker needs no disk in common with its client.
    """
    offered = pick_device()
    with repeatable(offered):
        data, trained, learner, device, used = make_ready(spec, recordings, fs, offered, pretrained)
        if not data.tests:
            raise UserError(f"The tenths {spec.tenths} leave nothing to test on.")
        model = trained.model
        # One thread's CPU time is what the run would take on an idle machine.
        clock = time.thread_time if device.type == "cpu" else time.perf_counter
        began = clock()
        training = fit(learner, data, device, used == "bfloat16", report)
        train_s = round(clock() - began, 2)
        data.finish = trained.finish
        if keep := spec.keep_weights or data.denoise:
            trained.round_weights()  # before scoring, so that the stored model gives these scores
        record = {
            "spec": spec.to_dict(),
            "classes": data.classes,
            "split_by_time": data.split_by_time,
            "n_train": len(data.train),
            "n_validation": len(data.validation),
            "parameters": sum(p.numel() for p in model.parameters()),
            "train_s": train_s,
            **training,
            "test_windows": [] if data.denoise else describe_windows(data.tests),
            "tests": [_score(model, data, test) for test in data.tests],
            "provenance": {
                "hardware": hardware(device),
                "device": device.type,
                "precision": used,
                "versions": {m.__name__: str(m.__version__) for m in (bearingdx, torch, np, scipy)}
                | {"python": platform.python_version()},
            },
        }
        return record, trained.to_bytes() if keep else None


def _score(model: Network, data: Prepared, test: HeldOut) -> dict[str, Any]:
    x, target = map(torch.from_numpy, data.test_arrays(test))
    if isinstance(model, Estimator):
        model.context = data.context(test.windows)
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
    if data.denoise:
        ratios = target.square().sum(1) / (out - target).square().sum(1)
        return result | {"snr_out_db": round(10 * ratios.log10().mean().item(), 3)}
    n = len(data.classes)
    confusion = torch.bincount(n * target + out.argmax(1), minlength=n * n).view(n, n)
    result["confusion"] = confusion.tolist()
    result["predicted"] = to_text(out.argmax(1).tolist())
    if embed := data.spec.embed:
        tsne = embed == "all" or (embed is True and test is data.tests[0])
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
