"""The user's code, with all that it reaches: classes, closures, defaults, globals and imports."""

import ast
import dataclasses
import hashlib
import inspect
import math
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from importlib import import_module
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from bearingdx.experiment.freshness import functions, modules, syntax
from bearingdx.experiment.freshness.functions import Unreadable

# A new version of one of these leaves a result standing. That of any other library counts.
TRUSTED_LIBRARIES = ("numba", "numpy", "pandas", "pywt", "scipy", "sklearn", "torch")
RUN_ANY_CODE = ("eval", "exec", "globals", "__import__")
# Processors differ in the last bits of a sine or a logarithm, so doubles are rounded: those of a
# short array each to some digits, and those of a long one to some bits of the largest.
SHORT_ARRAY = 64
DIGITS = 12
BITS = 26


class Reach:
    """What tells some values, and the code among them, from every edit.

    Attributes
    ----------
    digest : str
        Of the user's code, and of every value. The package's code and libraries are only named.
    modules : set of str
        The package's modules that it uses.
    words : set of str
        The strings in it, some of which may name models.
    named : dict
        A digest of each of the user's functions and globals, to say which has changed.

    Raises
    ------
    Unreadable
    """

    def __init__(self, *values: Any) -> None:
        self.modules: set[str] = set()
        self.words: set[str] = set()
        self.named: dict[str, str] = {}
        self._met: dict[int, tuple[Any, str]] = {}
        try:
            self.digest = syntax.digest(self._describe(values), length=32)
        except RecursionError:
            raise Unreadable("it reads a value that is nested too deeply") from None
        self._met.clear()

    def _describe(self, value: Any) -> Any:
        """Any value as JSON."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str):
            self.words.add(value)
        if value is None or type(value) in (bool, int, complex, str, bytes, range):
            return ascii(value)
        if type(value) is float:
            return f"{value:.{DIGITS}e}"
        if type(value) in (list, tuple):
            return [type(value).__name__, *map(self._describe, value)]
        if type(value) in (set, frozenset):
            return sorted(syntax.digest(self._describe(item)) for item in value)
        if type(value) is dict:
            return {"dict": [self._describe(item) for item in value.items()]}
        if _is_presentation(value):
            return type(value).__name__
        if id(value) not in self._met:
            self._met[id(value)] = value, f"within itself, {len(self._met)}"
            self._met[id(value)] = value, syntax.digest(self._object(value), length=32)
        return self._met[id(value)][1]

    def _object(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return self._module(value.__name__, value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, np.ndarray):
            return self._array(value)
        return self._describe([type(value), _state(value)])

    def _module(self, name: str, module: ModuleType | None = None) -> Any:
        if not functions.is_users(name):
            return self._name(name, "")
        held = vars(module or import_module(name))
        return self._describe({k: v for k, v in held.items() if not k.startswith("__")})

    def _name(self, module: str, name: str) -> list[str]:
        """The package's code and a library's are not read here."""
        if (own := modules.within_package(module)) is not None:
            self.modules.add(own)
            return [own, name] if modules.counts(own) else [name]
        top = module.partition(".")[0]
        if top in TRUSTED_LIBRARIES or top in sys.stdlib_module_names:
            return [top, name]
        return [module, name, str(getattr(import_module(top), "__version__", ""))]

    def _function(self, function: FunctionType) -> Any:
        code = function.__code__
        module = functions.module_of(function)
        cells = dict(zip(code.co_freevars, map(_contents, function.__closure__ or ()), strict=True))
        if not functions.is_users(module):
            inside = getattr(function, "__wrapped__", cells)
            return [self._name(module, function.__qualname__), self._describe(inside)]
        trees = functions.definitions(function)
        nodes = [node for tree in trees for node in ast.walk(tree)]
        self.words |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
        read = dict(cells)
        for name in functions.globals_read(function):
            if name in function.__globals__:
                read[name] = function.__globals__[name]
            elif name in RUN_ANY_CODE:
                raise Unreadable(f"{function.__qualname__} uses {name}")
        uses = (use for tree in trees for use in syntax.dotted_names(tree) if use[0] in read)
        read = dict(_follow(use, read[use[0]]) for use in sorted(uses))
        described = {name: self._describe(value) for name, value in read.items()}
        for name, value in read.items():
            if not callable(value) and not isinstance(value, ModuleType):
                self.named[f"{module}.{name}"] = syntax.digest(described[name])
        defaults = [function.__defaults__, function.__kwdefaults__, vars(function)]
        own = [syntax.normal_form(trees), self._describe(defaults)]
        self.named[f"{module}.{function.__qualname__}"] = syntax.digest(own)
        return [own, described, self._imports(trees[0], function.__globals__.get("__package__"))]

    def _imports(self, tree: ast.AST, package: str | None) -> list[Any]:
        found = []
        for module, taken, _ in syntax.imports(tree, package or ""):
            if (own := modules.within_package(module)) is not None:
                self.modules.add(modules.home_of(own, taken))
            elif functions.is_users(module):
                found.append(self._describe(__import__(module, fromlist=[taken or "__name__"])))
            else:
                found.append(self._name(module, taken))
        return found

    def _class(self, kind: type) -> Any:
        if not functions.is_users(kind.__module__):
            return self._name(kind.__module__, kind.__qualname__)
        members = {name: member for name, member in vars(kind).items() if _is_written(name, member)}
        for name in getattr(kind, "_fields", ()):  # a named tuple's getters vary with Python
            members.pop(name, None)
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        defaults = [(field.name, field.default_factory) for field in fields]
        return self._describe([kind.__name__, kind.__bases__, members, defaults])

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype == object or array.size <= SHORT_ARRAY:
            return [array.dtype.str, array.shape, self._describe(array.tolist())]
        values = np.ascontiguousarray(array)
        exponent = 0
        if array.dtype in (np.float64, np.complex128):
            values = values.view(np.float64)
            _, exponent = math.frexp(1.001 * np.abs(values[np.isfinite(values)]).max(initial=0))
            values = np.round(np.ldexp(values, BITS - exponent)) + 0.0  # no negative zero
        return [
            array.dtype.str,
            array.shape,
            exponent,
            hashlib.sha256(values.tobytes()).hexdigest(),
        ]


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None


def _follow(use: tuple[str, ...], value: Any) -> tuple[str, Any]:
    """What a dotted name reads. Of a module or a chapter, only that attribute counts."""
    name = use[0]
    for attribute in use[1:]:
        is_open = isinstance(value, ModuleType) and not functions.is_library(value.__name__)
        if not (is_open or _is_presentation(value)):
            break
        name += f".{attribute}"
        value = getattr(value, attribute, None)
    return name, value


def _is_presentation(value: Any) -> bool:
    """Whether this is a chapter, most of whose state has no part in a result."""
    module = modules.within_package(type(value).__module__) or ""
    return module == "report.chapter"


def _is_written(name: str, member: Any) -> bool:
    """Whether a class's member is its author's, and not one that Python or a dataclass adds."""
    function = inspect.unwrap(getattr(member, "__func__", member))
    if not name.startswith("_"):
        return True
    if not isinstance(function, FunctionType):
        return not name.startswith("__") and name != "_abc_impl"
    is_generated = "<string>" in function.__code__.co_filename and name.startswith("__")
    return not is_generated and not functions.is_library(functions.module_of(function))


def _state(value: Any) -> Any:
    """What an object holds, in a form that does not depend on a library's version."""
    torch = sys.modules.get("torch")
    pandas = sys.modules.get("pandas")
    if torch and isinstance(value, torch.Tensor):
        tensor = value.detach().cpu()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
    if torch and isinstance(value, torch.nn.Module):
        return _layer_state(value)
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        table = pandas.DataFrame(value)
        return [list(table.index), [(name, cells.to_numpy()) for name, cells in table.items()]]
    if hasattr(value, "get_params"):
        fitted = {name: held for name, held in vars(value).items() if name.endswith("_")}
        return [value.get_params(deep=False), fitted]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    match value:
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget, value.fset]
        case cached_property():
            return value.func
        case Mapping():
            return [dict(value), getattr(value, "default_factory", None)]
    if hasattr(value, "__wrapped__"):  # a cache, a static method, or a compiled function
        return value.__wrapped__
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        raise Unreadable(f"it reads a {type(value).__name__}, which cannot be compared") from None
    if isinstance(recipe, str):
        return recipe
    # The last entries of a recipe iterate over a container's items.
    return [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]


def _layer_state(layer: Any) -> Any:
    settings = {k: v for k, v in vars(layer).items() if not k.startswith("_") and k != "training"}
    if functions.is_library(type(layer).__module__):
        settings = {k: v for k, v in settings.items() if callable(v)} | {"": layer.extra_repr()}
    tensors = [*layer.named_parameters(recurse=False), *layer.named_buffers(recurse=False)]
    return [settings, tensors, list(layer.named_children())]
