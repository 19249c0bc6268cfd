"""Find how a table of text is laid out: its separator, decimal marks, header and settings."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np

from bearingdx.data.files.labels import seconds_in
from bearingdx.errors import UserError

SEPARATORS = ";\t|, "
SIDE_ROWS = 64  # an oscilloscope may write this many rows of settings beside its samples
HEADER_ROWS = 12  # numbers are settings if a header follows within this many rows
ADVICE = " Export the waveform, one channel per column."

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(\.\d{3})+,\d+|([\s']\d{3})+([.,]\d+)?)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
STAMP = re.compile(
    r"(?:\d[\w ./-]*[ T])?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)(?:Z| ?[-+][\d:]+| [AP]M)?"
)
_MISSING = re.compile(r"[-+]?(nan|inf\w*|n/?a|null|none|#n/a|#[A-Z/0]+[!?]|\(\d\S*\)|\d\S*-)", re.I)
_UNIT = re.compile(r"[\[(].*[\])]|m?[gv]|volts?|m?m/s.*|pa|k?hz|units?|-", re.I)


class NoTableError(UserError):
    """Text in which there is no column of numbers."""


@dataclass(frozen=True)
class Layout:
    """What the first lines of a table show."""

    sep: str
    start: int  # the index of the first line of data
    names: list[str]  # of every column; blank where there is none
    marks: dict[int, str]  # the columns of values, each with its decimal mark if it has one
    stamped: list[int]  # the columns of clock times

    @property
    def decimal(self) -> str:
        """The table's decimal mark, or nothing if it holds whole numbers."""
        return next((mark for mark in ".," if mark in self.marks.values()), "")


