"""The one rule for writing: a command replaces only what it wrote itself, and never an input.

A single file is known by its content. A folder keeps a list of the files that were written into
it, with their hashes, so a file that has been edited since is the user's.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from bearingdx.errors import UserError

WRITTEN_LIST = ".bearingdx-written.json"
MOST_NAMED = 3  # files named in a refusal


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that a reader, a crash or a full disk never leaves part of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_file(path: Path, *, is_ours: Callable[[Path], bool], inputs: Iterable[Path] = ()) -> None:
    """Refuse a name for an output file unless it is free, or holds an earlier output of its kind.

    Parameters
    ----------
    is_ours : callable
        Says whether an existing file is an output of this kind.
    inputs : paths
        The files that the command reads.
    """
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a file name.")
    if not path.absolute().parent.is_dir():
        raise UserError(f"The folder of {path} does not exist. Make it, or choose another.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is one of this command's inputs. Choose another name.")
    if not is_ours(path):
        raise UserError(f"{path} exists, and this command did not write it. Choose another name.")


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse an output folder in which any of these files is the user's own, or has been edited."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give a folder.")
    written = _written(folder)
    taken = [
        name
        for name in names
        if os.path.lexists(folder / name) and not _is_unchanged(folder / name, written.get(name))
    ]
    if taken:
        listed = ", ".join(taken[:MOST_NAMED])
        if len(taken) > MOST_NAMED:
            listed += f" and {len(taken) - MOST_NAMED} more"
        raise UserError(
            f"{folder} holds {listed}, which this command did not write or which changed since. "
            "Nothing was replaced. Choose another folder, or move them away."
        )


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Write files into a folder, by their paths within it, or else refuse and write none."""
    check_folder(folder, files)
    written = _written(folder)
    try:
        for name, content in files.items():
            write_whole(folder / name, content)
            written[name] = hashlib.sha256(content).hexdigest()
    finally:
        write_whole(folder / WRITTEN_LIST, json.dumps(written, indent=0).encode())


def _written(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / WRITTEN_LIST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _is_unchanged(path: Path, sha256: str | None) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256
