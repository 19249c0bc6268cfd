"""The user's settings, and where things live. Nothing else reads the environment."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from bearingdx.errors import UserError, check_choice


def _setting(name: str) -> str:
    return os.environ.get(f"BEARINGDX_{name}", "")


def _is_on(name: str) -> bool:
    return _setting(name) not in ("", "0")


def book_root() -> Path:
    """The folder that holds ``_config.yml`` and ``book/``: the checkout, or the installed copy."""
    package = Path(__file__).parent
    return package / "_book" if (package / "_book").is_dir() else package.parent


def cache_dir() -> Path:
    """The user's records, weights and downloads: ``BEARINGDX_CACHE``."""
    return Path(_setting("CACHE") or user_cache_path("bearingdx")).expanduser()


def data_dir() -> Path:
    """The folder of data sets, which may be read-only: ``BEARINGDX_DATA``."""
    return Path(_setting("DATA") or cache_dir() / "data").expanduser()


def store_dir() -> Path:
    """Where new records go: ``BEARINGDX_STORE``."""
    return Path(_setting("STORE") or cache_dir() / "results").expanduser()


def offline() -> bool:
    """Whether downloads are forbidden: ``BEARINGDX_OFFLINE``."""
    return _is_on("OFFLINE")


def require_data() -> bool:
    """Whether a figure may not fall back to simulation: ``BEARINGDX_REQUIRE_DATA``."""
    return _is_on("REQUIRE_DATA")


def worker_count(asked: int | None = None) -> int | None:
    """How many runs or files to work on at once: as asked, or ``BEARINGDX_WORKERS``, if either."""
    given = str(asked if asked is not None else _setting("WORKERS"))
    if given and (not given.isdecimal() or int(given) < 1):
        raise UserError(f"The number of workers must be 1 or more, not {given}.")
    return int(given) if given else None


def device() -> str:
    """The device to train on, "cpu" or "cuda", or nothing: ``BEARINGDX_DEVICE``."""
    name = _setting("DEVICE")
    if name:
        check_choice("BEARINGDX_DEVICE", name, ("cpu", "cuda"))
    return name


def scheduler() -> str:
    """A Dask scheduler's address, or nothing: ``BEARINGDX_SCHEDULER``."""
    return _setting("SCHEDULER")
