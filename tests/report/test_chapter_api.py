"""A made-up paper, from its claims file to the files that a run writes."""

import itertools
import json
import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from bearingdx import report
from bearingdx.errors import UserError
from bearingdx.report import chapter, controls, page, tables

CLAIMS = """item,claim,metric,where,versus,paper,supports
table_1,A at 0 hp,accuracy,model=a; load=0,,91,good
table_1,,accuracy,model=b; load=1,,99
table_1,A beats B,accuracy,model=a,model=b,>0,good
figure_1,The rig,photograph,,,
figure_2,A signal,,,,
"""
RUNS = pd.DataFrame(
    {"model": model, "load": load, "fold": fold, "accuracy": score + load + fold / 10}
    for (model, score), load, fold in itertools.product([("a", 90), ("b", 80)], [0, 1], range(3))
).assign(seed=0, split="random", data_title="Rig", profile="book", simulated=False)


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(page, "display", lambda data, **_: outputs.append(data["text/html"]))
    return outputs


@pytest.fixture
def paper(tmp_path, monkeypatch, shown):
    (tmp_path / "book/claims").mkdir(parents=True)
    (tmp_path / "book/claims/made_up.csv").write_text(CLAIMS)
    monkeypatch.setattr(chapter, "book_root", lambda: tmp_path)
    return report.Chapter("made_up", job={"out": str(tmp_path), "static": True}, load_unit="hp")


def verdicts(paper):
    return [claim.verdict for claim in paper.claims if claim.paper]


def test_a_run_writes_tables_figures_and_claims(paper, tmp_path, shown):
    paper.table(1, RUNS, "Scores", rows="model", columns="load")
    for part in "ab":
        paper.figure(f"2{part}", report.Plots().waveform(np.ones(8), 100), f"Part {part}", "Flat.")
    paper.weigh("good", "A is good.", "So it is.", evidence="table_1")
    paper.conclude("It half holds.", headline="A at 0 hp")

    claims = pd.read_csv(tmp_path / "claims.csv")
    assert list(claims) == ["item", "claim", "paper", "ours", "low", "high", "verdict"]
    assert list(claims.verdict) == ["reproduced", "lower", "reproduced"]
    assert list(claims.ours) == pytest.approx([90.1, 81.1, 10])
    table = pd.read_csv(tmp_path / "table_1.csv").set_index(["model", "load"])
    assert table.paper.dropna().to_dict() == {("a", 0): 91, ("b", 1): 99}
    assert "Rig · split: random · profile: book · 3 folds" in shown[0]
    assert re.findall("Part .\\.", (tmp_path / "figure_2.html").read_text()) == [
        "Part a.",
        "Part b.",
    ]
    assert json.loads((tmp_path / "summary.json").read_text())["counts"]["lower"] == 1
    assert all(part in shown[-1] for part in ("A is good.", "holds", 'href="#table-1"'))


def test_tables_open_on_the_closest_reading_and_judge_under_all(paper, shown, tmp_path):
    far = RUNS.assign(scaling="far", accuracy=RUNS.accuracy - 20)
    runs = pd.concat([far, RUNS.assign(scaling="near")])
    assert paper.compare_readings("scaling", {"table_1": runs}) == "Near"
    paper.table(1, runs, "Scores", rows="model", columns="load", readings="scaling")
    assert verdicts(paper) == ["depends on the reading", "lower", "reproduced"]
    assert paper.claim("A at 0 hp").ours.mean == pytest.approx(90.1)
    buttons = re.findall(r'<input type="radio"[^>]*?( checked)?> (\w+)', shown[-1])
    assert buttons == [(" checked", "Near"), ("", "Far")]
    assert set(pd.read_csv(tmp_path / "table_1.csv").reading) == {"Near", "Far"}


def test_a_run_that_no_reading_touches_belongs_to_all(paper):
    rival = RUNS[RUNS.model == "b"]
    own = RUNS[RUNS.model == "a"]
    runs = pd.concat([own.assign(tuned=True), own.assign(tuned=False, accuracy=50), rival])
    paper.judge("table_1", runs, readings="tuned")
    assert [f.verdict for f in paper.claim("A beats B").findings] == ["reproduced", "lower"]


def test_each_part_has_its_own_anchor_and_a_download_in_the_pages_words(paper, shown):
    for part in "ab":
        paper.table(f"3{part}", RUNS, "Scores", rows="model", columns="load")
    page = "".join(shown)
    assert re.findall(r'<figure id="(.*?)"', page) == ["table-3a", "table-3b"]
    assert re.findall(r'download="(.*?)"', page) == ["made_up_table_3a.csv", "made_up_table_3b.csv"]
    text = unquote(re.search(r'href="data:text/csv;charset=utf-8,(.*?)"', page)[1])
    assert "Model,Load,Quantity,Ours" in text
    assert "A,0 hp,Accuracy (%),90.1" in text


