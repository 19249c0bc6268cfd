"""Name the damaged part of a bearing from its vibration, and its speed or geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_rate, check_signal
from bearingdx.signal.diagnosis import speed, wording
from bearingdx.signal.diagnosis.bearings import known_orders
from bearingdx.signal.diagnosis.evidence import Evidence
from bearingdx.signal.diagnosis.explanations import Survey
from bearingdx.signal.diagnosis.gaps import gap_rate_hz, is_harmonic
from bearingdx.signal.diagnosis.scorer import scorer_without
from bearingdx.signal.diagnosis.search import PARTS, Search, spectra_of
from bearingdx.signal.diagnosis.spectra import Spectra
from bearingdx.signal.diagnosis.steady import Steadied
from bearingdx.signal.diagnosis.unknown import cases_without_geometry
from bearingdx.signal.envelope import EnvelopeSpectrum
from bearingdx.signal.following import follow_speed
from bearingdx.signal.geometry import Bearing, Orders
from bearingdx.signal.tracking import Rotation, read_tachometer

MOST_CHANNELS = 64
# With no geometry, the spectra are made for the faster race of a large bearing, if the rate allows.
FEWEST_ORDERS = 5
MOST_ORDERS = 10


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A verdict and its grounds.

    Attributes
    ----------
    verdict : {"inner", "outer", "ball", "cage", "none", "unclear"}
    reason : str
        A sentence or two on why.
    also : tuple of str
        Further faults that hold on lines of their own.
    rpm : float or None
        The mean shaft speed, in turns per minute. None if it was not given, and is in doubt.
    rpm_measured : bool
        Whether a tachometer gave it, or the shaft's own lines show it and no other speed.
    rpm_range : (float, float) or None
        The lowest and the highest speed, if the signal was resampled by angle.
    channel : int
        The row of the signal that shows the first of `evidence` best.
    orders : Orders or None
        The bearing's strikes per shaft turn, if they are known.
    evidence : tuple of Evidence
        The best case for each of the four faults, the named ones first. With no geometry, only that
        of the clearest series, if there is one.
    """

    verdict: str
    reason: str
    also: tuple[str, ...] = ()
    rpm: float | None = None
    rpm_measured: bool = False
    rpm_range: tuple[float, float] | None = None
    channel: int = 0
    orders: Orders | None = field(default=None, repr=False)
    evidence: tuple[Evidence, ...] = field(default=(), repr=False)
    spectra: Sequence[Spectra] = field(default=(), repr=False)

    def view_of(self, case: Evidence | None) -> tuple[Spectra, int]:
        """The spectra of a case's channel, and the row of them that holds its lines.

        Parameters
        ----------
        case : Evidence or None
            One of `evidence`. Without lines, the row is that of the whole, pre-whitened signal.

        Returns
        -------
        spectra : Spectra
        row : int
        """
        spectra = self.spectra[case.channel if case else self.channel]
        return spectra, case.family.view if case and case.lines else spectra.whole_view

    def envelope_spectrum(self, case: Evidence | None = None) -> EnvelopeSpectrum:
        """The spectrum in which a case's lines were found.

        Parameters
        ----------
        case : Evidence, optional
            As for `view_of`.

        Returns
        -------
        EnvelopeSpectrum
            Modulation depths, as shares of the band's mean power.
        """
        spectra, view = self.view_of(case)
        depths = np.sqrt(spectra.power[view])
        return EnvelopeSpectrum(np.arange(len(depths)) * spectra.bin_hz, depths)

    def as_dict(self) -> dict[str, Any]:
        """Everything but the spectra.

        Returns
        -------
        dict
            Plain values, as ``bearingdx diagnose --json`` prints them.
        """
        plain = {name: value for name, value in vars(self).items() if name != "spectra"}
        plain["orders"] = self.orders._asdict() if self.orders else None
        return plain | {"evidence": [case.as_dict() for case in self.evidence]}


