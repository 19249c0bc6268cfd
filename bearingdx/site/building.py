"""Build the HTML book from stored records."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import yaml
from joblib import cpu_count

from bearingdx.errors import UserError, check_choice
from bearingdx.report.job import Job
from bearingdx.settings import book_root
from bearingdx.site import starting
from bearingdx.site.layout import clear
from bearingdx.site.notebooks import FRONT_PAGE, chapters, execute, run_folder
from bearingdx.writing import OutputFolder, files_in

MOST_KERNELS = 4
PAGES = ("index.html", "search.html", "genindex.html", "py-modindex.html", "book/**/*.html")
INDEXES = (".buildinfo", "objects.inv", "searchindex.js")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def build(out: Path, names: list[str] | None = None, keep: Path | None = None) -> Path:
    """Build the HTML book from stored records, with warnings as errors.

    Chapters run afresh and side by side, then the front page, which reads their verdicts. All
    that happens in a scratch folder, so a failed build leaves the last good one as it was.

    Parameters
    ----------
    names : list of str, optional
        Run only these chapters, for a quick look. The others appear without their outputs, and
        warnings are only printed.
    keep : Path, optional
        Where to leave each chapter's executed notebook, tables and figures.

    Returns
    -------
    Path
        The front page.
    """
    for name in names or ():
        check_choice("chapter", name, chapters())
    todo = set(names or chapters())
    site = OutputFolder(out, "book", PAGES + INDEXES, partial(_is_built_book, out))
    kept = {name: run_folder(name, keep / name) for name in todo} if keep else {}
    for folder in (site, *kept.values()):
        folder.check()
    for folder in kept.values():
        folder.write({}, outdates=folder.patterns)  # A failed build leaves no earlier verdict.

    with TemporaryDirectory(prefix="bearingdx-") as scratch:
        runs = Path(scratch, "runs")
        job = Job(static=True, chapters=None if names else str(runs))
        _run_side_by_side(todo - {FRONT_PAGE}, runs, job)
        _run_side_by_side(todo & {FRONT_PAGE}, runs, job)
        for name, folder in kept.items():
            folder.write(files_in(runs / name), outdates=folder.patterns)
        html = _sphinx(Path(scratch), runs, strict=not names)
        for download in html.glob("_sources/**/*.ipynb"):  # One may have been saved in the lab.
            notebook = nbformat.read(download, 4)
            clear(notebook)
            nbformat.write(notebook, download)
        site.write(files_in(html))
    return out / "index.html"


def _is_built_book(folder: Path, path: Path) -> bool:
    """Whether a file is part of a book that was built here with no list of its files."""
    if not (folder / "_static" / "figures.js").exists():
        return False
    if path.suffix != ".html" or path.parent.name == "_static":
        return True
    marks = (b"DOCUMENTATION_OPTIONS.pagename", b"url=book/intro.html")  # a page; the redirect
    return any(mark in path.read_bytes() for mark in marks)


def _run_side_by_side(names: set[str], runs: Path, job: Job) -> None:
    longest_first = sorted(names, key=lambda name: _likely_length(chapters()[name]), reverse=True)
    with ProcessPoolExecutor(min(cpu_count(), MOST_KERNELS), initializer=_one_thread) as pool:
        started = [pool.submit(execute, name, runs / name, job=job) for name in longest_first]
        for run in as_completed(started):
            if run.exception():
                pool.shutdown(cancel_futures=True)
            seconds = nbformat.read(run.result(), 4).metadata.papermill.duration
            print(f"Ran {run.result().stem} in {seconds:.0f} s", flush=True)


def _likely_length(chapter: Path) -> tuple[bool, int]:
    """A chapter that runs commands takes longest; of the rest, the largest does."""
    source = chapter.read_bytes()
    return b"import subprocess" in source, len(source)


def _one_thread() -> None:
    """Each kernel has one core, and its libraries' further threads would spin on the others."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def _sphinx(scratch: Path, runs: Path, *, strict: bool) -> Path:
    """Make the pages, with the outputs of the notebooks in `runs`, and return their folder."""
    config = yaml.safe_load((book_root() / "_config.yml").read_bytes())
    config["sphinx"]["config"]["bearingdx_runs"] = str(runs)
    (scratch / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    script = f"{starting.STATEMENT}; from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", script, "build"]
    command += [str(book_root()), "--config", str(scratch / "_config.yml")]
    command += ["--path-output", str(scratch), "--quiet"]
    if strict:
        command += ["--warningiserror", "--keep-going"]
    done = subprocess.run(command, capture_output=True, text=True)
    warnings = TERMINAL_COLOUR.sub("", done.stderr).partition("Traceback (most recent")[0]
    if done.returncode:
        raise UserError(f"Sphinx could not build the book:\n{warnings.strip() or done.stderr}")
    sys.stderr.write(warnings)
    return scratch / "_build" / "html"
