"""In the built chapters, a figure shows what its caption, or an exercise, says that it does."""

import itertools
import json
import re
from base64 import b64decode

import numpy as np
from bs4 import BeautifulSoup


def chapter(built, name):
    return BeautifulSoup((built / f"html/book/papers/{name}.html").read_text(), "html.parser")


def view(page, figure):
    return json.loads(page.select_one(f"#figure-{figure} .bdx-view script").string)


def states(view, panel):
    """Each drawing of a panel, by the labels of the controls that it follows."""

    def whole(part):
        return {k: view["pool"][at] for k, at in part.items()} if view["pool"] else part

    panel = view["panels"][panel]
    settings = itertools.product(*(view["controls"][used] for used in panel["uses"]))
    return {
        setting: {"data": list(map(whole, state["data"])), "layout": whole(state["layout"])}
        for setting, state in zip(settings, panel["states"], strict=True)
    }


def title(drawing):
    return drawing["layout"]["title"]["text"]


def test_the_panel_that_ignores_the_ablation_says_so(built):
    drawings = states(view(chapter(built, "tfpnet"), "explore"), panel=2)
    assert {title(drawing).partition(",")[0] for drawing in drawings.values()} == {"Whole network"}


def test_tfpnets_first_exercise_quotes_the_explorers_score(built):
    page = chapter(built, "tfpnet")
    quoted = re.search(r"It gets\s+([\d.]+%)\s+of the classes", page.get_text())[1]
    drawings = states(view(page, "explore"), panel=1)
    whole_network = next(iter(drawings))[:2]
    assert title(drawings[*whole_network, "−8 dB"]) == f"All speeds: {quoted}"


def test_learnt_envelope_lines_are_drawn_on_an_axis_that_shows_them(built):
    for drawing in states(view(chapter(built, "tfpnet"), "filters"), panel=1).values():
        for line in drawing["data"]:
            heights = np.frombuffer(b64decode(line["y"]["bdata"]), line["y"]["dtype"])
            assert 100 < line["dx"] * len(heights) < 1000


def test_the_kurtograms_slider_reaches_the_first_exercises_answer(built):
    page = chapter(built, "kurtogram_ghostnet")
    answer = re.search(r"first finds the fault with\s+(\d+)", page.get_text())[1]
    assert answer in view(page, "explore")["controls"][-1]


def test_contribution_weights_are_heights_which_no_theme_can_reverse(built):
    weights = view(chapter(built, "rcdae"), "10")
    for panel in range(len(weights["panels"])):
        (drawing,) = states(weights, panel).values()
        assert [line["name"] for line in drawing["data"]] == ["Signal", "Weight"]


def test_a_larger_share_of_a_confusion_matrix_stands_out_more_on_any_background(built):
    drawing, *_ = states(view(chapter(built, "tfpnet"), "explore"), panel=1).values()
    scale = [re.findall(r"[\d.]+", colour) for _, colour in drawing["data"][0]["colorscale"]]
    colours = np.array(scale, float)
    assert (colours[:, :3] == colours[0, :3]).all()
    assert (np.diff(colours[:, 3]) > 0).all()
