"""What becomes of a sweep in which runs fail."""

import re
import warnings
from collections.abc import Sequence

from bearingdx.experiment.spec import Spec


def trials_first(specs: Sequence[Spec]) -> tuple[list[Spec], set[Spec]]:
    """The specs, led by a few that stand for all: one of each model, the middle and the last."""
    first_of_model = {spec.name: spec for spec in reversed(specs)}
    trials = {*first_of_model.values(), specs[len(specs) // 2], specs[-1]}
    return sorted(specs, key=lambda spec: spec not in trials), trials


def all_in_one_way(failed: dict[Spec, BaseException], trials: set[Spec]) -> bool:
    """Whether several trials have all failed with one error. Divergence is a matter of luck."""
    if len(trials) < 2 or not trials <= failed.keys():
        return False
    errors = [failed[spec] for spec in trials]
    return len(set(map(_way, errors))) == 1 and not isinstance(errors[0], ArithmeticError)


def warn_of(failed: dict[Spec, BaseException]) -> None:
    """One warning for each way in which runs failed."""
    alike: dict[str, list[Spec]] = {}
    for spec, error in failed.items():
        alike.setdefault(_way(error), []).append(spec)
    for first, *others in alike.values():
        message = f"{first} failed and is left out: {failed[first]!r}"
        if others:
            message += f". So did {len(others)} more."
        warnings.warn(message, RuntimeWarning, stacklevel=4)


def _way(error: BaseException) -> str:
    return re.sub(r"\d+", "", repr(error))
