"""The table of recordings as a CSV file: a built-in set's manifest, or a user's recordings.csv."""

import csv
import io
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bearingdx.data.dataset import UNKNOWN_ORDERS, State
from bearingdx.data.download import Remote
from bearingdx.errors import UserError
from bearingdx.signal.geometry import BEARINGS, Orders

Row = dict[str, str]

OTHER_NAMES = {
    "file": ("path", "filename", "file_name", "source_file"),
    "recording_id": ("recording",),
    "bearing_id": ("bearing",),
    "native_label": ("label", "class"),
    "fault_type": ("fault",),
    "fs": ("fs_hz", "sample_rate", "sample_rate_hz"),
    "speed_rpm": ("rpm",),
}
COLUMN_CALLED = {other: name for name, others in OTHER_NAMES.items() for other in others}
NUMBERS = ("fs", "speed_rpm", "load", "bpfi", "bpfo", "bsf", "ftf")
# The words of the bearing-datasets package, and ours.
FAULT_CALLED = {
    "normal": "healthy",
    "inner": "inner_race",
    "outer": "outer_race",
    "rolling_element": "ball",
}
NOT_GIVEN = ("", "unknown", "n/a", "na", "nan", "-")


def column_name(heading: str) -> str:
    """The table's name for a column, however a person has spelt it.

    Examples
    --------
    >>> column_name(" Speed (RPM)"), column_name("Bearing")
    ('speed_rpm', 'bearing_id')
    """
    name = _plain(heading)
    return COLUMN_CALLED.get(name, name)


def read_rows(path: Path) -> list[Row]:
    """The rows of a table, without their empty cells. Each has a ``file``."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    for delimiter in ",;\t|":
        lines = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
        for number, cells in enumerate(lines, 1):
            names = [column_name(cell) for cell in cells]
            if "file" in names or "recording_id" in names:
                return _rows_below(path, names, lines[number:], number + 1)
    raise UserError(f"{path} has no column called file. Add one, with each recording's path.")


def state_of(row: Mapping[str, str]) -> State:
    """The state that a row describes. It needs a ``native_label`` or a ``fault_type``."""
    label = row.get("native_label") or row["fault_type"]
    fault = _plain(row.get("fault_type", label))
    known = BEARINGS.get(row.get("bearing_model", ""))
    orders = known.orders if known else UNKNOWN_ORDERS
    held_apart = {"file", "native_label", "fault_type", "bearing_id", *NUMBERS}
    numbers = {name: _number(name, row[name]) for name in NUMBERS if name in row}
    return State(
        label,
        FAULT_CALLED.get(fault, fault),
        load=numbers.get("load", 0),
        rpm=numbers.get("speed_rpm", 0),
        bearing=row.get("bearing_id", ""),
        fs=numbers.get("fs", 0),
        orders=Orders(
            inner=numbers.get("bpfi", orders.inner),
            outer=numbers.get("bpfo", orders.outer),
            ball=2 * numbers["bsf"] if "bsf" in numbers else orders.ball,
            cage=numbers.get("ftf", orders.cage),
        ),
        columns={name: cell for name, cell in row.items() if name not in held_apart},
    )


def manifest(module_file: str, url: str, **shared: str | float) -> tuple[State, ...]:
    """The states of a built-in set, from the CSV file that has its module's name.

    Parameters
    ----------
    module_file : str
        The reader's ``__file__``. Its stem is also the set's folder among the data.
    url : str
        Where a file is, with ``{}`` for its row's ``address``, or else for its ``file``.
    **shared
        Columns that are the same in every row.

    Returns
    -------
    tuple of State
        Rows that differ only in ``file``, ``address`` and ``sha256`` are one state.
    """
    path = Path(module_file).with_suffix(".csv")
    files: dict[State, list[Remote]] = {}
    for row in read_rows(path):
        address = url.format(row.pop("address", row["file"]))
        file = Remote(f"{path.stem}/{row['file']}", address, row.pop("sha256"))
        state = state_of({name: str(value) for name, value in shared.items()} | row)
        files.setdefault(state, []).append(file)
    return tuple(replace(state, files=tuple(own)) for state, own in files.items())


def _plain(words: str) -> str:
    return re.sub(r"[^\w+]+", "_", words.lower()).strip("_")


def _rows_below(path: Path, names: list[str], lines: list[list[str]], first: int) -> list[Row]:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise UserError(f"{path} has two columns for {min(twice)}. Remove or rename one.")
    rows = []
    spelling: dict[tuple[str, str], str] = {}
    for number, line in enumerate(lines, first):
        cells = [" ".join(cell.split()) for cell in line]
        if not any(cells) or cells[0].startswith("#") or list(map(column_name, cells)) == names:
            continue
        row = {
            name: cell
            for name, cell in zip(names, cells, strict=False)
            if name and cell.lower() not in NOT_GIVEN
        }
        try:
            if any(cells[len(names) :]):
                raise UserError("it has more cells than the header. Quote any that holds a comma.")
            if "file" not in row and "recording_id" not in row:
                raise UserError("it names no file. Name one, or remove the row.")
            for name, cell in row.items():
                if name in NUMBERS:
                    _number(name, cell)
                # Taken for two, one bearing would be on both sides of a split.
                elif (other := spelling.setdefault((name, cell.casefold()), cell)) != cell:
                    raise UserError(
                        f"its {name} is {cell!r}, but {other!r} above. Spell it one way."
                    )
        except UserError as error:
            raise UserError(f"{path}, row {number}: {error}") from None
        rows.append(row if "file" in row else {"file": row["recording_id"]} | row)
    return rows


def _number(column: str, cell: str) -> float:
    """A whole number where it is one. A comma or a point may mark the decimals."""
    may_group_thousands = {"fs": ".,", "speed_rpm": ".,", "load": ","}.get(column, "")
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", cell)
    if grouped and grouped[1] in may_group_thousands:
        raise UserError(
            f"its {column}, {cell!r}, could be read in two ways. Write it with no thousands mark, "
            "or with another number of decimals."
        )
    try:
        value = float(cell.replace(",", ".").replace(" ", ""))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (value < 0 and column != "load"):
        raise UserError(f"its {column} is {cell!r}. Write a plain positive number, with no unit.")
    return int(value) if value.is_integer() else value
