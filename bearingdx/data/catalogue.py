"""Data sets by name, and example recordings for figures."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from bearingdx import settings
from bearingdx.data import sets
from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.sets.simulated import stand_in
from bearingdx.data.windows import common_rate
from bearingdx.errors import MissingData, UserError, check_choice

Data = str | Path | Dataset | Sequence[str | Path | Dataset]
"""A data set's name, a folder, a `Dataset`, or several of these."""


@cache
def datasets() -> dict[str, Dataset]:
    """Every built-in data set.

    Returns
    -------
    dict
        Each `Dataset`, by its name.
    """
    modules = [import_module(f"{sets.__name__}.{m.name}") for m in iter_modules(sets.__path__)]
    return {found.name: found for module in modules for found in module.DATASETS}


def is_built_in(data: Data) -> bool:
    """Whether this is one built-in data set, or its name."""
    return data in datasets() if isinstance(data, str) else data in datasets().values()


def open_dataset(
    name: Data, *, fs: float | None = None, channel: str | int | None = None
) -> Dataset:
    """A built-in data set, a folder of recordings, or several as one.

    Parameters
    ----------
    name : str, path or Dataset, or a list of these
        A `Path` is always a folder. A list gives one table that spans their rigs. Any other name is
        looked up in the ``bearing-datasets`` package, as is one that begins with "bd:".
    fs : float, optional
        The sample rate in Hz of a folder's files, if they state none.
    channel : str or int, optional
        Their channel, if they have several.

    Returns
    -------
    Dataset
    """
    if not isinstance(name, str | Path | Dataset):
        opener = _open if any(map(_is_folder, name)) else open_dataset
        return _combined([opener(one, fs=fs, channel=channel) for one in name])
    dataset = _open(name, fs=fs, channel=channel)
    channels = {state.columns.get("channel") for state in dataset.states}
    if not _is_folder(name) and (fs not in (None, dataset.fs) or channel not in {None, *channels}):
        raise UserError(
            f"fs and channel are for a folder. {dataset.name} is a data set, and has one channel, "
            f"at {dataset.fs:g} Hz. For another, put its files in a folder for each class."
        )
    return dataset


def example(
    name: Data, label: str, load: float | None = None, *, simulated: bool = False
) -> Recording:
    """A recording to draw: the real one if it can be had, otherwise a simulated stand-in.

    With ``BEARINGDX_REQUIRE_DATA=1`` missing data is an error instead.

    Parameters
    ----------
    name : str, path or Dataset
    label : str
        The class.
    load : float, optional
        In the data set's unit. By default, its first.
    simulated : bool
        Ask for the stand-in.

    Returns
    -------
    Recording
        Check its `simulated` attribute, and say so in the figure.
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
    return fake.recordings(fake.select([states[0].load], [label])[:1])[0]


def _is_folder(data: str | Path | Dataset) -> bool:
    return not isinstance(data, Dataset) and not is_built_in(data)


def _open(data: str | Path | Dataset, *, fs: float | None, channel: str | int | None) -> Dataset:
    if isinstance(data, Dataset):
        return data
    folder = Path(data).expanduser()
    if _is_folder(data) and folder.is_dir():
        from bearingdx.data.folder import folder_dataset

        return folder_dataset(folder, fs=fs, channel=channel)
    if isinstance(data, Path):
        raise UserError(f"{data} is not a folder. Give one that holds your recordings.")
    if data not in datasets():
        return _from_collection(data, fs, channel)
    if folder.is_dir() and folder.resolve() != (settings.data_dir() / data).resolve():
        clash = (
            f"{data} names a built-in data set, and a folder here. Write ./{data} for the folder"
        )
        if any(one.is_dir() or one.name.lower() == "recordings.csv" for one in folder.iterdir()):
            raise UserError(f"{clash}; for the data set, rename the folder or work elsewhere.")
        warnings.warn(f"{clash}. It has no classes, so the data set is used.", stacklevel=3)
    return datasets()[data]


def _from_collection(name: str, fs: float | None, channel: str | int | None) -> Dataset:
    from bearingdx.data.collection import PREFIX, collection_dataset, collection_names

    theirs = collection_names()
    if name.removeprefix(PREFIX) not in theirs:
        try:
            check_choice("data set or folder", name, datasets())
        except UserError as error:
            more = (
                "`bearing-datasets list` has more." if theirs else "The `datasets` extra adds 69."
            )
            raise UserError(f"{error} {more}") from None
    if fs is not None:
        raise UserError(f"fs is for a folder. The data set {name} states its own rates.")
    return collection_dataset(name.removeprefix(PREFIX), channel)


def _combined(parts: list[Dataset]) -> Dataset:
    """One table of several sets. A name or a bearing is told apart by its rig."""
    if not parts:
        raise UserError("The list of data sets is empty. Name at least one.")
    origin: dict[State, tuple[Dataset, State]] = {}
    for part in parts:
        for own in part.states:
            columns = {"rig": part.name, "load_unit": part.load_unit, **own.columns}
            bearing = f"{columns['rig']}/{own.bearing}" if own.bearing else ""
            origin[replace(own, bearing=bearing, columns=columns)] = part, own

    def read(state: State, paths: list[Path]) -> Iterator[Recording]:
        part, own = origin[state]
        rig = state.columns["rig"]
        for one in part.read(own, paths):
            recording_id = f"{rig}/{one.row['recording_id']}"
            columns = {**state.columns, **one.columns, "recording_id": recording_id}
            yield replace(one, name=f"{rig}/{one.name}", bearing=state.bearing, columns=columns)

    units = {part.load_unit for part in parts}
    return Dataset(
        name="+".join(part.name for part in parts),
        title=" and ".join(part.title for part in parts),
        fs=common_rate([part.fs for part in parts]),
        states=tuple(origin),
        read=read,
        load_unit=units.pop() if len(units) == 1 else "",
        credit=" ".join(part.credit for part in parts),
        simulated=any(part.simulated for part in parts),
    )
