"""Where a function comes from, and its source as it was when it was defined."""

import ast
import dis
import linecache
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType

import bearingdx
from bearingdx.experiment.freshness.modules import edited_since_loaded, within_package

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Unreadable(Exception):
    """Some code, or a value that it reads, cannot be told apart from an edited copy."""


def is_library(module: str) -> bool:
    """Whether a module is Python's own or an installed one, other than this package."""
    top = module.partition(".")[0]
    if top == "__main__" or within_package(module) is not None:
        return False
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if spec is None:
        return False
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    return (
        spec.origin in ("built-in", "frozen")
        or bool({"site-packages", "dist-packages"} & {*place.parts})
        or (top in sys.stdlib_module_names and place.is_relative_to(sysconfig.get_path("stdlib")))
    )


def is_users(module: str) -> bool:
    """Whether a module is neither a library's nor this package's."""
    return within_package(module) is None and not is_library(module)


def module_of(code: FunctionType | type) -> str:
    """The module that holds the text of a function or class. A decorator cannot disguise it."""
    name = code.__globals__.get("__name__") if isinstance(code, FunctionType) else code.__module__
    return name or "__main__"


def nested(code: CodeType) -> Iterator[CodeType]:
    """Some compiled code, and all the functions and classes inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def globals_read(function: FunctionType) -> list[str]:
    """The global names that a function uses, in alphabetical order."""
    steps = (step for code in nested(function.__code__) for step in dis.get_instructions(code))
    return sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})


def definitions(function: FunctionType) -> list[Definition]:
    """A function's syntax tree. A lambda comes with those that enclose it on its line."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if code.co_filename == function.__globals__.get("__file__"):
        _check_unedited(code, text)
    found = [node for node in _definitions(text) if _defines(node, code)]
    if not found:
        raise Unreadable(f"the source of {function.__qualname__} cannot be read")
    return found


def _check_unedited(code: CodeType, text: str) -> None:
    path = Path(code.co_filename)
    if path.is_file() and path.stat().st_mtime > bearingdx.IMPORTED_AT - 1:
        # A test runner compiles assertions in a way of its own.
        is_rewritten = any(
            name.startswith("@") for inner in nested(code) for name in inner.co_names
        )
        if not is_rewritten and code not in nested(compile(text, path, "exec", dont_inherit=True)):
            raise edited_since_loaded(path)


@cache
def _definitions(text: str) -> list[Definition]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]
    except SyntaxError:
        return []


def _defines(node: Definition, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        first_line = min(part.lineno for part in [node, *node.decorator_list])
        return (node.name, first_line) == (code.co_name, code.co_firstlineno)
    begins = (node.body.lineno, node.body.col_offset)
    ends = (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    places = [(line or 0, column or 0) for line, _, column, _ in code.co_positions()]
    is_there = ("<lambda>", node.lineno) == (code.co_name, code.co_firstlineno)
    return is_there and any(begins <= place < ends for place in places)
