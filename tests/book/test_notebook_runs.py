"""Every notebook through papermill, training for real, and through nbval, from stored records."""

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


@pytest.mark.parametrize("name", CHAPTERS)
def test_smoke_profile(name, tmp_path, private_cache, bearingdx):
    parameters = "-p", "profile", "smoke", "-p", "retrain", "True"
    done = bearingdx("run", name, *parameters, "--out", tmp_path, BEARINGDX_WORKERS="1")
    assert done.returncode == 0, done.stderr
    assert "failed, and is left out" not in (tmp_path / f"{name}.ipynb").read_text()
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


def test_an_error_that_a_widget_swallows_fails_the_run(tmp_path, monkeypatch):
    code = "import ipywidgets\nwith ipywidgets.Output():\n    1 / 0"
    notebook = nbformat.read(CHAPTERS["cnn_kan"], 4)
    notebook.cells = [nbformat.v4.new_code_cell(code)]
    nbformat.write(notebook, tmp_path / "quiet.ipynb")
    monkeypatch.setattr(notebooks, "chapters", lambda: {"quiet": tmp_path / "quiet.ipynb"})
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
    (carried / "book/intro.ipynb").rename(carried / "book/installed.ipynb")  # only this copy has it
    done = bearingdx("run", "installed", cwd=tmp_path, PYTHONPATH=str(site))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "_build/runs/installed/installed.ipynb").exists()
