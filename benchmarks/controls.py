"""Every control of every chapter in JupyterLab: from a key press until the figure is painted."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import sync_playwright
from scipy.io import wavfile

from bearingdx.data import Machine, simulate
from bearingdx.site.notebooks import FRONT_PAGE, chapters
from benchmarks.harness import Row
from benchmarks.lab import jupyterlab

KNOBS = ".widget-dropdown, .widget-slider"
MOVE = """async ([view, control, steps]) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext, times = [];
  const began = performance.now(), pause = () => new Promise((done) => setTimeout(done, 400));
  const stamp = () => times.push((performance.now() - began) / 1000);
  const onDrawn = () => requestAnimationFrame(() => setTimeout(stamp)); // after the paint
  view.addEventListener("bdx-drawn", onDrawn);
  if (control.tagName === "SELECT") {
    control.selectedIndex = (control.selectedIndex + steps + control.length) % control.length;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    control.atEnd ??= control.noUiSlider.get(true) > control.noUiSlider.options.range.max / 2;
    const key = control.atEnd === steps > 0 ? "ArrowLeft" : "ArrowRight";
    control.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", { key }));
  }
  do await pause(); while (kernel.kernelDisplayStatus !== "idle");
  await pause();
  view.removeEventListener("bdx-drawn", onDrawn);
  return times;
}"""
PRESS = """async (box) => {
  const began = performance.now();
  [...box.querySelectorAll("button")].find((one) => one.textContent === "Diagnose").click();
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (!box.querySelector("iframe")) await frame();
  await frame();
  return (performance.now() - began) / 1000;
}"""


def _moves(tab: Any) -> Iterator[tuple[float, str]]:
    """Each control, moved and moved back: seconds to its last paint, and its name."""
    notebook = "jupyterapp.shell.currentWidget.content"
    outputs = tab.evaluate(f"{notebook}.widgets.map((cell) => cell.model.toJSON().outputs)")
    for index in (i for i, output in enumerate(outputs) if "jupyter.widget-view" in str(output)):
        tab.evaluate(f"{notebook}.scrollToItem({index}, 'end')")
        boxes = tab.locator(f"[data-windowed-list-index='{index}'] .widget-vbox")
        for box in boxes.filter(has=tab.locator(KNOBS)).all():
            box.scroll_into_view_if_needed()
            view = box.locator("[data-drawn]").element_handle()
            for knob in box.locator(KNOBS).all():
                control = knob.locator("select, .noUi-target").element_handle()
                moves = [tab.evaluate(MOVE, [view, control, steps]) for steps in (1, -1)]
                name = knob.locator("label").inner_text()
                assert all(moves), f"{name} changed nothing"
                yield max(map(max, moves)), name


def _upload(tab: Any, folder: Path) -> Iterator[Row]:
    """From a press of the upload box's button until its verdict shows, the first time too."""
    notebook = "jupyterapp.shell.currentWidget.content"
    index = tab.evaluate(
        f"{notebook}.widgets.findIndex((cell) => cell.model.toJSON().source.includes('UploadBox'))"
    )
    tab.evaluate(f"{notebook}.scrollToItem({index}, 'start')")
    box = tab.locator(".bdx-upload")
    box.get_by_label("Speed (rpm)").fill("1750")
    box.get_by_label("Bearing").fill("6205")
    for duration_s in (10, 60):
        file = folder / f"{duration_s}.wav"
        wavfile.write(file, 48_000, simulate("outer", duration_s, Machine(fs=48_000), rng=0))
        box.get_by_label("Recordings").set_input_files(file)
        work = f"The upload box, {duration_s} s at 48 kHz"
        yield Row(work, ours=box.evaluate(PRESS), headline=work if duration_s == 10 else "")


def rows() -> Iterator[Row]:
    slowest_s = 0.0
    with TemporaryDirectory() as folder, jupyterlab(Path(folder)) as run, sync_playwright() as p:
        browser = p.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path in chapters().items():
            if name == FRONT_PAGE:
                continue
            shutil.copy(path, folder)
            run(tab := browser.new_page(viewport={"width": 1400, "height": 1000}), name)
            tab.wait_for_timeout(3000)
            if found := list(_moves(tab)):
                last, control = max(found)
                slowest_s = max(slowest_s, last)
                yield Row(f"`{name}`: the slowest of {len(found)} controls ({control})", ours=last)
            if name == "own_data":
                yield from _upload(tab, Path(folder))
            tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
            tab.close()
    work = "The slowest control in JupyterLab"
    yield Row(work, ours=slowest_s, headline=work)
