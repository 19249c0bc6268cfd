"""Since when a series has been in alarm, and how fast it worsens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FEWEST_FOR_A_TREND = 3
STEADY_DB = 1.5  # a change since the onset that is smaller than this is no trend


class Trend(NamedTuple):
    """The last unbroken run of alarms.

    Attributes
    ----------
    onset : str
        The date of its first recording, or else that one's name.
    recordings : int
        How many it has.
    direction : {"rising", "steady", "falling", None}
        Of the level over the baseline's. None with fewer than three recordings.
    slope_db : float or None
        Its median slope, in dB for each `per`.
    per : {"day", "recording"}
    """

    onset: str
    recordings: int
    direction: str | None
    slope_db: float | None
    per: str


def trend_of(
    onset: str, times: Sequence[float], rises_db: Sequence[float | None], per: str
) -> Trend:
    """The trend of some alarms, by the median of the slopes between them (Theil and Sen)."""
    known = [(t, db) for t, db in zip(times, rises_db, strict=True) if db is not None]
    if len({t for t, _ in known}) < FEWEST_FOR_A_TREND:
        return Trend(onset, len(times), None, None, per)
    from scipy.stats import theilslopes

    x, y = np.transpose(known)
    slope = float(theilslopes(y, x).slope)
    direction = "rising" if slope > 0 else "falling"
    if abs(slope) * np.ptp(x) < STEADY_DB:
        direction = "steady"
    return Trend(onset, len(times), direction, slope, per)
