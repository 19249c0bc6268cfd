"""Build the book, run a chapter, copy the chapters, and set the repository's address."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer

from bearingdx.errors import UserError
from bearingdx.report.job import Job
from bearingdx.site.starting import hurry


def _load(module: str) -> ModuleType:
    if not all(map(find_spec, ("papermill", "jupyter_book"))):
        raise UserError("This needs the book's tools. Install bearingdx with its [book] extra.")
    hurry()
    return import_module(f"bearingdx.site.{module}")


def book(
    out: Annotated[Path, typer.Option(help="Folder for the HTML.")] = Path("_build/html"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="CHAPTER", help="Run just this chapter, to preview.")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(help="Also keep each chapter's tables and figures here.")
    ] = None,
) -> None:
    """Build the HTML book from stored records."""
    front = _load("building").build(out, only, keep)
    print(f"The book is at {front.resolve().as_uri()}")


def run(
    chapter: Annotated[str, typer.Argument(help="A notebook's stem, such as cnn_kan.")],
    parameter: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(
            "-p",
            "--parameter",
            metavar="NAME VALUE",
            help="Set a parameter.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: _build/runs/CHAPTER.")] = None,
    store: Annotated[
        bool, typer.Option("--store", help="Put its verdicts on the stored scoreboard.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what needs training and for how long, and stop.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler.")
    ] = None,
) -> None:
    """Run a chapter, and write its notebook, tables, figures and claims."""
    if store and parameter:
        raise UserError("Stored verdicts come from the default parameters. Drop -p or --store.")
    notebooks, parameters = _load("notebooks"), dict(parameter or ())
    if dry_run:
        return print(notebooks.dry_run(chapter, parameters))
    out = out or Path("_build", "runs", chapter)
    notebooks.execute(
        chapter, out, parameters, progress=sys.stderr.isatty(), job=Job(scheduler=scheduler)
    )
    if store:
        if not (out / "summary.json").exists():
            raise UserError(f"{chapter} gives no verdict, so there is nothing to store.")
        from bearingdx.report.scoreboard import publish

        publish(out / "summary.json", chapter)
    print(f"Wrote {out}")


def export(
    folder: Annotated[Path, typer.Argument(help="Where to put the notebooks.")],
    solutions: Annotated[bool, typer.Option(help="Keep the exercises' solutions.")] = False,
) -> None:
    """Copy the chapters to a folder, for a class or to edit."""
    paths = _load("sharing").export(folder, solutions=solutions)
    print(
        f"Copied {len(paths)} chapters to {folder}, {'with' if solutions else 'without'} solutions"
    )


def link(
    url: Annotated[str, typer.Argument(help='https://github.com/OWNER/NAME, or "" to unset it.')],
) -> None:
    """Set the repository's address, which turns on Binder and Colab."""
    _load("sharing").link(url)
    print("Updated _config.yml and each chapter's Colab cell. Commit them.")


COMMANDS = [book, run, export, link]
