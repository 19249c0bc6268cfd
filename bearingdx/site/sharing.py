"""The chapters in other hands: copies for a class, and the links that open them on Colab."""

import posixpath
import re
from pathlib import Path
from typing import Any

import nbformat

from bearingdx.errors import UserError
from bearingdx.settings import book_root
from bearingdx.site.layout import clear, tagged
from bearingdx.site.notebooks import FRONT_PAGE, chapters, check_apart_from_chapters
from bearingdx.writing import OutputFolder, write_whole

#: A Markdown link to another file of the book.
LINK = re.compile(r"\[(?P<text>[^][]*)\]\((?P<file>[\w./-]+\.\w+)(?P<anchor>#[^)\s]*)?\)")
SPHINX_ONLY = "api.md"  # it is made from the docstrings when the book is built
TEACHERS_ONLY = "teaching.md"  # it says what a good answer to each assignment is

COLAB_CELL = """\
# On Google Colab this installs the book's package. Anywhere else it does nothing.
import importlib.util
import sys

REPOSITORY = "{url}"  # set by `bearingdx link`
if "google.colab" in sys.modules and not importlib.util.find_spec("bearingdx"):
    assert REPOSITORY, "Upload the bearingdx wheel, run `%pip install ./bearingdx-*.whl`, rerun."
    %pip install --quiet "bearingdx[formats] @ git+$REPOSITORY"\
"""


def export(out: Path, *, solutions: bool) -> list[Path]:
    """Copy the chapters into one folder, without outputs, and the manual that they link to.

    Parameters
    ----------
    solutions : bool
        Keep each solution, unfolded. Otherwise an empty cell takes its place.

    Returns
    -------
    list of Path
        The copies of the chapters.
    """
    check_apart_from_chapters(out)
    lessons = [path.resolve() for name, path in chapters().items() if name != FRONT_PAGE]
    left_out = {SPHINX_ONLY} if solutions else {SPHINX_ONLY, TEACHERS_ONLY}
    manual = [p.resolve() for p in book_root().glob("book/manual/*.md") if p.name not in left_out]
    places = {path: path.name for path in lessons}
    places |= {path: f"manual/{path.name}" for path in manual}

    copies = {path: _relinked(path.read_text("utf-8"), path, places) for path in manual}
    for path in lessons:
        notebook = _handout(path, solutions)
        for cell in notebook.cells:
            cell.source = _relinked(cell.source, path, places)
        copies[path] = nbformat.writes(notebook) + "\n"
    folder = OutputFolder(out, "export --solutions" if solutions else "export")
    folder.write({places[path]: text.encode() for path, text in copies.items()})
    return [out / places[path] for path in lessons]


def _handout(path: Path, solutions: bool) -> Any:
    notebook = nbformat.read(path, 4)
    for cell in tagged(notebook, "solution"):
        cell.metadata = {}  # unfolded
        if not solutions:
            cell.source = "# Your answer" if cell.cell_type == "code" else "*Your answer*"
            cell.pop("attachments", None)
    clear(notebook)
    return notebook


def _relinked(text: str, source: Path, places: dict[Path, str]) -> str:
    """Point links at the copies. A link to a file that is not copied becomes its plain text."""

    def moved(link: re.Match[str]) -> str:
        target = (source.parent / link["file"]).resolve()
        if target in places:
            way = posixpath.relpath(places[target], posixpath.dirname(places[source]) or ".")
            return f"[{link['text']}]({way}{link['anchor'] or ''})"
        return link["text"] if target.exists() else link[0]  # Code can look like a link.

    return LINK.sub(moved, text)


def link(url: str) -> None:
    """Set the repository's address in ``_config.yml``, and in each chapter's Colab cell."""
    url = url.removesuffix("/").removesuffix(".git")
    if url and not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", url):
        raise UserError(f"Give an address like https://github.com/OWNER/NAME, not {url!r}.")
    config = book_root() / "_config.yml"
    text = re.sub(r"(?m)^(repository:\n  url:).*", rf'\1 "{url}"', config.read_text("utf-8"))
    write_whole(config, text.encode())
    for path in chapters().values():
        notebook = nbformat.read(path, 4)
        for cell in tagged(notebook, "colab"):
            cell.source = COLAB_CELL.format(url=url)
        write_whole(path, f"{nbformat.writes(notebook)}\n".encode())
