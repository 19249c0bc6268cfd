"""Which models the package holds, read from their source so that torch need not be loaded."""

import ast
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bearingdx.models.network import Network

#: The classes that have been defined with a name so far, the user's among them.
REGISTRY: dict[str, type["Network"]] = {}


class Entry(NamedTuple):
    """What is known of a model before it is imported.

    Attributes
    ----------
    name : str
        What a spec calls it, such as "cnn_kan".
    module : str
        The dotted name of the module that defines it.
    title : str
        Its name in tables and figures; empty if it has none.
    task : {"classify", "denoise"}
    """

    name: str
    module: str
    title: str
    task: str


def entry(name: str) -> Entry | None:
    """The entry of a user's model or a packaged one; None if no model has that name."""
    if cls := REGISTRY.get(name):
        return Entry(name, cls.__module__, cls.title, cls.task)
    return packaged().get(name)


@cache
def packaged(folder: Path = Path(__file__).parent) -> dict[str, Entry]:
    """Every ``class Some(Base, name="some")`` in this package's files and sub-folders, by name."""
    classes = [
        (".".join([__package__, *path.relative_to(folder).with_suffix("").parts]), node)
        for path in sorted(folder.rglob("*.py"))
        if all(part.isidentifier() for part in path.relative_to(folder).with_suffix("").parts)
        for node in ast.parse(path.read_bytes(), path).body
        if isinstance(node, ast.ClassDef)
    ]
    bases = {node.name: node for _, node in classes}
    found = {}
    for module, node in classes:
        for keyword in node.keywords:
            if keyword.arg == "name":
                name = ast.literal_eval(keyword.value)
                texts = {"title": "", "task": "classify"} | _texts(node, bases)
                found[name] = Entry(name, module, texts["title"], texts["task"])
    return found


def _texts(node: ast.ClassDef, bases: dict[str, ast.ClassDef]) -> dict[str, str]:
    """The attributes that a class sets to a literal string, or inherits from one of `bases`."""
    texts: dict[str, str] = {}
    others = {name: base for name, base in bases.items() if name != node.name}
    for base in reversed(node.bases):
        if parent := others.get(ast.unparse(base).rpartition(".")[2]):
            texts |= _texts(parent, others)
    for statement in node.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(name)], value=ast.Constant(str(text)))
                | ast.AnnAssign(target=ast.Name(name), value=ast.Constant(str(text)))
            ):
                texts[name] = text
    return texts