def diagnose(
    x: ArrayLike,
    fs: float,
    rpm: float | None = None,
    bearing: Bearing | Sequence[float] | str | None = None,
    *,
    tach: ArrayLike | Rotation | None = None,
    pulses: int = 1,
    never_met: str | None = None,
) -> Diagnosis:
    """Find which part of a bearing is damaged. It needs a speed, a tachometer or the geometry.

    Parameters
    ----------
    x : array, shape (n_samples,) or (n_channels, n_samples)
        Vibration, in any unit. Several channels give one verdict.
    fs : float
        Sample rate, in Hz.
    rpm : float, optional
        The mean shaft speed in turns per minute, to within 3%. A tachometer overrules it.
    bearing : Bearing, str, or orders; optional
        The geometry; a name in `BEARINGS`; or strikes per turn, as (inner, outer) or (inner, outer,
        ball, cage). Any other designation, such as "6309", fixes no rate, and counts as unknown.
    tach : array of shape (n_samples,), or Rotation; optional
        A tachometer's pulses, recorded beside `x`.
    pulses : int
        Its pulses for each turn.
    never_met : {"cwru", "jnu", "mfpt", "ims", "hit_sm", "adi"}, optional
        Use a scorer that was trained without this rig, to test the method on it.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> from bearingdx.data.simulator import Machine, simulate
    >>> pump = Machine(rpm=1480)
    >>> x = simulate("inner", 3, pump, rng=0)
    >>> found = diagnose(x, pump.fs, bearing="6205")
    >>> found.verdict, round(found.rpm, -1)
    ('inner', 1480.0)
    >>> diagnose(x, pump.fs, rpm=1500).verdict
    'inner'
    """
    channels = _checked(x)
    fs = check_rate(fs)
    orders = known_orders(bearing)
    scorer = scorer_without(never_met)
    duration_s = channels.shape[1] / fs
    rotation = _rotation(tach, pulses, fs, channels.shape[1])
    rpm = rotation.mean_rpm if rotation else rpm
    is_given = rpm is not None

    if rpm is None:
        check_enough_known(False, orders)
        assert orders
        wide = speed.survey_spectra(channels, fs)
        explanations = speed.possible(Survey(wide).explanations(orders), orders, fs, duration_s)
        if not explanations:
            return Diagnosis("unclear", wording.NO_SPEED, orders=orders, spectra=wide)
        rpm = 60 * explanations[0].shaft_hz
    top_order = _top_order(orders, rpm, fs, duration_s)

    followed = rotation or follow_speed(channels, fs, rpm)
    steady = [Steadied(row, fs, followed) for row in channels]
    spectra = spectra_of(steady, rpm / 60, top_order)
    search = Search(spectra, rpm / 60, orders, scorer)
    cases = search.cases() if orders else cases_without_geometry(search)
    if is_given:
        explanations = Survey(spectra).explanations(orders)
    contest = speed.Contest(explanations, search, is_given)
    verdict, reason = _conclude(cases, search, contest, channels, fs, duration_s * rpm / 60)

    # With no speed given, a series at the shaft's rate may as well be a race's.
    is_doubted = not is_given and verdict not in PARTS and search.stands_out(1)
    is_shown = contest.is_shown and not is_doubted
    if is_shown and not rotation:
        rpm = 60 * search.shaft_hz
    is_known = is_given or is_shown or verdict in PARTS  # or else it is a mere guess
    slowest, fastest = steady[0].change
    named = [case.fault for case in cases if not case.doubt and verdict == cases[0].fault]
    return Diagnosis(
        verdict=verdict,
        reason=reason,
        also=tuple(named[1:]),
        rpm=float(rpm) if is_known else None,
        rpm_measured=bool(rotation) or is_shown,
        rpm_range=(slowest * rpm, fastest * rpm) if is_known and slowest < fastest else None,
        channel=cases[0].channel if cases else 0,
        orders=orders,
        evidence=tuple(cases),
        spectra=spectra,
    )


def check_enough_known(has_speed: bool, orders: Orders | None) -> None:
    """Refuse to go on with neither a speed nor a geometry."""
    if not has_speed and not orders:
        raise UserError(
            "Give the shaft's speed (--rpm), a tachometer (--tach), or the bearing's geometry "
            "(--bearing, --geometry or --orders). A designation such as 6309 fixes no rate."
        )


def _conclude(
    cases: list[Evidence],
    search: Search,
    contest: speed.Contest,
    channels: NDArray,
    fs: float,
    turns: float,
) -> tuple[str, str]:
    if cases and not cases[0].doubt:
        case = cases[0]
        if search.orders and (rival := contest.rival(case)):
            return "unclear", wording.of_a_rival(rival, contest.is_given)
        gaps_hz = gap_rate_hz(channels[case.channel], fs)
        if gaps_hz and is_harmonic(case.found_hz, gaps_hz):
            return "unclear", wording.of_gaps(gaps_hz)
        return case.fault, wording.of_a_fault(case, search)
    rival = contest.rival()
    if rival and rival.fault:
        spectra = [lines.spectra for lines in search.channels]
        if not Search(spectra, rival.shaft_hz, search.orders, search.scorer).cases()[0].doubt:
            return "unclear", wording.of_a_rival(rival, contest.is_given)
    verdict, reason = wording.without_a_fault(cases, search, turns, contest.is_given)
    if verdict == "none" and not contest.is_given and not contest.is_shown:
        return "unclear", wording.UNSURE_SPEED
    return verdict, reason


def _checked(x: ArrayLike) -> NDArray:
    x = np.asanyarray(x)
    if x.ndim > 2 or (x.ndim == 2 and len(x) > MOST_CHANNELS):
        raise UserError(
            f"Give one row for each channel, and at most {MOST_CHANNELS}; this signal's shape is "
            f"{x.shape}. If time runs down the rows, pass x.T."
        )
    return np.atleast_2d(check_signal(x))


def _rotation(tach: Any, pulses: int, fs: float, n_samples: int) -> Rotation | None:
    if tach is None or isinstance(tach, Rotation):
        return tach
    if np.shape(tach) != (n_samples,):
        raise UserError(
            f"The tachometer's shape is {np.shape(tach)}, and the signal has {n_samples} samples. "
            "For another rate, pass read_tachometer(tach, its_fs)."
        )
    return read_tachometer(tach, fs, pulses)


def _top_order(orders: Orders | None, rpm: float, fs: float, duration_s: float) -> float:
    """The fastest fault's order. A recording that is too short or too slow for it is refused."""
    if not 0 < rpm < np.inf:
        raise UserError(f"The shaft speed must be a positive number of rpm, not {rpm}.")
    turns = duration_s * rpm / 60
    if turns < speed.MIN_TURNS:
        raise UserError(
            f"{duration_s:.3g} s at {rpm:g} rpm is {turns:.2g} turns of the shaft, and "
            f"{speed.MIN_TURNS} are needed. Check the sample rate and the speed, or record "
            "for longer."
        )
    allowed = fs / speed.SAMPLES_A_STRIKE / (rpm / 60)
    top_order = max(orders) if orders else min(max(allowed, FEWEST_ORDERS), MOST_ORDERS)
    if top_order > allowed:
        fastest_hz = top_order * rpm / 60
        raise UserError(
            f"At {rpm:g} rpm a fault strikes up to {fastest_hz:.0f} times a second, too fast for "
            f"{fs:g} samples a second. Check both, or record at "
            f"{speed.SAMPLES_A_STRIKE * fastest_hz:.0f} Hz or more."
        )
    return top_order
