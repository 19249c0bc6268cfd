"""The front page shows what the chapters concluded, and nothing else."""

import json
from dataclasses import replace

import nbformat
import pytest

from bearingdx.report import Estimate, page, scoreboard
from bearingdx.report.claims import Claim, Finding

HEADLINE = Claim(
    "table_1",
    "A < B",
    "accuracy",
    {},
    {},
    ">99",
    findings=(Finding(Estimate(97.126, 96, 98.3), "lower"),),
)
CONCLUSION = {
    "says": "It is accurate.",
    "found": "Nearly.",
    "verdict": "holds in part",
    "depends_on_reading": False,
    "evidence": "Table 1",
    "anchor": "table-1",
}


def summary(headline=HEADLINE, measured_on="a toy rig"):
    about = {"headline": headline, "measured_on": measured_on, "leak_free": None}
    return scoreboard.summarise("one", "book", "So <script>.", [CONCLUSION], [headline], **about)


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
    (tmp_path / "README.md").write_text("<!-- verdicts -->\nstale\n<!-- end of verdicts -->\nMore.")
    (tmp_path / "summary.json").write_text(json.dumps(summary()))
    scoreboard.publish(tmp_path / "summary.json", "one")
    return tmp_path


def test_a_new_paper_gets_a_card_that_leads_with_its_conclusions(book, monkeypatch):
    shown = []
    monkeypatch.setattr(page, "show", shown.append)
    scoreboard.show_verdicts({"static": True})
    (html,) = shown
    wanted = ["Authors (2020)", "Wide: a net", "holds in part", "It is accurate."]
    wanted += ["papers/one.html#table-1", "1 lower"]
    assert sorted(wanted, key=html.index) == wanted
    assert "<script>" not in html


def test_and_a_table_in_the_readme(book):
    text = (book / "README.md").read_text()
    assert "| It is accurate. | holds in part | [Table 1](book/papers/one.ipynb#table-1) |" in text
    assert "stale" not in text
    assert text.endswith("More.")


def test_a_chapters_box_sets_our_number_beside_the_papers():
    html = scoreboard.box(summary(), [], "")
    wanted = "over 99", "97.13", "96.0 to 98.3", "Ours, on a toy rig", "A &lt; B"
    assert [part for part in wanted if part not in html] == []


def test_a_score_on_other_data_says_so_even_if_its_chapter_does_not():
    assert "Ours, on" not in scoreboard.box(summary(measured_on=""), [], "")
    other = replace(HEADLINE, findings=(Finding(Estimate(97), "not comparable"),))
    assert "Ours, on other data" in scoreboard.box(summary(other, measured_on=""), [], "")
