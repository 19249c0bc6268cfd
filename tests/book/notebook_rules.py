"""The rules for a chapter's code. Each takes a notebook, and yields what breaks it."""

import ast
import re
import symtable
from importlib import import_module

from IPython.core.inputtransformer2 import TransformerManager

from bearingdx.settings import book_root
from bearingdx.site.layout import FOLDED_CODE, tags

MOST_LINES = 30
API_PAGE = book_root() / "book/manual/api.md"


def _code_cells(notebook):
    """Each code cell but Colab's, with its source as plain Python and a name for messages."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and "colab" not in tags(cell):
            first_line = cell.source.partition("\n")[0]
            yield cell, TransformerManager().transform_cell(cell.source), f"`{first_line}`"


def _nodes(notebook):
    for _, code, where in _code_cells(notebook):
        for node in ast.walk(ast.parse(code)):
            yield node, where


def _globals(code):
    """The global names that a cell defines, and those that it reads."""
    top = symtable.symtable(code, "cell", "exec")
    defined = {name.get_name() for name in top.get_symbols() if name.is_local()}
    read = set()
    scopes = [top]
    for scope in scopes:
        scopes += scope.get_children()
        read |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return defined, read


def documented_names():
    """The full name of everything on the API page."""
    text = API_PAGE.read_text()
    names = set(re.findall(r"\.\. auto\w+:: ([\w.]+)", text))
    for path in re.findall(r"\.\. automodule:: ([\w.]+)", text):
        module = import_module(path)
        own = [n for n, x in vars(module).items() if getattr(x, "__module__", "") == path]
        names |= {f"{path}.{name}" for name in getattr(module, "__all__", own)}
    return names


def long_cells(notebook):
    for cell, _, where in _code_cells(notebook):
        if len(cell.source.splitlines()) > MOST_LINES:
            yield f"{where} has over {MOST_LINES} lines"


def smoke_branches(notebook):
    """The package shrinks a run for the smoke profile, so a chapter never asks."""
    for node, where in _nodes(notebook):
        compares = isinstance(node, ast.Compare | ast.MatchValue) and "'smoke'" in ast.unparse(node)
        looks_up = isinstance(node, ast.Dict) and "'smoke':" in ast.unparse(node)
        offers = isinstance(node, ast.keyword) and node.arg == "smoke"
        if compares or looks_up or offers:
            yield f"{where} branches on the smoke profile"


def folded_names(notebook):
    """What a reader sees can be followed without opening a fold. The parameters are known."""
    folded = set()
    for cell, code, where in _code_cells(notebook):
        defined, read = _globals(code)
        if tags(cell) & FOLDED_CODE and "parameters" not in tags(cell):
            folded |= defined
        else:
            folded -= defined
            for name in sorted(read & folded):
                yield f"{where} needs {name}, which a folded cell defines"


def private_names(notebook):
    documented = documented_names()
    modules = set(re.findall(r"\.\. automodule:: ([\w.]+)", API_PAGE.read_text()))
    imported = {}
    for node, where in _nodes(notebook):
        used = []
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                imported[alias.asname or alias.name] = path
                used.append(path)
        elif isinstance(node, ast.Attribute) and imported.get(ast.unparse(node.value)) in modules:
            used.append(f"{imported[ast.unparse(node.value)]}.{node.attr}")
        for path in used:
            if path.startswith("bearingdx.") and path not in documented:
                yield f"{where} uses {path}, which is not on the API page"


def style_updates(notebook):
    """Names and colours are arguments of `Chapter`, so that they stand in one place."""
    for node, where in _nodes(notebook):
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        is_updated = getattr(node, "attr", "") in ("update", "setdefault")
        if (is_stored or is_updated) and re.search(r"style\.(names|colours)", ast.unparse(node)):
            yield f"{where} changes the chapter's names or colours"


def answers_outside_solutions(notebook):
    """A function or class that only solutions use is part of one, and must not reach students."""
    helpers = set()
    read_by_solutions = set()
    read_elsewhere = set()
    for cell, code, _ in _code_cells(notebook):
        defined, read = _globals(code)
        if "solution" in tags(cell):
            read_by_solutions |= read - defined
            continue
        read_elsewhere |= read
        if tags(cell) & FOLDED_CODE:
            body = ast.parse(code).body
            helpers |= {n.name for n in body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    for name in sorted(helpers & read_by_solutions - read_elsewhere):
        yield f"only solutions use {name}: move it into one"


def needs_a_solution(notebook):
    """The students' copy runs without the solutions."""
    in_solutions = set()
    elsewhere = set()
    for cell, code, where in _code_cells(notebook):
        defined, read = _globals(code)
        if "solution" in tags(cell):
            in_solutions |= defined
            continue
        elsewhere |= defined
        for name in sorted(read & in_solutions - elsewhere):
            yield f"{where} needs {name}, which only a solution defines"


ALL = [long_cells, smoke_branches, folded_names, private_names, style_updates]
ALL += [answers_outside_solutions, needs_a_solution]
