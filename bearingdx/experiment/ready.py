"""The one place where a run is made ready: its windows, its model, and what joins them."""

from typing import NamedTuple

import numpy as np
import torch

from bearingdx.data.dataset import Recording
from bearingdx.errors import UserError
from bearingdx.experiment.device import EXCLUSIVE, precision
from bearingdx.experiment.prepared import Prepared
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.trained import FineTuned, Trained, build, infer
from bearingdx.models.custom import Estimator
from bearingdx.models.network import Network

TRIAL_WINDOWS = 3


class Ready(NamedTuple):
    """A run before its first step. `learner` is the model, with its denoiser if that learns too."""

    data: Prepared
    trained: Trained
    learner: Network
    device: torch.device
    precision: str


def make_ready(
    spec: Spec,
    recordings: list[Recording],
    fs: float,
    device: torch.device,
    pretrained: bytes | None = None,
) -> Ready:
    """Cut the windows, and build the model on a device. `pretrained` is its denoiser's file."""
    data = Prepared(spec, recordings, fs)
    denoiser = None
    if pretrained:
        earlier = Trained.from_bytes(pretrained, spec.pretrained)
        denoiser = earlier.model
        data.scale = earlier.scale  # the scale that it knows
    model = build(spec, len(data.classes))
    trained = Trained(spec, model, data.classes, fs, data.scale, denoiser)
    if isinstance(model, Estimator):
        device = torch.device("cpu")
    with EXCLUSIVE:
        trained.parts().to(device)
    learner = FineTuned(denoiser, model) if spec.finetune and denoiser is not None else model
    if learner is model:
        data.finish = trained.finish
    if not isinstance(model, Estimator):
        _try_out(learner, data)
    return Ready(data, trained, learner, device, precision(learner, device))


def _try_out(model: Network, data: Prepared) -> None:
    """Refuse a model that cannot take a batch, or that gives back the wrong shape."""
    x, target = data.arrays(data.train, None, data.rng("trial"), np.zeros(TRIAL_WINDOWS, np.intp))
    wanted = target.shape if data.denoise else (len(x), len(data.classes))
    what = "one window for each" if data.denoise else "one score for each window and class"
    try:
        shape = tuple(infer(model, torch.from_numpy(x)).shape)
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"The model {data.spec.name} fails on a batch of shape {x.shape}: {error}. "
            f"It must take that, and return one tensor of shape {wanted}."
        ) from error
    if shape != wanted:
        raise UserError(
            f"The model {data.spec.name} returns the shape {shape} for a batch of shape {x.shape}. "
            f"It must return {wanted}: {what}."
        )
