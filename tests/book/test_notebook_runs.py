"""Every notebook through papermill, training for real, and through nbval, from stored records."""

import shutil
import subprocess
import sys
import zipfile

import nbformat
import pandas as pd
import pytest

from bearingdx.errors import UserError
from bearingdx.settings import book_root
from bearingdx.site import notebooks

CHAPTERS = notebooks.chapters()
ONE_RUN_FAILS = """
from torch import nn
from bearingdx.experiment import preset, run

def broken(n_classes, n_samples):
    return nn.Linear(n_samples + 1, n_classes)

run([preset("mlp"), preset("mlp").but(model=broken)], profile="smoke")
"""


def runs_left_out(path):
    """A sweep goes on after a run has failed, so its warning is the only sign."""
    outputs = [out for cell in nbformat.read(path, 4).cells for out in cell.get("outputs", [])]
    lines = "".join(output.get("text", "") for output in outputs).splitlines()
    return [line for line in lines if "left out" in line and "Warning" in line]


def test_a_run_that_is_left_out_is_seen(small_book, tmp_path, monkeypatch):
    monkeypatch.setenv("BEARINGDX_WORKERS", "1")
    small_book.add("papers/demo", ("job = None", "parameters"), (ONE_RUN_FAILS,))
    assert len(runs_left_out(notebooks.execute("demo", tmp_path))) == 1


@pytest.mark.parametrize("name", CHAPTERS)
def test_smoke_profile(name, tmp_path, private_cache, bearingdx):
    parameters = "-p", "profile", "smoke", "-p", "retrain", "True"
    done = bearingdx("run", name, *parameters, "--out", tmp_path, BEARINGDX_WORKERS="1")
    assert done.returncode == 0, done.stderr
    assert runs_left_out(tmp_path / f"{name}.ipynb") == []
    if CHAPTERS[name].parent.name == "papers":
        assert any(private_cache.rglob("*.json")), "nothing was trained"
        claims = pd.read_csv(tmp_path / "claims.csv")
        assert list(claims) == ["item", "claim", "paper", "ours", "low", "high", "verdict"]
        assert claims.ours.notna().any()


@pytest.mark.parametrize("name", CHAPTERS)
def test_nbval(name):
    command = [sys.executable, "-m", "pytest", "-qx", "--nbval-lax", "--nbval-current-env"]
    command += ["-p", "no:cacheprovider", CHAPTERS[name]]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_an_error_that_a_widget_swallows_fails_the_run(small_book, tmp_path):
    code = "import ipywidgets\nwith ipywidgets.Output():\n    1 / 0"
    small_book.add("papers/quiet", ("job = None", "parameters"), (code,))
    with pytest.raises(UserError, match="ZeroDivisionError"):
        notebooks.execute("quiet", tmp_path / "out")


def test_the_wheel_carries_the_book_and_runs_it_outside_the_checkout(tmp_path, bearingdx):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=book_root(), check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    carried = site / "bearingdx/_book"
    wanted = [*CHAPTERS.values(), *book_root().glob("book/results/**/*.*")]
    wanted += [book_root() / "_config.yml", book_root() / "_toc.yml"]
    assert [p for p in wanted if not (carried / p.relative_to(book_root())).exists()] == []
    # Only the installed copy has a chapter of this name.
    shutil.copy(carried / "book/intro.ipynb", carried / "book/beyond/installed.ipynb")
    done = bearingdx("run", "installed", cwd=tmp_path, PYTHONPATH=str(site))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "_build/runs/installed/installed.ipynb").exists()
