"""The package's own code: a digest of each module, and of all that it imports."""

import ast
import sys
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import bearingdx
from bearingdx.errors import UserError
from bearingdx.experiment.freshness import syntax

Digests = dict[str, str]  # by the module's name within the package

# These show, fetch or keep results, but compute none. What the readers give is hashed itself.
NOT_COUNTED = (
    *("cli", "errors", "report", "settings", "site", "writing"),
    *("data.catalogue", "data.collection", "data.download", "data.files", "data.folder"),
    *("data.table", "experiment.statistics"),
    *("experiment.failures", "experiment.freshness", "experiment.progress", "experiment.store"),
    *("experiment.weights", "experiment.workers", "models.index", "signal.drawing"),
)
ONLY_LOOK_UP = ("", "models")  # the modules in these packages do count


class Parsed(NamedTuple):
    """What matters of a module's text."""

    digest: str
    imports: list[tuple[str, str, str]]
    constants: dict[str, Any]


def within_package(module: str) -> str | None:
    """A module's name without the package's; None if it is not one of the package's."""
    top, _, rest = module.partition(".")
    return rest if top == bearingdx.__name__ else None


def counts(name: str) -> bool:
    """Whether a module of the package has a part in computing results."""
    is_left_out = any(f"{name}.".startswith(f"{other}.") for other in NOT_COUNTED)
    return not is_left_out and name not in ONLY_LOOK_UP


def exists(name: str) -> bool:
    """Whether the package has such a module."""
    return _path(name).exists()


def loaded(name: str) -> Any:
    """A module of the package, if this process has imported it."""
    return sys.modules.get(f"{bearingdx.__name__}.{name}")


def parsed(name: str) -> Parsed:
    """A module as this process runs it: as it was loaded, or else as its file is now."""
    path = _path(name)
    if not loaded(name) or path not in bearingdx.SOURCES:
        bearingdx.SOURCES[path] = path.read_bytes()
    return _parse(bearingdx.SOURCES[path], path)


def closure(roots: Iterable[str], but_not: Collection[str] = ()) -> Digests:
    """The digests of some modules, and of all that they import from the package."""
    found: Digests = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name not in found and name not in but_not and counts(name):
            module = parsed(name)
            found[name] = module.digest
            waiting += [home_of(origin, taken) for origin, taken, _ in module.imports]
    return dict(sorted(found.items()))


def home_of(name: str, taken: str) -> str:
    """The module that defines what ``from name import taken`` gives."""
    if not taken or _path(name).name != "__init__.py":
        return name
    inner = f"{name}.{taken}".lstrip(".")
    for origin, original, bound in parsed(name).imports:
        if bound == taken and origin != name:
            return home_of(origin, original)
    return inner if exists(inner) else name


def check_loaded(names: Iterable[str]) -> None:
    """Refuse to go on if a module's file has been edited since this process read it."""
    for name in filter(loaded, names):
        path = _path(name)
        if _parse(path.read_bytes(), path).digest != parsed(name).digest:
            raise edited_since_loaded(path)


def edited_since_loaded(path: Path) -> UserError:
    """The error for a file whose code is no longer what this process runs."""
    return UserError(
        f"{path} has changed since it was loaded, so results would not be those of the code that "
        "you see. Restart the kernel (or Python), and run again."
    )


def _path(name: str) -> Path:
    place = bearingdx.FOLDER.joinpath(*name.split("."))
    return place / "__init__.py" if (place / "__init__.py").exists() else place.with_suffix(".py")


@cache
def _parse(source: bytes, path: Path) -> Parsed:
    tree = ast.parse(source, path)
    package = ".".join(path.parent.relative_to(bearingdx.FOLDER.parent).parts)
    # A package may name for the type checker what it imports only on demand.
    found = syntax.imports(tree, package, for_types_too=path.name == "__init__.py")
    own = [
        (name, taken, bound)
        for origin, taken, bound in found
        if (name := within_package(origin)) is not None
    ]
    return Parsed(syntax.digest(syntax.normal_form(tree)), own, syntax.constants(tree))
