"""Save a model with what `predict` needs: what its training recordings were like, and a graph."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bearingdx.data.familiar import Familiar
from bearingdx.data.windows import Windows
from bearingdx.errors import UserError
from bearingdx.experiment import weights
from bearingdx.experiment.portable import to_onnx
from bearingdx.experiment.sources import prepare
from bearingdx.experiment.sweep import load_model
from bearingdx.writing import check_file, write_whole


def save_model(runs: pd.DataFrame, path: str | Path, graph: bool = True) -> None:
    """Write a run's model, as ``bearingdx train --save`` does. It replaces only a saved model.

    Parameters
    ----------
    runs : DataFrame
        From `run`, of a spec with ``keep_weights=True``. The first row's model is saved.
    path : path
    graph : bool
        Whether to add the network as ONNX, so that `open_model` needs no torch. That takes a few
        seconds, and is left out for a model that `to_onnx` refuses, or without the ``onnx`` extra.
    """
    check_file(Path(path), is_ours=weights.is_saved_model)
    trained = load_model(runs)
    if trained.model.task != "denoise":
        data = prepare(trained.spec)
        familiar = Familiar.of(_by_class(data.train, data.classes))
        trained = replace(trained, familiar=familiar.to_dict())
    content = trained.to_bytes()
    spec = trained.spec
    # A graph starts from the features, so it cannot hold a denoiser that comes before them.
    if graph and not (spec.features and spec.pretrained):
        with suppress(UserError):
            content = weights.with_graph(content, to_onnx(trained))
    write_whole(Path(path), content)


def _by_class(windows: Windows, classes: list[str]) -> dict[str, list[NDArray]]:
    """The samples of each recording that are trained on."""
    signals: dict[str, list[NDArray]] = {name: [] for name in classes}
    for recording, label, starts in windows.by_recording():
        steps = np.zeros(len(recording.samples) + 1, np.int32)
        steps[starts] += 1
        steps[starts + windows.length] -= 1
        signals[classes[label]].append(recording.samples[steps.cumsum()[:-1] > 0])
    return signals
