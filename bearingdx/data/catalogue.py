"""Data sets by name, and example recordings for figures."""

from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from bearingdx import settings
from bearingdx.data import sets
from bearingdx.data.dataset import Dataset, Recording
from bearingdx.data.sets.simulated import stand_in
from bearingdx.errors import MissingData, UserError, check_choice


@cache
def datasets() -> dict[str, Dataset]:
    """Every built-in data set, by name."""
    modules = [import_module(f"{sets.__name__}.{m.name}") for m in iter_modules(sets.__path__)]
    return {found.name: found for module in modules for found in module.DATASETS}


def open_dataset(
    name: str, *, fs: float | None = None, channel: str | int | None = None
) -> Dataset:
    """A built-in data set, or a folder with one sub-folder of recordings per class."""
    if name not in datasets() and Path(name).is_dir():
        from bearingdx.data.folder import folder_dataset

        return folder_dataset(Path(name), fs=fs, channel=channel)
    check_choice("data set or folder", name, datasets())
    return datasets()[name]


def example(
    name: str, label: str, load: float | None = None, *, simulated: bool = False
) -> Recording:
    """A recording to draw: the real one if it can be had, otherwise a simulated stand-in.

    Check its `simulated` attribute, and say so in the figure. With ``BEARINGDX_REQUIRE_DATA=1``
    missing data is an error instead.
    """
    source = open_dataset(name)
    states = source.select([] if load is None else [load], [label])[:1]
    if not states:
        raise UserError(f"{source.title} has no {label} recording at {load} {source.load_unit}.")
    try:
        if not simulated:
            return source.recordings(states, insist=False)[0]
    except MissingData:
        if settings.require_data():
            raise
    fake = stand_in(source)
    return fake.recordings(fake.select([states[0].load], [label]))[0]
