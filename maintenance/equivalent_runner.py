"""Runs cases for `equivalents`, with whichever version of the package is on the path.

It reads the file ``request`` and writes ``answer``. It uses only what every version has.
"""

import contextlib
import io
import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

FILE_SAMPLES = 40_000
WEIGHTS_KEPT = 64  # of each tensor
WEIGHTS: dict[str, list[list[float]]] = {}  # of the latest run


def versions(released: str) -> dict[str, str]:
    """The version of each part of the code."""
    import bearingdx

    if not Path(bearingdx.__file__).parent.joinpath("experiment/freshness").is_dir():
        from bearingdx.models import model_names

        models = [f"model {name}" for name in model_names()]
        return dict.fromkeys(["training", "features", "simulator", *models], released)
    from bearingdx.experiment.freshness import code, syntax

    return {part: syntax.digest(code.digests_of(part)) for part in code.all_parts()}


def write_recordings() -> None:
    """Impacts in noise, in files laid out as CWRU's, with its two sample rates."""
    from scipy.io import savemat

    from bearingdx.data import open_dataset

    dataset = open_dataset("cwru")
    for state in dataset.states:
        path = Path(state.files[0].path)
        path.parent.mkdir(exist_ok=True)
        kind = dataset.classes.index(state.label)
        t = np.arange(4 * FILE_SAMPLES if state.fault == "healthy" else FILE_SAMPLES)
        impacts = np.exp(-(t % (70 + 9 * kind + state.load)) / 12) * np.sin(t * (0.3 + 0.25 * kind))
        noise = np.random.default_rng(int(path.stem)).normal(0.05, 0.2, len(t))
        savemat(path, {f"X{int(path.stem):03d}_DE_time": (1 + kind / 3) * impacts + noise})


def plain_module(n_classes: int, n_samples: int) -> Any:
    """A user's network, with layers that act differently in training."""
    from torch import nn

    hidden = [nn.Linear(n_samples, 16, bias=False), nn.BatchNorm1d(16), nn.Dropout(0.3)]
    return nn.Sequential(*hidden, nn.Linear(16, n_classes))


def estimator(n_classes: int, n_samples: int) -> Any:
    """A user's classifier, which gives no probabilities."""
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier()


def spec_of(values: dict[str, Any]) -> Any:
    """A case's spec, in float32."""
    from bearingdx.experiment import Spec
    from bearingdx.models import model_class

    known = {field.name: values[field.name] for field in fields(Spec) if field.name in values}
    own = {"plain module": plain_module, "estimator": estimator}
    if known["model"] in own:
        known |= {"model": own[known["model"]], "keep_weights": False}
    else:
        model_class(known["model"]).mixed_precision = False
    return Spec(**known | {"pretrained": values["pretrained"] and spec_of(values["pretrained"])})


def outcome(values: dict[str, Any]) -> dict[str, Any]:
    """What a case gives: counts that must be equal, curves, and some of each tensor's weights."""
    from bearingdx.experiment import load_model, run

    spec = spec_of(values)
    WEIGHTS.clear()
    runs = run(spec, retrain=True, workers=1)
    record = runs["record"][0]
    counts = ("classes", "split_by_time", "n_train", "n_validation", "parameters", "steps")
    exact = {
        name: record[name] for name in (*counts, "converged", "test_windows") if name in record
    }
    exact["precision"] = record["provenance"]["precision"]
    curves = dict(record["history"])
    if "simulated samples" in record["fingerprint"]:
        curves["simulated samples"] = record["fingerprint"]["simulated samples"]
    for i, test in enumerate(record["tests"]):
        for name, value in (test | test.get("measures", {})).items():
            if isinstance(value, float):
                curves[f"{name} of test {i}"] = [value]
            elif name != "measures":
                exact[f"{name} of test {i}"] = value
    if spec.keep_weights:
        windows = np.random.default_rng(0).normal(size=(2, spec.window))
        curves["outputs"] = load_model(runs).predict(windows)[:, :WEIGHTS_KEPT].ravel().tolist()
    return {"exact": exact, "curves": curves, "weights": dict(WEIGHTS)}


def note_weights_before_rounding() -> None:
    """Have each run put some of every tensor's weights in `WEIGHTS`, as they began and ended."""
    from bearingdx.experiment import trained

    round_weights = trained.Trained.round_weights

    def some(tensor: Any) -> list[float]:
        return tensor.flatten()[:: tensor.numel() // WEIGHTS_KEPT + 1].tolist()

    def noting(self: Any) -> None:
        initial = dict(trained.build(self.spec, len(self.classes)).named_parameters())
        WEIGHTS.clear()
        for name, tensor in self.model.named_parameters():
            # A bias before a normalisation has no gradient but rounding, which Adam magnifies.
            if not name.endswith("bias"):
                WEIGHTS[name] = [some(initial[name]), some(tensor)]
        round_weights(self)

    trained.Trained.round_weights = noting


def attempt(values: dict[str, Any]) -> dict[str, Any]:
    """A case's outcome, or its error."""
    try:
        return outcome(values)
    except Exception as error:
        return {"error": repr(error)}


if __name__ == "__main__":
    request = json.loads(Path("request").read_text())
    if "specs" in request:
        write_recordings()
        note_weights_before_rounding()
        cases = tqdm(request["specs"], "Cases", file=sys.stderr, mininterval=5, delay=5)
        with contextlib.redirect_stderr(io.StringIO()):  # each run's own progress
            answer: Any = list(map(attempt, cases))
    else:
        answer = versions(request["released"])
    Path("answer").write_text(json.dumps(answer))
