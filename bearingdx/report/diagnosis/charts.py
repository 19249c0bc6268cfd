"""The report's charts, as curves in the units of their axes. The page's template draws them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal import Diagnosis, Evidence
from bearingdx.signal.diagnosis.shaft import FAULT_HARMONICS
from bearingdx.signal.drawing import outline, round_ticks

COLUMNS = 700  # about one for each pixel of a wide page
FLOOR_COLUMNS = 60
TURNS_SHOWN = 8
SECONDS_SHOWN = 0.25  # if the speed is unknown


@dataclass
class Chart:
    """Curves, labelled upright rules and dots, each under the name of its style."""

    title: str
    x_name: str
    curves: dict[str, tuple[NDArray, NDArray]]
    rules: list[tuple[str, float, str]] = field(default_factory=list)
    dots: list[tuple[str, float, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        xs = np.concatenate([x for x, _ in self.curves.values()])
        ys = np.concatenate([y for _, y in self.curves.values()])
        self.right = float(xs.max()) or 1
        self.top = 1.08 * float(np.abs(ys).max()) or 1
        self.bottom = -self.top if ys.min() < 0 else 0
        self.x_ticks = round_ticks(self.right)
        if xs.dtype.kind == "i":  # Files are counted in whole numbers, from 1.
            self.x_ticks = np.intersect1d(self.x_ticks.round(6), np.arange(1, self.right + 1))
        self.y_ticks = round_ticks(self.top)
        if self.bottom:
            self.y_ticks = np.array([-1, 0, 1]) * self.y_ticks[-1]

    def x(self, value: float) -> float:
        """Percent of the chart's width, from the left."""
        return round(100 * float(value) / self.right, 2)

    def y(self, value: float) -> float:
        """Percent of the chart's height, from the top."""
        return round(100 * (self.top - float(value)) / (self.top - self.bottom), 1)


def waveform(x: NDArray, fs: float, rpm: float | None) -> Chart:
    """The start of a signal."""
    start = x[: round((TURNS_SHOWN * 60 / rpm if rpm else SECONDS_SHOWN) * fs)]
    span = f"{TURNS_SHOWN} turns" if rpm else f"{SECONDS_SHOWN} s"
    title = f"The signal, over its first {span} (the file's own unit)"
    return Chart(title, "Time (ms)", {"data": _outline(start - start.mean(), 1000 / fs, COLUMNS)})


def spectrum(found: Diagnosis, case: Evidence | None) -> Chart:
    """The envelope spectrum that best shows a case; without lines, that of the whole signal."""
    spectra, view = found.view_of(case)
    rules = _rules(found, case) if case else []
    n_bins = int(1.12 * max(hz for _, hz, _ in rules) / spectra.bin_hz) if rules else None
    percent = 100 * np.sqrt(spectra.power[view, :n_bins])
    floor = 100 * np.sqrt(spectra.floor[view, :n_bins])
    curves = {
        "data": _outline(percent, spectra.bin_hz, COLUMNS),
        "floor": _outline(floor, spectra.bin_hz, FLOOR_COLUMNS),
    }
    dots = [
        (case.fault, line.hz, 100 * spectra.power[view, round(line.hz / spectra.bin_hz)] ** 0.5)
        for line in (case.lines if case else ())
        if case and line.hz < len(percent) * spectra.bin_hz
    ]
    band = spectra.bands[view]
    title = f"Envelope spectrum of {band.low_hz:,.0f} to {band.high_hz:,.0f} Hz"
    if spectra.whitened[view]:
        title += ", pre-whitened"
    return Chart(f"{title} (modulation depth, %)", "Frequency (Hz)", curves, rules, dots)


def _rules(found: Diagnosis, case: Evidence) -> list[tuple[str, float, str]]:
    """The rates to mark: a case's harmonics, or without lines each fault's rate."""
    rates = {one.fault: one.expected_hz for one in found.evidence}
    if case.by_cage:
        ball = [("ball", rates["ball"], "ball"), ("ball", 2 * rates["ball"], "2×")]
        return [("cage", rates["cage"], "cage"), *ball]
    if case.lines:
        overtones = [(case.fault, h * case.found_hz, f"{h}×") for h in FAULT_HARMONICS[1:]]
        return [(case.fault, case.found_hz, case.fault), *overtones]
    return [(fault, hz, fault) for fault, hz in rates.items()]


def _outline(values: NDArray, step: float, columns: int) -> tuple[NDArray, NDArray]:
    """The lowest and the highest value in each column, so that no peak is lost."""
    ends, run = outline(values, columns)
    return np.arange(len(ends)) // 2 * run * float(step), ends
