"""Records to tables, figures, verdicts and controls.

A chapter opens a `Chapter` and shows everything through it::

    paper = report.Chapter("cnn_kan", profile)   # reads book/claims/cnn_kan.csv
    paper.verdict_box()                          # filled in by conclude()
    paper.table(4, runs, "Accuracy at one load", "What to see.", rows="model", columns="load")
    paper.figure("6a", paper.plot.bars(runs, x="test_load", by="model"), "Title", "What to see.")
    paper.figure("noise", [signal, matrix], "Title", "What to see.", controls={...})
    report.say(f"It scores {report.estimate(runs, model='cnn_kan', load=3)}.")
    paper.conclude("One sentence.", ["A finding."], leak_free=report.estimate(honest))

Modules load on first use, so that a command which draws nothing does not pay for plotly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "animation": ["turning_bearing"],
    "chapter": ["Chapter"],
    "controls": ["Choice", "Slider"],
    "diagnosis.box": ["UploadBox"],
    "diagnosis.page": ["framed"],
    "diagnosis.series": ["Series", "diagnose_files"],
    "diagnosis.trend": ["Trend"],
    "diagrams": ["flow", "network"],
    "figures": ["Plots"],
    "kurtograms": ["bearing_section", "contact_sheet", "demodulation", "kurtogram_map", "outline"],
    "page": ["say", "source"],
    "scoreboard": ["show_verdicts", "summaries"],
    "theme": ["PALETTE", "Style"],
    ".experiment.statistics.intervals": ["Estimate", "difference", "estimate", "wilson"],
    ".experiment.statistics.selection": ["select"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"bearingdx.report has no {name!r}. It has: {', '.join(__all__)}.")


def __dir__() -> list[str]:
    return __all__
