"""Controls with a kernel: in JupyterLab, and as Colab gets them."""

import nbformat
from playwright.sync_api import expect

from bearingdx.report import page
from benchmarks.lab import jupyterlab

CODE = """
from bearingdx import report
report.Chapter("demo").figure(
    "demo", lambda n: report.Plots().waveform(range(n), 10, title=f"{n} samples"),
    "A ramp", "It rises.",
    controls={"n": report.Choice("Length", [3, 7])},
)
"""


def test_a_widget_redraws_its_figure_in_jupyterlab(tab, tmp_path):
    # As in a busy "Run All", anywidget's 2 s limit on starting up runs out.
    tab.add_init_script("""
        const limit = AbortSignal.timeout.bind(AbortSignal);
        AbortSignal.timeout = (ms) => limit(ms === 2000 ? 0 : ms);
        addEventListener("unhandledrejection", (event) =>
            `${event.reason}`.includes("Failed to initialize model") && event.preventDefault());
    """)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CODE)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "demo.ipynb")
    with jupyterlab(tmp_path) as run:
        run(tab, "demo")
        expect(tab.locator(".jp-Cell .gtitle")).to_have_text("3 samples", timeout=90_000)
        tab.locator(".widget-dropdown select").select_option("7")
        expect(tab.locator(".jp-Cell .gtitle")).to_have_text("7 samples", timeout=30_000)


def test_on_colab_the_output_works_by_itself(tab, monkeypatch, tmp_path):
    outputs = []
    monkeypatch.setattr(page, "is_colab", lambda: True)
    monkeypatch.setattr(page, "display", lambda data, **_: outputs.append(data["text/html"]))
    exec(CODE, {})
    (tmp_path / "frame.html").write_text(f"<meta charset=utf-8>{outputs[0]}", encoding="utf-8")
    tab.goto((tmp_path / "frame.html").as_uri())
    expect(tab.locator(".gtitle")).to_have_text("3 samples", timeout=30_000)
    tab.get_by_label("Length").select_option("7")
    expect(tab.locator(".gtitle")).to_have_text("7 samples")
