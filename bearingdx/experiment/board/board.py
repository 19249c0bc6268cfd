"""Entrants on tasks: the runs that this takes, and their scores."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from bearingdx.data.catalogue import Data
from bearingdx.errors import check_choice
from bearingdx.experiment.board import scoring
from bearingdx.experiment.board.budgets import BUDGETS, runs_of
from bearingdx.experiment.board.entrants import Entrant, entrant
from bearingdx.experiment.board.tasks import PER_RECORDING, TASKS, BenchmarkTask, tasks_named
from bearingdx.experiment.frame import rows_of
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.statistics.intervals import Estimate, difference
from bearingdx.experiment.store import Record
from bearingdx.experiment.sweep import Sweep

SIGNIFICANT = 0.05
NO_LEAD = Estimate(math.nan, n=0)


class Board:
    """Some entrants on some tasks, at one budget. Run its `specs`, and pass the runs to `scores`.

    Parameters
    ----------
    entrants : list
        Each is an `Entrant`, or anything that `entrant` takes.
    tasks : list of str or BenchmarkTask
        By default, all.
    budget : {"default", "quick", "long"}
        The task's own steps; the first of those runs; or about two CPU-minutes a run.
    data : str, path or Dataset, optional
        Move the tasks to this data.

    Attributes
    ----------
    entries : dict
        The runs of each entrant on each task that it can take, by their two names.
    """

    def __init__(
        self,
        entrants: Iterable[Any],
        tasks: Sequence[str | BenchmarkTask] = tuple(TASKS),
        budget: str = "default",
        data: Data | None = None,
    ) -> None:
        check_choice("budget", budget, BUDGETS)
        self.budget = budget
        self.tasks = {task.name: task for task in tasks_named(tasks, data)}
        self.entrants: list[Entrant] = [entrant(one) for one in entrants]
        self.entries = {
            (one.name, task.name): runs_of(one, task, budget)
            for one in self.entrants
            for task in self.tasks.values()
            if not one.barred_from(task)
        }

    @property
    def specs(self) -> list[Spec]:
        """Every run."""
        return [spec for specs in self.entries.values() for spec in specs]

    def rows(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Its rows among some runs. An entry that lacks any of its runs is left out.

        Parameters
        ----------
        runs : DataFrame
            From `run`.

        Returns
        -------
        DataFrame
            With the entrant's name under ``model``, and with ``task`` and ``score``.
        """
        parts = []
        for (name, task), specs in self.entries.items():
            rows = rows_of(runs, specs)
            if rows["spec"].nunique() < len(set(specs)):
                continue
            metric = self.tasks[task].metric
            if metric == PER_RECORDING:
                score = list(map(scoring.balanced_per_recording, rows["record"], rows["test"]))
            else:
                score = rows[metric]
            parts.append(rows.assign(model=name, task=task, score=score))
        return pd.concat(parts, ignore_index=True)

    def scores(self, runs: pd.DataFrame, compare: str | None = None) -> pd.DataFrame:
        """Each entrant's score on each task.

        Parameters
        ----------
        runs : DataFrame
            From `run`.
        compare : str, optional
            The entrant to test against each of the others. By default, the first.

        Returns
        -------
        DataFrame
            ``model``, ``task``, and the ``score`` in percent with its 95% interval from ``low`` to
            ``high``; the ``metric``, the task's ``version``, the ``budget``, the ``data``; the
            number of ``runs``, and the ``steps`` and mean ``cpu_s`` of one; the fewest independent
            test windows in one, ``n_independent``. Then the compared
            entrant's ``lead`` over this row's, in points, from ``lead_low`` to ``lead_high``; its
            ``p`` value; whether that test was ``paired`` window by window; the p value corrected
            for all the tests on its task, ``p_holm``; and the ``finding`` that the compared
            entrant is "ahead", "behind" or "not told apart".
        """
        compare = compare or self.entrants[0].name
        check_choice("entrant", compare, [one.name for one in self.entrants])
        records = dict(zip(runs["spec"], runs["record"], strict=True)) | self._denoisers(runs)
        lines = []
        for task, on_task in self.rows(runs).groupby("task", sort=False):
            metric = self.tasks[task].metric
            for name, rows in on_task.groupby("model", sort=False):
                score = scoring.score_of(rows, metric)
                lead = _lead(on_task, compare, name, metric)
                specs = self.entries[name, task]
                trained = [records.get(one) for spec in specs for one in spec.chain]
                lines.append(
                    {"model": name, "task": task}
                    | {"score": score.mean, "low": score.low, "high": score.high}
                    | {"metric": metric, "version": self.tasks[task].version, "budget": self.budget}
                    | {"data": rows["data_title"].iloc[0], "simulated": rows["simulated"].any()}
                    | {"runs": len(specs), "steps": records[specs[0]]["steps"]}
                    | {"n_independent": rows["n_independent"].min()}
                    | {"cpu_s": scoring.cpu_s(trained) / len(specs)}
                    | {"lead": lead.mean, "lead_low": lead.low, "lead_high": lead.high, "p": lead.p}
                    | {"paired": _is_paired(on_task, compare, name) if lead.n else None}
                )
        table = pd.DataFrame(lines)
        table["p_holm"] = table.groupby("task")["p"].transform(lambda p: scoring.holm(p.tolist()))
        table["finding"] = list(map(_finding, table["lead"], table["p_holm"]))
        return table

    def _denoisers(self, runs: pd.DataFrame) -> dict[Spec, Record]:
        """The stored records of the denoisers, whose training counts in a run's time."""
        specs = [spec.pretrained for spec in self.specs if spec.pretrained]
        sweep = Sweep(specs, runs["profile"].iloc[0], retrain=False)
        found = sweep.records
        return {spec: found[ran] for spec, ran in sweep.runs_as.items() if ran in found}


def _is_paired(on_task: pd.DataFrame, *names: str) -> bool:
    return all("predicted" in test for test in on_task[on_task["model"].isin(names)]["test"])


def _lead(on_task: pd.DataFrame, compare: str, other: str, metric: str) -> Estimate:
    if compare == other or compare not in set(on_task["model"]):
        return NO_LEAD
    if metric == PER_RECORDING:  # paired by rig
        return difference(
            on_task[["model", "fold", "score"]], {"model": compare}, {"model": other}, "score"
        )
    return difference(on_task, {"model": compare}, {"model": other}, metric)


def _finding(lead: float, p_holm: float) -> str:
    if math.isnan(lead):
        return ""
    if not p_holm < SIGNIFICANT:
        return "not told apart"
    return "ahead" if lead > 0 else "behind"
