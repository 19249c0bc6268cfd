"""What is known of a bearing: its orders, or only what its designation fixes."""

import re
from collections.abc import Sequence

import numpy as np

from bearingdx.errors import UserError, check_choice
from bearingdx.signal.geometry import BEARINGS, Bearing, Orders

# The basic designation is a type, a series of dimensions, and two digits for the bore.
KINDS = {
    r"6[0234]|61?[89]|160": "a deep-groove ball bearing",
    r"7[0234]|71[89]": "an angular-contact ball bearing",
    r"[12][23]": "a self-aligning ball bearing",
    r"(?:NUP|NU|NJ|NF|N) ?(?:10|2?[23]|4)": "a cylindrical roller bearing",
    r"2(?:13|2[23]|3[0129]|4[01])": "a spherical roller bearing",
    r"3(?:0[23]|13|2[0239]|3[012])": "a tapered roller bearing",
}
SMALL_BORES_MM = (10, 12, 15, 17)  # of the codes 00 to 03; above them, five times the code


def known_orders(bearing: Bearing | Sequence[float] | str | None) -> Orders | None:
    """A bearing's orders; or None, if it is not given or only a designation is."""
    if bearing is None:
        return None
    if isinstance(bearing, str) and bearing.strip().upper() not in BEARINGS:
        what_it_fixes(bearing)
        return None
    return as_orders(bearing)


def what_it_fixes(designation: str) -> str:
    """A designation such as "6309-2RS" or "NU 210", in words.

    Examples
    --------
    >>> what_it_fixes("nu 210 ECP")
    'a cylindrical roller bearing with a bore of 50 mm'
    """
    for start, kind in KINDS.items():
        if found := re.fullmatch(
            rf"(?:{start})(\d\d)(?:[^\d,][^,]*)?", designation.strip().upper()
        ):
            code = int(found[1])
            bore_mm = SMALL_BORES_MM[code] if code < len(SMALL_BORES_MM) else 5 * code
            return f"{kind} with a bore of {bore_mm} mm"
    raise UserError(
        f"Unknown bearing {designation!r}. Give one of {', '.join(BEARINGS)}; a designation "
        "such as 6309 or NU 210; its geometry (--geometry); or only the speed."
    )


def as_orders(bearing: Bearing | Sequence[float] | str) -> Orders:
    """A bearing's four orders, checked.

    Parameters
    ----------
    bearing : Bearing, str, or orders
        The geometry; a name in `BEARINGS`; or strikes per shaft turn: (inner, outer) or (inner,
        outer, ball, cage). The races' two fix the cage's, and the ball's at a contact angle of 0.

    Returns
    -------
    Orders
        Strikes per shaft turn.
    """
    if isinstance(bearing, str):
        check_choice("bearing", bearing.strip().upper(), BEARINGS)
        return BEARINGS[bearing.strip().upper()].orders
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
