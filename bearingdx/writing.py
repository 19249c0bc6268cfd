"""The one rule for writing: a command replaces only what it wrote itself, and never an input.

A single file is known by its content. A folder keeps a list of the files that each command wrote
into it, with their hashes, so a file that has been edited since is the user's.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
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


def files_in(folder: Path) -> dict[str, bytes]:
    """What a command has made in a scratch folder, in the form that `OutputFolder.write` takes."""
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != WRITTEN_LIST]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@dataclass(frozen=True)
class OutputFolder:
    """A folder that a command writes into, and that may hold the user's files too.

    Attributes
    ----------
    path : Path
    command : str
        Files that another command wrote count as the user's.
    patterns : sequence of str
        Glob patterns for the files that it may write, so that it can refuse before long work.
    is_ours : callable, optional
        Recognises its earlier output in a folder with no list, as version 0.1 left them.
    """

    path: Path
    command: str
    patterns: Sequence[str] = ()
    is_ours: Callable[[Path], bool] | None = None

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuse if a file that fits the patterns, or has one of these names, is the user's."""
        _check_can_hold_files(self.path)
        in_the_way = self._existing(names)
        taken = sorted(in_the_way - self._own(in_the_way).keys())
        if taken:
            listed = ", ".join(taken[:MOST_NAMED])
            if len(taken) > MOST_NAMED:
                listed += f" and {len(taken) - MOST_NAMED} more"
            raise UserError(
                f"{self.path} already holds {listed}, which `bearingdx {self.command}` did not "
                "write, or which changed since. Nothing was replaced. Choose another folder, or "
                "move them away."
            )

    def write(self, files: Mapping[str, bytes], *, outdates: Sequence[str] = ("*",)) -> None:
        """Write files by their paths within the folder, or else refuse and write none.

        Parameters
        ----------
        outdates : sequence of str
            Patterns for the command's own earlier files that go, if they are not written again.
        """
        self.check(files)
        for folder in {(self.path / name).parent for name in files}:
            _check_can_hold_files(folder)
        own = self._own(self._existing(files))
        try:
            for name, content in files.items():
                write_whole(self.path / name, content)
                own[name] = _sha256(self.path / name)
            for name in own.keys() - files.keys():
                if any(fnmatch(name, pattern) for pattern in outdates):
                    (self.path / name).unlink()
                    del own[name]
        finally:
            lists = self._lists() | {self.command: own}
            write_whole(self.path / WRITTEN_LIST, json.dumps(lists, indent=1).encode())

    def _existing(self, names: Iterable[str]) -> set[str]:
        found = {name for name in names if os.path.lexists(self.path / name)}
        for pattern in self.patterns:
            found |= {path.relative_to(self.path).as_posix() for path in self.path.glob(pattern)}
        return found

    def _own(self, candidates: Iterable[str]) -> dict[str, str]:
        """The hash of each file that this command wrote, and that has not changed since."""
        lists = self._lists()
        if self.is_ours and not lists:
            files = [name for name in candidates if (self.path / name).is_file()]
            return {
                name: _sha256(self.path / name) for name in files if self.is_ours(self.path / name)
            }
        return {
            name: sha256
            for name, sha256 in lists.get(self.command, {}).items()
            if _is_file_in(self.path, name) and _sha256(self.path / name) == sha256
        }

    def _lists(self) -> dict[str, dict[str, str]]:
        """By command. A damaged list claims nothing, so it can cost no file."""
        try:
            lists = json.loads((self.path / WRITTEN_LIST).read_bytes())
            return {command: dict(files) for command, files in lists.items()}
        except (FileNotFoundError, ValueError, TypeError, AttributeError):
            return {}


def _check_can_hold_files(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, where a folder is needed. Choose another folder.")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"You may not write to {nearest}. Choose another folder.")


def _is_file_in(folder: Path, name: str) -> bool:
    path = folder / name
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
