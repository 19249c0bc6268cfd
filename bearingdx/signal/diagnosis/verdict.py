"""Name the damaged part of a bearing from one recording, its speed and its geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_rate, check_signal, normalise
from bearingdx.signal.diagnosis.families import FAINT, Evidence, Search
from bearingdx.signal.diagnosis.spectra import Spectra, band_spectra
from bearingdx.signal.envelope import EnvelopeSpectrum
from bearingdx.signal.geometry import Bearing, Orders

PARTS = {"inner": "inner race", "outer": "outer race", "ball": "rolling element", "cage": "cage"}
MIN_TURNS = 8  # of the shaft, to analyse at all
TURNS_TO_CLEAR = 20  # to say "none"


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A verdict and its grounds.

    Attributes
    ----------
    verdict : {"inner", "outer", "ball", "cage", "none", "unclear"}
    reason : str
        One sentence on why.
    also : tuple of str
        Further faults that hold on lines of their own.
    rpm : float
        The shaft speed used, in turns per minute.
    rpm_measured : bool
        Whether it was found in the signal, and not taken as stated.
    orders : Orders
        The bearing's strikes per shaft turn.
    evidence : tuple of Evidence
        The best case for each of the four faults, the named ones first.
    """

    verdict: str
    reason: str
    also: tuple[str, ...]
    rpm: float
    rpm_measured: bool
    orders: Orders = field(repr=False)
    evidence: tuple[Evidence, ...] = field(repr=False)
    spectra: Spectra = field(repr=False)

    def envelope_spectrum(self, case: Evidence) -> EnvelopeSpectrum:
        """The spectrum in which a case's lines were found.

        Parameters
        ----------
        case : Evidence
            One of `evidence`. If it has no lines, the band is the whole, pre-whitened signal.

        Returns
        -------
        EnvelopeSpectrum
            Modulation depths, as shares of the band's mean power.
        """
        depths = np.sqrt(self.spectra.power[case.view if case.lines else self.spectra.whole_view])
        return EnvelopeSpectrum(np.arange(len(depths)) * self.spectra.bin_hz, depths)

    def as_dict(self) -> dict[str, Any]:
        """Everything but the spectra.

        Returns
        -------
        dict
            Plain values, as ``bearingdx diagnose --json`` prints them.
        """
        evidence = [
            {k: v for k, v in vars(case).items() if k not in ("band", "score", "view")}
            | {"band_hz": [case.band.low_hz, case.band.high_hz]}
            | {"by_cage": case.by_cage, "lines": [line._asdict() for line in case.lines]}
            for case in self.evidence
        ]
        plain = {k: v for k, v in vars(self).items() if k != "spectra"}
        return plain | {"orders": self.orders._asdict(), "evidence": evidence}


def diagnose(x: ArrayLike, fs: float, rpm: float, bearing: Bearing | Sequence[float]) -> Diagnosis:
    """Find which part of a bearing is damaged, without training.

    Parameters
    ----------
    x : array, shape (n_samples,)
        Vibration at a steady speed, in any unit.
    fs : float
        Sample rate, in Hz.
    rpm : float
        Shaft speed in turns per minute, to within 3%.
    bearing : Bearing, or orders
        The geometry, or strikes per turn: (inner, outer) or (inner, outer, ball, cage).

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> from bearingdx.data.simulator import Machine, simulate
    >>> pump = Machine(rpm=1480)
    >>> found = diagnose(simulate("inner", 3, pump, rng=0), pump.fs, 1500, pump.bearing)
    >>> found.verdict, round(found.rpm, -1)
    ('inner', 1480.0)
    """
    x = check_signal(x)
    fs = check_rate(fs)
    orders = as_orders(bearing)
    if x.ndim != 1:
        raise UserError(f"Diagnose one channel at a time; this signal's shape is {x.shape}.")
    if not 0 < rpm < np.inf:
        raise UserError(f"The shaft speed must be a positive number of rpm, not {rpm}.")
    turns = len(x) / fs * rpm / 60
    fastest_hz = max(orders) * rpm / 60
    if turns < MIN_TURNS:
        raise UserError(
            f"{len(x) / fs:.3g} s at {rpm:g} rpm is {turns:.2g} turns of the shaft, and "
            f"{MIN_TURNS} are needed. Check the sample rate and the speed, or record for longer."
        )
    if fs < 6 * fastest_hz:
        raise UserError(
            f"At {rpm:g} rpm a fault strikes up to {fastest_hz:.0f} times a second, too fast for "
            f"{fs:g} samples a second. Check both, or record at {6 * fastest_hz:.0f} Hz or more."
        )
    spectra = band_spectra(normalise(x)[0], fs, rpm / 60, 5.6 * fastest_hz, 3 * fastest_hz)
    search = Search(spectra, rpm / 60, orders)
    named, rest = _name_faults(search)
    verdict, reason = _conclude(search, named, rest, turns)
    also = tuple(case.fault for case in named[1:] if verdict in PARTS)
    rpm = search.shaft * spectra.bin_hz * 60
    return Diagnosis(verdict, reason, also, rpm, search.measured, orders, (*named, *rest), spectra)


