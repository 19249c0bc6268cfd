"""Whether a stored result is still what today's code and data would give.

A record keeps a hash of its samples, and a few numbers from a tiny float32 run of its whole
pipeline on generated signals. The numbers are compared within a tolerance, so an edit to a model
shows, while a pure speed-up, another processor or other library versions do not.
"""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from bearingdx.data import Recording, State
from bearingdx.experiment.device import repeatable
from bearingdx.experiment.method import denoises
from bearingdx.experiment.prepared import Prepared
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.speed import faster
from bearingdx.experiment.trained import Trained, build
from bearingdx.experiment.trainer import fit
from bearingdx.models.custom import Estimator
from bearingdx.signal.geometry import Orders

Fingerprint = dict[str, Any]
TOLERANCE = 2e-3
LOOSER = {"gradient": 0.03, "update": 0.05, "parameters": 0}
PROBE_FS = 12_000
PROBED_SPLITS = ("random", "time", "recording", "condition", "bearing")
DATA_FIELDS = ("hop", "split", "tenths", "decimate", "augment")
MODEL_FIELDS = ("options", "lr", "optimiser", "weight_decay", "schedule", "balance")


def mismatch(stored: Mapping[str, Any], current: Mapping[str, Any]) -> str | None:
    """None if every part of `current` matches `stored`; otherwise the part that does not."""
    for name, value in current.items():
        old = stored.get(name)
        if old == value:
            continue
        if isinstance(value, str) or old is None:
            return name
        old, new = (v if isinstance(v, list) else [v] for v in (old, value))
        tolerance = LOOSER.get(name.removeprefix("pretrained "), TOLERANCE)
        if not math.dist(old, new) <= tolerance * math.hypot(*new):
            return name
    return None


