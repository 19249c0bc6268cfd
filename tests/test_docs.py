import re

import pytest

from bearingdx.models import network
from bearingdx.report.scoreboard import readme_section
from bearingdx.settings import book_root
from benchmarks import publishing

PAGES = [book_root() / "README.md"] + [
    book_root() / f"book/manual/{name}.md"
    for name in ("running", "benchmark", "data", "signal", "contributing")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.setenv("BEARINGDX_WORKERS", "1")
    examples = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)
    assert examples
    try:
        exec("\n".join(examples), {"__name__": "example"})
    finally:
        network.REGISTRY.pop("wide", None)


def test_published_results_stay_small():
    assert sum(path.stat().st_size for path in book_root().glob("book/results/*")) < 30e6


def test_the_performance_page_shows_the_stored_figures():
    assert publishing.headlines() in publishing.PAGE.read_text("utf-8")
    for line in publishing.stored():
        if line["ratio"]:
            measured = float(line["theirs"]) / float(line["ours"])
            assert float(line["ratio"]) == pytest.approx(measured, rel=0.005)


def test_the_readmes_scoreboard_is_the_stored_verdicts():
    assert readme_section() in PAGES[0].read_text("utf-8"), "run `bearingdx run CHAPTER --store`"
