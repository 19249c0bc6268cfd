"""What a file says in words: which axis is time, in what unit, and the rate among its settings."""

import re
from functools import lru_cache

# A number without a unit is read as seconds or hertz only where that gives a vibration rate.
LOWEST_BARE_HZ = 99.0
HIGHEST_BARE_HZ = 1e7

_TIME_WORDS = {"time", "timestamp", "elapsed", "tout", "zeit", "temps", "tiempo", "tempo", "时间"}
_SECOND = r"[-_ .]?(?:s|secs?|second[esi]*|sek(?:unden?)?|segundos?|秒)"
_SECONDS_IN = {
    rf"(?:m|mill?i|毫){_SECOND}": 1e-3,
    rf"(?:u|µ|μ|mi[ck]ro|微){_SECOND}": 1e-6,
    rf"(?:n|nano|纳){_SECOND}": 1e-9,
    rf"(?:p|pico){_SECOND}": 1e-12,
    _SECOND: 1.0,
    r"min(?:s|ute[sn]?)?": 60.0,
    r"h|hrs?|hours?": 3600.0,
    r"days?": 86_400.0,
}
_HERTZ = r"[- ]?(?:hz|hertz|sps|(?:sa?|samples?|1)?(?:/| per )s(?:ec(?:ond)?)?)"
_HERTZ_IN = {
    rf"(?:k|kilo)(?:{_HERTZ})?": 1e3,
    rf"(?:m|mega){_HERTZ}": 1e6,
    rf"(?:g|giga){_HERTZ}": 1e9,
    _HERTZ: 1.0,
}
_BRACKETED = re.compile(r"[\[(]\s*(?!\d*[\])])(?:in )?(.*?)\.?\s*[\])]")
_FACTOR = re.compile(r"(?<![a-wyz\d])(?:10+(?!\d)|0\.\d|1e-?\d|\d+[munµ]?s\b)", re.I)  # "x10 us"
_FREQUENCY = re.compile(r"freq|hz|\b(?:cpm|orders?)\b|^f$")
_POSITION = re.compile(r"\b(?:angle|deg(?:rees?)?|rad|rev(?:olution)?s?|turns?|distance)\b")

_RATE_KEY = (
    r"sampl[a-z]*[ _]?(?:rate|freq[a-z]*)|scan[ _]?rate|abtast(?:rate|frequenz)|s_?rate|odr"
    r"|采样频?率|(?-i:[Ff]s|sr)"
)
_STEP_KEY = (
    r"sampl[a-z]*[ _]?(?:interval|period)|t(?:ime)?[ _]?(?:interval|step)|delta[ _]?[tx]|dt"
    r"|(?:[tx]|time)[ _]?inc(?:rement)?|^increment|hresolution"
)
_SETTING = re.compile(
    rf"(?<![a-z])(?:(?P<rate>{_RATE_KEY})|{_STEP_KEY})(?![a-z])"
    r"(?P<before>[^\d\t\n:=]{0,24})[ \t:=]*(?:CH\d: *)?"
    r"(?<![-.])(?P<number>\d+(?:[.,']\d+|[ \xa0\u202f]\d{3}(?=[\d ]*hz))*(?:e[-+]?\d+)?)"
    r"(?=(?:[ ,;\"]*(?=\d)|\.?[ \t(\[]*)(?P<after>[^\t\n,;)\]]*))",
    re.IGNORECASE | re.MULTILINE,
)
_AXIS_UNIT = re.compile(r"(?<![a-z])(?:horizontal|time|[xh])[ _]?units?[ \t:=]+([^\s,;]+)", re.I)


def _scale(unit: str, scales: dict[str, float]) -> float | None:
    return next((scales[form] for form in scales if re.fullmatch(form, unit, re.I)), None)


@lru_cache(maxsize=1024)
def seconds_in(unit: str) -> float | None:
    """The seconds in a unit such as ``ms`` or ``milli-seconds``; None if it is no unit of time."""
    return _scale(unit, _SECONDS_IN)


