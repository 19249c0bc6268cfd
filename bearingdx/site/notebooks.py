"""Find the chapters, and run them with papermill."""

import ast
import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from bearingdx.errors import UserError, check_choice
from bearingdx.report.job import Job
from bearingdx.settings import book_root
from bearingdx.site.layout import tagged

FRONT_PAGE = "intro"


class NothingRun(UserError):
    """A dry run stopped where the chapter would train. The message is its plan."""


def chapters() -> dict[str, Path]:
    """Every notebook of the book, by its stem."""
    book = book_root() / "book"
    paths = sorted([*book.glob("*.ipynb"), *book.glob("[a-z]*/*.ipynb")])
    return {path.stem: path for path in paths}


def defaults(path: Path) -> dict[str, Any]:
    """A chapter's parameters and their defaults; None where a default is not a literal."""
    found: dict[str, Any] = {}
    for cell in tagged(nbformat.read(path, 4), "parameters"):
        for node in ast.parse(cell.source).body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                found[name] = None
                with suppress(ValueError):
                    found[name] = ast.literal_eval(node.value)
    return found


def _typed(name: str, text: str, default: Any) -> Any:
    """A command-line value as the kind of thing that its default is."""
    if isinstance(default, bool):
        check_choice(f"value of {name}", text.title(), ("True", "False"))
        return text.title() == "True"
    if isinstance(default, str):
        return text
    for parse in (ast.literal_eval, float):
        with suppress(ValueError, SyntaxError):
            value = parse(text)
            if isinstance(value, int | float | None) or not isinstance(default, int | float):
                return value
    if default is None:
        return text
    raise UserError(f"{name} must be a value like {default!r}, not {text!r}.")


def execute(
    name: str,
    out: Path,
    parameters: Mapping[str, str] | None = None,
    *,
    progress: bool = False,
    job: Job | None = None,
) -> Path:
    """Run a chapter with papermill, and leave its notebook, tables and figures in `out`."""
    check_choice("chapter", name, chapters())
    path = chapters()[name]
    known = defaults(path)
    for parameter in parameters or {}:
        check_choice(f"parameter of {name}", parameter, known)
    values = {key: _typed(key, text, known[key]) for key, text in (parameters or {}).items()}
    if (target := out / path.name).resolve() == path.resolve():
        raise UserError(f"That would overwrite {path}. Choose another folder with --out.")

    import papermill
    from traitlets.config import Config

    out.mkdir(parents=True, exist_ok=True)
    for old in ("claims.csv", "summary.json"):  # a failed run must not leave an earlier verdict
        (out / old).unlink(missing_ok=True)
    values["job"] = asdict(replace(job or Job(), out=str(out.resolve())))
    # Kernels that start side by side can pick the same free port, so they get a socket file each.
    sockets = TemporaryDirectory()
    manager = {"transport": "ipc", "ip": f"{sockets.name}/k"} if os.name == "posix" else {}
    try:
        notebook = papermill.execute_notebook(
            path,
            target,
            values,
            progress_bar=progress,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr if progress else None,  # where training reports its time left
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            config=Config(KernelManager=manager),
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "DryRun":
            raise NothingRun(error.evalue) from None
        cause = f"{error.ename}: " * (error.ename not in ("UserError", "MissingData"))
        where = f"{name} stopped in code cell {error.exec_count}: {error.source.splitlines()[0]}"
        raise UserError(f"{cause}{error.evalue}\n{where}") from None
    finally:
        sockets.cleanup()
    if any(out.glob("figure_*.html")):
        shutil.copyfile(str(files("plotly") / "package_data/plotly.min.js"), out / "plotly.min.js")
    # papermill itself passes an error that an Output widget has swallowed.
    widgets = notebook.metadata.get("widgets", {}).get(
        "application/vnd.jupyter.widget-state+json", {}
    )
    for model in widgets.get("state", {}).values():
        for output in model["state"].get("outputs", []):
            if output["output_type"] == "error":
                raise UserError(f"A widget in {name} failed: {output['ename']}: {output['evalue']}")
    return target


def dry_run(name: str, parameters: Mapping[str, str]) -> str:
    """What a chapter would train, and about how long that would take."""
    try:
        with TemporaryDirectory() as scratch:
            execute(name, Path(scratch), parameters, job=Job(dry_run=True))
    except NothingRun as plan:
        return str(plan)
    return f"{name} trains nothing."
