"""A bearing as a user types it: by name, by geometry or by orders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bearingdx.errors import UserError
from bearingdx.signal import Bearing, Orders, as_orders
from bearingdx.signal.diagnosis.bearings import known_orders, what_it_fixes


class DescribedBearing(NamedTuple):
    """A bearing's orders, if they are known, and how a report names it."""

    description: str
    orders: Orders | None


def describe(
    bearing: Bearing | Sequence[float] | str | DescribedBearing | None,
) -> DescribedBearing:
    """A bearing as `diagnose` takes it."""
    if isinstance(bearing, DescribedBearing):
        return bearing
    if bearing is None:
        return DescribedBearing("unknown, so only a race can be named", None)
    if isinstance(bearing, str):
        return _by_name(bearing.strip().upper())
    if isinstance(bearing, Bearing):
        return _by_geometry(list(vars(bearing).values()))
    return _by_orders(list(bearing))


def parse_bearing(name: str | None, geometry: str | None, orders: str | None) -> DescribedBearing:
    """The bearing that at most one of the three texts describes."""
    match name, geometry, orders:
        case _, None, None:
            return describe(name)
        case None, str(geometry), None:
            return _by_geometry(_numbers(geometry))
        case None, None, str(orders):
            return _by_orders(_numbers(orders))
    raise UserError(
        "Describe the bearing in one way: --bearing NAME, --geometry N,BALL,PITCH[,ANGLE] or "
        "--orders INNER,OUTER[,BALL,CAGE]."
    )


def _by_name(name: str) -> DescribedBearing:
    if orders := known_orders(name):
        return DescribedBearing(name, orders)
    description = (
        f"{name}, {what_it_fixes(name)}. The designation does not fix the number or the size of "
        "its elements, so its rates are sought in the signal, and only a race can be named"
    )
    return DescribedBearing(description, None)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise UserError(f"{text!r} is not numbers with commas between them.") from None


def _by_geometry(numbers: list[Any]) -> DescribedBearing:
    if len(numbers) not in (3, 4):
        raise UserError(
            "--geometry takes N,BALL,PITCH[,ANGLE], such as 9,7.94,39.04. "
            "For a name such as 6205, use --bearing."
        )
    bearing = Bearing(*numbers)
    description = (
        f"{bearing.n_elements:g} elements of diameter {bearing.ball:g} on a pitch diameter of "
        f"{bearing.pitch:g}, at {bearing.angle_deg:g}°"
    )
    return DescribedBearing(description, bearing.orders)


def _by_orders(numbers: list[float]) -> DescribedBearing:
    description = "known by its orders"
    if len(numbers) == 2:
        description += " (the last two inferred)"
    return DescribedBearing(description, as_orders(numbers))
