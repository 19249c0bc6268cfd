"""`run`, `book` and `export` cost the user no file, and hand the students no answer."""

import os
import re
import shutil
import time

import nbformat
import pytest

from bearingdx.errors import UserError
from bearingdx.site import building, layout, notebooks, sharing
from bearingdx.writing import WRITTEN_LIST, files_in

CHAPTERS = notebooks.chapters()
LESSONS = [name for name in CHAPTERS if name != notebooks.FRONT_PAGE]
PARAMETERS = ("table = 1\nfail = False\njob = None", "parameters")
WRITES = """
from pathlib import Path
for name in ("claims.csv", "summary.json", f"table_{table}.csv"):
    Path(job["out"], name).write_text("ours")
assert not fail
"""


@pytest.fixture
def demo(small_book):
    return small_book.add("papers/demo", "# Demo", PARAMETERS, (WRITES,))


@pytest.fixture
def nothing_runs(monkeypatch):
    """A refusal must come before the long work."""
    monkeypatch.setattr("papermill.execute_notebook", lambda *_, **__: pytest.fail("it ran"))
    monkeypatch.setattr(building, "_run_side_by_side", lambda *_: pytest.fail("it ran"))


@pytest.mark.parametrize("name", ["demo.ipynb", "claims.csv", "summary.json", "table_1.csv"])
def test_a_run_is_refused_where_it_would_replace_the_users_file(demo, nothing_runs, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match=f"already holds {name}"):
        notebooks.execute("demo", tmp_path)
    assert files_in(tmp_path) == {name: b"mine"}


def test_a_run_does_not_put_its_answers_into_a_class_copy(demo, nothing_runs, tmp_path):
    sharing.export(tmp_path, solutions=False)
    with pytest.raises(UserError, match="already holds demo"):
        notebooks.execute("demo", tmp_path)
    with pytest.raises(UserError, match="already holds demo"):
        sharing.export(tmp_path, solutions=True)


@pytest.mark.parametrize("folder", ["papers", "basics"])
def test_no_copy_is_put_among_the_chapters(nothing_runs, folder):
    among = CHAPTERS["intro"].parent / folder
    with pytest.raises(UserError, match="holds the book's chapters"):
        notebooks.execute("cnn_kan", among)


def test_a_later_run_leaves_nothing_stale_and_a_failed_one_no_verdict(demo, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    notebooks.execute("demo", tmp_path)
    assert {"claims.csv", "summary.json", "table_1.csv"} < set(files_in(tmp_path))
    with pytest.raises(UserError, match="AssertionError"):
        notebooks.execute("demo", tmp_path, {"table": "2", "fail": "True"})
    assert set(files_in(tmp_path)) == {"demo.ipynb", "notes.txt", "table_2.csv"}


def test_an_executed_notebook_keeps_its_parameters_but_not_its_job(demo, tmp_path):
    executed = nbformat.read(notebooks.execute("demo", tmp_path, {"table": "7"}), 4)
    (injected,) = layout.tagged(executed, "injected-parameters")
    assert injected.source.splitlines()[1:] == ["table = 7"]


def test_a_run_folder_with_no_list_is_used_again_unless_it_was_edited(demo, tmp_path):
    executed = notebooks.execute("demo", tmp_path)
    (tmp_path / WRITTEN_LIST).unlink()  # as version 0.1 left it
    notebooks.run_folder("demo", tmp_path).check()
    an_hour_on = time.time() + 3600
    os.utime(executed, (an_hour_on, an_hour_on))
    with pytest.raises(UserError, match=r"already holds demo\.ipynb, which"):
        notebooks.execute("demo", tmp_path)


def test_a_notebook_with_no_job_parameter_runs_but_never_trains_in_a_dry_run(small_book, tmp_path):
    small_book.add("papers/old", ("seed = 0", "parameters"), ("print(seed + 1)",))
    with pytest.warns(UserWarning, match="no job parameter"):
        executed = notebooks.execute("old", tmp_path, {"seed": "41"})
    assert nbformat.read(executed, 4).cells[-1].outputs[0].text == "42\n"
    with pytest.raises(UserError, match="would train"):
        notebooks.dry_run("old", {})


@pytest.mark.parametrize("mine", ["html/index.html", "keep/cnn_kan/claims.csv"])
def test_a_build_is_refused_where_it_would_replace_the_users_file(nothing_runs, tmp_path, mine):
    (tmp_path / mine).parent.mkdir(parents=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(UserError, match="already holds"):
        building.build(tmp_path / "html", keep=tmp_path / "keep")
    assert files_in(tmp_path) == {mine: b"mine"}


def test_copies_are_not_chapters_but_a_new_paper_is(small_book, demo):
    book = small_book.root / "book"
    small_book.add("papers/new", "# New", ("answer = 42", "solution", "hide-cell"))
    shutil.copy(demo, book / "papers/demo-Copy1.ipynb")
    shutil.copy(demo, book / "papers/Untitled.ipynb")
    sharing.export(book / "class", solutions=False)
    sharing.export(book / "zz_class", solutions=False)
    sharing.export(book / "answers", solutions=True)
    assert notebooks.chapters() == {
        "intro": book / "intro.ipynb",
        "demo": demo,
        "new": book / "papers/new.ipynb",
    }
    assert "answer = 42" in (book / "answers/new.ipynb").read_text()


def test_export_replaces_its_own_copies_but_never_a_students_work(demo, tmp_path):
    sharing.export(tmp_path, solutions=False)
    (copy,) = sharing.export(tmp_path, solutions=False)
    copy.write_text("mine")
    with pytest.raises(UserError, match="already holds demo"):
        sharing.export(tmp_path, solutions=False)
    assert copy.read_text() == "mine"


@pytest.mark.parametrize("solutions", [True, False])
def test_the_books_copies_have_solutions_or_none_and_links_that_lead_somewhere(tmp_path, solutions):
    sharing.export(tmp_path, solutions=solutions)
    texts = {path: path.read_text() for path in tmp_path.glob("manual/*.md")}
    for name in LESSONS:
        copied = [cell.source for cell in nbformat.read(tmp_path / f"{name}.ipynb", 4).cells]
        answers = layout.tagged(nbformat.read(CHAPTERS[name], 4), "solution")
        assert {cell.source in copied for cell in answers} == {solutions}
        texts[tmp_path / f"{name}.ipynb"] = "\n".join(copied)
    links = [
        path.parent / file
        for path, text in texts.items()
        for file in re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))[#)]", text)
    ]
    assert {link.suffix for link in links} == {".md", ".ipynb"}
    assert [link for link in links if not link.exists()] == []
    assert (tmp_path / "manual/teaching.md").exists() == solutions
