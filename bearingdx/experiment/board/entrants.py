"""Who is on the board: the book's models, and the user's."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from bearingdx.errors import UserError, check_choice
from bearingdx.experiment.board.tasks import BenchmarkTask
from bearingdx.experiment.fields import defaults
from bearingdx.experiment.method import Method
from bearingdx.experiment.presets import protocol_of
from bearingdx.experiment.spec import Spec
from bearingdx.models import index, model_names
from bearingdx.models.adapter import Adapter
from bearingdx.models.by_diagnosis import ByDiagnosis

USUAL_LR = 3e-3
OWN_FIELDS = ("lr", "features", "options")  # at equal steps, all else is the task's
DENOISER_SNR_DB = (-10, 10)  # where the task has no noise
DENOISER_STEP_RATIO = 3  # a denoiser first takes one step for this many of its classifier's

# Of four rates, the lowest within a quarter of a point of the best, on the noise task at 1 hp.
TUNED_LR = {
    "cnn_kan": 1e-2,
    "rcdae_cnn_transformer": 3e-3,
    "tfpnet": 3e-3,
    "wdcnn": 1e-2,
    "forest": 5e-3,  # it takes no steps, so the rate is the task's
    "sparrow": 5e-3,
}
RIVALS = tuple(TUNED_LR)
MORE_RIVALS = {"new_machine": ("ghostnet", "diagnose")}  # both need long recordings


@dataclass(frozen=True, eq=False)
class Entrant:
    """A model on the board. `entrant` makes one.

    Attributes
    ----------
    name : str
    model : str or callable
        As a `Spec` takes it.
    changes : dict
        The fields of a `Method` in which it departs from a task's training.
    """

    name: str
    model: Any
    changes: dict[str, Any] = field(default_factory=dict)

    def enter(self, run: Spec) -> Spec:
        """One of a task's runs, with this model in it.

        Parameters
        ----------
        run : Spec

        Returns
        -------
        Spec
        """
        spec = run.but(model=self.model, **self.changes)
        if spec.split == "rig" and spec.scaling != "window":
            raise UserError("No entrant may use absolute level on a new machine.")
        inner = protocol_of(self.model).get("pretrained")
        if not inner:
            return spec
        steps = max((spec.steps or 0) // DENOISER_STEP_RATIO, 1)
        levels = {"snr_db": spec.snr_db or DENOISER_SNR_DB, "test_snrs_db": [0]}
        return spec.but(pretrained=spec.but(model=inner["model"], steps=steps, **levels))

    def barred_from(self, task: BenchmarkTask) -> str:
        """Why it cannot take a task.

        Parameters
        ----------
        task : BenchmarkTask

        Returns
        -------
        str
            Empty if it can.
        """
        asked = self.model.parameters_asked() if isinstance(self.model, Adapter) else {}
        for step in [self.changes.get("features"), *self.changes.get("augment", ())]:
            if callable(step):
                asked |= inspect.signature(step).parameters
        if task.name == "fault_and_speed" and "rpm" in asked:
            return "it asks for the speed, which is part of the answer there"
        whole = asked.get("recordings")
        if task.name != "new_machine" and whole and whole.default is whole.empty:
            return "it needs whole recordings, which only new_machine holds out"
        return ""


def entrant(model: Any, name: str = "", **changes: Any) -> Entrant:
    """Make a model ready for the benchmark.

    Parameters
    ----------
    model : str or object
        A name of the book's, or "diagnose". Or a torch module that takes (batch, length) or
        (batch, 1, length), a scikit-learn classifier, or an object with its own ``fit(x, y)`` and
        ``predict(x)``; or a class or function that makes one of these.
    name : str, optional
        What tables call it.
    **changes
        Fields of a `Method`, such as `lr` or `features`. The steps and batches are the task's.

    Returns
    -------
    Entrant
    """
    free = defaults(Method).keys() - {"model", "pretrained", "epochs", "steps", "batch_size"}
    for changed in changes:
        check_choice("setting of an entrant", changed, sorted(free))
    if isinstance(model, Entrant):
        return Entrant(name or model.name, model.model, model.changes | changes)
    if not isinstance(model, str):
        model = model if isinstance(model, Adapter) else Adapter(model, name)
    elif model == "diagnose":
        model = Adapter(ByDiagnosis, model)
    else:
        check_choice("model", model, [*model_names(), "diagnose"])
        if getattr(index.entry(model), "task", "") == "denoise":
            model = f"{model}_cnn_transformer"
    protocol = protocol_of(model)
    own = {"lr": USUAL_LR} | {key: protocol[key] for key in OWN_FIELDS if key in protocol}
    if isinstance(model, str) and model in TUNED_LR:
        own["lr"] = TUNED_LR[model]
    return Entrant(name or getattr(model, "__name__", model), model, own | changes)
