"""How a notebook opens in JupyterLab and Colab: on its title, with long code and solutions closed.

The tags of a cell are the only source. The HTML book reads them itself; the other front ends read
the metadata that `tidy` derives from them.
"""

from typing import Any

from nbformat.v4 import new_markdown_cell

FOLDED_CODE = {"hide-input", "hide-cell", "remove-input", "remove-cell", "solution"}
FOLDED_OUTPUT = {"hide-output", "hide-cell", "remove-output", "solution"}
#: The tag of the cells that `tidy` adds. They are not in the HTML book.
ADDED = "layout"
SOLUTION_HEADING = "#### Solution"
CLOSING = "#### End of the chapter"
KERNEL = ("kernelspec", "language_info")  # a notebook's other metadata, such as widgets, is state


def tags(cell: Any) -> set[str]:
    """A cell's tags."""
    return set(cell.metadata.get("tags", ()))


def tagged(notebook: Any, tag: str) -> list[Any]:
    """The cells that carry a tag."""
    return [cell for cell in notebook.cells if tag in tags(cell)]


def tidy(notebook: Any) -> None:
    """Lay a notebook out, in place. Doing so twice changes nothing more.

    Parameters
    ----------
    notebook : nbformat.NotebookNode
        Its title comes first, then its Colab cell. Code is folded as its tags say, and each
        solution goes under a collapsed heading.
    """
    cells = [cell for cell in notebook.cells if ADDED not in tags(cell)]
    title = [cell for cell in cells if _is_title(cell)][:1]
    opening = title + tagged(notebook, "colab")
    cells = opening + [cell for cell in cells if not any(cell is first for first in opening)]
    for cell in cells:
        _fold(cell)
    notebook.cells = _with_solution_headings(cells)


def clear(notebook: Any) -> None:
    """Remove, in place, all that running a notebook and saving it has added."""
    notebook.metadata = {key: notebook.metadata[key] for key in KERNEL if key in notebook.metadata}
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
    tidy(notebook)


def _is_title(cell: Any) -> bool:
    return cell.cell_type == "markdown" and cell.source.startswith("# ")


def _fold(cell: Any) -> None:
    for key in ("jupyter", "cellView", "collapsed"):
        cell.metadata.pop(key, None)
    if cell.cell_type != "code":
        return
    if tags(cell) & FOLDED_CODE:
        cell.metadata["cellView"] = "form"  # Colab's word for it
        cell.metadata["jupyter"] = {"source_hidden": True}
    if tags(cell) & FOLDED_OUTPUT:
        cell.metadata.setdefault("jupyter", {})["outputs_hidden"] = True


def _with_solution_headings(cells: list[Any]) -> list[Any]:
    """Running a cell opens its folded output, but leaves a collapsed heading above it closed."""
    laid_out = []
    in_solution = False
    for position, cell in enumerate(cells):
        if "solution" in tags(cell) and not in_solution:
            heading = _added_cell(SOLUTION_HEADING, f"solution-{position}")
            heading.metadata["jp-MarkdownHeadingCollapsed"] = True
            laid_out.append(heading)
        in_solution = "solution" in tags(cell)
        laid_out.append(cell)
    if in_solution:  # Run All ends by selecting the last cell, which opens its section.
        laid_out.append(_added_cell(CLOSING, "closing"))
    return laid_out


def _added_cell(text: str, cell_id: str) -> Any:
    return new_markdown_cell(text, id=cell_id, metadata={"tags": [ADDED, "remove-cell"]})
