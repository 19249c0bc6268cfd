"""Find a data set's files on disk, or download them and check their hashes."""

import os
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bearingdx.errors import MissingData
from bearingdx.settings import cache_dir, data_dir, offline

CONNECT_TIMEOUT_S = 4
READ_TIMEOUT_S = 30
REMEMBER_DEAD_HOST_S = 900


class Remote(NamedTuple):
    """A file's place under the data folder (``cwru/97.mat``), its address and its sha256."""

    path: str
    url: str
    sha256: str


def find(file: Remote) -> Path | None:
    """The file, if it is in the data folder or the cache. It is used as it is."""
    places = (data_dir() / file.path, cache_dir() / "data" / file.path)
    return next((place for place in places if place.is_file()), None)


def fetch(file: Remote, *, insist: bool = True) -> Path:
    """The file, downloaded first if need be.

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

    import pooch

    target = data_dir() / file.path
    if not os.access(next(p for p in target.absolute().parents if p.exists()), os.W_OK):
        target = cache_dir() / "data" / file.path
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_TIMEOUT_S, READ_TIMEOUT_S), chunk_size=2**16)
    pooch.get_logger().setLevel("WARNING")
    try:  # pooch moves a download into place only once its hash is right
        pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        dead.parent.mkdir(parents=True, exist_ok=True)
        dead.touch()
        cause = error if isinstance(error, OSError) else "what arrived has the wrong sha256"
        raise MissingData(
            f"{missing}, and its download failed ({cause}). Nothing was kept. {advice}"
        ) from None
    return target
