"""Stored results of analyses that train nothing."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bearingdx.data.catalogue import Data, open_dataset
from bearingdx.data.sets.simulated import stand_in
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment import store
from bearingdx.experiment.fields import name_of
from bearingdx.experiment.freshness import code, samples
from bearingdx.experiment.freshness.checker import OWN, PATCHED, changed_code, patches_in
from bearingdx.experiment.freshness.functions import Unreadable
from bearingdx.experiment.freshness.reach import Reach
from bearingdx.experiment.freshness.syntax import make_key
from bearingdx.experiment.profiles import PROFILES


def analyse(
    function: Callable[..., Any],
    *,
    data: Data | None = None,
    loads: Iterable[float] = (),
    classes: Iterable[str] = (),
    profile: str = "book",
    retrain: bool = False,
    stored_only: bool = False,
    **arguments: Any,
) -> Any:
    """``function(recordings, **arguments)``, from the store if it is there and still fresh.

    It is fresh while its data is the same, and the function with all that it reaches: other
    functions, globals and the package's modules. A file that it reads for itself is not seen.

    Parameters
    ----------
    function : callable
        Returns numbers, strings, arrays, lists and dicts. Without `data` it gets the arguments
        alone.
    data : str, path or Dataset, optional
        Under "smoke" a simulated stand-in is read.
    loads, classes
        The part of it to read; empty means all.
    profile, retrain, stored_only
        As for `run`.
    **arguments
        Passed on.

    Returns
    -------
    What the function returned, with lists for arrays, and numbers to six digits.
    """
    check_choice("profile", profile, PROFILES)
    name = name_of(function)
    loads = list(loads)
    classes = list(classes)
    fingerprint: dict[str, Any] = {}
    if data is not None:
        dataset = stand_in(open_dataset(data)) if profile == "smoke" else open_dataset(data)
        states = dataset.select(loads, classes)
        fingerprint = samples.of_states(dataset, states)
        recordings = dataset.recordings(states) if dataset.on_disk(states) else []
        fingerprint |= samples.of_recordings(recordings) if recordings else {}

    def compute() -> Any:
        if data is None:
            return _jsonable(function(**arguments))
        read = recordings or dataset.recordings(states)
        fingerprint.update(samples.of_recordings(read))
        return _jsonable(function(read, **arguments))

    try:
        reach = Reach(function, sorted(arguments.items()))
    except Unreadable as error:
        warnings.warn(f"The analysis {name} is not stored, as {error}.", stacklevel=2)
        return compute()
    inputs = None if data is None else [dataset.name, _jsonable(loads), classes, profile == "smoke"]
    key = make_key(f"analysis_{name}", [reach.digest, inputs])
    used = code.reached(reach.modules, reach.words)
    fingerprint["code"] = {OWN: used, PATCHED: patches_in(used)}
    changes: list[str] = []

    def is_fresh(record: store.Record) -> bool:
        stored = record["fingerprint"]
        found = samples.changed(stored, fingerprint)
        found += changed_code(stored["code"], fingerprint["code"])
        changes.extend(found)
        return not found

    if not retrain and (record := store.find(key, is_fresh, store.folders())):
        return record["result"]
    if stored_only:
        changed = ", ".join(changes) or "its function, its arguments or a value that it reads"
        raise UserError(
            f"The analysis {name} has no fresh record (changed: {changed}), and building the book "
            "does not make one. First run `bearingdx run CHAPTER`."
        )
    record = {"inputs": inputs, "result": compute(), "fingerprint": fingerprint}
    return store.save(key, record | {"provenance": {"commit": store.commit()}})["result"]


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(k): _jsonable(v) for k, v in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _jsonable(value.tolist())
    if isinstance(value, list | tuple | range):
        return [_jsonable(v) for v in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
