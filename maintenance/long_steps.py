"""List the steps of the long budget, by timing them: ``python -m maintenance.long_steps``.

Entries that are listed already stay as they are, since published runs rest on them.
"""

import csv

from bearingdx.experiment import RIVALS, TASKS, entrant
from bearingdx.experiment.board.budgets import LONG_RUN_S, LONG_STEPS, on_own_recipe
from bearingdx.experiment.board.entrants import MORE_RIVALS
from bearingdx.experiment.board.timing import steps_in

if __name__ == "__main__":
    with LONG_STEPS.open(encoding="utf-8") as file:
        listed = {(row["task"], row["model"]) for row in csv.DictReader(file)}
    with LONG_STEPS.open("a", encoding="utf-8") as file:
        for task in TASKS.values():
            for name in [*RIVALS, *MORE_RIVALS.get(task.name, ())]:
                spec = on_own_recipe(entrant(name), task.cases[0])
                if isinstance(spec.model, str) and (task.name, name) not in listed:
                    for part, steps in zip(spec.chain, steps_in(LONG_RUN_S, spec), strict=True):
                        print(task.name, part.name, steps, sep=",", file=file, flush=True)
