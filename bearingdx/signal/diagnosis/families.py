"""Families of envelope lines: the shaft's, and the one that each kind of fault would leave."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.spectra import CELL, Spectra, find_lines
from bearingdx.signal.envelope import Band
from bearingdx.signal.geometry import Orders

SPEED_ERROR = 0.04  # How far the true shaft speed may be from the stated one.
SLIP = 0.02  # How far a fault's rate may be from what the geometry says.
HARMONICS = np.arange(1, 6)
SURE_SPEED = 4  # The summed rise of the shaft's harmonics from which its speed counts as measured.
CLEAR = 7  # The surprise from which a line counts as a harmonic.
# Surprises that noise hardly reaches, anywhere in the search.
SURE_LINE = 15
SURE_FAMILY = 30
# Sound bearings modulate their vibration too, as elements pass through the load zone, so a family
# must be deep as well as sure: FAINT if it stands alone, DEEP in general, and BEATING among other
# lines in a band that is not whitened, where steady tones beat against each other.
FAINT = 0.1
DEEP = 0.25
BEATING = 0.6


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
    """The best case for one kind of fault, and the thresholds that it was held against.

    Attributes
    ----------
    fault : {"inner", "outer", "ball", "cage"}
    doubt : str
        Why the case falls short. Empty if the fault holds.
    expected_hz, found_hz : float
        The rate that the geometry gives, and the rate of the lines.
    depth, depth_needed : float
        The root sum of squares of the harmonics' depths, as a share of the band's mean power, and
        the least that a fault needs in this band of this recording.
    clear_lines, clear_lines_needed : int
        The harmonics that stand clear of the noise, and the fewest that a fault needs. A pair of
        sidebands counts as one more, and so do harmonics that an earlier fault's lines cover.
    band : Band
        The band whose envelope shows the lines best.
    whitened : bool
        Whether the signal was pre-whitened before that band was taken.
    lines : list of Line
        Empty if nothing rises above the noise.
    """

    fault: str
    doubt: str
    expected_hz: float
    found_hz: float
    depth: float
    depth_needed: float
    clear_lines: int
    clear_lines_needed: int
    band: Band
    whitened: bool
    lines: list[Line]
    score: float = field(repr=False)  # Ranks the faults that hold.
    view: int = field(repr=False)  # The row of the spectra that holds the lines.

    @property
    def harmonics(self) -> int:
        """How many of the lines are harmonics."""
        return sum(line.sideband == 0 for line in self.lines)

    @property
    def sidebands(self) -> int:
        """How many of the lines are sidebands."""
        return len(self.lines) - self.harmonics

    @property
    def by_cage(self) -> bool:
        """Whether a ball is known only from its bursts: `found_hz` and `lines` are the cage's."""
        return self.found_hz < self.expected_hz / 2


