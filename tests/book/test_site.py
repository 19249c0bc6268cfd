"""The built book: what is in it, and how it behaves in a browser."""

import functools
import json
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from bearingdx.report.claims import read_claims
from bearingdx.settings import book_root
from bearingdx.site import notebooks

CHAPTERS = notebooks.chapters()
PAPERS = [name for name, path in CHAPTERS.items() if path.parent.name == "papers"]
DRAWN = "!document.querySelector('.bdx-view:not([data-drawn])')"
# All that a view shows: its plots' data and layout, and its text.
SHOWN = """view => JSON.stringify([...view.querySelectorAll('.bdx-panels > div > div')]
    .map(box => box.data ? [box.data, box.layout.title, box.layout.shapes] : box.innerHTML))"""


def page_of(name):
    return CHAPTERS[name].relative_to(book_root()).with_suffix(".html").as_posix()


@pytest.mark.parametrize("name", PAPERS)
def test_every_table_and_figure_is_produced_or_a_photograph(name, built):
    claims, out = read_claims(book_root() / f"book/claims/{name}.csv"), built / "runs" / name
    made = {path.stem for path in [*out.glob("table_*.csv"), *out.glob("figure_*.html")]}
    made |= {claim.item for claim in claims if claim.metric == "photograph"}
    html = (built / "html" / page_of(name)).read_text()
    for item in {c.item for c in claims if re.fullmatch(r"(table|figure)_\d+", c.item)}:
        assert item in made
        assert re.search(rf'class="number">{item.replace("_", " ").title()}[a-z]?\.', html), item
    judged = pd.read_csv(out / "claims.csv")
    assert judged.verdict.notna().sum() == sum(bool(claim.paper) for claim in claims)


@pytest.mark.parametrize("name", PAPERS)
def test_stored_verdicts_are_those_of_a_fresh_run(name, built):
    stored = json.loads((book_root() / f"book/verdicts/{name}.json").read_text())
    fresh = json.loads((built / "runs" / name / "summary.json").read_text())
    assert stored == fresh, f"run `bearingdx run {name} --store`"


def test_pages_are_light_and_launch_links_follow_the_address(built):
    linked = 'url: ""' not in (book_root() / "_config.yml").read_text()
    for path in built.glob("html/book/**/*.html"):
        assert path.stat().st_size < 3e6, path
        html = path.read_text()
        assert "executablebooks/jupyter-book" not in html, path
        if path.stem in CHAPTERS:
            assert ("mybinder.org/v2" in html) == linked, path


@pytest.mark.parametrize("name", CHAPTERS)
def test_from_a_file_on_a_phone_figures_draw_and_answer_the_keyboard(name, built, tab):
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto((built / "html" / page_of(name)).as_uri())
    tab.wait_for_function(DRAWN, timeout=90_000)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert tab.locator("mjx-merror").count() == 0
    assert tab.locator("figure:not(:has(.bdx-caption))").count() == 0
    assert tab.locator(".bdx-view:not(figure .bdx-view)").count() == 0, "a figure has no caption"
    for view in tab.locator(".bdx-view:has(.bdx-controls):visible").all():
        before = view.evaluate(SHOWN)
        for control in view.locator("select, input").all():
            control.press("End" if control.input_value() == "0" else "Home")
        assert view.evaluate(SHOWN) != before


def test_a_figure_file_draws_by_itself(built, tab):
    tab.goto((built / "runs/cnn_kan/figure_6.html").as_uri())
    tab.wait_for_function(DRAWN, timeout=90_000)
    assert tab.locator(".barlayer .point").count() == 12 * 5  # tasks by models


def test_from_a_server_a_control_moves_the_figure_in_either_theme(built, tab):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=built / "html")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{server.server_port}/{page_of('cnn_kan')}")
        tab.wait_for_function(DRAWN, timeout=90_000)
        tab.wait_for_selector("mjx-container")
        server.shutdown()
    title = tab.locator(".bdx-view:has([aria-label='Test SNR']) .gtitle").last
    clean = title.text_content()
    tab.get_by_label("Test SNR").press("End")
    scores = [float(re.search(r"[\d.]+", text)[0]) for text in (clean, title.text_content())]
    assert scores[0] > scores[1] + 10

    tab.evaluate("document.documentElement.dataset.theme = 'dark'")
    ink = "getComputedStyle(document.querySelector('.gtitle')).fill"
    tab.wait_for_function(f"{ink} === 'rgb(206, 214, 221)'")

    with tab.expect_download() as download:
        tab.locator("a[download='cnn_kan_table_4.csv']").click()
    assert download.value.path().read_text() == (built / "runs/cnn_kan/table_4.csv").read_text()
