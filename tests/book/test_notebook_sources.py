"""What every notebook must have, and the commands that copy and edit them. Nothing runs here."""

import re
import shutil
from collections import Counter

import nbformat
import pytest
import yaml
from IPython.core.inputtransformer2 import TransformerManager

from bearingdx.errors import UserError
from bearingdx.report.claims import read_claims
from bearingdx.settings import book_root
from bearingdx.site import layout, notebooks, sharing

CHAPTERS = notebooks.chapters()
LESSONS = [name for name in CHAPTERS if name != notebooks.FRONT_PAGE]
PAPERS = [name for name, path in CHAPTERS.items() if path.parent.name == "papers"]
# Tables and figures in each paper, as published.
PRINTED = {"cnn_kan": (8, 6), "kurtogram_ghostnet": (5, 20), "rcdae": (11, 12), "tfpnet": (8, 12)}


def tagged(path, tag):
    return [c for c in nbformat.read(path, 4).cells if tag in c.metadata.get("tags", [])]


@pytest.mark.parametrize("name", CHAPTERS)
def test_notebook_is_clean_and_ready_for_papermill_and_colab(name):
    cells = nbformat.read(CHAPTERS[name], 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert {"profile", "retrain", "seed"} <= set(notebooks.defaults(CHAPTERS[name]))
    assert notebooks.defaults(CHAPTERS[name])["profile"] == "book"
    url = yaml.safe_load((book_root() / "_config.yml").read_text())["repository"]["url"]
    assert cells[0].source.startswith("# "), "a chapter opens on its title"
    assert cells[1].source == sharing.COLAB_CELL.format(url=url), "run `bearingdx link URL`"


@pytest.mark.parametrize("name", CHAPTERS)
def test_notebook_is_laid_out_for_the_lab(name):
    notebook = nbformat.read(CHAPTERS[name], 4)
    layout.tidy(notebook)
    assert notebook == nbformat.read(CHAPTERS[name], 4), "run maintenance/tidy_notebooks.py"


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_parameter_can_be_set_by_its_name(name):
    found = notebooks.defaults(CHAPTERS[name])
    assert all(parameter.isidentifier() for parameter in found), "give each a line of its own"
    assert name not in PRINTED or {"snr_db", "load", "model"} <= set(found)


@pytest.mark.parametrize("name", LESSONS)
def test_chapter_has_goals_a_run_time_and_four_solved_exercises(name):
    cells = nbformat.read(CHAPTERS[name], 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert "You will learn" in prose
    assert "Run time" in prose
    solutions = tagged(CHAPTERS[name], "solution")
    assert len(solutions) >= len(re.findall(r"(?m)^### Exercise", prose)) >= 4
    assert all("hide-cell" in cell.metadata.tags for cell in solutions)


@pytest.mark.parametrize("name", PAPERS)
def test_claims_file_lists_every_table_and_figure(name):
    items = {claim.item for claim in read_claims(book_root() / f"book/claims/{name}.csv")}
    for kind, printed in zip(("table", "figure"), PRINTED.get(name, (None, None)), strict=True):
        numbers = sorted(int(i.split("_")[1]) for i in items if re.fullmatch(rf"{kind}_\d+", i))
        assert numbers == list(range(1, (printed or len(numbers)) + 1))


def test_no_work_is_in_the_bibliography_twice():
    text = "".join(path.read_text() for path in book_root().glob("book/references/*.bib"))
    names = Counter(re.findall(r"(?:doi\s*=\s*|@\w+)\{([^,}]+)", text.lower()))
    assert names
    assert [name for name, n in names.items() if n > 1] == []


@pytest.mark.parametrize("solutions", [True, False])
def test_export(tmp_path, solutions):
    sharing.export(tmp_path, solutions=solutions)
    for name in LESSONS:
        copied = {cell.source for cell in nbformat.read(tmp_path / f"{name}.ipynb", 4).cells}
        assert {c.source in copied for c in tagged(CHAPTERS[name], "solution")} == {solutions}


def test_export_never_replaces_a_students_work(tmp_path):
    (tmp_path / "cnn_kan.ipynb").write_text("mine")
    with pytest.raises(UserError, match="already holds cnn_kan"):
        sharing.export(tmp_path, solutions=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_one_address_reaches_the_config_and_the_colab_cell(tmp_path, monkeypatch):
    (tmp_path / "book").mkdir()
    shutil.copy(book_root() / "_config.yml", tmp_path)
    shutil.copy(CHAPTERS["cnn_kan"], tmp_path / "book")
    for module in (notebooks, sharing):
        monkeypatch.setattr(module, "book_root", lambda: tmp_path)
    sharing.link("https://github.com/owner/name.git")
    config = yaml.safe_load((tmp_path / "_config.yml").read_text())
    assert config["repository"]["url"] == "https://github.com/owner/name"

    class Shell:
        def run_line_magic(self, *line):
            magics.append(line)

    (cell,), magics = tagged(tmp_path / "book/cnn_kan.ipynb", "colab"), []
    code, scope = TransformerManager().transform_cell(cell.source), {"get_ipython": Shell}
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    exec(code, scope)
    assert magics == []
    monkeypatch.setitem(scope["sys"].modules, "google.colab", object())
    exec(code, scope)
    assert [name for name, _ in magics] == ["pip"]
    assert scope["REPOSITORY"] == "https://github.com/owner/name"


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("cnn_kann", {}, "Did you mean cnn_kan"),
        ("cnn_kan", {"laod": "2"}, "Did you mean load"),
        ("cnn_kan", {"retrain": "no"}, "True, False"),
        ("cnn_kan", {"load": "two"}, "a value like 3"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(tmp_path, name, parameters, message):
    with pytest.raises(UserError, match=message):
        notebooks.execute(name, tmp_path / "out", parameters)
    assert not (tmp_path / "out").exists()


def test_a_run_cannot_overwrite_its_source():
    with pytest.raises(UserError, match="overwrite"):
        notebooks.execute("cnn_kan", CHAPTERS["cnn_kan"].parent)
