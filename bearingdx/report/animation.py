"""A turning bearing, as an SVG that needs no script."""

from bearingdx.errors import check_choice
from bearingdx.report.theme import BLUE, GREY, ORANGE, RED
from bearingdx.signal.geometry import Bearing

_STYLE = (
    "<style>@keyframes bdx-turn{to{rotate:1turn}}@keyframes bdx-strike{45%,to{opacity:0}}"
    "@keyframes bdx-load{35%,65%{opacity:.15}}"
    ".bdx-bearing:has(:checked) svg *{animation-play-state:paused!important}"
    "@media(prefers-reduced-motion){.bdx-bearing svg *{animation:none!important}}</style>"
)


def turning_bearing(bearing: Bearing, fault: str, turn_s: float = 6.0) -> str:
    """A turning bearing, with a flash at each impact.

    Every part moves at the rate that `Bearing.orders` gives, and the flash has a clock of its own,
    so the two stay in step only because those rates are right.

    Parameters
    ----------
    bearing : Bearing
        The geometry.
    fault : {"inner", "outer", "ball"}
        The part that has the spall.
    turn_s : float
        The time that one turn of the shaft takes on the screen, in seconds.

    Returns
    -------
    str
        HTML for `Chapter.figure`.
    """
    check_choice("fault", fault, ("inner", "outer", "ball"))
    orders = bearing.orders
    radius = 100 * bearing.ball / bearing.pitch  # of a ball, where the pitch circle's is 100

    def moving(name: str, order: float, parts: str) -> str:
        way = "reverse" if order < 0 else "normal"
        timing = f"{turn_s / abs(order):.6f}s linear infinite {way}"
        return f'<g style="animation:bdx-{name} {timing}">{parts}</g>'

    def ring(middle: float, colour: str) -> str:
        return f'<circle r="{middle:.1f}" fill="none" stroke="{colour}" stroke-width="18"/>'

    def spall(part: str, y: float) -> str:
        if part != fault:
            return ""
        flash = f'<circle cy="{y:.1f}" r="19" fill="{ORANGE}" opacity=".85"/>'
        flash = moving("strike", getattr(orders, part), flash)
        if part != "outer":  # the spall is carried in and out of the load zone
            flash = moving("load", 1 if part == "inner" else orders.cage, flash)
        return f'{flash}<circle cy="{y:.1f}" r="5.5" fill="{RED}"/>'

    ball = (
        f'<circle r="{radius:.1f}" fill="#b9c2cc"/><path d="M0 0V{radius:.1f}" stroke="#4b5561"/>'
    )
    balls = ""
    for i in range(bearing.n_elements):
        marked = ball + spall("ball", radius) if i == 0 else ball
        place = f"rotate({360 * i / bearing.n_elements:.2f}) translate(0 100)"
        balls += f'<g transform="{place}">{moving("turn", -orders.ball / 2, marked)}</g>'
    cage = f'<circle r="100" fill="none" stroke="{GREY}" stroke-dasharray="5 4"/>{balls}'
    shaft = f'<circle r="{82 - radius:.1f}" fill="{BLUE}" opacity=".2"/>{ring(91 - radius, BLUE)}'
    shaft += f'<path d="M0 0V{82 - radius:.1f}" stroke="{BLUE}" stroke-width="4"/>'
    return (
        f'<div class="bdx-bearing" style="text-align:center">{_STYLE}'
        '<svg viewBox="-155 -150 310 322" style="width:100%;max-width:290px" role="img" '
        f'aria-label="A turning bearing of {bearing.n_elements} balls, with a spall: {fault}">'
        f"{ring(109 + radius, GREY)}{moving('turn', orders.cage, cage)}"
        f"{moving('turn', 1, shaft + spall('inner', 100 - radius))}{spall('outer', 100 + radius)}"
        '<text y="167" text-anchor="middle" fill="currentColor" font-size="14">↓ load</text>'
        '</svg><br><label><input type="checkbox"> Pause</label></div>'
    )