def _words(label: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", label).casefold()
    return re.findall(r"(?:[^\W\d_]|\ufffd)+", spaced)  # an unreadable µ does not leave "s"


def is_only_time(label: str) -> bool:
    """Whether a label says "time", perhaps with a unit, and nothing else."""
    words = {word for word in _words(label) if not seconds_in(word)}
    return bool(words) and words <= _TIME_WORDS


def may_be_time(label: str) -> bool:
    """Whether an axis with this label is time: by a word, by its unit, or for want of a name."""
    label = re.sub(r"^\S*\.(?=\w)", "", label)  # of a nested variable, its own name
    words = set(_words(label))
    units = set(filter(seconds_in, words))
    if words & _TIME_WORDS or (units and "/" not in label):
        return True
    return words - units in ({"t"}, {"column"}) or label.isdecimal()


def gives_unit(label: str) -> bool:
    """Whether a label gives a unit or a factor, even one that is not understood."""
    return bool(_BRACKETED.search(label) or _FACTOR.search(label))


def time_unit(label: str) -> float | None:
    """The seconds in one unit of a time axis, if its label leaves no doubt."""
    if _FACTOR.search(label):
        return None
    if bracketed := _BRACKETED.findall(label):
        return next(filter(None, map(seconds_in, bracketed)), None)
    words = _words(label)
    for before, word in zip(["", *words], words, strict=False):
        unit = seconds_in(f"{before} {word}") or seconds_in(word)
        if (
            unit == 1
            and before not in {"t", "in", *_TIME_WORDS}
            and set(words) - _TIME_WORDS != {word}
        ):
            return None  # such as "thousandths of a second", or "second sensor"
        if unit:
            return unit
    return None


def why_not_time(label: str) -> str:
    """Why values along this axis are no time signal; nothing if they may be one."""
    words = " ".join(_words(label))
    if _FREQUENCY.search(words):
        return f"it runs over {label!r}, so it is a spectrum and not a time signal"
    if _POSITION.search(words):
        return f"it runs over {label!r}, not time, so it is not a time signal"
    return ""


def round_rate(fs: float, error: float = 5e-6) -> float:
    """The roundest whole number within a relative error of a rate, or else the rate."""
    wholes = (round(fs, -zeros) for zeros in range(9, -1, -1))
    return float(next((whole for whole in wholes if abs(whole - fs) <= error * fs), fs))


def axis_unit(settings: str) -> str:
    """The unit in a setting such as ``Horizontal Units: s``, or nothing."""
    found = _AXIS_UNIT.search(settings)
    return found[1] if found else ""


def _number(text: str, decimal: str, prefixed: bool) -> float | None:
    """A setting's number; None if its mark may separate either thousands or decimals.

    ``102,400 Hz`` is read beside samples with decimal points, and ``25,600 kHz`` beside commas.
    """
    text = re.sub(r"[\s']", "", text)
    marks = re.findall("[.,]", text)
    if not marks:
        return float(text)
    mark = marks[-1]
    groups_thousands = marks.count(mark) > 1
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        groups_thousands = mark != (decimal or mark)
        if groups_thousands == prefixed or (mark == "," and not decimal):
            return None
    if groups_thousands:
        is_grouped = re.fullmatch(r"\d{1,3}(?:[.,]\d{3})+", text)
        return float(re.sub("[.,]", "", text)) if is_grouped else None
    whole, _, fraction = text.rpartition(mark)
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}")


def _setting_rate(setting: re.Match[str], decimal: str, step_unit: str) -> float | None:
    """The rate that one setting gives, unless its number or its unit is in doubt."""
    before = re.sub(r"^in ", "", setting["before"].strip(" _()[].'\"+"))
    after = re.sub(r"(?:^| +)\w+ *[:=].*", "", setting["after"]).strip(" .'\"")  # the next setting
    if after == setting["number"]:  # once for each channel
        after = ""
    unit = after or before
    scales = _HERTZ_IN if setting["rate"] else _SECONDS_IN
    if not unit and not setting["rate"]:
        unit = step_unit
    scale = (_scale(unit, scales) or _scale(unit.split()[0], scales)) if unit else 1.0
    number = _number(setting["number"], decimal, prefixed=scale != 1)
    if not scale or not number or (before and _scale(before, scales) != scale):
        return None
    fs = number * scale if setting["rate"] else round_rate(1 / (number * scale))
    # A long "time interval" may be the recording's length, whatever its unit.
    return fs if fs >= LOWEST_BARE_HZ or (unit and setting["rate"]) else None


def stated_rates(settings: str, decimal: str = ".") -> tuple[float, ...]:
    """The rates, in Hz, in lines such as ``Sample rate: 25.6 kHz`` or ``Increment<tab>8e-5``.

    `decimal` is the decimal mark of the file's samples, or nothing if they have none.
    """
    unit = axis_unit(settings)
    rates = (_setting_rate(found, decimal, unit) for found in _SETTING.finditer(settings))
    return tuple(dict.fromkeys(filter(None, rates)))


def rates_among(properties: dict[str, object]) -> tuple[float, ...]:
    """The rates, in Hz, among named values such as ``fs``, ``Tinterval`` or ``Sample Rate``."""
    lines = (
        f"{name.lower()}\t{value:.15e}" if isinstance(value, float) else f"{name.lower()}\t{value}"
        for name, value in properties.items()
    )
    return stated_rates("\n".join(lines))
