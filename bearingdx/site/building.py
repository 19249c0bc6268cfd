"""Build the HTML book from stored records."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from bearingdx.errors import UserError, check_choice
from bearingdx.report import page
from bearingdx.report.job import Job
from bearingdx.settings import book_root
from bearingdx.site.notebooks import FRONT_PAGE, chapters, execute


def build(out: Path, names: list[str] | None = None, keep: Path | None = None) -> Path:
    """Build the HTML book from stored records, with warnings as errors.

    Chapters run afresh and side by side, then the front page, which reads their verdicts. Sphinx
    takes their outputs from a cache that lasts for this build alone, so none is ever stale.

    Parameters
    ----------
    names : list of str, optional
        Run only these chapters, for a quick look. The others appear without their outputs, and
        warnings are only printed.
    keep : Path, optional
        Where to leave each chapter's executed notebook, tables and figures.
    """
    from joblib import cpu_count
    from jupyter_cache import get_cache
    from jupyter_cache.base import CacheBundleIn

    paths = chapters()
    for name in names or ():
        check_choice("chapter", name, paths)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="bearingdx-") as scratch:
        runs, cache = (keep or Path(scratch, "runs")).resolve(), get_cache(Path(scratch, "cache"))
        env = {"PLOTLY_RENDERER": "plotly_mimetype"}
        static = Job(static=True, chapters=None if names else str(runs))
        todo = sorted(names or paths, key=lambda name: -paths[name].stat().st_size)
        with ProcessPoolExecutor(min(cpu_count(), 4), initializer=_set, initargs=(env,)) as pool:
            for stage in ([n for n in todo if n != FRONT_PAGE], {FRONT_PAGE} & set(todo)):
                for job in as_completed(
                    [pool.submit(execute, n, runs / n, job=static) for n in stage]
                ):
                    if job.exception():
                        pool.shutdown(cancel_futures=True)
                    ran, source = nbformat.read(job.result(), 4), paths[job.result().stem]
                    print(
                        f"Ran {source.stem} in {ran.metadata.papermill.duration:.0f} s", flush=True
                    )
                    notebook = nbformat.read(source, 4)  # papermill's metadata would miss the cache
                    own = [c for c in ran.cells if "injected-parameters" not in c.metadata.tags]
                    for cell, twin in zip(notebook.cells, own, strict=True):
                        if cell.cell_type == "code":
                            cell.outputs = _for_the_site(twin.outputs)
                    bundle = CacheBundleIn(notebook, str(source))
                    cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
        skipped = os.pathsep.join(path.name for name, path in paths.items() if name not in todo)
        env |= {
            "BEARINGDX_EXECUTED": str(cache.path),
            "BEARINGDX_SKIPPED": skipped,
            "NO_COLOR": "1",
        }
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        command += [str(book_root()), "--path-output", scratch, "-q"]
        command += [] if names else ["-W", "--keep-going"]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        warnings = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).split("Traceback (most recent")[0]
        if done.returncode:
            raise UserError(f"Sphinx could not build the book:\n{warnings.strip() or done.stderr}")
        sys.stderr.write(warnings)
        shutil.copytree(Path(scratch, "_build", "html"), out, dirs_exist_ok=True)
    return out / "index.html"


def _for_the_site(outputs: list[Any]) -> list[Any]:
    """Figures are drawn by the site's own script, and its pages share one style sheet."""
    for output in outputs:
        if figure := output.get("data", {}).get(page.PLOTLY):
            output.data = page.html_bundle(page.still([{"layout": {}, **figure}]))
        if "text/html" in output.get("data", {}):
            output.data["text/html"] = output.data["text/html"].removeprefix(page.style_element())
    return outputs


def _set(variables: Mapping[str, str]) -> None:
    os.environ.update(variables)