def as_orders(bearing: Bearing | Sequence[float]) -> Orders:
    """A bearing's four orders, checked.

    Parameters
    ----------
    bearing : Bearing, or orders
        The geometry, or strikes per shaft turn: (inner, outer) or (inner, outer, ball, cage). The
        races' two fix the cage's, and the ball's at a contact angle of zero.

    Returns
    -------
    Orders
        Strikes per shaft turn.
    """
    if isinstance(bearing, Bearing):
        return bearing.orders
    given = [float(order) for order in bearing]
    if len(given) > 1 and given[0] < given[1]:
        raise UserError("The inner race's order is the larger one. Give it first.")
    if len(given) == 2 and given[0] > given[1] > 0:
        ratio = (given[0] - given[1]) / sum(given)
        given += [(1 - ratio**2) / ratio, (1 - ratio) / 2]
    if len(given) != 4 or not (np.isfinite(given).all() and min(given[:3]) > 1 > given[3] > 0.1):
        raise UserError(
            f"{', '.join(map(str, bearing))} are not a bearing's orders. Give strikes per shaft "
            "turn as INNER,OUTER or INNER,OUTER,BALL,CAGE, such as 5.42,3.58,4.71,0.40."
        )
    return Orders(*given)


def counted(n: int, noun: str) -> str:
    """A number with its noun: "1 sideband", "2 sidebands"."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def _name_faults(search: Search) -> tuple[list[Evidence], list[Evidence]]:
    """The faults that hold, clearest first, and the other cases, deepest first."""
    named: list[Evidence] = []
    while True:
        done = [case.fault for case in named]
        rest = {fault: search.best(fault) for fault in PARTS if fault not in done}
        # The cage comes last, because a damaged ball leaves lines at the cage's rate too.
        holding = [case for fault, case in rest.items() if fault != "cage" and not case.doubt]
        holding = holding or [case for case in rest.values() if not case.doubt]
        holding.sort(key=lambda case: -case.score)
        if not holding:
            return named, sorted(rest.values(), key=lambda case: -case.depth)
        best, *rivals = holding
        for rival in rivals:
            same_rate = abs(rival.found_hz / best.found_hz - 1) < 0.005
            if not named and same_rate and rival.score > 0.95 * best.score:
                doubt = f"as likely from the {PARTS[best.fault]} as from the {PARTS[rival.fault]}"
                rest |= {case.fault: replace(case, doubt=doubt) for case in (best, rival)}
                return [], sorted(rest.values(), key=lambda case: -case.depth)
        named.append(best)
        search.explain(best)


def _conclude(
    search: Search, named: list[Evidence], rest: list[Evidence], turns: float
) -> tuple[str, str]:
    case = (named + rest)[0]
    part = PARTS[case.fault]
    rate = f"{case.found_hz:.1f} Hz (expected: {case.expected_hz:.1f} Hz)"
    if case.lines and (rpm := search.rival_rpm(case)):
        return "unclear", (
            f"Something repeats at {case.found_hz:.1f} Hz, but the shaft seems to turn at "
            f"{rpm:.0f} rpm, far from the stated speed. Check the speed and try again."
        )
    if named and case.by_cage:
        return "ball", (
            f"Bursts come and go with the cage, at {case.found_hz:.1f} Hz, and the strikes within "
            f"them scatter around the rolling elements' rate of {case.expected_hz:.1f} Hz."
        )
    if named:
        lines = counted(case.harmonics, "harmonic")
        if case.sidebands:
            lines += f" and {counted(case.sidebands, 'sideband')}"
        return case.fault, f"Impacts repeat at the {part}'s rate, {rate}, with {lines}."
    if case.depth > FAINT / 2:
        doubt = case.doubt
        if case.depth < case.depth_needed:
            doubt += f": {case.depth:.1%} deep, where this band needs {case.depth_needed:.1%}"
        return "unclear", f"There are lines at the {part}'s rate, {rate}, but they are {doubt}."
    if stray_hz := search.stray_hz():
        return "unclear", (
            f"Something repeats at {stray_hz:.1f} Hz, which fits neither this bearing nor the "
            "shaft. Check the speed and the geometry, and what else the machine contains."
        )
    if buried := [PARTS[fault] for fault in PARTS if search.is_buried(fault)]:
        return "unclear", f"The {buried[0]}'s rate cannot be told from a strong shaft harmonic."
    if turns < TURNS_TO_CLEAR:
        return "unclear", f"No fault shows, but {turns:.0f} turns are too few to rule one out."
    return "none", "No series of impacts at any of this bearing's rates stands out."
