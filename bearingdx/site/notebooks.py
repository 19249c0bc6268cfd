"""Find the chapters, and run them with papermill."""

import ast
import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from sphinx_external_toc.parsing import parse_toc_yaml

from bearingdx.errors import UserError, check_choice
from bearingdx.report import page
from bearingdx.report.job import Job
from bearingdx.settings import book_root
from bearingdx.site import starting
from bearingdx.site.layout import tagged
from bearingdx.writing import OutputFolder, files_in

FRONT_PAGE = "intro"
KERNEL_OPTIONS = [
    "--IPKernelApp.log_level=CRITICAL",
    f"--IPKernelApp.exec_lines={starting.STATEMENT}",
]
#: JupyterLab's names for a duplicate and for a new notebook. Neither is a chapter.
DRAFTS = ("*-Copy[0-9]*.ipynb", "Untitled*.ipynb")
VERDICT_FILES = ("claims.csv", "summary.json")
SAVING_S = 10  # a run's last file is written within this time of its last cell


class NothingRun(UserError):
    """A dry run stopped where the chapter would train. The message is its plan."""


def chapters() -> dict[str, Path]:
    """Every notebook that the table of contents names, or whose folder it names, by its stem."""
    contents = parse_toc_yaml(book_root() / "_toc.yml")
    found: dict[str, Path] = {}
    for entry in [*contents, *sorted(contents.globs())]:
        for path in sorted(book_root().glob(f"{entry}.ipynb")):
            if any(map(path.match, DRAFTS)):
                continue
            if found.setdefault(path.stem, path) != path:
                raise UserError(f"{path} and {found[path.stem]} have one name. Move or rename one.")
    return found


def check_apart_from_chapters(folder: Path) -> None:
    """Refuse a folder in which a copy of a notebook would be taken for a chapter."""
    if folder.resolve() in {path.parent.resolve() for path in chapters().values()}:
        raise UserError(f"{folder} holds the book's chapters. Choose another folder.")


def run_folder(name: str, out: Path) -> OutputFolder:
    """Where a run of a chapter leaves its notebook, tables, figures and verdicts."""
    check_apart_from_chapters(out)
    notebook = f"{name}.ipynb"
    patterns = [notebook, *VERDICT_FILES, "table_*.csv", "figure_*.html", "plotly.min.js"]
    return OutputFolder(out, "run", patterns, partial(_is_left_by_run, out / notebook))


def _is_left_by_run(notebook: Path, path: Path) -> bool:
    """Whether a file was last changed while papermill was making this notebook."""
    try:
        run = nbformat.read(notebook, 4).metadata.papermill
        started = datetime.fromisoformat(run.start_time).replace(tzinfo=UTC).timestamp()
        ended = datetime.fromisoformat(run.end_time).replace(tzinfo=UTC).timestamp()
    except (OSError, ValueError, AttributeError, TypeError):
        return False
    return started <= path.stat().st_mtime <= ended + SAVING_S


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
    """Run a chapter with papermill, and leave its notebook, tables and figures in `out`.

    A run that fails leaves the notebook as far as it got, and no verdicts, old or new.

    Parameters
    ----------
    parameters : dict, optional
        Values for its parameters, as typed on the command line.
    progress : bool
        Show a progress bar, and what training reports.

    Returns
    -------
    Path
        The executed notebook.
    """
    check_choice("chapter", name, chapters())
    source = chapters()[name]
    known = defaults(source)
    takes_job = "job" in known
    known.pop("job", None)
    values = {}
    for key, text in (parameters or {}).items():
        check_choice(f"parameter of {name}", key, known)
        values[key] = _typed(key, text, known[key])
    job = job or Job()
    if not takes_job:
        _say_what_needs_a_job(name, job)

    folder = run_folder(name, out)
    folder.write({}, outdates=folder.patterns)  # Even a killed run leaves no earlier verdict.
    with TemporaryDirectory(prefix="bearingdx-") as scratch:
        made = Path(scratch)
        if takes_job:
            values["job"] = asdict(replace(job, out=scratch))
        try:
            _check_widgets(name, _papermill(source, made / source.name, values, progress))
        except BaseException:
            for verdicts in VERDICT_FILES:
                (made / verdicts).unlink(missing_ok=True)
            raise
        finally:
            _forget_job(made / source.name)
            if any(made.glob("figure_*.html")):
                (made / "plotly.min.js").write_text(page.asset("plotly.min.js"), "utf-8")
            folder.write(files_in(made), outdates=folder.patterns)
    return out / source.name


def _forget_job(executed: Path) -> None:
    """A reader may run the notebook again, long after the job's scratch folder has gone."""
    if executed.exists():
        notebook = nbformat.read(executed, 4)
        for cell in tagged(notebook, "injected-parameters"):
            cell.source = cell.source.partition("\njob = ")[0]  # It is the last of them.
        nbformat.write(notebook, executed)


def _say_what_needs_a_job(name: str, job: Job) -> None:
    remedy = "Add `job = None` to its parameters cell, and pass `job=job` to `report.Chapter`."
    if job.dry_run or job.scheduler:
        raise UserError(f"{name} has no job parameter, so it would train here and now. {remedy}")
    lacking = "so it writes no tables, figures or verdicts to files"
    warnings.warn(f"{name} has no job parameter, {lacking}. {remedy}", stacklevel=3)


def _papermill(source: Path, target: Path, values: dict[str, Any], progress: bool) -> Any:
    import papermill
    from traitlets.config import Config

    # Kernels that start side by side can pick the same free port, so they get a socket file each.
    with TemporaryDirectory() as sockets:
        manager = {"transport": "ipc", "ip": f"{sockets}/k"} if os.name == "posix" else {}
        try:
            return papermill.execute_notebook(
                source,
                target,
                values,
                progress_bar=progress,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr if progress else None,  # where training reports time left
                extra_arguments=KERNEL_OPTIONS,
                config=Config(KernelManager=manager),
            )
        except papermill.PapermillExecutionError as error:
            raise _in_plain_words(source.stem, error) from None


def _in_plain_words(name: str, error: Any) -> UserError:
    if error.ename == "DryRun":
        return NothingRun(error.evalue)
    cause = error.evalue
    if error.ename not in ("UserError", "MissingData"):
        cause = f"{error.ename}: {cause}"
    first_line = error.source.splitlines()[0]
    return UserError(f"{cause}\n{name} stopped in code cell {error.exec_count}: {first_line}")


def _check_widgets(name: str, notebook: Any) -> None:
    """papermill itself passes an error that an Output widget has swallowed."""
    saved = notebook.metadata.get("widgets", {})
    widgets = saved.get("application/vnd.jupyter.widget-state+json", {}).get("state", {})
    for widget in widgets.values():
        for output in widget["state"].get("outputs", []):
            if output["output_type"] == "error":
                raise UserError(f"A widget in {name} failed: {output['ename']}: {output['evalue']}")


def dry_run(name: str, parameters: Mapping[str, str]) -> str:
    """What a chapter would train, and about how long that would take."""
    try:
        with TemporaryDirectory() as scratch:
            execute(name, Path(scratch), parameters, job=Job(dry_run=True))
    except NothingRun as plan:
        return str(plan)
    return f"{name} trains nothing."
