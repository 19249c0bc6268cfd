"""Dates in the names of files, where they can be read in one way only."""

import re
from calendar import month_abbr, month_name
from datetime import datetime
from typing import NamedTuple

_STAMP = re.compile(
    r"""(?<!\d) (?P<year>(?:19|20)\d\d) (?P<mark>\D?) (?P<month>\d\d) (?P=mark) (?P<day>\d\d)
    (?: \D? (?! (?:19|20)\d\d \D? \d\d \D? \d\d )  # A second date is no time of day,
        (?P<hour>[01]\d|2[0-3]) \D? (?P<minute>[0-5]\d) (?: \D? (?P<second>[0-5]\d) )?
        (?!rpm|hz)  # and nor is 1450rpm.
    )? (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_MONTH = f"(?:{'|'.join(month_name[1:] + month_abbr[1:])})"
# After a day and a month, a year may end a date, as in 12-02-2004-10-30.
_DAY_AND_MONTH = re.compile(
    rf"(?<!\d)(?:\d\d?[\W_]\d\d?|\d\d?[\W_]?{_MONTH}|{_MONTH}[\W_]?\d\d?)[\W_]{{0,2}}$",
    re.IGNORECASE,
)


class Dated(NamedTuple):
    """The time in a name, and the rest of the name."""

    time: datetime
    rest: str


def read_date(name: str) -> Dated | None:
    """The one date, year first, that a name holds, with its time of day if that follows.

    A folder may repeat the day: ``2026-03-01/2026-03-01T0600.wav``.

    Examples
    --------
    >>> read_date("pump_2026-03-01T0600.wav")
    Dated(time=datetime.datetime(2026, 3, 1, 6, 0), rest='pump_.wav')
    >>> read_date("12-02-2004-10-30.wav") is None
    True
    """
    stamps = list(_STAMP.finditer(name))
    if stamps and _DAY_AND_MONTH.search(name[: stamps[0].start()]):
        return None
    times = []
    for stamp in stamps:
        year, _, month, day, hour, minute, second = stamp.groups("0")
        try:
            times.append(
                datetime(int(year), int(month), int(day), int(hour), int(minute), int(second))
            )
        except ValueError:  # The digits are no date, but perhaps a serial number.
            continue
    if len({time.date() for time in times}) != 1:
        return None
    return Dated(max(times), _STAMP.sub("", name))
