"""Find a data set's files on disk, or download them and check their hashes."""

import hashlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bearingdx.errors import MissingData
from bearingdx.settings import cache_dir, data_dir, offline

CONNECT_TIMEOUT_S = 4
READ_TIMEOUT_S = 30
REMEMBER_DEAD_HOST_S = 900
MAX_REQUESTS = 2000  # for one file in one call; some hosts cut every transfer after a few seconds
MAX_STALLS = 3  # requests in a row that bring nothing new
STALL_PAUSE_S = 0.5
BUSY_STATUSES = (429, 500, 502, 503, 504)


class Remote(NamedTuple):
    """A file's place under the data folder (``cwru/97.mat``), its address and its sha256."""

    path: str
    url: str
    sha256: str


class _InterruptedError(OSError):
    """A transfer that stopped short, and is worth another request."""


def find(file: Remote) -> Path | None:
    """The file, if it is in the data folder or the cache. It is used as it is."""
    places = (data_dir() / file.path, cache_dir() / "data" / file.path)
    return next((place for place in places if place.is_file()), None)


def fetch(file: Remote, *, insist: bool = True) -> Path:
    """The file, downloaded first if need be. A download goes on from where the last one stopped.

    With ``insist=False`` a host that lately failed to answer is not tried again, so a dead network
    costs one timeout for a whole book, not one per figure.
    """
    if found := find(file):
        return found
    missing = f"{file.path} is not in {data_dir()}"
    advice = f"Get it from {file.url} and put it there, or point BEARINGDX_DATA at your copy."
    if offline():
        raise MissingData(f"{missing}, and BEARINGDX_OFFLINE forbids downloads. {advice}")
    dead = cache_dir() / "unreachable" / urlsplit(file.url).netloc.replace(":", "_")
    if not insist and dead.exists() and time.time() - dead.stat().st_mtime < REMEMBER_DEAD_HOST_S:
        raise MissingData(f"{missing}, and its host did not answer a moment ago. {advice}")

    from filelock import FileLock

    part = cache_dir() / "partial" / file.sha256
    part.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(part.with_suffix(".lock")):
        if found := find(file):  # another process was downloading it
            return found
        part.touch()
        size_before = part.stat().st_size
        try:
            _download(file, part)
        except OSError as error:
            size = part.stat().st_size
            if size <= size_before:
                dead.parent.mkdir(exist_ok=True)
                dead.touch()
            kept = f"Try again, to go on from byte {size:,}." if size else "Nothing was kept."
            failure = f"{missing}, and its download failed ({error}). {kept} {advice}"
            raise MissingData(failure) from None
        dead.unlink(missing_ok=True)
        return _move_into_place(file, part)


def _move_into_place(file: Remote, part: Path) -> Path:
    target = data_dir() / file.path
    if not os.access(next(p for p in target.absolute().parents if p.exists()), os.W_OK):
        target = cache_dir() / "data" / file.path
    target.parent.mkdir(parents=True, exist_ok=True)
    arriving = target.with_name(f".{target.name}.{os.getpid()}")
    shutil.move(part, arriving)  # between disks this is a copy, which nobody may see half done
    return arriving.replace(target)


def _download(file: Remote, part: Path) -> None:
    """Add to `part` until it has the file's hash."""
    may_be_spoilt = part.stat().st_size > 0  # by an earlier call, so it gets a second chance
    stalls = 0
    for _ in range(MAX_REQUESTS):
        size = part.stat().st_size
        try:
            is_whole = _append(file.url, part)
            with part.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256:
                    return
            if not is_whole:
                raise _InterruptedError("the transfer was cut off")
        except _InterruptedError:
            stalls = 0 if part.stat().st_size > size else stalls + 1
            if stalls == MAX_STALLS:
                raise
            time.sleep(stalls * STALL_PAUSE_S)
            continue
        part.write_bytes(b"")
        if not may_be_spoilt:
            raise OSError("what arrived has the wrong sha256")
        may_be_spoilt = False
    raise OSError(f"the transfer was cut off {MAX_REQUESTS:,} times")


def _append(url: str, part: Path) -> bool:
    """Ask once for the rest of a file. Returns whether the host says that this was all of it."""
    import requests
    from urllib3.exceptions import HTTPError

    size = part.stat().st_size
    headers = {"Accept-Encoding": "identity"}  # a range counts the bytes as they are sent
    if size:
        headers["Range"] = f"bytes={size}-"
    timeout = CONNECT_TIMEOUT_S, READ_TIMEOUT_S
    try:
        response = requests.get(url, headers=headers, timeout=timeout, stream=True)
    except requests.ConnectionError as error:
        if size:  # the host has answered before
            raise _InterruptedError(error) from error
        raise
    with response, part.open("ab") as stream:
        if response.status_code == requests.codes.range_not_satisfiable:
            return True
        if response.status_code in BUSY_STATUSES:
            raise _InterruptedError(f"the host is busy: status {response.status_code}")
        response.raise_for_status()
        if "text/html" in response.headers.get("Content-Type", ""):
            raise OSError("the host sent a web page instead, as it does when a quota is used up")
        span = re.fullmatch(r"bytes (\d+)-\d+/(.+)", response.headers.get("Content-Range", ""))
        position = int(span[1]) if span else 0  # a host that ignores Range starts again
        if position > size:
            raise OSError("the host sent the wrong part of the file")
        try:
            while chunk := response.raw.read1(2**16, decode_content=True):
                stream.write(chunk[max(size - position, 0) :])
                position += len(chunk)
        except HTTPError as error:
            raise _InterruptedError(f"the transfer was cut off at byte {position:,}") from error
    return str(position) == (span[2] if span else response.headers.get("Content-Length"))
