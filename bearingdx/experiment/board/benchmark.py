"""One model, trained on the benchmark's tasks and set beside the book's."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bearingdx.data.catalogue import Data, open_dataset
from bearingdx.errors import UserError
from bearingdx.experiment.board.board import Board
from bearingdx.experiment.board.budgets import QUICK_TASKS
from bearingdx.experiment.board.entrants import MORE_RIVALS, RIVALS, Entrant, entrant
from bearingdx.experiment.board.tasks import ON_ANY_DATA, TASKS, BenchmarkTask, tasks_named
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.statistics.selection import as_list
from bearingdx.experiment.sweep import Sweep
from bearingdx.signal.geometry import BEARINGS

TRIAL_RPM = 1800


def benchmark(
    model: Any,
    tasks: str | Sequence[str] | None = None,
    *,
    budget: str = "default",
    data: Data | None = None,
    against: Sequence[Any] = (),
    profile: str = "book",
    workers: int | None = None,
    scheduler: str | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """Train a model on the benchmark's tasks, and score it beside the book's models.

    Those come from their records, and are never trained. One whose record is missing is named in a
    warning, and left out.

    Parameters
    ----------
    model : str or object
        As for `entrant`.
    tasks : list of str, optional
        Of ``noise``, ``coloured_noise``, ``impulsive_noise``, ``new_load``, ``new_speed``,
        ``fault_and_speed``, ``few_shot``, ``new_bearing`` and ``new_machine``. By default all; or
        four, at the quick budget or on other data.
    budget, data
        As for `Board`. The book has no records on other data.
    against : list
        More entrants, which are trained too if need be.
    profile, workers, scheduler
        As for `run`.
    **changes
        As for `entrant`: its `name`, `lr`, `features` and so on.

    Returns
    -------
    DataFrame
        As from `Board.scores`, with the model compared to each of the others.
    """
    own = entrant(model, **changes)
    chosen = _tasks_for(own, _names(tasks, budget, data), data)
    trained = _named_apart([own, *map(entrant, against)])
    for one in trained:
        for task in chosen:
            try:
                if not one.barred_from(task):
                    check_shapes(one.enter(task.cases[0]))
            except UserError as error:
                raise UserError(f"On the task {task.name}: {error}") from error
    board = Board(trained, chosen, budget)
    sweep = Sweep(board.specs, profile, retrain=False)
    sweep.complete(allowed=True, n_workers=workers, scheduler=scheduler)
    runs = sweep.table()
    if data is None and profile != "smoke":
        runs = pd.concat([runs, _add_rivals(board)], ignore_index=True)
    scores = board.scores(runs, own.name)
    if own.name not in set(scores["model"]):
        raise UserError(f"{own.name} finished no task. The warnings above say why.")
    return scores


def check_shapes(spec: Spec) -> None:
    """Refuse a network that does not fit a task, before any file is fetched or any step taken."""
    import torch

    from bearingdx.experiment.trained import Trained, build, infer
    from bearingdx.models.custom import Estimator

    dataset = open_dataset(spec.data)
    states = dataset.select(spec.loads, spec.classes)
    classes = sorted({state.fault if spec.labels == "fault" else state.label for state in states})
    with torch.random.fork_rng(devices=[]):
        network = build(spec, len(classes))
    windows = np.random.default_rng(0).standard_normal((2, spec.window))
    trained = Trained(spec, network, classes, dataset.fs)
    inputs = trained.inputs(windows, TRIAL_RPM, BEARINGS["6205"].orders)
    if not isinstance(network, Estimator):
        infer(network, inputs)


def _names(tasks: str | Sequence[str] | None, budget: str, data: Data | None) -> Sequence[str]:
    if tasks:
        return as_list(tasks)
    if data is not None:
        return ON_ANY_DATA
    return QUICK_TASKS if budget == "quick" else tuple(TASKS)


def _tasks_for(own: Entrant, names: Sequence[str], data: Data | None) -> list[BenchmarkTask]:
    tasks = tasks_named(names, data)
    barred = {task.name: why for task in tasks if (why := own.barred_from(task))}
    for why in dict.fromkeys(barred.values()):
        listed = ", ".join(name for name in barred if barred[name] == why)
        message = f"{own.name} cannot take {listed}: {why}."
        if len(barred) == len(tasks):
            raise UserError(message)
        warnings.warn(message, stacklevel=3)
    return [task for task in tasks if task.name not in barred]


def _named_apart(entrants: Iterable[Entrant]) -> list[Entrant]:
    found: dict[str, Entrant] = {}
    for one in entrants:
        if found.setdefault(one.name, one) is not one:
            raise UserError(f"Two entrants are called {one.name}. Rename one, or leave it out.")
    return list(found.values())


def _add_rivals(board: Board) -> pd.DataFrame:
    """Put the book's models on a board, and return those of their runs that are stored."""
    taken = {one.name for one in board.entrants}
    entries = {}
    for task in board.tasks.values():
        rivals = Board([*RIVALS, *MORE_RIVALS.get(task.name, ())], [task], board.budget)
        for (name, _), specs in rivals.entries.items():
            if board.entries.get((name, task.name)) != specs:
                entries[f"{name} (book)" if name in taken else name, task.name] = specs
    board.entries |= entries
    sweep = Sweep([spec for specs in entries.values() for spec in specs], "book", retrain=False)
    lacking: dict[str, list[str]] = {}
    for (name, task_name), specs in entries.items():
        if any(spec not in sweep.records for spec in specs):
            del board.entries[name, task_name]
            lacking.setdefault(name, []).append(task_name)
    if lacking:
        listed = "; ".join(f"{name} on {', '.join(tasks)}" for name, tasks in lacking.items())
        warnings.warn(
            f"The book has no fresh records at this budget of: {listed}. They are left out. To "
            "train one, name it with --against.",
            stacklevel=3,
        )
    return sweep.table()
