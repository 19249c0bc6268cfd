"""Read a table of text, once its layout is known, with pandas."""

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bearingdx.data.files import labels, limits
from bearingdx.data.files.axes import signals
from bearingdx.data.files.channel import Channel, filled_length
from bearingdx.data.files.layout import (
    ADVICE,
    SEPARATORS,
    SIDE_ROWS,
    STAMP,
    Layout,
    NoTableError,
    find_layout,
    find_separator,
    is_value,
    settings,
    split,
)
from bearingdx.data.files.limits import MAX_CHANNELS, check_width
from bearingdx.errors import UserError, is_out_of_memory

HEAD_LINES = 1000
SAMPLE_LINES = 16
SMALL_TABLE = 32  # rows; with fewer, labels or a great width mark a table of results
MAX_EMPTY_START = 64  # rows; an oscilloscope may start with times that have no sample
HALF_A_DAY_S = 43_200
TAIL_BYTES = 4096  # enough to hold a footer
PLAIN_NUMBER = re.compile(r"[-+\d.,eE]*")

Mask = NDArray[np.bool_]


def _seconds(stamps: "pd.Series[str]") -> "pd.Series[float]":
    """Seconds since the first stamp. Only ISO dates are read, as others are ambiguous."""
    if re.match(r"\d{4}-[^,M]*$", str(stamps.iloc[0])):
        moments = pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce")
        return (moments - moments.min()).dt.total_seconds()
    parts = stamps.str.replace(",", ".").str.extract(STAMP).astype(float).to_numpy()
    seconds = parts @ [3600.0, 60.0, 1.0]
    return pd.Series((seconds - seconds[0]) % HALF_A_DAY_S)  # noon and midnight are no step back


def _frame(file: TextIO, layout: Layout) -> pd.DataFrame:
    for _ in range(layout.start):
        file.readline()
    try:
        return pd.read_csv(
            file,
            sep=r"\s+" if layout.sep == " " else layout.sep,
            decimal=layout.decimal or ".",
            names=range(len(layout.names)),
            skipinitialspace=True,
            skip_blank_lines=False,  # so that a row's index gives its line
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if is_out_of_memory(error):
            raise
        cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + layout.start), str(error))
        cause = cause.rpartition("error: ")[2].strip()
        raise UserError(f"its rows do not line up ({cause}). Correct that line.") from error


def _numbers(cells: "pd.Series[str]", decimal: str) -> "pd.Series[float]":
    """A column that pandas left as text, with NaN wherever a cell is no number."""
    numbers = pd.to_numeric(cells, errors="coerce") if decimal == "." else np.nan * cells.isna()
    marks = str.maketrans(",.\u2212", ".,-") if decimal == "," else str.maketrans("\u2212", "-")
    rest = cells[numbers.isna()].dropna().str.translate(marks)
    rest = rest.str.replace(r"(?<=\d)(?:[\s']|,(?=.*\.))(?=\d{3})", "", regex=True)
    return numbers.astype(float).fillna(pd.to_numeric(rest, errors="coerce"))


def _sort_columns(frame: pd.DataFrame, layout: Layout) -> tuple[list[int], list[int]]:
    """The columns that may hold samples, and those that hold a few settings beside them."""
    spare = {i: filled_length(frame[i].notna().to_numpy()) for i in frame if i not in layout.marks}
    beside = [i for i, length in spare.items() if 0 < length <= SIDE_ROWS]
    long = [i for i in frame if i in layout.marks or spare[i] > SIDE_ROWS]
    # An empty channel still counts, so that the indexes of those after it stay as they look.
    empty = [i for i, length in spare.items() if not length and layout.names[i] and i < long[-1]]
    return sorted(long + empty), beside


def _column(cells: "pd.Series[str]", i: int, layout: Layout) -> Channel | None:
    """A column as numbers, with NaN where there are none; None if it is a column of words."""
    name = layout.names[i] or f"column {i}"
    if cells.dtype.kind in "fiu":
        return Channel(name, cells.to_numpy(float))
    written = cells.to_numpy(object)
    if i in layout.stamped:
        return Channel(name, _seconds(cells).to_numpy(float), unit="s", cells=written)
    if i in layout.marks or is_value(str(written[0])):
        decimal = layout.marks.get(i) or layout.decimal or "."
        numbers = _numbers(cells.astype(str).where(cells.notna()), decimal)
        return Channel(name, numbers.to_numpy(float), cells=written)
    return None


def _filled(column: Channel) -> Mask:
    """The cells that hold anything, be it no number."""
    return ~np.isnan(column.values) if column.cells is None else pd.notna(column.cells)


def _footer(column: Channel) -> int:
    """The row at which words below the table, such as "Total", start."""
    if column.cells is not None:
        for row in range(filled_length(~np.isnan(column.values)), len(column.cells)):
            if pd.notna(column.cells[row]) and not is_value(str(column.cells[row]).strip()):
                return row
    return len(column.values)


