"""The search of all channels for each fault's lines, at one speed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bearingdx.signal.diagnosis.evidence import Evidence, weigh
from bearingdx.signal.diagnosis.families import SURE, Family, Lines, families
from bearingdx.signal.diagnosis.scorer import Scorer
from bearingdx.signal.diagnosis.shaft import SLIP, SPEED_ERROR, Shaft, find_shaft
from bearingdx.signal.diagnosis.spectra import CELL, Spectra, band_spectra
from bearingdx.signal.diagnosis.steady import Steadied
from bearingdx.signal.geometry import Orders

PARTS = {"inner": "inner race", "outer": "outer race", "ball": "rolling element", "cage": "cage"}
REACH = 5.6  # of the spectra, in multiples of the fastest fault's rate: five harmonics, and slack
NARROWEST = 3  # a band, likewise
DEEP = 0.25  # a line that nothing explains is worth a word from this depth
BEATING = 0.8  # and from this in a plain band, where steady tones beat against each other
SLOWEST_CAGE = 0.3  # in orders
SAME_RATE = 0.005
LEAD_NEEDED = 1.0  # in log odds, of one fault over another at the same rate
OWN_HARMONICS = 2  # that a second fault needs apart from the first one's lines


def spectra_of(channels: Sequence[Steadied], shaft_hz: float, top_order: float) -> list[Spectra]:
    """Each channel's envelope spectra, for faults that strike up to `top_order`."""
    fastest_hz = top_order * shaft_hz
    return [band_spectra(x, shaft_hz, REACH * fastest_hz, NARROWEST * fastest_hz) for x in channels]


def tolerance(shaft: Shaft) -> float:
    """How far from its expected rate a fault is sought."""
    return SLIP if shaft.is_seen else SLIP + SPEED_ERROR * 3 / 4


class Search:
    """The lines of a recording apart from the shaft's, and what the scorer makes of them."""

    def __init__(
        self, spectra: Sequence[Spectra], near_hz: float, orders: Orders | None, scorer: Scorer
    ) -> None:
        self.orders = orders
        self.scorer = scorer
        self.bin_hz = spectra[0].bin_hz
        self.shaft = find_shaft(spectra, near_hz, orders[:3] if orders else ())
        self.shaft_hz = self.shaft.rate * self.bin_hz
        self.channels = [Lines.of(one, self.shaft) for one in spectra]

    def best(self, fault: str, orders: Orders, within: float) -> Evidence:
        """The family that scores highest, in any view of any channel."""
        found: list[tuple[int, Family]] = [
            (channel, family)
            for channel, lines in enumerate(self.channels)
            for family in families(lines, fault, orders, within)
        ]
        log_odds = self.scorer.log_odds([family.features() for _, family in found])
        channel, family = found[log_odds.argmax()]
        return weigh(family, channel, log_odds.max(), self.scorer.thresholds)

    def cases(self) -> list[Evidence]:
        """The case for each fault: those that hold first, and the highest score first."""
        assert self.orders
        cases = [self.best(fault, self.orders, tolerance(self.shaft)) for fault in PARTS]
        # The cage comes last, because a damaged ball leaves lines at the cage's rate too.
        cases.sort(
            key=lambda case: (
                bool(case.doubt),
                not case.doubt and case.fault == "cage",
                -case.score,
            )
        )
        first, *others = cases
        if first.doubt:
            return cases
        for other in others:
            if not other.doubt and _is_tie(first, other):
                doubt = f"as likely from the {PARTS[first.fault]} as from the {PARTS[other.fault]}"
                return [case if case.doubt else replace(case, doubt=doubt) for case in cases]
        others = [_beside(first, other) for other in others]
        return [first, *sorted(others, key=lambda case: bool(case.doubt))]

    def stray_hz(self) -> float | None:
        """A deep line that is neither the shaft's nor a lone beat between two tones."""
        bins = np.arange(self.channels[0].size // 3)
        deepest = np.zeros(len(bins))
        for lines in self.channels:
            has_overtones = (lines.depth[:, 2 * bins] > 0) & (lines.depth[:, 3 * bins] > 0)
            has_overtones[:, : int(self.shaft.rate)] = True  # the cage's lines need none
            counts = (
                (lines.surprise[:, bins] > SURE) & has_overtones & lines.spectra.whitened[:, None]
            )
            deepest = np.maximum(deepest, (lines.depth[:, bins] * counts).max(0))
        deepest[: int(SLOWEST_CAGE * self.shaft.rate)] = 0
        return float(deepest.argmax() * self.bin_hz) if deepest.max() > DEEP else None

    def stands_out(self, harmonic: int, multiples: int = 1) -> bool:
        """Whether a harmonic of the shaft is deep, and its multiples top their neighbours."""
        for lines in self.channels:
            spectra = lines.spectra
            harmonics = harmonic * np.arange(1, multiples + 1)
            at = lines.bins((harmonics + np.array([[-1], [0], [1]])) * self.shaft.rate)
            around = lines.bins(
                at[..., None] + np.arange(-CELL, CELL + 1) * harmonics[:, None] / harmonic
            )
            below, line, above = np.moveaxis(spectra.power[:, around].max(-1), 1, 0)
            least = np.maximum.reduce(
                [SURE * spectra.floor[:, at[1]], below * (harmonic > 1), above]
            )
            is_deep = line[:, 0] > np.where(spectra.whitened, DEEP, BEATING) ** 2
            if ((line > least).all(1) & is_deep).any():
                return True
        return False

    def buried(self) -> list[str]:
        """The faults whose rate lies on a shaft harmonic that stands out, and so may be theirs."""
        orders = self.orders._asdict().items() if self.orders else ()
        return [
            fault
            for fault, order in orders
            if abs(round(order) / order - 1) < tolerance(self.shaft)
            and self.stands_out(round(order), 2)
        ]


def _is_tie(first: Evidence, other: Evidence) -> bool:
    def log_odds(case: Evidence) -> float:
        return np.log(case.score / max(1 - case.score, 1e-12))

    same_rate = abs(other.found_hz / first.found_hz - 1) < SAME_RATE and other.fault != "cage"
    return same_rate and log_odds(first) - log_odds(other) < LEAD_NEEDED


def _beside(first: Evidence, other: Evidence) -> Evidence:
    """A second fault holds only on lines of its own."""
    bin_hz = first.family.lines.spectra.bin_hz
    harmonics = [round(line.hz / bin_hz) for line in other.lines if not line.sideband]
    n_own = np.count_nonzero(~first.family.covered[harmonics])
    is_balls_cage = (first.fault, other.fault) == ("ball", "cage")
    is_own = n_own >= OWN_HARMONICS and not first.family.covered[harmonics[0]]
    if not other.doubt and (not is_own or is_balls_cage or other.by_cage):
        return replace(other, doubt=f"explained by the {PARTS[first.fault]}")
    return other
