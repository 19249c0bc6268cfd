"""The built book: what is in it, and how it behaves in a browser."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from importlib import import_module
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from bearingdx.report.claims import read_claims
from bearingdx.settings import book_root
from bearingdx.site import notebooks

CHAPTERS = notebooks.chapters()
PAPERS = [name for name, path in CHAPTERS.items() if path.parent.name == "papers"]
DRAWN = "!document.querySelector('.bdx-view:not([data-drawn])')"
VIEWS = """[...document.querySelectorAll('.bdx-view:has(.bdx-controls)')]
    .filter(view => view.checkVisibility())"""
# All that a view shows: its plots' data and layout, and its text.
SHOWN = """(view => JSON.stringify([...view.querySelectorAll('.bdx-panels > div > div')]
    .map(box => box.data ? [box.data, box.layout.title, box.layout.shapes] : box.innerHTML)))"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(), "html.parser")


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


def test_no_link_within_the_book_is_dead(built):
    @cache
    def ids(path):
        return {element["id"] for element in parsed(path).find_all(id=True)}

    links = [
        (path, urlsplit(link["href"]))
        for path in built.glob("html/book/**/*.html")
        for link in parsed(path).select("a[href]")
    ]
    dead = []
    for path, url in links:
        target = (path.parent / unquote(url.path)).resolve() if url.path else path
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and unquote(url.fragment) not in ids(target)):
            dead.append(f"{path.stem}: {url.geturl()}")
    assert any(url.fragment for _, url in links)
    assert dead == []


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_table_and_figure_can_be_linked_to(name, built):
    page = parsed(built / "html" / page_of(name))
    ids = Counter(element["id"] for element in page.select("article [id]"))
    assert [id for id, count in ids.items() if count > 1] == []
    for figure in page.select("article figure"):
        assert figure.select(f"a[href='#{figure['id']}']"), figure["id"]


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_fold_has_its_own_label(name, built):
    folds = parsed(built / "html" / page_of(name)).select("article summary")
    labels = Counter(fold.get("aria-label") or fold.get_text() for fold in folds)
    assert [label for label, count in labels.items() if count > 1] == []


def test_the_api_page_lists_every_public_name(built):
    listed = {entry["id"] for entry in parsed(built / "html/book/manual/api.html").select("dt[id]")}
    public = {"bearingdx.errors.UserError", "bearingdx.signal.Evidence"}
    for part in ("signal", "data", "models", "experiment", "report"):
        public |= {
            f"bearingdx.{part}.{name}" for name in import_module(f"bearingdx.{part}").__all__
        }
    assert public - listed == set(), "a constant needs a py:data entry in manual/api.md"


def test_a_downloaded_notebook_runs_outside_the_repository(built, tmp_path):
    page = built / "html" / page_of("evaluation")
    download = parsed(page).select_one("a.btn-download-source-button")["href"]
    notebook = shutil.copy(page.parent / download, tmp_path)
    command = [sys.executable, "-m", "papermill", notebook, "ran.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "bdx-caption" in (tmp_path / "ran.ipynb").read_text()


@pytest.mark.parametrize("name", CHAPTERS)
def test_from_a_file_on_a_phone_figures_draw_and_answer_the_keyboard(name, built, any_tab):
    path = built / "html" / page_of(name)
    assert not parsed(path).select("figure:not(:has(.bdx-caption))"), "a figure has no caption"
    assert not parsed(path).select(".bdx-view:not(figure .bdx-view)"), "a plot has no caption"
    tab = any_tab
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto(path.as_uri())
    tab.wait_for_function(DRAWN)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert tab.evaluate("document.querySelectorAll('mjx-merror').length") == 0
    for position in range(tab.evaluate(f"{VIEWS}.length")):
        view = f"{VIEWS}[{position}]"
        controls = f"[...{view}.querySelectorAll('.bdx-controls :is(select, input)')]"
        before = tab.evaluate(f"{SHOWN}({view})")
        for i, value in enumerate(tab.evaluate(f"{controls}.map(control => control.value)")):
            tab.evaluate(f"{controls}[{i}].focus()")
            tab.keyboard.press("End" if value == "0" else "Home")
        assert tab.evaluate(f"{SHOWN}({view})") != before


def test_a_figure_file_draws_by_itself(built, tab):
    tab.goto((built / "runs/cnn_kan/figure_6.html").as_uri())
    tab.wait_for_function(DRAWN, timeout=90_000)
    assert tab.locator(".barlayer .point").count() == 12 * 5  # tasks by models


def test_from_a_server_a_control_moves_the_figure_in_either_theme(built, tab, serve):
    tab.goto(f"{serve(built / 'html')}/{page_of('cnn_kan')}")
    tab.wait_for_function(DRAWN)
    tab.wait_for_selector("mjx-container")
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
    written = pd.read_csv(built / "runs/cnn_kan/table_4.csv")
    assert list(pd.read_csv(download.value.path())["Ours"]) == list(written["ours"])
