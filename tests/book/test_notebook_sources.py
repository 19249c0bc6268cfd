"""What every notebook must have, and the commands that copy and edit them. Nothing runs here."""

import re
import shutil
from collections import Counter

import nbformat
import notebook_rules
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


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_follows_the_rules_for_notebooks(name):
    notebook = nbformat.read(CHAPTERS[name], 4)
    assert [fault for rule in notebook_rules.ALL for fault in rule(notebook)] == []


@pytest.mark.parametrize(
    ("rule", "bad", "good"),
    [
        ("long_cells", [("x = 1\n" * 31,)], [("x = 1\n" * 30,)]),
        ("smoke_branches", [("n = 1 if profile == 'smoke' else 9",)], [("run(profile='smoke')",)]),
        ("smoke_branches", [("if paper.profile in ('smoke',): pass",)], [("profile == 'paper'",)]),
        ("smoke_branches", [("by_profile(profile, smoke=1, book=3)",)], [("f(book=3)",)]),
        ("folded_names", [("x = 1", "hide-input"), ("x",)], [("x = 1", "parameters"), ("x",)]),
        (
            "folded_names",
            [("import os", "hide-input"), ("def f(): return os",)],
            [("x = 1", "hide-input"), ("def f(x): return [x for x in x]",), ("x = 2\nx",)],
        ),
        ("private_names", [("from bearingdx.writing import write_whole",)], []),
        (
            "private_names",
            [("from bearingdx import report\nreport.page.show",)],
            [("from bearingdx import report\nfrom bearingdx.errors import UserError\nreport.say",)],
        ),
        ("style_updates", [("paper.style.names.update(a='A')",)], [("paper.style.names['a']",)]),
        ("style_updates", [("paper.style.colours['a'] = 'red'",)], []),
        ("style_updates", [("paper.style.names |= {}",)], []),
        (
            "answers_outside_solutions",
            [("def f(): pass", "hide-input"), ("f()", "solution")],
            [("def f(): pass\nf()", "hide-input"), ("f()", "solution")],
        ),
        (
            "needs_a_solution",
            [("x = 1", "solution"), ("x", "hide-input")],
            [("x = 1",), ("x = 2", "solution"), ("x",)],
        ),
    ],
)
def test_each_rule_tells_a_bad_notebook_from_a_good_one(rule, bad, good, small_book):
    def faults(cells):
        return list(getattr(notebook_rules, rule)(nbformat.read(small_book.add("x", *cells), 4)))

    assert faults(bad)
    assert not faults(good)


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


def test_one_address_reaches_the_config_and_the_colab_cell(small_book, monkeypatch):
    tmp_path = small_book.root
    shutil.copy(CHAPTERS["cnn_kan"], tmp_path / "book/papers")
    sharing.link("https://github.com/owner/name.git")
    config = yaml.safe_load((tmp_path / "_config.yml").read_text())
    assert config["repository"]["url"] == "https://github.com/owner/name"

    class Shell:
        def run_line_magic(self, *line):
            magics.append(line)

    (cell,), magics = tagged(tmp_path / "book/papers/cnn_kan.ipynb", "colab"), []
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
