"""The case for one kind of fault, as a reader is shown it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.families import CLEAR, SIDEBANDS, SURE, Family
from bearingdx.signal.diagnosis.scorer import Thresholds
from bearingdx.signal.diagnosis.spectra import CELL
from bearingdx.signal.envelope import Band

TOO_LOW = "not enough like a fault's"
MAINS_HZ = (100, 120)  # twice the supply's frequency
MAINS_TOLERANCE = 0.001
HUM = 1000  # a tone this far over its floor is a belt's, a shaft's or a motor's
MOTOR_POLES = (2, 4, 6, 8)
MOST_MOTOR_SLIP = 0.06
BEATS_WHITENED = 0.25  # pre-whitening leaves the beats of steady tones no deeper than this
SHOWN_SHARE = 0.1  # a line is listed if it has this share of the deepest one's depth


class Line(NamedTuple):
    """One line of an envelope spectrum that counts towards a fault.

    Attributes
    ----------
    harmonic : int
        The multiple of the fault's rate, from 1.
    sideband : int
        0 for the harmonic itself; -1 and 1 for its nearest sidebands, and so on.
    hz : float
        Its frequency.
    depth : float
        How far it swings the band's power, as a share of the mean.
    above_floor_db : float
        Its power over the noise floor beside it, in dB.
    """

    harmonic: int
    sideband: int
    hz: float
    depth: float
    above_floor_db: float


@dataclass(frozen=True)
class Evidence:
    """The best case for one kind of fault, and the threshold that it was held against.

    Attributes
    ----------
    fault : {"inner", "outer", "ball", "cage"}
    doubt : str
        Why the case falls short. Empty if the fault holds.
    score, score_needed, score_to_clear : float
        How like a fault's the lines are, from 0 to 1; the least that names one; and the score
        below which they are a sound machine's.
    expected_hz, found_hz : float
        The rate that the geometry gives, and the rate of the lines.
    depth : float
        The root sum of squares of the harmonics' depths, as a share of the band's mean power.
    channel : int
        The row of the signal that shows the lines best.
    band : Band
        The band whose envelope shows them best.
    whitened : bool
        Whether the signal was pre-whitened before that band was taken.
    lines : list of Line
        Empty if nothing rises above the noise.
    by_cage : bool
        Whether a ball is known only from its bursts: `found_hz` and `lines` are then the cage's.
    family : Family
        Where the lines lie in the spectra; its ``features()`` are what the scorer was told.
    """

    fault: str
    doubt: str
    score: float
    score_needed: float
    score_to_clear: float
    expected_hz: float
    found_hz: float
    depth: float
    channel: int
    band: Band
    whitened: bool
    lines: list[Line]
    by_cage: bool
    family: Family = field(repr=False, compare=False)

    @property
    def is_suspected(self) -> bool:
        """Whether it has lines that are not those of a sound machine."""
        return bool(self.lines) and self.score >= self.score_to_clear

    @property
    def harmonics(self) -> int:
        """How many of the lines are harmonics."""
        return sum(line.sideband == 0 for line in self.lines)

    @property
    def sidebands(self) -> int:
        """How many of the lines are sidebands."""
        return len(self.lines) - self.harmonics

    def as_dict(self) -> dict[str, Any]:
        """Everything but `family`.

        Returns
        -------
        dict
            Plain values, for JSON.
        """
        plain = {
            name: value for name, value in vars(self).items() if name not in ("band", "family")
        }
        plain["band_hz"] = [self.band.low_hz, self.band.high_hz]
        return plain | {"lines": [line._asdict() for line in self.lines]}


def weigh(family: Family, channel: int, log_odds: float, thresholds: Thresholds) -> Evidence:
    """The evidence that a family gives, with the scorer's opinion of it."""
    spectra = family.lines.spectra
    by_cage = _shows_only_by_cage(family)
    lines = listed_lines(family)
    score = float(1 / (1 + np.exp(-log_odds)))
    found_hz = float((family.cage_rate if by_cage else family.rate) * spectra.bin_hz)
    return Evidence(
        fault=family.fault,
        doubt=_doubt(score, thresholds, lines, found_hz) or _hums(family, by_cage),
        score=score,
        score_needed=thresholds.to_name,
        score_to_clear=thresholds.to_clear,
        expected_hz=float(family.expected * spectra.bin_hz),
        found_hz=found_hz,
        depth=float(np.linalg.norm([line.depth for line in lines if not line.sideband])),
        channel=channel,
        band=spectra.bands[family.view],
        whitened=bool(spectra.whitened[family.view]),
        lines=lines,
        by_cage=by_cage,
        family=family,
    )


def listed_lines(family: Family) -> list[Line]:
    """Those of a family's lines that rise above the noise."""
    spectra = family.lines.spectra
    bins = family.bins if family.fault in ("inner", "ball") else family.bins[:, :1]
    if _shows_only_by_cage(family):
        bins = family.cage_bins[:, None]
    depths = family.lines.depth[family.view, bins]
    surprises = family.lines.surprise[family.view, bins]
    if surprises[:, 0].sum() < SURE:
        return []
    rise_db = 10 * np.log10(1 + depths**2 / spectra.floor[family.view, bins])
    is_shown = (depths > SHOWN_SHARE * depths[:, 0].max()) & (surprises > 0)
    is_shown[:, 1:] &= surprises[:, 1:] > CLEAR
    measures = np.stack([bins * spectra.bin_hz, depths, rise_db], axis=-1).tolist()
    shown = np.argwhere(is_shown).tolist()
    return [Line(h + 1, int(SIDEBANDS[side]), *measures[h][side]) for h, side in shown]


def _shows_only_by_cage(family: Family) -> bool:
    surprise = family.lines.surprise[family.view]
    return family.fault == "ball" and bool(
        surprise[family.bins[:, 0]].sum() < SURE < surprise[family.cage_bins].sum()
    )


def _hums(family: Family, by_cage: bool) -> str:
    """The doubt, if the rate shakes the whole machine, as a belt's or a motor's does."""
    lines = family.lines

    def is_loud(bins: NDArray) -> bool:
        near = lines.bins(bins[:, None] + np.arange(-CELL, CELL + 1))
        return bool(lines.spectra.tones[near].max() > HUM)

    if family.fault == "cage" or by_cage:
        return "as loud a hum as a belt's" if is_loud(family.cage_bins[:2]) else ""
    # A motor pulls at twice its supply's frequency: once a turn for each pole, and the slip more.
    order = family.rate / lines.shaft.rate
    is_a_motors = any(poles < order < poles * (1 + MOST_MOTOR_SLIP) for poles in MOTOR_POLES)
    whitened_depth = np.linalg.norm(lines.depth[lines.spectra.whole_view, family.bins[:, 0]])
    if is_a_motors and is_loud(family.bins[:1, 0]) and whitened_depth < BEATS_WHITENED:
        return "as likely the beats of a motor's hum, at twice its supply's frequency"
    return ""


def _doubt(score: float, thresholds: Thresholds, lines: list[Line], hz: float) -> str:
    if not lines:
        return "not above the noise"
    if score < thresholds.to_clear:
        return "like those of a sound machine"
    if score < thresholds.to_name:
        return TOO_LOW
    if any(abs(hz / mains_hz - 1) < MAINS_TOLERANCE for mains_hz in MAINS_HZ):
        return "at twice the mains frequency"
    return ""
