"""How long runs will take, from a few timed steps of each model."""

import time
from collections.abc import Iterable
from contextlib import closing

import numpy as np
import torch

from bearingdx.experiment.device import pick_device, repeatable
from bearingdx.experiment.ready import Ready, make_ready
from bearingdx.experiment.sources import Sources
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.step import Step
from bearingdx.experiment.trainer import epoch_sizes
from bearingdx.models.custom import Estimator

FORWARD_SHARE = 1 / 3  # of a training step
ESTIMATOR_S_PER_WINDOW = 1e-3  # not measured: an estimator has no step to time
ROUNDS = 3  # only the last one counts: the first ones compile


def estimate_s(specs: Iterable[Spec], sources: Sources) -> float:
    """Seconds on one worker for these specs, if none stops early."""
    device = pick_device()
    seconds: dict[Spec, float] = {}
    total = 0.0
    for spec in specs:
        snr_db = None if spec.snr_db is None else 0
        alike = spec.but(seed=0, fold=0, snr_db=snr_db, pretrained=None)
        if alike not in seconds:
            source = sources.of(spec)
            with repeatable(device):
                ready = make_ready(alike, sources.read(source), source.dataset.fs, device)
                seconds[alike] = _one(ready)
        total += seconds[alike]
    return total


def _one(ready: Ready) -> float:
    data = ready.data
    spec = data.spec
    if isinstance(ready.learner, Estimator):
        return ESTIMATOR_S_PER_WINDOW * len(data.train)
    some = np.arange(spec.batch_size) % len(data.train)
    bfloat16 = ready.precision == "bfloat16"
    with closing(Step(ready.learner.train(), ready.device, lr=spec.lr, bfloat16=bfloat16)) as step:
        for _ in range(ROUNDS):
            began = time.perf_counter()
            arrays = data.arrays(data.train, spec.snr_db, data.rng(), some, spec.augment)
            prepare_s = time.perf_counter() - began
            step(*(torch.from_numpy(array).to(ready.device) for array in arrays))
            step.loss_sum.item()
            step_s = time.perf_counter() - began - prepare_s
    sizes = epoch_sizes(spec, len(data.train))
    tested = sum(len(test.windows) for test in data.tests)
    made = sum(sizes) if spec.fresh_noise or spec.augment else len(data.train)
    stepped = sum(sizes) + FORWARD_SHARE * (len(sizes) * len(data.validation) + tested)
    return (step_s * stepped + prepare_s * (made + len(data.validation) + tested)) / len(some)
