"""How much training an entrant gets: a task's own steps, a part of those, or equal CPU time."""

import csv
import math
from dataclasses import replace
from functools import cache
from pathlib import Path

from bearingdx.experiment.board import entrants
from bearingdx.experiment.board.entrants import Entrant
from bearingdx.experiment.board.tasks import BenchmarkTask
from bearingdx.experiment.presets import preset
from bearingdx.experiment.spec import Spec
from bearingdx.settings import cache_dir
from bearingdx.writing import write_whole

BUDGETS = ("quick", "default", "long")
QUICK_TASKS = ("noise", "new_load", "few_shot", "new_bearing")
LONG_RUN_S = 120
LONG_STEPS = Path(__file__).with_name("long_steps.csv")
YARDSTICK = "sparrow"  # a step of any other model is timed against one of this
RECIPE = ("optimiser", "weight_decay", "schedule", "lr_factor")
EPOCHS_OF_STEPS = 10  # a run that is given in steps has this many epochs


def runs_of(entrant: Entrant, task: BenchmarkTask, budget: str) -> list[Spec]:
    """An entrant's runs on a task."""
    if budget == "quick":  # the first run; but a score over rigs needs them all
        runs = task.runs if task.name == "new_machine" else task.runs[:1]
        return [entrant.enter(run) for run in runs]
    if budget == "default":
        return [entrant.enter(run) for run in task.runs]
    if len(task.cases) > 1:  # these are the repeats
        task = replace(task, repeats=1)
    runs = [on_own_recipe(entrant, run) for run in task.runs]
    steps = _long_steps(runs[0], task)
    if not steps[0]:  # it is fitted at once, so time is of no use to it
        return [entrant.enter(run) for run in task.runs]
    return [_with_steps(run, steps) for run in runs]


def on_own_recipe(entrant: Entrant, run: Spec) -> Spec:
    """A task's run with a book's model as its chapter trains it. The batches stay the task's."""
    spec = entrant.enter(run)
    if not isinstance(spec.model, str):
        return spec
    own = preset(spec.model)
    spec = _trained_like(own, spec)
    if own.pretrained and spec.pretrained:
        spec = spec.but(pretrained=_trained_like(own.pretrained, spec.pretrained))
    usual = entrants.entrant(spec.model).changes
    return spec.but(**{k: value for k, value in entrant.changes.items() if usual.get(k) != value})


def _trained_like(own: Spec, spec: Spec) -> Spec:
    recipe = {name: getattr(own, name) for name in ("lr", *RECIPE)}
    if own.schedule == "step":  # about as many drops in the rate as in its chapter
        recipe["lr_every"] = math.ceil(own.lr_every * EPOCHS_OF_STEPS / own.epochs)
    return spec.but(**recipe, augment=tuple(dict.fromkeys(spec.augment + own.augment)))


def _with_steps(spec: Spec, steps: list[int]) -> Spec:
    """A slow model gets no fewer steps than at the default budget, though they take longer."""
    inner = _with_steps(spec.pretrained, steps[1:]) if spec.pretrained else None
    return spec.but(steps=max(steps[0], spec.steps or 0), pretrained=inner)


@cache
def _published_steps() -> dict[tuple[str, str], int]:
    with LONG_STEPS.open(encoding="utf-8") as file:
        return {(row["task"], row["model"]): int(row["steps"]) for row in csv.DictReader(file)}


def _long_steps(spec: Spec, task: BenchmarkTask) -> list[int]:
    """The steps of a model, and of any denoiser, that take as long as the yardstick's.

    A timing is kept, so that the same model gets the same steps, and finds its records again.
    """
    listed = [_published_steps().get((task.name, one.name)) for one in spec.chain]
    if isinstance(spec.model, str) and None not in listed:
        return [steps or 0 for steps in listed]
    kept = cache_dir() / "long_steps" / spec.key
    if not kept.exists():
        from bearingdx.experiment.board.timing import step_s, steps_in

        yardstick_steps = _published_steps()[task.name, YARDSTICK]
        seconds = yardstick_steps * step_s(task.cases[0].but(model=YARDSTICK))
        write_whole(kept, " ".join(map(str, steps_in(seconds, spec))).encode())
    return [int(word) for word in kept.read_text().split()]
