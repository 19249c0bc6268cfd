"""The speed of a recording: found if it is not given, and checked against others."""

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.evidence import Evidence
from bearingdx.signal.diagnosis.explanations import Explanation
from bearingdx.signal.diagnosis.search import Search
from bearingdx.signal.diagnosis.shaft import SPEED_ERROR
from bearingdx.signal.diagnosis.spectra import CELL, Spectra, band_spectra
from bearingdx.signal.diagnosis.steady import Steadied
from bearingdx.signal.following import follow_speed
from bearingdx.signal.geometry import Orders

MIN_TURNS = 8  # of the shaft, to analyse at all
SAMPLES_A_STRIKE = 6  # likewise
USUAL_RPM = 1500  # where a search with no speed starts
SURVEY_TOP_HZ = 2000
SURVEY_BAND_HZ = 1200
COMMON_RPM = (240, 7500)
RARE = 0.5  # the credit for a speed outside those
RIVAL_RANGE = 3.3  # a stated speed may be wrong by this factor
# In the weight of the lines that are explained.
LEAD_OF_A_RIVAL = 0.3  # over a stated speed
LEAD_OF_A_FOUND_SPEED = 0.7  # over every other
CLOSE_SECOND = 0.94  # and a share of its weight that no other may reach
SHAFT_SHOWN = 1.0


def survey_spectra(channels: NDArray, fs: float) -> list[Spectra]:
    """Envelope spectra that suit a wide range of speeds."""
    rotation = follow_speed(channels, fs, USUAL_RPM)
    steady = [Steadied(x, fs, rotation) for x in channels]
    top_hz = min(SURVEY_TOP_HZ, fs / 4)
    band_hz = min(SURVEY_BAND_HZ, fs / 4)
    return [band_spectra(one, USUAL_RPM / 60, top_hz, band_hz) for one in steady]


def possible(
    explanations: list[Explanation], orders: Orders, fs: float, duration_s: float
) -> list[Explanation]:
    """Those at whose speed a recording could be analysed; the best first, but rare speeds late."""
    slowest = MIN_TURNS / duration_s
    fastest = fs / SAMPLES_A_STRIKE / max(orders)
    found = [
        one
        if COMMON_RPM[0] < 60 * one.shaft_hz < COMMON_RPM[1]
        else one._replace(weight=RARE * one.weight)
        for one in explanations
        if slowest < one.shaft_hz < fastest
    ]
    return sorted(found, key=lambda one: -one.weight)


class Contest:
    """How one speed fares against the others that could explain the same recording."""

    def __init__(self, explanations: list[Explanation], search: Search, is_given: bool) -> None:
        self.cell_hz = CELL * search.bin_hz
        self.is_given = is_given
        self.is_seen = search.shaft.is_seen
        ratios = np.array([one.shaft_hz / search.shaft_hz for one in explanations])
        is_near = abs(ratios - 1) < SPEED_ERROR
        in_range = abs(np.log(ratios)) < (np.log(RIVAL_RANGE) if is_given else np.inf)
        self.own = [one for one, near in zip(explanations, is_near, strict=True) if near]
        self.others = [
            one for one, far in zip(explanations, in_range & ~is_near, strict=True) if far
        ]

    @property
    def is_shown(self) -> bool:
        """Whether the shaft's own lines show this speed, and show no other better."""
        shown = max((one.of_shaft for one in self.own), default=0)
        if not self.is_seen or (not self.is_given and self.rival()):
            return False
        return shown > max([SHAFT_SHOWN, *(one.of_shaft for one in self.others)])

    def rival(self, case: Evidence | None = None) -> Explanation | None:
        """The speed that does as well as this one, or better; and explains a case's lines anew."""
        others = self.others
        if case:
            first = min(line.hz for line in case.lines if not line.sideband)
            reach = 1.5 * self.cell_hz + 0.01 * first
            others = [one for one in others if (abs(one.lines_hz - first) < reach).any()]
        own = max((one.weight for one in self.own), default=0)
        needed = own + LEAD_OF_A_RIVAL
        if not self.is_given:
            needed = min(own - LEAD_OF_A_FOUND_SPEED, CLOSE_SECOND * own)
        return others[0] if others and others[0].weight > needed else None