def split(line: str, sep: str) -> list[str]:
    """The cells of a line."""
    if sep == " ":  # a unit in brackets stays with its name
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [\[(]\S*[\])])?', line)]
    cells = next(csv.reader([line], delimiter=sep, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(sep)]


def is_value(cell: str) -> bool:
    """Whether a cell is meant as data, even if it is broken."""
    return any(kind.fullmatch(cell) for kind in (_NUMBER, STAMP, _MISSING, _GROUPED))


def find_separator(sample: list[str], head: list[str]) -> str:
    """The separator that leaves the most characters inside numbers."""

    def score(sep: str) -> int:
        cells = [cell for line in sample[::3] for cell in split(line[:300], sep)]
        if sep == " " and any(map(str.isalpha, cells)):
            return 1  # spaces between words separate columns only if nothing else does
        return sum(len(x) for x in cells if _NUMBER.fullmatch(x) or STAMP.fullmatch(x))

    pair = re.compile(r"[-+]?\d+,[-+]?\d+")
    if not all(pair.fullmatch(line.strip()) for line in sample):
        present = [sep for sep in SEPARATORS if any(sep in line for line in sample)]
        return max([*present, ";"], key=score)
    # "12,5" is one number with a decimal comma, or two whole numbers.
    first = next(i for i, line in enumerate(head) if pair.fullmatch(line.strip()))
    body = "".join(head[first:])
    header = "".join(head[:first]).strip().rpartition("\n")[2]
    if re.search(r",0\d|-0,", body):
        return ";"
    wholes = [int(line.partition(",")[0]) for line in sample]
    if ",-" in body or "," in header or (np.diff(wholes) > 0).all():
        return ","
    if header:
        return ";"
    raise UserError(
        f"{head[first].strip()!r} on line {first + 1} may be one number with a decimal comma, or "
        "two columns. Add a first line that names each column."
    )


def _is_numbering(cells: list[str], below: list[str], sep: str) -> bool:
    """Whether a row is the header 0, 1, ... that pandas writes over columns without names."""
    if cells != [str(n) for n in range(len(cells))]:
        return False
    firsts = [split(line, sep)[0].replace(",", ".") for line in below]
    numbers = [float(cell) for cell in firsts if re.fullmatch(r"-?\d+\.?\d*(e[-+]?\d+)?", cell)]
    if len(numbers) < 2:
        return len(cells) > 1
    if len(cells) == 1 and sep not in below[0]:  # a lone 0 is a sample if it is like the others
        has_wholes = any(re.fullmatch(r"-?\d+", cell) for cell in firsts)
        return not (has_wholes and min(numbers) <= 0 <= max(numbers))
    return not 0 < 1.9 * numbers[0] < numbers[1] < 2.1 * numbers[0]  # times from 0 go on evenly


def _first_row(head: list[str], sep: str, numeric: list[int]) -> int:
    """Where the data starts. A damaged first row is data, so that it is refused and not skipped."""

    def filled(line: str) -> list[str]:
        row = split(line, sep)
        return [row[i] for i in numeric if i < len(row) and row[i]]

    def is_header(line: str) -> bool:
        cells = filled(line)
        return len(cells) == len(numeric) and sep in line and not any(map(is_value, cells))

    for i, cells in enumerate(map(filled, head)):
        alone = len(numeric) == 1 or sep not in head[i]  # a date on a line of its own is a title
        values = [x for x in cells if is_value(x) and not (alone and STAMP.fullmatch(x))]
        if not values or not (is_value(cells[0]) or re.fullmatch(r"\w* ?-?\d+[.,]\d+", cells[0])):
            continue
        if i == 0 and not all(map(is_value, cells)):  # a title such as "1797 rpm"
            continue
        if _is_numbering(cells, head[i + 1 : i + 100], sep):
            continue
        if not any(map(is_header, head[i + 1 : min(i + HEADER_ROWS, len(head) - 3)])):
            return i
    raise NoTableError("it holds no column of numbers, so no time signal." + ADVICE)


def _names(above: list[str], sep: str, width: int, last: int) -> list[str]:
    """Column names from the row above the data, or from two rows if that one holds units."""
    rows = [split(line.lstrip("#%"), sep) for line in above if line.strip(SEPARATORS + "\n-=")]
    rows = [row + [""] * width for row in rows[-2:] if last < len(row) and not any(row[width:])]
    names = rows[-1][:width] if rows else [""] * width
    has_units = any(_UNIT.fullmatch(cell) or seconds_in(cell) for cell in names)
    if len(rows) < 2 or not has_units:
        return names
    if any(_NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in rows[0]):  # a setting
        return names
    units = (f" ({unit.strip('[]()')})" if unit else "" for unit in names)
    return [(name + unit).strip() for name, unit in zip(rows[0], units, strict=False)]


def _decimal(cells: tuple[str, ...], doubted: bool = False) -> str:
    """The decimal mark of a column, if it has one, unless it could be separating thousands."""
    marked = [cell for cell in cells if ("," in cell or "." in cell) and ":" not in cell]
    if (
        marked
        and (doubted or len(marked) < len(cells) - 1)
        and all(map(_THOUSANDS.fullmatch, marked))
    ):
        raise UserError(
            f"{marked[0]!r} is written unlike other numbers, so its mark may separate thousands "
            "or decimals. Save it without thousands separators."
        )
    marks = [cell[max(cell.rfind(","), cell.rfind("."))] for cell in marked]
    return max(".,", key=marks.count) if marks else ""


def find_layout(head: list[str], sample: list[str], sep: str) -> Layout:
    """The layout of a table, from its first lines and a sample of its rows of data."""
    rows = [split(line, sep) for line in sample]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    by_column = list(zip_longest(*rows, fillvalue=""))[:width]
    numeric = [i for i, cells in enumerate(by_column) if 3 * sum(map(is_value, cells)) > len(rows)]
    start = _first_row(head, sep, numeric)
    marks = {i: _decimal(by_column[i]) for i in numeric}
    if {",", "."} <= set(marks.values()):
        marks = {i: _decimal(by_column[i], doubted=True) for i in numeric}
    if sep == "," and not any(marks.values()) and re.search(r",0\d+[,\n]", "".join(sample)):
        raise UserError("commas mark both its columns and its decimals. Save it with semicolons.")
    top = head[start : start + 1]
    if sep != " ":  # a header may name an empty last column
        top += head[:start][-1:]
    width = max(width, *(len(split(line, sep)) for line in top))
    stamped = [i for i in numeric if any(map(STAMP.fullmatch, by_column[i]))]
    return Layout(sep, start, _names(head[:start], sep, width, numeric[-1]), marks, stamped)


def settings(head: list[str], layout: Layout, beside: list[int]) -> str:
    """The text above the samples, and in the columns `beside` them, with tabs between cells."""
    sep = layout.sep
    if sep == " ":
        return "".join(head[: layout.start])
    rows = [split(line, sep) for line in head[: layout.start]]
    for keys, values in list(pairwise(rows)):  # a row of keys may stand over a row of values
        if not any(map(is_value, keys)):
            rows += map(list, zip(keys, values, strict=False))
    if beside:
        for line in head[layout.start : layout.start + SIDE_ROWS]:
            rows.append([cell for i, cell in enumerate(split(line, sep)) if i in beside])
    text = "\n".join("\t".join(row) for row in rows)
    if sep == ",":  # the comma in "Rate: 102,400 Hz" separates no columns
        return re.sub(r"[:=] *\d+(\t\d+)+", lambda number: number[0].replace("\t", ","), text)
    return text