def sketch(values: ArrayLike) -> list[float]:
    """Four projections of an array, which change as much as it does."""
    x = np.asarray(values, float).ravel()
    x = x[:: len(x) // 50_000 + 1]
    waves = np.cos(np.outer([0.7, 1.3, 2.1, 2.9], np.arange(len(x))))
    return [float(f"{v:.7g}") for v in waves @ x]


def samples_fingerprint(recordings: Iterable[Recording]) -> Fingerprint:
    """A hash of real samples. Simulated ones round differently from one processor to the next."""
    digest, simulated = hashlib.sha256(), []
    for r in recordings:
        digest.update(f"{r.label} {r.fault} {r.bearing} {r.fs:g} {len(r.samples)}".encode())
        if r.simulated:
            simulated.append(sketch(r.samples[::11]))
        else:
            digest.update(r.samples.data)
    found: Fingerprint = {"samples": digest.hexdigest()[:32]}
    return found | ({"simulated samples": sketch(simulated)} if simulated else {})


def probe_recordings(n: int) -> list[Recording]:
    """Three classes of two bearings at two loads. The healthy one is at twice the rate."""
    rng, recordings = np.random.default_rng(0), []
    for k, fault in enumerate(["healthy", "inner_race", "outer_race"]):
        for load, bearing in [(0, "a"), (0, "b"), (1, "a"), (1, "b")]:
            factor = 1 if k else 2
            x = rng.random(factor * n, np.float32) - np.float32(0.4)
            x[:: 97 + 31 * k] += 2 + k
            state = State(
                fault, fault, load, 1800, f"{fault} {bearing}", orders=Orders(5, 3, 4, 0.4)
            )
            recordings.append(state.recording(x, factor * PROBE_FS, f"{fault}{load}{bearing}"))
    return recordings


class Prober:
    """Probes pipelines, each only once: specs that differ in data, level or seed share one."""

    def __init__(self) -> None:
        self._found: dict[Any, Fingerprint] = {}

    def __call__(self, spec: Spec) -> Fingerprint:
        shared = {name: getattr(spec, name) for name in ("window", "scaling", "features")}
        level = (-5, 5) if isinstance(spec.snr_db, tuple) else None if spec.snr_db is None else 0
        data = shared | {name: getattr(spec, name) for name in DATA_FIELDS}
        data["split"] = spec.split if spec.split in PROBED_SPLITS else "time"
        data |= {"snr_db": level, "max_samples": spec.max_samples and 11 * spec.window}
        model = shared | {name: getattr(spec, name) for name in MODEL_FIELDS}
        who = spec.model if isinstance(spec.model, str) else id(spec.model)
        if (which_model := (who, repr(model))) not in self._found:
            tiny = Spec(spec.model, load=0, hop=spec.window, tenths=(9, 0, 1), snr_db=0, **model)
            with repeatable(torch.device("cpu")):
                tiny = tiny.but(fresh_noise=True, steps=2, batch_size=6)
                self._found[which_model] = _probe_model(tiny)
        if (which_data := (denoises(spec), *data.values())) not in self._found:
            tiny = Spec(load=0, test_loads=(1,), test_snrs_db=(3,), fold=1, **data)
            self._found[which_data] = _probe_data(tiny, denoises(spec))
        found = self._found[which_data] | self._found[which_model]
        if spec.pretrained:
            found |= {f"pretrained {name}": v for name, v in self(spec.pretrained).items()}
        return found


def _probe_data(spec: Spec, denoise: bool) -> Fingerprint:
    task = Prepared(spec, probe_recordings(12 * spec.window), PROBE_FS)
    task.denoise = denoise
    sets = [task.train, task.validation, *(test.windows for test in task.tests)]
    parts: list[Any] = []
    for windows, level in [(task.train, spec.snr_db), (sets[-1], 3)]:
        some = np.linspace(0, len(windows) - 1, 3).astype(np.intp)
        parts += task.arrays(windows, level, task.rng("probe"), some, spec.augment)
    starts = np.concatenate([np.r_[len(w), w.starts, w.labels] for w in sets]).astype(np.int64)
    return {
        "split": hashlib.sha256(starts.data).hexdigest()[:16],
        "inputs": sketch(np.concatenate([part.ravel() for part in parts])),
    }


def _probe_model(spec: Spec) -> Fingerprint:
    task = Prepared(spec, probe_recordings(10 * spec.window), PROBE_FS)
    model = build(spec, len(task.classes))
    task.finish = Trained(spec, model, task.classes, PROBE_FS).finish
    some = np.linspace(0, len(task.train) - 1, 6).astype(np.intp)
    x, target = map(torch.from_numpy, task.arrays(task.train, 0, task.rng("probe"), some))
    found: Fingerprint = {"features": sketch(x)}
    if isinstance(model, Estimator):  # a fitted tree is too sensitive to rounding to compare
        settings = re.sub(r" at 0x\w+|\s", "", repr(model.estimator))
        return found | {"estimator": settings}
    # Dropout's random stream differs between builds of torch, so only its rates are compared.
    rates = [0.0]
    for module in model.modules():
        name = "p" if "Dropout" in type(module).__name__ else "dropout"
        if isinstance(rate := getattr(module, name, None), float):
            rates.append(rate)
            setattr(module, name, 0.0)
    before = [p.detach().clone() for p in model.parameters()]
    with torch.no_grad(), faster(model):
        found["outputs"] = sketch(model.train()(x))
    loss = model.loss(x, target)
    loss.backward()
    gradient = _norm(p.grad for p in model.parameters() if p.grad is not None)
    fit(model, task, torch.device("cpu"))
    return found | {
        "parameters": sum(p.numel() for p in before),
        "dropout": sum(rates),
        "loss": loss.item(),
        "gradient": gradient,
        "update": _norm(p.detach() - q for p, q in zip(model.parameters(), before, strict=True)),
    }


def _norm(tensors: Iterable[torch.Tensor]) -> float:
    return float(f"{sum(t.square().sum().item() for t in tensors) ** 0.5:.5g}")
