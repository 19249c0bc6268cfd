"""Records on disk: the user's own first, then the book's."""

import hashlib
import json
import subprocess
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from bearingdx.errors import UserError
from bearingdx.settings import book_root, store_dir
from bearingdx.writing import write_whole

FORMAT = 3
Record = dict[str, Any]


def folders() -> list[Path]:
    """Where records are looked for, in order."""
    return [store_dir(), book_root() / "book" / "results"]


@cache
def commit() -> str | None:
    """The checkout's commit, if this code is in one; with "-dirty" if the package is edited."""
    if not (book_root() / ".git").exists():
        return None
    git = partial(subprocess.check_output, cwd=book_root(), text=True, stderr=subprocess.DEVNULL)
    try:
        name = git(["git", "rev-parse", "--short=12", "HEAD"]).strip()
        edits = git(["git", "status", "--porcelain", "bearingdx"])
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{name}-dirty" if edits else name


def save(key: str, record: Mapping[str, Any], weights: bytes | None = None) -> Record:
    """Store a record, and return it as it will be read back."""
    if weights is not None:
        write_whole(store_dir() / f"{key}.safetensors", weights)
        record = {**record, "weights": _digest(weights)}
    body = json.dumps({"format": FORMAT, "key": key, **record}, separators=(",", ":")).encode()
    # The last field is a checksum of all before it, so damage shows even where the JSON survives.
    content = b'%s,"checksum":"%s"}\n' % (body[:-1], _digest(body[:-1]).encode())
    write_whole(store_dir() / f"{key}.json", content)
    return json.loads(content)


def find(
    key: str, is_fresh: Callable[[Record], bool], places: list[Path], *, with_weights: bool = False
) -> Record | None:
    """The first whole record of this key that is fresh. A damaged one is named and passed over."""
    for folder in places:
        try:
            record = read(folder / f"{key}.json")
            if with_weights and "weights" in record:
                load_weights(record)
        except FileNotFoundError:
            continue
        except UserError as error:
            warnings.warn(f"{error} It is ignored, and the run counts as missing.", stacklevel=2)
            continue
        if record["key"] == key and is_fresh(record):
            return record
    return None


def records_of(model: str) -> list[Record]:
    """The user's whole records of a model, the latest first."""
    paths = store_dir().glob(f"{model}-*.json")
    found = []
    for path in sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True):
        with suppress(UserError):
            found.append(read(path))
    return found


def read(path: Path) -> Record:
    """One record, checked."""
    content = path.read_bytes()
    body, _, checksum = content.rpartition(b',"checksum":"')
    if checksum.rstrip() != _digest(body).encode() + b'"}':
        raise UserError(f"The record {path} is cut off or damaged.")
    record = json.loads(content)
    if record["format"] > FORMAT:
        raise UserError(f"The record {path} was written by a newer bearingdx.")
    return record


def load_weights(record: Record) -> bytes:
    """The weights that were stored with a record."""
    for folder in folders():
        path = folder / f"{record['key']}.safetensors"
        if path.is_file() and _digest(content := path.read_bytes()) == record["weights"]:
            return content
    raise UserError(f"The weights {record['key']}.safetensors are missing or damaged.")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
