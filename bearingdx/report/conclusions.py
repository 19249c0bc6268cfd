"""A plain verdict on each conclusion that a paper draws, from the claims that it rests on."""

from collections.abc import Sequence

from bearingdx.report.claims import Claim, Finding
from bearingdx.report.verdicts import (
    HIGHER,
    INCONCLUSIVE,
    LOWER,
    NOT_COMPARABLE,
    NOT_JUDGED,
    REPRODUCED,
    TOLERANCES,
    score_in,
)

HOLDS = "holds"
IN_PART = "holds in part"
FAILS = "does not hold"
UNCHECKED = "cannot be checked"
OUTCOMES = (HOLDS, IN_PART, FAILS, UNCHECKED)


def outcome(claims: Sequence[Claim]) -> str:
    """The verdict on a conclusion.

    It holds if the reading closest to the paper bears out all that could be judged. It fails only
    if no reading bears out anything, and the closest one contradicts something.
    """
    judged = [c for c in claims if c.findings and c.verdict not in (NOT_COMPARABLE, NOT_JUDGED)]
    if judged and all(bears_out(claim, claim.findings[0]) for claim in judged):
        return HOLDS
    if any(bears_out(claim, finding) for claim in judged for finding in claim.findings):
        return IN_PART
    if any(claim.findings[0].verdict in (HIGHER, LOWER) for claim in judged):
        return FAILS
    return UNCHECKED


def turns_on_the_reading(claims: Sequence[Claim]) -> bool:
    """Whether one reading bears out a claim that another does not."""
    return any(len({bears_out(claim, f) for f in claim.findings}) > 1 for claim in claims)


def bears_out(claim: Claim, finding: Finding) -> bool:
    """Whether we found what the paper says, or a score or a lead that is better still."""
    if finding.verdict == REPRODUCED:
        return True
    score = score_in(claim.metric)
    if score is None or claim.paper.startswith(("<", ">")) or float(claim.paper) == 0:
        return False
    if score == "fpr":
        return finding.verdict == LOWER
    if finding.verdict == INCONCLUSIVE and not claim.versus:  # perhaps better, and surely no worse
        return finding.ours.low >= float(claim.paper) - TOLERANCES[score]
    return finding.verdict == HIGHER
