"""Code as what it does: its syntax tree, without comments, docstrings, annotations or layout."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from importlib.util import resolve_name
from typing import Any

DIGEST_LENGTH = 12
KEY_LENGTH = 16
NOT_RUN = ("ctx", "kind", "returns", "type_comment", "type_ignores")


def digest(value: Any, length: int = DIGEST_LENGTH) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def make_key(name: str, values: Any) -> str:
    """A file name that begins with `name` and is unique to `values`."""
    return f"{re.sub(r'[^A-Za-z0-9_]', '', name)}-{digest(values, KEY_LENGTH)}"


def normal_form(node: Any) -> Any:
    """A syntax tree as JSON, alike in every version of Python.

    Examples
    --------
    >>> terse = normal_form(ast.parse("def f(x): return x+1"))
    >>> terse == normal_form(ast.parse("def f(x: int):\\n 'Add one.'\\n return (x + 1)  # so"))
    True
    """
    if isinstance(node, list):
        return [normal_form(part) for part in node if not _is_inert(part)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    # Newer versions of Python add fields, which are empty for code that an older one can run.
    parts = {name: part for name, part in ast.iter_fields(node) if part not in (None, [])}
    if isinstance(node, ast.arg):
        parts.pop("annotation", None)
    if isinstance(node, ast.JoinedStr):
        parts["values"] = [part for part in node.values if getattr(part, "value", None) != ""]
    kept = {name: normal_form(part) for name, part in parts.items() if name not in NOT_RUN}
    return [type(node).__name__, kept]


def imports(
    node: ast.AST, package: str, *, for_types_too: bool = False
) -> Iterator[tuple[str, str, str]]:
    """Each import at any depth: the module, the name taken from it if any, and the name bound."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, "", alias.asname or alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((module, alias.name, alias.asname or alias.name) for alias in node.names)
    elif for_types_too or not _is_inert(node):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imports(child, package, for_types_too=for_types_too)


def dotted_names(node: ast.AST) -> Iterator[tuple[str, ...]]:
    """Each name in some code, with the attributes taken from it: ``a.b.c`` gives (a, b, c)."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id, *attributes
    for field, part in ast.iter_fields(node):
        if field not in ("annotation", "returns"):
            for child in part if isinstance(part, list) else [part]:
                if isinstance(child, ast.AST):
                    yield from dotted_names(child)


def constants(tree: ast.Module) -> dict[str, Any]:
    """The names that a module sets to a plain number or string."""
    found = {}
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=ast.Constant(value)) if name.isupper():
                found[name] = value
    return found


def _is_inert(node: Any) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return True
    return False
