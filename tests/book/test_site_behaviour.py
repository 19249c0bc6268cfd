"""How the site behaves in Chromium and Firefox, on a small book that has one of everything."""

import re
import shutil

import nbformat
import pytest

from bearingdx.writing import WRITTEN_LIST

pytestmark = pytest.mark.xdist_group("small site")

PHONE = {"width": 375, "height": 700}
DRAWN = "!document.querySelector('.bdx-view:not([data-drawn])')"
PARAMETERS = ("job = None", "parameters", "hide-input")
SET_UP = """
import pandas as pd
from bearingdx import report
from bearingdx.report import controls, page, readings, tables

chapter = report.Chapter("demo", job=job)
"""
READINGS = """
def table(reading):
    frame = pd.DataFrame({"model": ["mlp"], "remark": [f"{reading}word"]})
    fold = f'<details><summary>Claims</summary><p id="{reading}-claim">As Table 4.</p></details>'
    return tables.listing(frame, chapter.style) + tables.download(reading, frame) + fold

menu = {"reading": report.Choice("Reading", ["strict", "loose", "other"], "loose")}
page.show(f'<figure id="table-4">{controls.precomputed([table], menu, chapter.style)}</figure>')
page.show('<figure id="table-5a"></figure><figure id="table-8"></figure>')
page.show(readings.switch("scaling", {"Window": "By window", "File": "By file"}, "A note."))
"""
PLOT = """
chapter.figure(
    1,
    lambda n, rate: chapter.plot.waveform(range(n), rate, title=f"{n} samples at {rate} Hz"),
    "A ramp",
    "It rises.",
    controls={"n": report.Choice("Length", [3, 7]), "rate": report.Slider("Rate", [10, 20])},
)
"""
WIDE = """
cells = [(m, d, load) for m in ("mlp", "kan") for d in ("near", "far") for load in range(12)]
runs = pd.DataFrame(cells, columns=["model", "place", "load"]).assign(accuracy=91.25)
chapter.table(2, runs, "Wide", rows=["model", "place"], columns="load")
"""
LONG = "\n\n".join(["A paragraph."] * 60)
PROSE = (
    "See Table 4, Tables 5 to 8, Table 9, `Table 4` and Table 8 of Zhang. A 6205 has nine balls."
)


@pytest.fixture(scope="module")
def book(new_book):
    book = new_book()
    folded = [(code, "hide-input") for code in (SET_UP, READINGS, PLOT, WIDE)]
    book.add("papers/tables", "# Tables", PARAMETERS, PROSE, *folded[:2], "## Far", LONG)
    solution = ("print('An answer')", "solution", "hide-cell")
    cells = [folded[0], *folded[2:], "## One", solution, "## Two", solution, LONG]
    path = book.add("papers/plots", "# Plots", PARAMETERS, *cells)
    saved = nbformat.read(path, 4)
    saved.cells[1].outputs = [nbformat.v4.new_output("stream", text="Saved in the lab")]
    nbformat.write(saved, path)
    shutil.copy(path, path.with_stem("plots-Copy1"))
    done = book.command("book")
    assert done.returncode == 0, done.stderr
    return book


@pytest.fixture
def html(book):
    return book.root / "_build/html"


@pytest.fixture
def visit(any_tab, html, serve):
    address = serve(html)

    def visit(page):
        any_tab.goto(f"{address}/{page}")
        any_tab.wait_for_function(DRAWN)
        return any_tab

    return visit


def one(selector):
    return f"document.querySelector({selector!r})"


def every(selector):
    return f"[...document.querySelectorAll({selector!r})]"


def press(tab, selector, key):
    tab.evaluate(f"{one(selector)}.focus()")
    tab.keyboard.press(key)


def test_no_draft_and_no_saved_output_is_published(html):
    assert sorted(path.stem for path in html.glob("book/papers/*")) == ["plots", "tables"]
    for path in [html / "book/papers/plots.html", html / "_sources/book/papers/plots.ipynb"]:
        assert "Saved in the lab" not in path.read_text()


def test_a_build_replaces_one_that_has_no_list_and_removes_its_stale_pages(book, html, tmp_path):
    out = shutil.copytree(html, tmp_path / "html")
    (out / WRITTEN_LIST).unlink()  # as version 0.1 left it
    shutil.copy(out / "book/intro.html", out / "book/dropped.html")
    (out / "_static/mine.css").write_text("mine")
    done = book.command("book", "--out", out, "--only", "intro")
    assert done.returncode == 0, done.stderr
    assert not (out / "book/dropped.html").exists()
    assert (out / "_static/mine.css").read_text() == "mine"


def test_mentions_are_links_where_the_page_has_the_table(visit):
    tab = visit("book/papers/tables.html")
    links = tab.evaluate(f"{every('section > p a')}.map(a => [a.textContent, a.hash])")
    assert links == [["Table 4", "#table-4"], ["Tables 5", "#table-5a"], ["8", "#table-8"]]


