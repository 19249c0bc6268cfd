"""``bearingdx benchmark``."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bearingdx.errors import UserError
from bearingdx.writing import OutputFolder


def benchmark(
    model: Annotated[str, Argument(help="FILE.py:NAME, or a model of the book.")],
    tasks: Annotated[
        list[str] | None,
        Option(
            "--task",
            help="noise, coloured_noise, impulsive_noise, new_load, new_speed, fault_and_speed, "
            "few_shot, new_bearing or new_machine. May be repeated. Default: all.",
        ),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="One run of a few tasks.")] = False,
    long: Annotated[bool, Option("--long", help="About two CPU-minutes a run.")] = False,
    lr: Annotated[float | None, Option(help="Its learning rate. Default: 0.003.")] = None,
    data: Annotated[str | None, Option(help="Move the tasks to this data set or folder.")] = None,
    against: Annotated[
        list[str] | None, Option(help="Another MODEL to train and compare. May be repeated.")
    ] = None,
    scheduler: Annotated[str | None, Option(help="Train on this Dask scheduler.")] = None,
    out: Annotated[Path, Option(help="For scores.csv, .tex and .pdf.")] = Path("benchmark"),
) -> None:
    """Train your model on the book's tasks, and score it beside the book's models."""
    from bearingdx import experiment
    from bearingdx.models.adapter import named_model
    from bearingdx.report.benchmark import FILES, as_files, as_text

    if quick and long:
        raise UserError("Give --quick or --long, not both.")
    if lr is not None and not lr > 0:
        raise UserError(f"--lr must be above zero, not {lr}.")
    folder = OutputFolder(out, "benchmark", FILES)
    folder.check()
    budget = "quick" if quick else "long" if long else "default"
    changes: dict[str, Any] = {} if lr is None else {"lr": lr}
    scores = experiment.benchmark(
        named_model(model),
        tasks,
        budget=budget,
        data=data,
        against=[named_model(other) for other in against or ()],
        scheduler=scheduler,
        **changes,
    )
    print(as_text(scores))
    can_draw = find_spec("matplotlib") is not None
    files = as_files(scores, with_figure=can_draw)
    folder.write(files)
    print(f"Wrote {', '.join(files)} in {out}")
    if not can_draw:
        print("For scores.pdf, install bearingdx's `pdf` extra, and run this again.")


COMMANDS = [benchmark]
