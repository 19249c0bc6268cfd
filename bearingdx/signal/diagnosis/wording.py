"""From the cases to a verdict, and one sentence on why."""

from bearingdx.signal.diagnosis.evidence import Evidence
from bearingdx.signal.diagnosis.explanations import Explanation
from bearingdx.signal.diagnosis.search import PARTS, Search

TURNS_TO_CLEAR = 20  # to say "none"
UNSURE_SPEED = "No fault shows, but the speed is not certain. Give it, if you know it."
NO_SPEED = "The signal shows no speed, and no series of impacts. Give the speed, if you know it."


def counted(n: int, noun: str) -> str:
    """A number with its noun: "1 sideband", "2 sidebands"."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def of_a_fault(case: Evidence, search: Search) -> str:
    """Why a part is named."""
    if case.by_cage:
        return (
            f"Bursts come and go with the cage, at {case.found_hz:.1f} Hz, as those of a damaged "
            "rolling element do."
        )
    lines = counted(case.harmonics, "harmonic")
    if case.sidebands:
        lines += f" and {counted(case.sidebands, 'sideband')}"
    if search.orders:
        return f"Impacts repeat at the {PARTS[case.fault]}'s rate, {_rate(case)}, with {lines}."
    sign = "Sidebands one shaft speed apart" if case.fault == "inner" else "Its rate and sidebands"
    return (
        f"Impacts repeat at {_order(case, search)}, with {lines}. {sign} point to an "
        f"{PARTS[case.fault]}; check that against the bearing's geometry."
    )


def of_a_rival(rival: Explanation, is_given: bool) -> str:
    """Why another speed leaves the verdict open."""
    source = f"a damaged {PARTS[rival.fault]}'s" if rival.fault else "the shaft's own"
    speed = f"{60 * rival.shaft_hz:.0f} rpm"
    if is_given:
        return (
            f"Another speed explains the lines better: at {speed} they would be {source}. "
            "Check the speed and the geometry, and try again."
        )
    return f"The speed is not certain: at {speed} the lines would be {source}. Give the speed."


def of_gaps(hz: float) -> str:
    """Why a logger's gaps leave the verdict open."""
    return (
        f"The signal is cut off {hz:.1f} times a second, which would leave the same lines. "
        "Check the logger, and record again."
    )


def without_a_fault(
    cases: list[Evidence], search: Search, turns: float, is_given: bool
) -> tuple[str, str]:
    """The verdict "none" or "unclear", and why."""
    doubted = [case for case in cases if case.is_suspected]
    if doubted:
        case = doubted[0]
        place = _order(case, search)
        if search.orders:
            place = f"the {PARTS[case.fault]}'s rate, {_rate(case)}"
        doubt = case.doubt
        if case.score < case.score_needed:
            doubt += f": they score {case.score:.2f}, where {case.score_needed:.2f} is needed"
        return "unclear", f"There are lines at {place}, but they are {doubt}."
    if stray_hz := search.stray_hz():
        return "unclear", (
            f"Something repeats at {stray_hz:.1f} Hz, which is not the shaft's, and names no part. "
            "Check the speed and the geometry, and what else the machine contains."
        )
    if buried := search.buried():
        part = PARTS[buried[0]]
        return "unclear", f"The {part}'s rate cannot be told from a strong shaft harmonic."
    if not is_given and search.stands_out(1):
        return "unclear", (
            f"Something repeats at {search.shaft_hz:.1f} Hz. It may be the shaft, or a damaged "
            "race on a slower one. Give the speed."
        )
    if turns < TURNS_TO_CLEAR:
        return "unclear", f"No fault shows, but {turns:.0f} turns are too few to rule one out."
    where = "at any of this bearing's rates" if search.orders else "other than the shaft's"
    return "none", f"No series of impacts {where} stands out."


def _rate(case: Evidence) -> str:
    expected_hz = case.expected_hz
    if case.by_cage:
        return f"by the cage's lines at {case.found_hz:.1f} Hz"
    return f"{case.found_hz:.1f} Hz (expected: {expected_hz:.1f} Hz)"


def _order(case: Evidence, search: Search) -> str:
    return f"{case.found_hz:.1f} Hz, {case.found_hz / search.shaft_hz:.2f} times a turn"
