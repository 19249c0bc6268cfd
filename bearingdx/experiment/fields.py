"""What tasks, methods and specs have in common: checked fields, each with one spelling."""

import math
from collections.abc import Collection
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from bearingdx.data.dataset import Dataset
from bearingdx.errors import UserError, check_choice


def choice(*choices: Any) -> Any:
    """A field that holds one of some values, and by default the first."""
    return field(default=choices[0], metadata={"choices": choices})


def count(default: int | None, least: int = 1) -> Any:
    """A field that holds a whole number."""
    return field(default=default, metadata={"least": least})


@dataclass(frozen=True, eq=False, repr=False)
class Fields:
    """A frozen value whose fields are checked as it is made."""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, rule in _rules(kind):
            value = _plain(getattr(self, name))
            object.__setattr__(self, name, value)
            if "choices" in rule:
                check_choice(name, value, rule["choices"])
            if "least" in rule and not (value is None and defaults(kind)[name] is None):
                _check_count(name, value, rule["least"])

    def values_of(self, part: type) -> dict[str, Any]:
        """Its values for the fields of one of its parts, such as `Task`."""
        return {name: getattr(self, name) for name in defaults(part)}

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed.

        Parameters
        ----------
        **changes
            New values, by field.

        Returns
        -------
        The same kind of value.
        """
        kind: type = type(self)
        for name in changes:
            check_choice(f"{kind.__name__.lower()} field", name, defaults(kind))
        return replace(self, **changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        kind: type = type(self)
        usual = defaults(kind)
        values = self.values_of(kind)
        shown = [f"{name}={as_text(v)!r}" for name, v in values.items() if v != usual[name]]
        return f"{kind.__name__}({', '.join(shown)})"


PLAIN = (type(None), int, str, float, Fields)


@cache
def defaults(kind: type) -> dict[str, Any]:
    """Each field of a class, and its default."""
    return {
        one.name: one.default if one.default_factory is MISSING else one.default_factory()
        for one in fields(kind)
    }


def name_of(code: Any) -> str:
    """What a table calls a name, a function, a class or an estimator."""
    code = getattr(code, "func", code)
    return code if isinstance(code, str) else getattr(code, "__name__", type(code).__name__)


def objects_in(value: Any) -> list[Any]:
    """The functions and other objects in a field's value: all that JSON cannot hold."""
    if isinstance(value, PLAIN):
        return []
    if isinstance(value, tuple | list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [found for item in items for found in objects_in(item)]
    return [value]


def as_text(value: Any) -> Any:
    """A field's value, with a data set's name for the set, and ``name()`` for any other object."""
    if not objects_in(value):
        return value
    if isinstance(value, tuple | list):
        return tuple(map(as_text, value))
    if isinstance(value, dict):
        return {name: as_text(option) for name, option in value.items()}
    return value.name if isinstance(value, Dataset) else f"{name_of(value)}()"


def check_step(what: str, step: Any, names: Collection[str]) -> None:
    """Refuse a step that is neither one of the package's, nor the user's function."""
    if not callable(step) and not str(step).endswith("()"):  # as a saved model names a function
        check_choice(what, step, names)


@cache
def _rules(kind: type) -> list[tuple[str, Any]]:
    return [(one.name, one.metadata) for one in fields(kind)]


def _check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, int) or value < least:
        kind = "positive whole number" if least == 1 else f"whole number from {least} up"
        raise UserError(f"{name} must be a {kind}, not {value!r}.")


def _plain(value: Any) -> Any:
    """One spelling for each value: 3 for 3.0, a tuple for a list, None for an infinite SNR."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        if value == math.inf:
            return None
        return int(value) if value.is_integer() else value
    if isinstance(value, list | tuple | range | np.ndarray):
        return tuple(map(_plain, value))
    if isinstance(value, dict):  # a model's options keep their types
        return {k: v.item() if isinstance(v, np.generic) else v for k, v in value.items()}
    return str(value.expanduser().resolve()) if isinstance(value, Path) else value
