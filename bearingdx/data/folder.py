"""A user's own data set: a folder of recordings, with classes by sub-folder or by a table."""

import hashlib
import re
import warnings
from collections import Counter
from pathlib import Path

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.files import read
from bearingdx.data.table import Row, read_rows, state_of
from bearingdx.data.windows import common_rate
from bearingdx.errors import UserError

TABLE = "recordings.csv"
HIDDEN = (".", "__", "~$")
# What editors, instruments and people leave beside recordings.
NOT_A_RECORDING = re.compile(
    r"\.(db|ini|md|json|ya?ml|html|pdf|docx?|png|jpe?g|zip|py|ipynb|m|tdms_index|safetensors|onnx)",
    re.IGNORECASE,
)
# A file so named is passed over only if it cannot be read as a recording.
MAY_BE_PROSE = re.compile(
    r"(readme|licen[cs]e|notes?)(?![a-z])[^.\d]*(\.(txt|rst|rtf|odt|csv|xlsx))?", re.IGNORECASE
)


def folder_dataset(
    path: str | Path, fs: float | None = None, channel: str | int | None = None
) -> Dataset:
    """Read every recording under `path`. Its class is its top sub-folder, unless a table says."""
    path = Path(path)
    found: dict[State, list[Recording]] = {}
    seen: dict[bytes, Recording] = {}
    rows = _rows(path)
    n_channels = Counter(row["file"] for _, row in rows)
    for state, row in rows:
        file = path / row["file"]
        try:
            signal = read(file, fs=state.fs or fs, channel=row.get("channel", channel))
        except UserError:
            if MAY_BE_PROSE.fullmatch(file.name):
                continue
            raise
        if not state.label:
            raise UserError(f"{file} has no class. Give it one in {TABLE}, or move it away.")
        for note in signal.notes:
            warnings.warn(f"{file}: {note}", stacklevel=2)
        name = row["file"] if n_channels[row["file"]] == 1 else f"{row['file']}:{signal.channel}"
        cells = {"channel": signal.channel, "recording_id": row.get("recording_id", row["file"])}
        one = state.recording(signal.samples, signal.fs, name, simulated=False, **cells)
        twin = seen.setdefault(hashlib.sha256(one.samples.data).digest(), one)
        if twin.label != one.label:
            raise UserError(
                f"{twin.name} and {one.name} hold the same samples under two classes. "
                "Remove the one that is misfiled."
            )
        found.setdefault(state, []).append(one)
    _check_classes(path, {state.label for state in found}, [row for _, row in rows])
    units = {state.columns["load_unit"] for state in found if "load_unit" in state.columns}
    return Dataset(
        name=str(path),
        title=f"the folder {path.resolve().name}",
        fs=common_rate([one.fs for recordings in found.values() for one in recordings]),
        states=tuple(found),
        read=lambda state, _: found[state],
        load_unit=units.pop() if len(units) == 1 else "",
    )


def _names_class(row: Row) -> bool:
    return "native_label" in row or "fault_type" in row


def _rows(path: Path) -> list[tuple[State, Row]]:
    """A state and a row for each signal. A state has no label if nothing gives it a class."""
    table = next((file for file in path.iterdir() if file.name.lower() == TABLE), None)
    files = [
        file.relative_to(path)
        for file in sorted(path.rglob("*"))
        if not (file.is_dir() or file == table or NOT_A_RECORDING.fullmatch(file.suffix))
    ]
    files = [file for file in files if not any(part.startswith(HIDDEN) for part in file.parts)]
    listed = _rows_by_file(table, files) if table else {}
    by_table = any(_names_class(row) for rows in listed.values() for row in rows)
    found = []
    for file in files:
        in_sub_folder = len(file.parts) > 1
        label = file.parts[0] if in_sub_folder and not by_table else ""
        if file in listed:
            for row in listed[file]:
                state = state_of(row if _names_class(row) else row | {"fault_type": label})
                found.append((state, row | {"file": file.as_posix()}))
        elif in_sub_folder or by_table:
            state = state_of({"fault_type": label}) if table else State(label, label)
            found.append((state, {"file": file.as_posix()}))
    return found


def _rows_by_file(table: Path, files: list[Path]) -> dict[Path, list[Row]]:
    """A row names a file by its path or the end of it, with or without the extension."""
    called: dict[str, set[Path]] = {}
    for file in files:
        for parts in (table.parent.absolute() / file).parts, file.with_suffix("").parts:
            for first in range(len(parts)):
                called.setdefault(Path(*parts[first:]).as_posix().casefold(), set()).add(file)
    listed: dict[Path, list[Row]] = {}
    for row in read_rows(table):
        name = Path(row["file"].replace("\\", "/"))
        matches = sorted(called.get(name.as_posix().casefold(), ()))
        if not matches:
            raise UserError(f"{table} lists {name}, which is not in the folder. Correct that row.")
        if len(matches) > 1 and name not in matches:
            raise UserError(f"{table} lists {name}, which may be {matches[0]} or {matches[1]}.")
        rows = listed.setdefault(name if name in matches else matches[0], [])
        if any(other.get("channel") == row.get("channel") for other in rows):
            raise UserError(f"{table} lists {name} twice. Remove one row, or give two channels.")
        rows.append(row)
    return listed


def _check_classes(path: Path, labels: set[str], rows: list[Row]) -> None:
    for folder in sorted(path.iterdir()) if not any(map(_names_class, rows)) else ():
        if folder.is_dir() and not folder.name.startswith(HIDDEN) and folder.name not in labels:
            raise UserError(f"{folder} holds no recording. Add some, or remove the folder.")
    if len(labels) < 2:
        raise UserError(
            f"{path} has {len(labels)} class(es). Training needs at least two sub-folders, one per "
            f"class, such as healthy/ and outer_race/, or a {TABLE} that gives each file's class."
        )
