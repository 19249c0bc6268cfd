"""Stored results of analyses that train nothing."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bearingdx.data import open_dataset
from bearingdx.data.sets.simulated import stand_in
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment import store
from bearingdx.experiment.freshness import mismatch, samples_fingerprint, sketch
from bearingdx.experiment.keys import describe, make_key
from bearingdx.experiment.profiles import PROFILES


def analyse(
    function: Callable[..., Any],
    *,
    probe: Callable[[], ArrayLike],
    data: str | None = None,
    loads: Iterable[float] = (),
    classes: Iterable[str] = (),
    profile: str = "book",
    retrain: bool = False,
    stored_only: bool = False,
    **arguments: Any,
) -> Any:
    """``function(recordings, **arguments)``, from the store if it is there and still fresh.

    Parameters
    ----------
    function : callable
        Returns numbers, strings, arrays, lists and dicts; arrays come back as lists. Editing it
        gives a new result. Without `data` it gets the arguments alone.
    probe : callable
        Quickly puts generated input through the package code that `function` relies on, and returns
        numbers. When they change, the stored result is stale.
    data, loads, classes
        The data set, and the part of it to read. Under "smoke" a simulated stand-in is read.
    """
    check_choice("profile", profile, PROFILES)
    loads, classes = list(loads), list(classes)
    inputs = _jsonable([data, loads, classes, arguments, profile == "smoke"])
    key = make_key(f"analysis_{function.__name__}", [describe(function), inputs])
    fingerprint: dict[str, Any] = {"probe": sketch(probe())}
    recordings = None
    if data is not None:
        dataset = open_dataset(data)
        dataset = stand_in(dataset) if profile == "smoke" else dataset
        states = dataset.select(loads, classes)
        if dataset.on_disk(states):
            fingerprint |= samples_fingerprint(recordings := dataset.recordings(states))

    def is_fresh(record: store.Record) -> bool:
        return not mismatch(record["fingerprint"], fingerprint)

    if not retrain and (record := store.find(key, is_fresh, store.folders())):
        return record["result"]
    if stored_only:
        raise UserError(
            f"The analysis {function.__name__} has no fresh record, and building the book does not "
            "make one. First run `bearingdx run CHAPTER`."
        )
    if data is not None and recordings is None:
        fingerprint |= samples_fingerprint(recordings := dataset.recordings(states))
    result = function(**arguments) if data is None else function(recordings, **arguments)
    about = {"fingerprint": fingerprint, "provenance": {"commit": store.commit()}}
    return store.save(key, {"inputs": inputs, "result": _jsonable(result), **about})["result"]


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(k): _jsonable(v) for k, v in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _jsonable(value.tolist())
    if isinstance(value, list | tuple | range):
        return [_jsonable(v) for v in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
