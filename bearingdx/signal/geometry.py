"""Bearing geometry, and the rates at which each kind of fault strikes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from bearingdx.errors import UserError


class Orders(NamedTuple):
    """One number per kind of fault: strikes per shaft turn, or per second.

    Attributes
    ----------
    inner, outer : float
        How often elements pass a point on each race (BPFI and BPFO).
    ball : float
        Twice an element's spin (2 BSF), since a flaw on it meets both races in each turn.
    cage : float
        How often the cage goes round (FTF).
    """

    inner: float
    outer: float
    ball: float
    cage: float


@dataclass(frozen=True)
class Bearing:
    """A rolling bearing whose inner race turns and whose outer race stands still.

    Parameters
    ----------
    n_elements : int
        Balls or rollers in one row.
    ball, pitch : float
        Diameter of an element, and of the circle through the elements' centres, in one unit.
    angle_deg : float
        Contact angle, in degrees.

    Examples
    --------
    >>> round(BEARINGS["6205"].frequencies_hz(1730).outer, 2)
    103.36
    """

    n_elements: int
    ball: float
    pitch: float
    angle_deg: float = 0.0

    def __post_init__(self) -> None:
        if not (self.n_elements >= 3 and float(self.n_elements).is_integer()):
            raise UserError(f"A bearing has 3 or more whole elements, not {self.n_elements}.")
        if not 0 < self.ball < self.pitch < math.inf:
            raise UserError(
                f"The ball diameter ({self.ball}) must be positive and smaller than the pitch "
                f"diameter ({self.pitch}). Give both in the same unit."
            )
        if not 0 <= self.angle_deg <= 90:
            raise UserError(f"The contact angle must be 0 to 90 degrees, not {self.angle_deg}.")

    @property
    def orders(self) -> Orders:
        """Strikes per turn of the shaft, without slip."""
        ratio = self.ball / self.pitch * math.cos(math.radians(self.angle_deg))
        cage = (1 - ratio) / 2
        return Orders(
            inner=self.n_elements * (1 - cage),
            outer=self.n_elements * cage,
            ball=self.pitch / self.ball * (1 - ratio**2),
            cage=cage,
        )

    def frequencies_hz(self, rpm: float) -> Orders:
        """Strikes per second at a shaft speed, without slip.

        Parameters
        ----------
        rpm : float
            Shaft speed, in turns per minute.

        Returns
        -------
        Orders
            Each fault's rate, in Hz.
        """
        return Orders(*(order * rpm / 60 for order in self.orders))


# Diameters in inches.
BEARINGS = {
    "6205": Bearing(9, 0.3126, 1.537),
    "6203": Bearing(8, 0.2656, 1.122),
    "ER-10K": Bearing(8, 0.3125, 1.319),
    "ER-12K": Bearing(8, 0.3125, 1.318),
    "MFPT": Bearing(8, 0.235, 1.245),
    "IMS": Bearing(16, 0.331, 2.815, 15.17),
}
