"""The front page shows what the chapters concluded, and nothing else."""

import json

import nbformat
import pytest

from bearingdx.report import scoreboard
from bearingdx.report.job import Job

SUMMARY = {
    "chapter": "one",
    "sentence": "It holds <script>.",
    "measured_on": "a toy rig",
    "headline": {"claim": "A < B", "paper": ">99", "ours": 97.126, "low": 96.0, "high": 98.3}
    | {"verdict": "lower"},
    "leak_free": {"mean": None, "low": None, "high": None, "note": "no such split"},
    "counts": {"reproduced": 7, "lower": 2, "higher": 0},
}


@pytest.fixture
def book(tmp_path, monkeypatch):
    """A book with one new paper, whose chapter has just run."""
    monkeypatch.setattr(scoreboard, "book_root", lambda: tmp_path)
    for folder in ("papers", "verdicts"):
        (tmp_path / "book" / folder).mkdir(parents=True)
    cell = nbformat.v4.new_markdown_cell(
        "# Wide: a net\n\n[Authors (2020)](https://doi.org/x) say."
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "book/papers/one.ipynb")
    (tmp_path / "README.md").write_text("## Scoreboard\n\n| stale |\n|---|\n\nMore.\n")
    (tmp_path / "summary.json").write_text(json.dumps(SUMMARY))
    scoreboard.publish(tmp_path / "summary.json", "one")
    return tmp_path


def test_a_new_paper_gets_a_card_from_its_notebook_and_its_summary(book):
    html = scoreboard.scoreboard(Job())
    wanted = "Wide: a net", "Authors (2020)", "over 99", "97.13", "96.0 to 98.3", "7 reproduced"
    assert [part for part in (*wanted, "9 claims", "Ours, on a toy rig") if part not in html] == []
    assert [part for part in ("<script>", "higher", "Leak-free") if part in html] == []


def test_and_a_row_in_the_readme(book):
    text = (book / "README.md").read_text()
    assert "| [Wide](book/papers/one.ipynb) | >99 | 97.13, on a toy rig | lower |" in text
    assert "stale" not in text
    assert text.endswith("|\n\nMore.\n")


def test_a_score_on_other_data_says_so_even_if_its_chapter_does_not():
    unnamed = SUMMARY | {"measured_on": ""}
    assert "Ours, on" not in scoreboard.cards(unnamed)
    headline = SUMMARY["headline"] | {"verdict": "not comparable"}
    assert "Ours, on other data" in scoreboard.cards(unnamed | {"headline": headline})