def test_a_load_has_its_data_sets_unit(paper, shown):
    runs = RUNS.assign(load=RUNS.load + 25, load_unit="Hz")
    paper.table("mine", runs, "Scores", rows="model", columns="load")
    assert "25 Hz" in shown[0]
    assert report.Style().label(25, "load") == "25"


def test_a_variant_leaves_the_verdicts_alone(paper):
    paper.table(1, RUNS, "Scores", rows="model", columns="load")
    before = verdicts(paper)
    paper.table("1_time", RUNS.assign(accuracy=10.0), "Again", rows="model", columns="load")
    assert verdicts(paper) == before


def test_simulated_runs_are_named_and_not_compared(paper, shown):
    paper.table(1, RUNS.assign(simulated=True), "Scores", rows="model", columns="load")
    assert "Scores (simulated data)" in shown[0]
    assert set(verdicts(paper)) == {"not comparable"}
    paper.judge("table_1", RUNS.assign(simulated=True), comparable="rankings")
    assert verdicts(paper) == ["not comparable", "not comparable", "reproduced"]


def test_a_chapter_cannot_conclude_with_a_figure_or_claim_left_out(paper):
    paper.table(1, RUNS[RUNS.load == 0], "Scores", rows="model")
    with pytest.raises(UserError, match="Not shown yet: figure_2, good"):
        paper.conclude("Done.")
    paper.figure(2, "A signal", "Title", "Caption.")
    paper.weigh("good", "A is good.", "So it is.", evidence="table_1")
    with pytest.raises(UserError, match=r"table_1 \(Accuracy \(%\): B, 1 hp"):
        paper.conclude("Done.")


def test_a_bad_claim_names_its_line(paper, tmp_path):
    (tmp_path / "book/claims/made_up.csv").write_text(CLAIMS + "table_1,,accuracy,,,high\n")
    with pytest.raises(UserError, match="Line 7"):
        report.Chapter("made_up")


def test_names_stay_text_in_pages_and_spreadsheets(paper, shown):
    name = "=1+1 </script><img src=x>"
    paper.table("mine", RUNS.assign(data_title=name, who=name), name, name, rows="who")
    paper.figure("mine", report.Plots().waveform({name: [1.0]}, 10), name, name)
    assert not any("<img" in html for html in shown)
    assert tables.as_csv(pd.DataFrame({"@a": ["=1", "-0.5"]})) == "'@a\n'=1\n-0.5\n"


def test_a_panel_is_computed_only_for_the_controls_that_it_takes():
    calls = []
    knobs = {"a": report.Choice("A", "xyz"), "b": report.Slider("B", [1, 2])}
    controls.precomputed([lambda b: calls.append(b) or "", lambda a, b: ""], knobs, report.Style())
    assert calls == [1, 2]


def test_a_live_control_redraws_and_shows_an_error():
    box = controls.live(
        [lambda x: f"is {1 / x}"],
        {"x": report.Slider("X", [0, 4], 4, step=2)},
        [{}],
        report.Style(),
    )
    (slider,), view = box.children[0].children, box.children[1]
    slider.value = 2
    assert "is 0.5" in view.feed.value
    slider.value = 0
    assert "ZeroDivisionError" in view.feed.value


def test_a_control_refuses_a_start_that_it_cannot_show():
    with pytest.raises(UserError, match="Choose from: 0, 10"):
        report.Slider("SNR", [0, 10], 3)


def test_spectrum_of_a_sine_peaks_at_its_amplitude_and_frequency():
    (trace,) = (
        report.Plots().spectrum(3 * np.sin(2 * np.pi * 50 * np.arange(500) / 1000), 1000).data
    )
    assert (trace.y.max(), trace.y.argmax() * trace.dx) == pytest.approx((3, 50))


def test_a_diagram_follows_the_data_through_branches():
    class Forked(nn.Module):
        def __init__(self):
            super().__init__()
            self.last, self.left, self.right = nn.Linear(5, 1), nn.Linear(4, 2), nn.Linear(4, 3)

        def forward(self, x):
            return self.last(torch.cat([self.left(x), self.right(x).relu()], 1))

    model = Forked()
    html = report.network(model, (4,))
    assert re.findall(r"(\d)\. Linear.*?(\d+) parameters", html) == [
        ("1", "10"),
        ("1", "15"),
        ("2", "6"),
    ]
    assert "31 parameters" in html
    assert model.training
