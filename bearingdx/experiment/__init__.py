"""From tasks and methods to records: training, the record store, and sweeps.

Torch is loaded only when something is trained, or a trained model is opened.
"""

from typing import TYPE_CHECKING, Any

from bearingdx.experiment.analysis import analyse
from bearingdx.experiment.frame import rows_of
from bearingdx.experiment.method import Method
from bearingdx.experiment.predictions import predictions
from bearingdx.experiment.prepared import Prepared
from bearingdx.experiment.presets import preset
from bearingdx.experiment.profiles import by_profile
from bearingdx.experiment.sources import prepare
from bearingdx.experiment.spec import Spec, grid
from bearingdx.experiment.sweep import load_model, plan, run
from bearingdx.experiment.task import Task
from bearingdx.scores import scores

if TYPE_CHECKING:
    from bearingdx.experiment.trained import Trained

__all__ = [
    "Method",
    "Prepared",
    "Spec",
    "Task",
    "Trained",
    "analyse",
    "by_profile",
    "grid",
    "load_model",
    "plan",
    "predictions",
    "prepare",
    "preset",
    "rows_of",
    "run",
    "scores",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name != "Trained":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bearingdx.experiment.trained import Trained

    return Trained
