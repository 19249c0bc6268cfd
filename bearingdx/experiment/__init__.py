"""From tasks and methods to records: training, the record store, and sweeps.

Torch is loaded only when something is trained, or a `Trained` is opened; and pandas only when
there is a table to make.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bearingdx.experiment.method import Method
from bearingdx.experiment.predictions import predictions
from bearingdx.experiment.prepared import Prepared
from bearingdx.experiment.presets import preset
from bearingdx.experiment.profiles import by_profile
from bearingdx.experiment.sources import prepare
from bearingdx.experiment.spec import Spec, grid
from bearingdx.experiment.task import Task
from bearingdx.scores import scores

if TYPE_CHECKING:
    from bearingdx.experiment.analysis import analyse
    from bearingdx.experiment.applying import predict_file
    from bearingdx.experiment.board.benchmark import benchmark
    from bearingdx.experiment.board.board import Board
    from bearingdx.experiment.board.entrants import RIVALS, Entrant, entrant
    from bearingdx.experiment.board.scoring import by_recording
    from bearingdx.experiment.board.tasks import TASKS, BenchmarkTask
    from bearingdx.experiment.classifier import Classifier
    from bearingdx.experiment.frame import rows_of
    from bearingdx.experiment.portable import to_onnx
    from bearingdx.experiment.runtime import OnnxModel, open_model
    from bearingdx.experiment.saving import save_model
    from bearingdx.experiment.sweep import load_model, plan, run
    from bearingdx.experiment.trained import Trained

__all__ = [
    "RIVALS",
    "TASKS",
    "BenchmarkTask",
    "Board",
    "Classifier",
    "Entrant",
    "Method",
    "OnnxModel",
    "Prepared",
    "Spec",
    "Task",
    "Trained",
    "analyse",
    "benchmark",
    "by_profile",
    "by_recording",
    "entrant",
    "grid",
    "load_model",
    "open_model",
    "plan",
    "predict_file",
    "predictions",
    "prepare",
    "preset",
    "rows_of",
    "run",
    "save_model",
    "scores",
    "to_onnx",
]
_LOADED_ON_USE = {
    "analysis": ["analyse"],
    "applying": ["predict_file"],
    "board.benchmark": ["benchmark"],
    "board.board": ["Board"],
    "board.entrants": ["RIVALS", "Entrant", "entrant"],
    "board.scoring": ["by_recording"],
    "board.tasks": ["TASKS", "BenchmarkTask"],
    "classifier": ["Classifier"],
    "frame": ["rows_of"],
    "portable": ["to_onnx"],
    "runtime": ["OnnxModel", "open_model"],
    "saving": ["save_model"],
    "sweep": ["load_model", "plan", "run"],
    "trained": ["Trained"],
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for module, names in _LOADED_ON_USE.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
