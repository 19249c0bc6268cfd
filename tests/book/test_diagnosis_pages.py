"""The diagnosis report on a phone, and the upload box in a real JupyterLab."""

import re

import nbformat
import numpy as np
from playwright.sync_api import expect
from scipy.io import wavfile
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import Machine, simulate
from benchmarks.lab import jupyterlab

PUMP = Machine(rpm=1480)


def test_a_long_file_name_does_not_widen_the_report(tab, tmp_path):
    files = [tmp_path / f"{'NorthPlantFeedwaterPump' * 6}{n}.wav" for n in (1, 2)]
    for file in files:
        wavfile.write(file, 12_000, simulate("outer", 1.5, PUMP, rng=0))
    options = ["--rpm=1480", "--bearing=6205", f"--report={tmp_path / 'r.html'}"]
    assert CliRunner().invoke(app, ["diagnose", *map(str, files), *options]).exit_code == 0
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto((tmp_path / "r.html").as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") == 375


def test_the_upload_box_in_jupyterlab(tab, tmp_path):
    wavfile.write(tmp_path / "small.wav", 12_000, simulate("outer", 2, PUMP, rng=0))
    nine_channels = np.tile(simulate("inner", 30, PUMP, rng=0), (9, 1)).T
    np.save(tmp_path / "no_rate.npy", nine_channels[:1000])
    np.save(tmp_path / "large.npy", nine_channels)
    assert (tmp_path / "large.npy").stat().st_size > 12e6  # Jupyter's limit for one message is 10.
    cell = nbformat.v4.new_code_cell("from bearingdx import report\nreport.UploadBox()")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "box.ipynb")
    # As in a busy "Run All", anywidget's 2 s limit on starting up runs out.
    tab.add_init_script("""
        const limit = AbortSignal.timeout.bind(AbortSignal);
        AbortSignal.timeout = (ms) => limit(ms === 2000 ? 0 : ms);
        addEventListener("unhandledrejection", (event) =>
            `${event.reason}`.includes("Failed to initialize model") && event.preventDefault());
    """)
    box = tab.locator(".bdx-upload")
    verdict = box.frame_locator("iframe").locator(".verdict b")

    def press(answer):
        box.get_by_role("button", name="Diagnose").click()
        expect(box.get_by_role("status")).to_contain_text(answer, timeout=60_000)
        expect(box.get_by_role("status")).not_to_contain_text(re.compile("--|Python"))

    with jupyterlab(tmp_path) as run:
        run(tab, "box")
        expect(box.get_by_label("Speed (rpm)")).to_have_value("", timeout=90_000)
        press("Choose a file first")
        box.get_by_label("Recordings").set_input_files(tmp_path / "small.wav")
        press("Give the shaft's speed (“Speed (rpm)”)")
        box.get_by_label("Speed (rpm)").fill("1480")
        box.get_by_label("Baseline").set_input_files(tmp_path / "small.wav")
        press("Done")
        expect(box.frame_locator("iframe").locator(".verdict")).to_contain_text("No alarm against")
        box.get_by_label("Baseline").set_input_files([])
        box.get_by_label("Bearing").fill("6205")
        tab.keyboard.press("Enter")
        expect(verdict).to_have_text("Damaged outer race", timeout=60_000)

        box.get_by_label("Recordings").set_input_files(tmp_path / "no_rate.npy")
        expect(box.locator("iframe")).to_have_count(0)
        press("in “Channel”")
        expect(box.locator("iframe")).to_have_count(0)
        box.get_by_label("Channel").fill("8")
        press("in “Sample rate (Hz)”")
        box.get_by_label("Sample rate (Hz)").fill("12000")
        box.get_by_label("Recordings").set_input_files(tmp_path / "large.npy")
        press("Done")
        expect(verdict).to_have_text("Damaged inner race")
        with tab.expect_download() as saving:
            box.get_by_role("link", name="Save the report").click()
        saved = saving.value.path().read_text("utf-8")
    assert "large.npy" in saved
    assert "small.wav" not in saved
