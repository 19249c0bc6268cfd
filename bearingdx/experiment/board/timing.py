"""The CPU time of a training step, by which the long budget is shared out."""

import time
from contextlib import suppress

import torch

from bearingdx.experiment.device import repeatable
from bearingdx.experiment.ready import Ready, make_ready
from bearingdx.experiment.sources import Sources
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.trained import build
from bearingdx.experiment.trainer import fit
from bearingdx.models.custom import Estimator

CPU = torch.device("cpu")
EPOCH_STEPS = 8  # batches are made an epoch at a time, so whole epochs are timed
ENOUGH_S = 1.0


class _Timed(Exception):
    """Stops the training."""


def steps_in(seconds: float, spec: Spec) -> list[int]:
    """The steps that fit in some time, to two digits. A denoiser takes half of the time."""
    if isinstance(build(spec, 2), Estimator):
        return [0]
    share_s = seconds / len(spec.chain)
    return [max(int(float(f"{share_s / step_s(one):.2g}")), 1) for one in spec.chain]


def step_s(spec: Spec) -> float:
    """The CPU seconds of one step, with the making of its batch. The first epoch compiles."""
    ends: list[float] = []

    def after_step(share: float) -> None:
        ends.append(time.thread_time())
        if len(ends) % EPOCH_STEPS == 0 and ends[-1] - ends[EPOCH_STEPS - 1] > ENOUGH_S:
            raise _Timed

    with repeatable(CPU), suppress(_Timed):
        ready = _ready(spec.but(steps=10 * EPOCH_STEPS))
        fit(ready.learner, ready.data, CPU, ready.precision == "bfloat16", after_step)
    return (ends[-1] - ends[EPOCH_STEPS - 1]) / (len(ends) - EPOCH_STEPS)


def _ready(spec: Spec) -> Ready:
    sources = Sources()
    source = sources.of(spec)
    denoiser = _ready(spec.pretrained).trained.to_bytes() if spec.pretrained else None
    return make_ready(spec, sources.read(source), source.dataset.fs, CPU, denoiser)