def _data_rows(columns: dict[int, Channel], filled: dict[int, Mask], layout: Layout) -> Mask:
    """The rows that hold samples: not empty ones, a footer, or those before a channel starts."""
    used = np.logical_or.reduce(list(filled.values()))
    used[_footer(columns[min(layout.marks)]) :] = False
    first = max(int(np.argmax(filled[i])) for i in layout.marks)
    if first <= MAX_EMPTY_START:
        used[:first] = False
    return used


def _head(opener: Callable[[], TextIO]) -> tuple[list[str], list[str]]:
    """The first lines, and a sample of the later ones among them, which are taken to be data."""
    with opener() as file:
        head = [file.readline(2**16) for _ in range(HEAD_LINES)]  # a very long line comes in parts
    head = list(filter(None, head))
    if any("\0" in line for line in head[:5]):
        raise UserError(
            "it is neither UTF-8 text nor a known format. Save it as CSV (UTF-8), or give it the "
            "extension of its format: .xlsx, .mat, .npy, .wav, .tdms, .uff or .lvm."
        )
    lines = [line for line in head if line.strip(SEPARATORS + '\n"')]
    sample = lines[len(lines) // 2 :: len(lines) // (2 * SAMPLE_LINES) + 1]
    if not sample:
        raise NoTableError("it is empty. Export the recording again.")
    return head, sample


def _table(opener: Callable[[], TextIO], row_word: str) -> list[Channel]:
    head, sample = _head(opener)
    sep = find_separator(sample, head)
    if len(split(max(sample, key=len), sep)) > MAX_CHANNELS:  # each channel is a row
        with opener() as file:
            long = list(islice(filter(str.strip, file), MAX_CHANNELS + 1))
        check_width(len(long))
        return read_rows(zip_longest(*(split(x, sep) for x in long), fillvalue=""), "column")

    layout = find_layout(head, sample, sep)
    with opener() as file:
        frame = _frame(file, layout)

    wanted, beside = _sort_columns(frame, layout)
    columns = {i: column for i in wanted if (column := _column(frame[i], i, layout))}
    filled = {i: _filled(column) for i, column in columns.items()}
    used = _data_rows(columns, filled, layout)
    if len(layout.names) == 1 and not used[: filled_length(used)].all():
        with opener() as file:  # pandas writes a lone NaN as "", which is no empty row
            lines_below = enumerate(islice(file, layout.start, None))
            used[[row for row, line in lines_below if line.startswith('""')]] = True
    kept = np.flatnonzero(used)

    about = settings(head, layout, beside)
    rates = labels.stated_rates(about, layout.decimal)
    for i, column in columns.items():
        end = filled_length(filled[i]) or len(used)  # a channel may end before the others
        rows = slice(end) if len(kept) == len(used) else kept[kept < end]
        column.values = column.values[rows]
        column.cells = None if column.cells is None else column.cells[rows]
        column.rates = rates
        column.place = lambda index: f"{row_word} {layout.start + kept[index] + 1}"
    found = signals(list(columns.values()), labels.axis_unit(about))
    labelled = bool(beside) or len(columns) < len(wanted)
    if len(kept) < 2 or (len(kept) < SMALL_TABLE and (labelled or len(found) > len(kept))):
        raise NoTableError(f"it is a table of {len(kept)} row(s), not a time signal.{ADVICE}")
    return found


def _memory_needed(path: Path, sample: list[str], sep: str) -> float:
    """The bytes that reading a table would take, by the kinds of cell in some of its lines."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - TAIL_BYTES, 0))
        tail = file.read().decode(errors="replace").splitlines()[1:]
    rows = [split(line, sep) for line in [*sample, *tail]]
    is_wide = len(rows[0]) > MAX_CHANNELS
    per_row = 0
    for cells in zip_longest(*rows, fillvalue=""):
        if any(map(STAMP.fullmatch, cells)):
            per_row += limits.PER_TIME_STAMP
        elif is_wide or not all(map(PLAIN_NUMBER.fullmatch, cells)):
            per_row += limits.PER_WORD
        else:
            per_row += limits.PER_NUMBER
    return per_row * size / float(np.mean([len(line) for line in sample]))


def read_text(path: Path) -> list[Channel]:
    """The signal columns of a CSV or text file."""
    opener = partial(path.open, encoding="utf-8-sig", errors="replace")
    if path.stat().st_size * limits.PER_WORD > limits.MAX_MEMORY:  # a smaller one always fits
        head, sample = _head(opener)
        limits.check_memory(_memory_needed(path, sample, find_separator(sample, head)))
    return _table(opener, "line")


def read_rows(rows: Iterable[Iterable[object]], row_word: str) -> list[Channel]:
    """The signal columns of a grid of cells, by the rules for text."""
    lines = (";".join([str(x).replace(";", ",").removesuffix(".0") for x in row]) for row in rows)
    text = "\n".join(line.replace("\n", " ").replace('"', "'") + ";" for line in lines)
    return _table(lambda: io.StringIO(text), row_word)