class Search:
    """The lines of one recording, apart from the shaft's. Rates are in bins of the spectra."""

    def __init__(self, spectra: Spectra, shaft_hz: float, orders: Orders) -> None:
        self.spectra = spectra
        self.orders = orders
        self.size = spectra.power.shape[1]
        self.shaft, self.hidden, self.measured = self._find_shaft(shaft_hz / spectra.bin_hz)
        self.tolerance = SLIP if self.measured else SLIP + SPEED_ERROR * 3 / 4
        self.taken = np.zeros(self.size, bool)
        self._look()

    def best(self, fault: str) -> Evidence:
        """The clearest family that holds, or else the deepest that does not."""
        expected = getattr(self.orders, fault) * self.shaft
        rates = np.arange(expected * (1 - self.tolerance), expected * (1 + self.tolerance), 0.2)
        at = np.rint(rates[:, None] * HARMONICS).astype(int)
        strength = np.sqrt(self.surprise[:, at])
        first = strength[:, np.arange(len(rates)), self.hidden[at[:, 0]].astype(int), None]
        scores = np.minimum(strength, 2 * first).sum(axis=2)
        peaks = scores.max(axis=1)
        cases = []
        clearest = int(peaks.argmax())
        others = ~self._covered(fault, clearest, rates[scores[clearest].argmax()])
        for view in np.argsort(-peaks)[: max(1, np.count_nonzero(peaks**2 > SURE_FAMILY))]:
            rate = rates[scores[view] == peaks[view]]
            cases.append(self._weigh(fault, int(view), rate[len(rate) // 2], others))
            if not cases[-1].doubt:
                return cases[-1]
        return max(cases, key=lambda case: case.depth)

    def explain(self, case: Evidence) -> None:
        """Set a family's lines aside, so that no second fault is built from them."""
        rate = case.found_hz / self.spectra.bin_hz
        self.taken |= self._covered(case.fault, case.view, rate)
        self._look()

    def stray_hz(self) -> float | None:
        """A deep line that is neither the shaft's nor a lone beat between two tones."""
        bins = np.arange(self.size // 3)
        overtones = (self.depth[:, 2 * bins] > 0) & (self.depth[:, 3 * bins] > 0)
        depth = (self.sure[:, bins] * (overtones | self.spectra.whitened[:, None])).max(axis=0)
        depth[: int(1.5 * self.shaft)] = 0  # No race is struck so slowly, and stray knocks are.
        return float(depth.argmax() * self.spectra.bin_hz) if depth.max() > DEEP else None

    def is_buried(self, fault: str) -> bool:
        """Whether a shaft harmonic at this fault's rate stands out, so that it may be the fault."""
        order, spectra = getattr(self.orders, fault), self.spectra
        if abs(round(order) / order - 1) > self.tolerance:
            return False
        at = np.rint((round(order) + np.arange(-1, 2)) * self.shaft).astype(int)
        below, line, above = spectra.power[:, at].T
        deep = line > np.maximum(DEEP**2, SURE_LINE * spectra.floor[:, at[1]])
        return bool((deep & (line > np.maximum(below, above)) & spectra.whitened).any())

    def rival_rpm(self, case: Evidence) -> float | None:
        """A speed far from the stated one, which the tones show and which explains a case anew."""
        spectra, (inner, outer, ball, _) = self.spectra, self.orders
        if self.measured and self._rise(spectra.tones[round(self.shaft)]):
            return None
        rates = self.shaft * np.linspace(0.75, 1.3, 4001)
        rises = self._rise(spectra.tones[np.rint(np.outer(rates, range(1, 5))).astype(int)])
        score = rises.sum(axis=1) * (rises[:, 0] > 0)
        hz = float(rates[score.argmax()] * spectra.bin_hz)
        lines_hz = hz * np.array([inner - 1, inner, inner + 1, outer, ball])
        fits = np.abs(case.found_hz / lines_hz - 1).min() < SLIP
        far = abs(rates[score.argmax()] / self.shaft - 1) > SPEED_ERROR
        return 60 * hz if fits and far and score.max() > SURE_SPEED else None

    def _rise(self, ratios: NDArray) -> NDArray:
        """How far powers over their floor exceed what noise reaches, as a logarithm."""
        return np.log(np.maximum(ratios / (1 + 7 / self.spectra.blocks**0.75), 1))

    def _look(self) -> None:
        self.surprise, self.depth = find_lines(self.spectra, self.hidden | self.taken)
        self.sure = self.depth * (self.surprise > SURE_LINE)
        self.deepest = self.sure.max(axis=0)

    def _near(self, centres: NDArray, reach: NDArray) -> NDArray:
        """Which bins lie within `reach` of any centre."""
        starts = np.ceil(centres - reach).clip(0, self.size).astype(int).ravel()
        stops = np.floor(centres + reach + 1).clip(0, self.size).astype(int).ravel()
        steps = np.bincount(starts, None, self.size + 1) - np.bincount(stops, None, self.size + 1)
        return steps.cumsum()[:-1] > 0

    def _find_shaft(self, stated: float) -> tuple[float, NDArray, bool]:
        """The shaft's rate, the bins that its harmonics cover, and whether the rate is sure."""
        spectra, faults = self.spectra, np.outer(self.orders[:3], HARMONICS)
        # A harmonic that a fault could imitate says nothing about the speed.
        ks = [1] + [k for k in range(2, 11) if np.abs(k / faults - 1).min() > SLIP + SPEED_ERROR]
        rates = stated * np.linspace(1 - SPEED_ERROR, 1 + SPEED_ERROR, 801)
        at = np.rint(np.outer(rates, ks)).astype(int).clip(0, self.size - 1)
        ratios = np.vstack([spectra.tones[None, at], spectra.power[:, at] / spectra.floor[:, at]])
        rises = self._rise(ratios)
        # An envelope counts only with its first harmonic, as the cage's may lie near the others.
        tones, envelopes = rises[0].sum(axis=1), rises[1:].sum(axis=2) * (rises[1:, :, 0] > 0)
        score = tones + envelopes.max(axis=0) / 2
        low = high = stated
        if score.max() > 1:
            # The peak's width covers both the error of the estimate and the drift of the speed.
            poor = np.flatnonzero(np.r_[True, score < 0.8 * score.max(), True]) - 1
            after = np.searchsorted(poor, score.argmax())
            low, high = rates[poor[after - 1] + 1], rates[poor[after] - 1]
        k, rate = np.arange(self.size / low + 1), float(low + high) / 2
        hidden = self._near(k * rate, CELL * (1 + 2 * (k == 0)) + k * (high - low) / 2)
        return (rate, hidden, True) if score.max() > SURE_SPEED else (stated, hidden, False)

    def _spacing(self, fault: str, rate: float) -> float:
        """A flaw passes through the load zone with the cage if it is on a ball, else the shaft."""
        return rate * self.orders.cage / self.orders.ball if fault == "ball" else self.shaft

    def _covered(self, fault: str, view: int, rate: float) -> NDArray:
        """All the bins where a fault may leave lines. A ball also leaves them at half its rate."""
        harmonics = np.arange(0, self.size, rate / 2 if fault == "ball" else rate)[:, None]
        # A rotating load gives sidebands to an outer race's lines too.
        flanked = self._share(self.sure[view], rate + self.shaft * np.array([-1, 1]), 0) == 1
        sides = 3 if fault in ("inner", "ball") or (fault == "outer" and flanked) else 0
        centres = harmonics + self._spacing(fault, rate) * np.arange(-sides, sides + 1)
        return self._near(centres, 1.5 * CELL + SLIP * 3 / 4 * np.maximum(centres, harmonics))

    def _weigh(self, fault: str, view: int, rate: float, others: NDArray) -> Evidence:
        spectra = self.spectra
        depths = self.depth[view]
        surprises = self.surprise[view]
        sides = np.array([0, -1, 1, -2, 2] if fault in ("inner", "ball") else [0])
        at = np.rint(rate * HARMONICS[:, None] + self._spacing(fault, rate) * sides).astype(int)
        at = at.clip(0, self.size - 1)
        hz = float(rate * spectra.bin_hz)
        # No line may far outweigh the first, or one line of another family would carry this one.
        lead = at[int(self.hidden[at[0, 0]]), 0]
        first = depths[lead]
        beside = slice(int(lead * (1 - SLIP)), int(lead * (1 + SLIP)) + CELL)
        found = np.minimum(depths[at], 1.25 * first) * (depths[at] > first / 10)
        found *= (surprises[at] * (found > 0))[:, 0].sum() > SURE_FAMILY
        clear = (found > 0) & (surprises[at] > CLEAR)
        depth = float(np.linalg.norm(found[:, 0]))
        clear_lines = int(clear[:, 0].sum())
        if len(sides) > 1 and clear[:2, 1:3].all(axis=1).any():  # A pair of sidebands.
            clear_lines += 1
        if self.taken[at[1:, 0]].any():  # A harmonic may be lost under the first fault's.
            clear_lines += 1

        second = self.taken.any()
        depth_needed = float(self._depth_needed(view, rate, others))
        clear_lines_needed = 3 if depth >= DEEP else 4
        # A sound bearing does nothing at the balls' rate, and slip blurs their harmonics most.
        if fault == "ball" and spectra.whitened[view] and not second:
            depth_needed *= 0.8
            clear_lines_needed -= 1

        if not depth:
            doubt = "absent, or under the named fault's" if second else "not above the noise"
        elif depth < depth_needed:
            doubt = "too shallow to tell from those of a sound bearing"
        elif clear_lines < clear_lines_needed:
            doubt = "too few to come from impacts"
        elif spectra.power[view, beside].max() > (2.5 * first) ** 2:
            doubt = "only the skirt of a stronger line"
        elif fault == "cage" and not second and self._has_hump(view):
            fault = "ball"
            doubt = ""
        elif fault == "cage" and self._share(depths, rate * np.arange(1, 11), first / 4) < 0.7:
            doubt = "too smooth for impacts, and a damaged ball may leave them too"
        elif self._is_overtone(fault, depths, rate, first):
            doubt = "part of a slower series"
        elif min(abs(hz / 100 - 1), abs(hz / 120 - 1)) < 0.001:
            doubt = "at twice the mains frequency"
        else:
            doubt = ""

        rise_db = 10 * np.log10(1 + depths[at] ** 2 / spectra.floor[view, at])
        measures = np.stack([at * spectra.bin_hz, depths[at], rise_db], axis=-1).tolist()
        lines = [
            Line(h + 1, int(sides[s]), *measures[h][s]) for h, s in np.argwhere(found).tolist()
        ]
        expected = getattr(self.orders, fault) * self.shaft * spectra.bin_hz
        # Of two faults that fit the same lines, prefer the nearer; and one that should have
        # sidebands must show them.
        prior = np.exp(-(((hz / expected - 1) / (3 * SLIP)) ** 2) / 2) * 0.85 ** (len(sides) > 1)
        score = float(prior * np.sqrt(surprises[at[found > 0]].sum()))
        return Evidence(
            fault=fault,
            doubt=doubt,
            expected_hz=expected,
            found_hz=hz,
            depth=depth,
            depth_needed=depth_needed,
            clear_lines=clear_lines,
            clear_lines_needed=clear_lines_needed,
            band=spectra.bands[view],
            whitened=bool(spectra.whitened[view]),
            lines=lines,
            score=score,
            view=view,
        )

    def _depth_needed(self, view: int, rate: float, others: NDArray) -> float:
        """The more lines a family leaves unexplained, the deeper it must be."""
        most = DEEP if self.spectra.whitened[view] else BEATING
        if self.taken.any():  # A second fault gets no allowance.
            return most
        least = np.clip(1.5 * self.deepest[others].max(initial=0), FAINT, DEEP)
        if self.spectra.whitened[view]:
            return least
        # In a short recording the other lines merge into the floor, so any peak nearby counts.
        near = np.s_[int(rate / 2) : int(rate * 5 / 2)]
        peak = self.spectra.power[view, near][(others & ~self.hidden)[near]].max(initial=0) ** 0.5
        return np.clip(4 * max(peak, self.sure[view, others].max(initial=0)), least, most)

    def _share(self, depths: NDArray, rates: NDArray, least: float) -> float:
        """The share of `rates` that have a line deeper than `least`."""
        return float(np.mean(depths[np.rint(rates).astype(int).clip(0, self.size - 1)] > least))

    def _is_overtone(self, fault: str, depths: NDArray, rate: float, first: float) -> bool:
        """Whether something slower, such as the cage or another shaft, has `rate` as a harmonic."""
        slowest = max(int(rate / (self.orders.cage * self.shaft)) + 2, 4)
        return any(
            self._share(depths, rate / m * np.r_[1:m, m + 1 : 2 * m], first / 2.5) > 0.6
            for m in range(3 if fault == "ball" else 2, slowest)
        )

    def _has_hump(self, view: int) -> bool:
        """Whether the spectrum swells around the balls' rate.

        A ball's axis wanders, so its flaw may strike too irregularly to leave a line. The bursts
        still come and go with the cage, and the blurred line shows that a ball is their source.
        """
        spectra = self.spectra
        whole = spectra.whole_view
        rows = [whole, whole + view % whole]  # the whole spectrum and this band, both whitened
        centres = self.orders.ball * self.shaft * np.array([[0.65], [1], [1.35]])
        at = np.rint(centres + self.orders.cage * self.shaft * np.linspace(-1, 1, 500)).astype(int)
        floor = spectra.floor[rows][:, at.clip(0)]
        power = np.where(self.hidden[at.clip(0)], floor, spectra.power[rows][:, at.clip(0)])
        below, hump, above = np.moveaxis(np.stack([floor, power]).mean(axis=-1), -1, 0)
        cells = 2 * self.orders.cage * self.shaft / CELL * spectra.blocks
        return bool(
            (hump > max(1.4, 1 + 5 / cells**0.5) * np.sqrt(below * above)).all(axis=0).any()
        )
