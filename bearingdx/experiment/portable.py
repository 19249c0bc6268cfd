"""A trained network as an ONNX file, with its scaling, that runs without torch or this package."""

import json
import logging
import warnings
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from bearingdx.errors import UserError
from bearingdx.experiment.fields import name_of
from bearingdx.experiment.method import denoises
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.trained import Trained, build, infer
from bearingdx.models.custom import Estimator
from bearingdx.signal.geometry import BEARINGS

PRODUCER = "bearingdx"
EXAMPLE_BATCH = 3
EXAMPLE_RPM = 1800
SMALLEST_SPREAD = 1e-30


class Whole(nn.Module):
    """Raw windows, or the features that were made of them, to class probabilities."""

    def __init__(self, trained: Trained) -> None:
        super().__init__()
        self.scaling = "none" if trained.spec.features else trained.spec.scaling
        self.offset, self.divisor = trained.scale
        denoiser = None if trained.spec.features else trained.denoiser  # features come after it
        self.denoiser = deepcopy(denoiser) or nn.Identity()
        self.classifier = deepcopy(trained.model)

    def forward(self, x: Tensor) -> Tensor:
        if self.scaling == "window":
            x = x - x.mean(1, keepdim=True)
            x = x / x.square().mean(1, keepdim=True).sqrt().clamp_min(SMALLEST_SPREAD)
        elif self.scaling == "global":
            x = (x - self.offset) / self.divisor
        with Exportable():
            return self.classifier(self.denoiser(x)).softmax(1)


class Exportable(TorchFunctionMode):
    """Puts equal operations in the place of two that PyTorch cannot write as ONNX."""

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.adaptive_max_pool1d and not kwargs.get("return_indices"):
            return _adaptive_max_pool(*args[:2])
        if func is torch.fft.ifft and len(args) == 2 and not kwargs:
            z, length = args
            padding = (0, length - z.shape[-1])
            return func(torch.complex(F.pad(z.real, padding), F.pad(z.imag, padding)))
        return func(*args, **kwargs)


def _adaptive_max_pool(x: Tensor, size: int | tuple[int]) -> Tensor:
    """Each output's stretch of the input is gathered, with its last sample repeated if need be."""
    n_in = x.shape[-1]
    n_out = size if isinstance(size, int) else size[0]
    starts = np.arange(n_out) * n_in // n_out
    stops = np.ceil(np.arange(1, n_out + 1) * n_in / n_out).astype(int)
    offsets = np.arange((stops - starts).max())
    positions = np.minimum(starts[:, None] + offsets, stops[:, None] - 1)
    return x[..., torch.tensor(positions.tolist())].amax(-1)


def check_portable(spec: Spec) -> None:
    """Refuse, before it is trained, a model that cannot be written as ONNX."""
    if not (find_spec("onnx") and find_spec("onnxscript")):
        raise UserError("Writing ONNX needs bearingdx's `onnx` extra. Install that.")
    if denoises(spec):
        raise UserError(f"{spec.name} is a denoiser. Export {spec.name}_cnn_transformer.")
    with torch.random.fork_rng(devices=[]):
        network = build(spec, 2)
    if isinstance(network, Estimator):
        raise UserError(f"{spec.name} is not a torch network, so it cannot be written as ONNX.")


def to_onnx(trained: Trained) -> bytes:
    """A trained classifier as the bytes of an ONNX file.

    Its input ``windows`` is float32, shape (batch, window), in the units of the recordings. A model
    with a feature step takes ``features`` instead, as `Trained.inputs` makes them. Its output is
    ``probabilities``, shape (batch, n_classes). The metadata gives ``classes``, ``fs``, ``window``,
    ``scaling`` and ``features``, as JSON.

    Parameters
    ----------
    trained : Trained

    Returns
    -------
    bytes
    """
    spec = trained.spec
    check_portable(spec)
    windows = np.random.default_rng(0).standard_normal((EXAMPLE_BATCH, spec.window), np.float32)
    inputs = trained.inputs(windows, EXAMPLE_RPM, BEARINGS["6205"].orders)
    infer(trained.model, inputs)  # a user's module learns its input's shape from its first batch
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it names each library that is absent
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                Whole(trained).cpu().eval(),
                (inputs if spec.features else torch.from_numpy(windows),),
                input_names=["features" if spec.features else "windows"],
                output_names=["probabilities"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise UserError(f"PyTorch cannot write {spec.name} as ONNX: {cause}") from error
    assert program is not None
    model = program.model_proto
    model.producer_name = PRODUCER
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    about = {"classes": trained.classes, "fs": trained.fs, "window": spec.window}
    about |= {"scaling": spec.scaling, "features": spec.features and name_of(spec.features)}
    for key, value in about.items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    return model.SerializeToString()


def is_exported(path: Path) -> bool:
    """Whether a file was written by `to_onnx`."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return onnx.load_model_from_string(path.read_bytes()).producer_name == PRODUCER
    except DecodeError:
        return False
