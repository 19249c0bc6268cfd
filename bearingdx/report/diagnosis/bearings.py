"""A bearing as a user types it: by name, by geometry or by orders."""

from typing import Any, NamedTuple

from bearingdx.errors import UserError, check_choice
from bearingdx.signal import BEARINGS, Bearing, Orders, as_orders


class DescribedBearing(NamedTuple):
    """A bearing's orders, and how a report names it."""

    description: str
    orders: Orders


def parse_bearing(name: str | None, geometry: str | None, orders: str | None) -> DescribedBearing:
    """The bearing that exactly one of the three texts describes."""
    match name, geometry, orders:
        case str(name), None, None:
            check_choice("bearing (for any other, use --geometry)", name.upper(), BEARINGS)
            return DescribedBearing(name.upper(), BEARINGS[name.upper()].orders)
        case None, str(geometry), None:
            return _by_geometry(_numbers(geometry))
        case None, None, str(orders):
            return _by_orders(_numbers(orders))
    raise UserError(
        f"Describe the bearing in one way: --bearing ({', '.join(BEARINGS)}), "
        "--geometry N,BALL,PITCH[,ANGLE] or --orders INNER,OUTER[,BALL,CAGE]."
    )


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