def test_a_menu_of_tables_needs_no_plotly_and_reads_without_scripts(html, browser):
    page = html / "book/papers/tables.html"
    assert "plotly.min.js" not in page.read_text()
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(page.as_uri())
        assert "looseword" in tab.inner_text("#table-4 table").lower()
        assert tab.locator("#table-4 option:checked").text_content() == "Loose"
        assert tab.is_disabled("#table-4 select")


def test_a_menu_of_tables_keeps_folds_open_and_its_links_and_download_follow(visit):
    tab = visit("book/papers/tables.html")
    tab.click("#table-4 summary")
    press(tab, "#table-4 select", "Home")
    tab.wait_for_function(f"{one('#strict-claim a')}?.checkVisibility()")
    download = tab.evaluate(f"fetch({one('#table-4 a[download]')}.href).then(r => r.text())")
    assert "strictword" in download.lower()


def test_the_switch_shows_one_reading_at_a_time_and_answers_the_keyboard(visit):
    tab = visit("book/papers/tables.html")
    panels = every(".bdx-readings > .panel")
    shown = (
        f"{panels}.filter(panel => panel.checkVisibility()).map(panel => panel.innerText).join()"
    )
    assert tab.evaluate(shown) == "By window"
    press(tab, ".bdx-readings input", "ArrowRight")
    assert tab.evaluate(shown) == "By file"


def test_after_back_the_controls_and_the_figure_agree(visit):
    tab = visit("book/papers/plots.html")
    tab.evaluate("addEventListener('unload', () => {})")  # so that the page is loaded afresh
    press(tab, ".bdx-view select", "End")
    press(tab, ".bdx-view input", "End")
    tab.wait_for_function(f"{one('.gtitle')}.textContent === '7 samples at 20 Hz'")
    visit("book/intro.html").go_back()
    tab.wait_for_function(f"document.readyState === 'complete' && {one('.gtitle')} && {DRAWN}")
    tab.evaluate("new Promise(done => setTimeout(done, 300))")  # Controls are restored after load.
    length = tab.evaluate(f"{one('.bdx-view select')}.selectedOptions[0].text")
    rate = [10, 20][int(tab.evaluate(f"{one('.bdx-view input')}.value"))]
    assert tab.evaluate(f"{one('.gtitle')}.textContent") == f"{length} samples at {rate} Hz"


def test_on_a_phone_titles_are_clear_row_names_stay_and_the_drawer_closes(any_tab, visit):
    any_tab.set_viewport_size(PHONE)
    tab = visit("book/papers/plots.html")
    assert tab.evaluate(f"{every('.modebar-btn')}.length") == 0

    lefts = f"{every('tbody tr:first-child > *')}.map(cell => cell.getBoundingClientRect().left)"
    model, place, score, *_ = tab.evaluate(lefts)
    tab.evaluate(f"{one('.bdx-table')}.scrollLeft = 200")
    assert tab.evaluate(lefts)[:3] == pytest.approx([model, place, score - 200], abs=1)

    tab.click(".secondary-toggle")
    tab.wait_for_function(f"{one('dialog[open]')} && !document.getAnimations().length")
    tab.click("dialog[open] a[href='#two']")
    tab.wait_for_function("location.hash === '#two'")
    assert not tab.evaluate(f"Boolean({one('dialog[open]')})")


def test_by_keyboard_every_stop_has_a_ring_and_none_is_in_a_plot(visit):
    tab = visit("book/papers/plots.html")
    focused = """(stop => ({
        html: stop.outerHTML.slice(0, 200),
        isLast: Boolean(stop.closest('.prev-next-area')),
        isInPlot: Boolean(stop.closest('.js-plotly-plot')),
        hasRing: getComputedStyle(stop).outlineStyle !== 'none',
    }))(document.activeElement)"""
    stops = []
    while not stops or not stops[-1]["isLast"]:
        tab.keyboard.press("Tab")
        stops.append(tab.evaluate(focused))
        assert len(stops) < 60
    assert any("<select" in stop["html"] for stop in stops)
    assert [stop["html"] for stop in stops if stop["isInPlot"] or not stop["hasRing"]] == []


def test_each_fold_has_its_own_label(visit):
    tab = visit("book/papers/plots.html")
    labels = tab.evaluate(f"{every('summary')}.map(fold => fold.ariaLabel ?? fold.innerText)")
    assert [" ".join(label.split()) for label in labels] == [
        "Show the parameters (Plots)",
        "Show the code (Plots)",
        "Show the code (A ramp)",
        "Show the code (Wide)",
        "Show the solution (One)",
        "Show the solution (Two)",
    ]


@pytest.mark.parametrize(
    ("query", "snippet"),
    [("6205", r"See Table 4.* A 6205 has"), ("looseword", r"(?i)mlp looseword")],
)
def test_search_finds_numbers_and_tables_and_quotes_the_passage(visit, query, snippet):
    tab = visit(f"search.html?q={query}")
    tab.wait_for_function(one("#search-results .search-summary") + "?.textContent")
    assert tab.evaluate(f"{every('ul.search a')}.map(a => a.textContent)") == ["Tables"]
    tab.wait_for_function(one("ul.search .context"))
    assert re.match(snippet, tab.evaluate(f"{one('ul.search .context')}.textContent"))
