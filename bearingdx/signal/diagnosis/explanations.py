"""Which speed explains a recording's lines.

One series of impacts is an outer race's at one speed, and an inner race's at another. The rest
decides: the shaft's own harmonics, and the sidebands. Frequencies are in Hz.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.shaft import SLIP, rise
from bearingdx.signal.diagnosis.spectra import CELL, Spectra, vertex
from bearingdx.signal.geometry import Orders

MOST_PEAKS = 40
MOST_TONES = 25
LEADING = 12  # the peaks that are tried as the first line of a series
LEADING_OF_CAGE = 3
LEAST_SPREADS = 5  # a peak's height over the floor, in that floor's spread
LEAST_TONE_RISE = 0.5
TONE_WEIGHT = 0.4  # of a tone's rise; machines have many tones that no shaft explains
PLAIN_WEIGHT = 0.3  # of a plain view against a whitened one, as steady tones beat in it
PEAK_WIDTH = 0.006  # of its frequency
MATCH_WIDTH = 0.002
SPEEDS_TRIED = 51
# Factors that make a rate wrong. What is explained even so is explained by chance.
WRONG_BY = np.array([0.72, 0.79, 0.86, 0.92, 1.08, 1.16, 1.23, 1.31])
# The credit for a line: by the shaft's harmonic, and by a sideband's distance from its carrier.
SHAFT_CREDIT = np.array([0, 1, 1, 0.7, 0.5, 0.4, 0.3, 0.2, 0.2, 0.1, 0.1, 0])
SIDEBAND_CREDIT = {"inner": (1, 1, 1, 0.5), "outer": (1, 0.5), "ball": (1, 1, 0.5)}
FAMILY_HARMONICS = np.arange(1, 9)
# A bare series is likeliest an outer race's, so any other fault must explain this much more.
SIDEBAND_COST = 0.8
FIRST_TONE_OF_A_FAULT = 0.5  # its credit: a fault seldom hums at its rate, as a shaft does
SILENT_SHAFT = 0.6  # the credit for a series, as that of a shaft which has no tone


class Peaks(NamedTuple):
    """The lines of a spectrum, tallest first, and how much each counts."""

    hz: NDArray
    weights: NDArray


class Explanation(NamedTuple):
    """A shaft speed and perhaps a fault, and the weight of the lines that they account for.

    `of_shaft` is the part that only the speed accounts for. `lines_hz` are the envelope's lines.
    """

    shaft_hz: float
    fault: str | None
    weight: float
    of_shaft: float
    lines_hz: NDArray


class Survey:
    """The peaks of all channels' envelopes and tones."""

    def __init__(self, channels: Sequence[Spectra]) -> None:
        bin_hz = channels[0].bin_hz
        self.cell_hz = CELL * bin_hz
        pooled = np.max([_pooled(spectra) for spectra in channels], axis=0)
        self.lines = _peaks(np.log(np.maximum(pooled / LEAST_SPREADS, 1)), bin_hz, MOST_PEAKS)
        tones = np.max([rise(spectra.tones, spectra.blocks) for spectra in channels], axis=0)
        tones = TONE_WEIGHT * np.where(tones > LEAST_TONE_RISE, tones, 0)
        self.tones = _peaks(tones, bin_hz, MOST_TONES)

    def explanations(self, orders: Orders | None) -> list[Explanation]:
        """Each tall line as the shaft's, and as each fault's; the best first."""
        tallest = [self._sharpened(hz) for hz in self.lines.hz[:LEADING]]
        found = [self._as_the_shaft(hz) for hz in [*tallest, *self.tones.hz[:LEADING]]]
        if orders:
            for hz in tallest:
                found += [self._as_a_fault(fault, hz, orders) for fault in SIDEBAND_CREDIT]
            for hz in tallest[:LEADING_OF_CAGE]:  # a ball may show only by the cage's lines
                rates = [hz / k / orders.cage * orders.ball for k in (1, 2)]
                found += [self._as_a_fault("ball", rate, orders) for rate in rates]
                found.append(self._as_a_fault("cage", hz, orders))
        return sorted(found, key=lambda one: -one.weight)

    def _sharpened(self, hz: float) -> float:
        """A rate, made exact by its harmonics."""
        rates = hz + (self.cell_hz / 2 + MATCH_WIDTH * hz) * np.linspace(-1, 1, 21)
        fits = self._match(self.lines.hz, np.outer(rates, FAMILY_HARMONICS)).max(2)
        return float(rates[(fits @ self.lines.weights).argmax()])

    def _match(self, hz: NDArray, places: NDArray) -> NDArray:
        """How well each line fits each place, from 0 to 1; shape (trials, lines, places)."""
        width = 0.7 * self.cell_hz + MATCH_WIDTH * hz[:, None]
        return np.maximum(1 - ((hz[:, None] - places[:, None]) / width) ** 2 / 2, 0)

    def _series(self, hz: float) -> tuple[NDArray, NDArray]:
        """How well each of the envelope's lines, and each tone, fits the harmonics of a rate."""
        harmonics = hz * FAMILY_HARMONICS[None]
        lines, tones = (self._match(p.hz, harmonics)[0].max(1) for p in (self.lines, self.tones))
        return lines, tones

    def _harmonics(self, speeds: NDArray) -> tuple[NDArray, NDArray]:
        """For each speed, the credit for each line and each tone as one of the shaft's."""
        places = np.outer(speeds, np.arange(len(SHAFT_CREDIT)))
        fits = [self._match(peaks.hz, places) for peaks in (self.lines, self.tones)]
        # A series that lacks its first line belongs to a faster shaft.
        has_first = np.concatenate(fits, 1)[:, :, 1].max(1, initial=0, keepdims=True) > 0
        lines, tones = ((fit * SHAFT_CREDIT).max(2) * has_first for fit in fits)
        return lines, tones

    def _as_the_shaft(self, hz: float) -> Explanation:
        lines, tones = self._series(hz)
        hums = self._match(self.tones.hz, np.array([[hz, 2 * hz]])).max(initial=0) > 0
        credit = 1 if hums else SILENT_SHAFT
        weight = credit * (lines @ self.lines.weights + tones @ self.tones.weights)
        own_lines, own_tones = self._harmonics(np.array([hz]))
        of_shaft = credit * (own_lines[0] @ self.lines.weights + own_tones[0] @ self.tones.weights)
        return Explanation(hz, None, float(weight), float(of_shaft), self.lines.hz[lines > 0])

    def _as_a_fault(self, fault: str, hz: float, orders: Orders) -> Explanation:
        """The best of the speeds at which this fault strikes at `hz`."""
        factors = np.r_[np.linspace(1 - SLIP, 1 + SLIP, SPEEDS_TRIED), WRONG_BY]
        speeds = hz / getattr(orders, fault) * factors
        own_lines, own_tones = self._series(hz)
        lines, tones = self._harmonics(speeds)
        cost = 0 if fault == "outer" else SIDEBAND_COST
        if fault == "ball":  # its sidebands are the cage's, so they say nothing of the shaft
            spacings = hz * orders.cage / orders.ball * np.r_[1, WRONG_BY]
            right, *wrong = np.maximum(own_lines, self._sidebands(fault, hz, spacings))
            cost += np.median((wrong - own_lines) @ self.lines.weights)  # what chance would give
            own_lines = right
        elif fault != "cage":
            lines = np.maximum(lines, self._sidebands(fault, hz, speeds))
        of_shaft = np.maximum(lines - own_lines, 0) @ self.lines.weights
        of_shaft += np.maximum(tones - own_tones, 0) @ self.tones.weights
        own_tones = own_tones * np.where(self.tones.hz < 1.5 * hz, FIRST_TONE_OF_A_FAULT, 1)
        of_fault = own_lines @ self.lines.weights + own_tones @ self.tones.weights
        of_shaft = np.maximum(of_shaft[:SPEEDS_TRIED] - np.median(of_shaft[SPEEDS_TRIED:]), 0)
        ties = np.flatnonzero(of_shaft == of_shaft.max())
        best = ties[len(ties) // 2]
        weight = of_shaft[best] + of_fault - cost
        explained = self.lines.hz[np.maximum(lines[best], own_lines) > 0]
        return Explanation(
            float(speeds[best]), fault, float(weight), float(of_shaft[best]), explained
        )

    def _sidebands(self, fault: str, hz: float, spacing: NDArray) -> NDArray:
        """The credit for each line as a sideband; a ball also has them around zero."""
        credit = np.zeros((len(spacing), len(self.lines.hz)))
        carriers = hz * np.arange(0 if fault == "ball" else 1, 6)
        for distance, worth in list(enumerate(SIDEBAND_CREDIT[fault]))[1:]:
            offsets = distance * spacing[:, None]
            places = np.hstack([carriers - offsets, carriers + offsets])
            credit = np.maximum(credit, worth * self._match(self.lines.hz, places).max(2))
        return credit


def _pooled(spectra: Spectra) -> NDArray:
    """The mean of all views' heights over their floors, in units of its own spread."""
    weights = np.where(spectra.whitened, 1, PLAIN_WEIGHT).astype(np.float32)
    heights = weights @ np.sqrt(spectra.power / spectra.floor)
    low, middle = np.quantile(heights, [0.16, 0.5])
    return (heights - middle) / max(middle - low, 1e-3 * middle)


def _peaks(heights: NDArray, bin_hz: float, most: int) -> Peaks:
    """The tallest local maxima that are not on the flank of a taller one."""
    is_top = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
    tops = np.flatnonzero(is_top) + 1
    tops = tops[tops > 3 * CELL]
    tops = tops[np.argsort(-heights[tops], kind="stable")]
    kept: list[int] = []
    while len(tops) and len(kept) < most:
        kept.append(tops[0])
        tops = tops[np.abs(tops - tops[0]) > max(1.5 * CELL, PEAK_WIDTH * tops[0])]
    at = np.array(kept, int)
    places = at + vertex(heights[at - 1], heights[at], heights[at + 1])
    return Peaks(places * bin_hz, heights[at])
