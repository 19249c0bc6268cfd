"""The code that computes a run, in parts, and the list of versions that compute alike."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from bearingdx.data.catalogue import datasets
from bearingdx.experiment.freshness import functions, modules
from bearingdx.experiment.freshness.modules import Digests
from bearingdx.experiment.freshness.syntax import digest
from bearingdx.models import index

if TYPE_CHECKING:
    from bearingdx.experiment.spec import Spec

Code = dict[str, Digests]  # by part
EQUIVALENTS = Path(__file__).with_name("equivalents.jsonl")
RELEASED = "released"  # the version of every part in records that name no code


def all_parts() -> list[str]:
    """The parts of the package's code whose versions the list of equivalents holds."""
    return ["training", "features", "simulator", *(f"model {name}" for name in index.packaged())]


def parts_of(spec: "Spec", simulated: bool) -> list[str]:
    """The parts that a spec's run depends on. The user's own code is not among them."""
    parts = parts_of(spec.pretrained, simulated) if spec.pretrained else ["training"]
    if "model" not in spec.own and spec.model in index.packaged():
        parts.append(f"model {spec.model}")
    if isinstance(spec.features, str):
        parts.append("features")
    if simulated:
        parts.append("simulator")
    return list(dict.fromkeys(parts))


def digests_of(part: str) -> Digests:
    """The digest of each module in a part."""
    match part.split(maxsplit=1):
        case ["training"]:
            # Features are a part of their own, and a bearing's orders are hashed with the data.
            return modules.closure(["experiment.record"], ["data.features", "signal.geometry"])
        case ["features"]:
            return modules.closure(["data.features"])
        case ["simulator"]:
            readers = [dataset.read for dataset in datasets().values() if dataset.simulated]
            roots = [getattr(read, "func", read).__module__ for read in readers]
        case _:
            roots = [index.packaged()[part.removeprefix("model ")].module]
    return modules.closure(modules.within_package(root) or "" for root in roots)


def reached(roots: Iterable[str], words: Iterable[str]) -> Digests:
    """The digests of the modules that the user's code uses, and of the models that it may name."""
    roots = set(roots)
    found = modules.closure(roots)
    if "models" in roots or "experiment.trained" in found:
        for name in sorted(index.packaged().keys() & words):
            found |= digests_of(f"model {name}")
    return found


def patches(names: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """The user's own functions and constants that have been put into these loaded modules."""
    for name in filter(modules.loaded, names):
        module = modules.loaded(name)
        written = modules.parsed(name).constants
        for attribute, value in vars(module).items():
            if attribute in written and value != written[attribute]:
                yield f"{name}.{attribute}", value
            members = [value]
            is_table = isinstance(value, dict) and not attribute.startswith("__")
            if is_table and value is not index.REGISTRY:
                members += value.values()
            elif isinstance(value, type) and value.__module__ == module.__name__:
                members += vars(value).values()
            yield from ((f"{name}.{attribute}", one) for one in members if _is_users(one))


@cache
def equivalents() -> dict[tuple[str, str], dict[str, Any]]:
    """The committed list, by part and version. Each is the `same_as` the first of its line."""
    rows = map(json.loads, EQUIVALENTS.read_text().splitlines())
    return {(row["part"], row["version"]): row for row in rows}


def line_of(part: str, version: str) -> str:
    """The earliest version of a part that is known to compute as this one does."""
    return equivalents().get((part, version), {"same_as": version})["same_as"]


def changed_modules(part: str, stored: Digests | None, now: Digests) -> list[str]:
    """What differs from a record's version of a part, unless the two are listed as equivalent."""
    if stored == now:
        return []
    line = RELEASED if stored is None else line_of(part, digest(stored))
    if line == line_of(part, digest(now)):
        return []
    rows = [row for row in equivalents().values() if (row["part"], row["same_as"]) == (part, line)]
    differences = [
        sorted(name for name in {*now, *known} if now.get(name) != known.get(name))
        for known in [stored or {}, *(row["modules"] for row in rows)]
    ]
    return min(differences, key=len) or [part]


def _is_users(value: Any) -> bool:
    is_code = isinstance(value, FunctionType | type)
    if not is_code or functions.is_library(value.__module__ or "builtins"):
        return False
    # What a named tuple generates belongs to no module that was ever imported.
    home = functions.module_of(value)
    return not home.startswith("namedtuple_") and functions.is_users(home)
