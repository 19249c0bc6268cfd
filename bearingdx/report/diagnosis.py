"""Diagnoses as a table, and as one HTML page with no script and nothing to fetch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx import __version__
from bearingdx.data import Signal
from bearingdx.signal.diagnosis import PARTS, Diagnosis
from bearingdx.signal.diagnosis.families import HARMONICS, Evidence
from bearingdx.signal.drawing import outline, round_ticks

VERDICTS = {fault: f"Damaged {part}" for fault, part in PARTS.items()}
VERDICTS |= {"none": "No fault found", "unclear": "Unclear"}
MAX_DETAILED = 12  # With more files, the page details the last one and the first of each verdict.
_STAMP = re.compile(r"((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)(?:\D?(\d\d)\D?(\d\d)(?:\D?(\d\d))?)?(?!\d)")


@dataclass
class Chart:
    """Curves, labelled upright rules and dots, each under the name of its style."""

    title: str
    x_name: str
    curves: dict[str, tuple[NDArray, NDArray]]
    rules: list[tuple[str, float, str]] = field(default_factory=list)
    dots: list[tuple[str, float, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        xs, ys = (np.concatenate(axis) for axis in zip(*self.curves.values(), strict=True))
        self.right, self.top = float(xs.max()) or 1, 1.08 * float(np.abs(ys).max()) or 1
        self.bottom = -self.top if ys.min() < 0 else 0
        self.x_ticks, self.y_ticks = round_ticks(self.right), round_ticks(self.top)
        if self.bottom:
            self.y_ticks = np.array([-1, 0, 1]) * self.y_ticks[-1]

    def x(self, value: float) -> float:
        return round(100 * float(value) / self.right, 2)

    def y(self, value: float) -> float:
        return round(100 * (self.top - float(value)) / (self.top - self.bottom), 1)


class Finding:
    """What is shown of one file. It keeps no samples or spectra, so thousands fit in memory."""

    def __init__(self, name: str, signal: Signal, found: Diagnosis) -> None:
        x = signal.samples - signal.samples.mean()
        peak = np.abs(x).max()
        power = np.square(x / peak)
        self.name, self.evidence = printable(name), found.evidence
        self.facts: dict[str, Any] = {"file": name, "channel": signal.channel, "fs": signal.fs}
        self.facts |= found.as_dict() | {
            "duration_s": len(x) / signal.fs,
            "rms": float(peak * power.mean() ** 0.5),
            "kurtosis": float(power @ power / len(x) / power.mean() ** 2),
            "notes": signal.notes,
        }
        shown = found.evidence[: 1 + len(found.also)]
        self.charts = [_spectrum(found, case) for case in shown]
        turns = x[: round(8 * 60 / found.rpm * signal.fs)]
        title = "The signal, over its first eight turns (the file's own unit)"
        self.charts += [Chart(title, "Time (ms)", {"data": _outline(turns, 1000 / signal.fs)})]

    def row(self) -> dict[str, Any]:
        """Its line in the table of several files."""
        facts, depths = self.facts, {case.fault: case.depth for case in self.evidence}
        return {
            "file": self.name,
            "channel": printable(facts["channel"]),
            "verdict": ", ".join([facts["verdict"], *facts["also"]]),
            "rpm": round(facts["rpm"]),
            **{name: float(f"{facts[name]:.3g}") for name in ("rms", "kurtosis")},
            **{f"{fault} %": round(100 * depths.get(fault, 0)) for fault in PARTS},
        }


def printable(text: str) -> str:
    """A name with no characters that would steer a terminal or break an encoder."""
    return "".join(c if c.isprintable() else "?" for c in text)


def page(findings: Sequence[Finding], bearing: str, errors: Sequence[str] = ()) -> str:
    """The report: for several files a table and a trend, and then the evidence."""
    from jinja2 import Environment, StrictUndefined

    days = _days([finding.name for finding in findings])
    when = np.arange(1.0, len(findings) + 1) if days is None else days
    findings, when = [findings[i] for i in np.argsort(when, kind="stable")], np.sort(when)
    rows, trend, download = [finding.row() for finding in findings], [], ""
    if len(rows) > 1:
        import pandas as pd

        from bearingdx.report import tables

        table = pd.DataFrame(rows)
        download = tables.download("diagnoses", table)
        axis = "File, in the order given" if days is None else "Days, from the dates in the names"
        depths = {fault: (when, table[f"{fault} %"].to_numpy()) for fault in PARTS}
        trend = [Chart("Depth of each fault's lines (%)", axis, depths)]
        for name, title in [("rms", "RMS (the files' own unit)"), ("kurtosis", "Kurtosis")]:
            trend += [Chart(title, axis, {"data": (when, table[name].to_numpy())})]
    firsts = {finding.facts["verdict"]: finding for finding in reversed(findings)}.values()
    few = len(findings) <= MAX_DETAILED
    detailed = [f for f in findings if few or f in firsts or f is findings[-1]]
    template = files(__package__).joinpath("diagnosis.html").read_text(encoding="utf-8")
    engine = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    engine.globals |= {"zip": zip, "PARTS": PARTS, "VERDICTS": VERDICTS}
    return engine.from_string(template).render(
        findings=findings,
        rows=rows,
        trend=trend,
        detailed=detailed,
        download=download,
        bearing=bearing,
        errors=list(map(printable, errors)),
        made=f"bearingdx {__version__} on {datetime.now(UTC):%Y-%m-%d}",
    )


def _days(names: Sequence[str]) -> NDArray | None:
    """Days since the earliest file, if every name holds a date, year first, and they differ."""
    stamps = [_STAMP.search(PurePath(name).name) or _STAMP.search(name) for name in names]
    texts = ["{}-{}-{}T{}:{}:{}".format(*stamp.groups("00")) for stamp in stamps if stamp]
    try:
        times = np.array(texts, "datetime64[s]")
    except ValueError:  # the digits were no date
        return None
    dated = len(times) == len(names) and times.max() > times.min()
    return (times - times.min()) / np.timedelta64(1, "D") if dated else None


def _outline(values: NDArray, step: float, columns: int = 700) -> tuple[NDArray, NDArray]:
    """The lowest and the highest value under each pixel, so that no peak is lost."""
    ends, run = outline(values, columns)
    return np.arange(len(ends)) // 2 * run * step, ends


def _spectrum(found: Diagnosis, case: Evidence) -> Chart:
    """The envelope spectrum that best shows a case; without one, that of the whole signal."""
    spectra = found.spectra
    view = case.view if case.lines else int(spectra.whitened.argmax())
    rules = [(f, order * found.rpm / 60, f) for f, order in found.orders._asdict().items()]
    if case.by_cage:
        rules = [*rules[2:], ("ball", 2 * case.expected_hz, "2×")]
    elif case.lines:
        rules = [
            (case.fault, h * case.found_hz, f"{h}×" if h > 1 else case.fault) for h in HARMONICS
        ]
    last = np.s_[view, : int(1.12 * max(hz for _, hz, _ in rules) / spectra.bin_hz)]
    band, percent = spectra.bands[view], 100 * np.sqrt(spectra.power[last])
    curves = {"data": _outline(percent, spectra.bin_hz)}
    curves["floor"] = _outline(100 * np.sqrt(spectra.floor[last]), spectra.bin_hz, 60)
    dots = [(case.fault, n.hz, percent[round(n.hz / spectra.bin_hz)]) for n in case.lines]
    title = f"Envelope spectrum of {band.low_hz:,.0f} to {band.high_hz:,.0f} Hz"
    title += ", pre-whitened" * bool(spectra.whitened[view]) + " (modulation depth, %)"
    return Chart(title, "Frequency (Hz)", curves, rules, dots)
