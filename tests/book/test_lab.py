"""A chapter in JupyterLab, as a student and a teacher meet it."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from bearingdx.settings import book_root
from bearingdx.site import sharing
from benchmarks.lab import jupyterlab

SET_UP = """\
from bearingdx import report
from bearingdx.report import controls

chapter = report.Chapter("demo")  # a folded line
report.source(controls.precomputed)
"""
READINGS = """
chapter.figure(
    "readings", lambda reading: f"<p class='reading'>{reading}</p>", "A table", "It changes.",
    controls={"reading": report.Choice("Reading", ["strict", "loose"])},
)
"""
STILL = 'chapter.figure(1, chapter.plot.waveform(range(9), 10, title="Still"), "A ramp", "Up.")'
SOLUTION = ("print('The answer is', 6 * 7)", "solution", "hide-cell")
ALL_RAN = """jupyterapp.shell.currentWidget.content.widgets
    .every(cell => cell.model.type !== 'code' || cell.model.executionCount)"""
# plotly resizes a figure a moment after it is shown.
SIZE = """async plot => {
    await new Promise(done => setTimeout(done, 1000));
    return [plot.clientWidth, plot.clientHeight];
}"""
SCROLL_BAR_PX = 20


def command(tab, name, arguments="{}"):
    tab.evaluate(f"jupyterapp.commands.execute('{name}', {arguments}).then(() => null)")


def test_run_a_chapter_save_it_and_hand_it_out(small_book, tab, tmp_path):
    # On a busy machine anywidget says that it was slow to start, which our widgets outlive.
    tab.add_init_script("""addEventListener("unhandledrejection", (event) =>
        `${event.reason}`.includes("Failed to initialize model") && event.preventDefault());""")
    tab.set_viewport_size({"width": 1280, "height": 2000})
    cells = [(SET_UP, "hide-input"), (READINGS, "remove-input"), (STILL, "hide-input")]
    cells += ["### Exercise 1", SOLUTION, "### Exercise 2", SOLUTION]
    path = small_book.add("papers/demo", ("import sys", "colab", "remove-cell"), "# Demo", *cells)
    with jupyterlab(path.parent) as run:
        run(tab, "demo")
        notebook = tab.locator(".jp-Notebook")
        expect(notebook.locator(".reading")).to_have_text("strict", timeout=90_000)
        notebook.locator(".widget-dropdown select").select_option("Loose")
        expect(notebook.locator(".reading")).to_have_text("loose", timeout=30_000)

        # After Run All: the title first, and no long code or answer in sight.
        expect(notebook.locator(".gtitle")).to_have_text("Still", timeout=30_000)
        tab.wait_for_function(ALL_RAN)
        shown = notebook.inner_text()
        assert shown.strip().startswith("Demo")
        assert "Exercise 2" in shown
        for hidden in ("a folded line", "def precomputed", "6 * 7", "42"):
            assert hidden not in shown

        plot = notebook.locator(".jp-RenderedPlotly")
        size = plot.evaluate(SIZE)
        command(tab, "launcher:create")
        expect(plot).to_be_hidden()
        command(tab, "docmanager:open", "{path: 'demo.ipynb'}")
        assert plot.evaluate(SIZE) == pytest.approx(size, abs=SCROLL_BAR_PX)
        command(tab, "apputils:change-theme", "{theme: 'JupyterLab Dark'}")
        expect(plot.locator(".gtitle")).to_have_css("fill", "rgb(206, 214, 221)", timeout=30_000)
        expect(tab.locator("#jupyterlab-splash")).to_be_hidden(timeout=30_000)
        expect(plot.locator(".main-svg").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
        assert plot.evaluate(SIZE) == pytest.approx(size, abs=SCROLL_BAR_PX)
        command(tab, "docmanager:save")

    assert "The answer is 42" in path.read_text()
    (copy,) = sharing.export(tmp_path, solutions=False)
    assert "answer is" not in copy.read_text()
    handout = nbformat.read(copy, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in handout.cells)
    assert set(handout.metadata) == {"kernelspec", "language_info"}


def test_make_lab_opens_the_front_page():
    assert "jupyter lab book/intro.ipynb" in (book_root() / "Makefile").read_text()


def test_a_single_training_shows_its_progress_and_the_time_left(small_book, tab, private_cache):
    code = "from bearingdx.experiment import preset, run\n"
    code += "run(preset('mlp', data='rig', steps=1500, snr_db=0))"
    path = small_book.add("papers/demo", "# Demo", (code,))
    with jupyterlab(path.parent) as run:
        run(tab, "demo")
        bar = re.compile(r"Training: +\d+%.* gone, [\d:]+ left")
        expect(tab.locator(".jp-Notebook .jp-OutputArea")).to_contain_text(bar, timeout=90_000)
