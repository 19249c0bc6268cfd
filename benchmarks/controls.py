"""Every control of every chapter in JupyterLab: from a key press until the figure is painted."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import sync_playwright

from bearingdx.site.notebooks import FRONT_PAGE, chapters
from benchmarks.harness import Wait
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


def _moves(tab: Any) -> Iterator[tuple[float, float, str]]:
    """Each control, moved and moved back: seconds to the first and last paint, and its name."""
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
                yield max(map(min, moves)), max(map(max, moves)), name


def rows() -> Iterator[Wait]:
    with TemporaryDirectory() as folder, jupyterlab(Path(folder)) as run, sync_playwright() as p:
        browser = p.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path in chapters().items():
            if name == FRONT_PAGE:
                continue
            shutil.copy(path, folder)
            run(tab := browser.new_page(viewport={"width": 1400, "height": 1000}), name)
            tab.wait_for_timeout(3000)
            found = list(_moves(tab))
            first, _, slowest = max(found)
            yield Wait(f"`{name}`: the slowest of {len(found)} ({slowest})", first)
            for _, last, control in found:
                if last > first:
                    yield Wait(f"`{name}`: until the last panel follows ({control})", last)
            tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
            tab.close()
