"""The three scales at which a chapter runs."""

from typing import Any, TypeVar

from bearingdx.errors import check_choice
from bearingdx.experiment.spec import Spec

PROFILES = ("smoke", "book", "paper")
SMOKE_STEPS = 2
SMOKE_BATCH_SIZE = 4
SMOKE_WINDOW = 2048  # at most, unless features are made of it: those may need its whole length
SMOKE_OPTIONS: dict[str, dict[str, Any]] = {"csst_net": {"size": 32}, "forest": {"trees": 10}}
T = TypeVar("T")


def by_profile(profile: str, *, book: T, paper: T, smoke: T | None = None) -> T:
    """The value that a chapter uses under a profile, such as its number of seeds.

    Parameters
    ----------
    profile : {"smoke", "book", "paper"}
    book, paper
        The value under each.
    smoke : optional
        By default, that under "book": a smoke test shrinks the runs themselves.

    Returns
    -------
    One of those three.
    """
    check_choice("profile", profile, PROFILES)
    return {"smoke": book if smoke is None else smoke, "book": book, "paper": paper}[profile]


def under_profile(spec: Spec, profile: str) -> Spec:
    """The spec that really runs: under "smoke", two small steps on a little simulated data."""
    check_choice("profile", profile, PROFILES)
    if profile != "smoke":
        return spec
    return _shrunk(spec, spec.window if spec.features else min(spec.window, SMOKE_WINDOW))


def _shrunk(spec: Spec, window: int) -> Spec:
    smaller = SMOKE_OPTIONS.get(spec.model, {}) if isinstance(spec.model, str) else {}
    return spec.but(
        stand_in=True,
        window=window,
        hop=window,
        max_samples=None,
        options={**spec.options, **smaller},
        epochs=SMOKE_STEPS,
        steps=SMOKE_STEPS,
        batch_size=SMOKE_BATCH_SIZE,
        fresh_noise=True,  # so that only the windows trained on are made
        pretrained=_shrunk(spec.pretrained, window) if spec.pretrained else None,
    )
