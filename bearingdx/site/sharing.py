"""The chapters in other hands: copies for a class, and the links that open them on Colab."""

import re
from pathlib import Path

import nbformat

from bearingdx.errors import UserError
from bearingdx.settings import book_root
from bearingdx.site.layout import tagged, tidy
from bearingdx.site.notebooks import FRONT_PAGE, chapters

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
    """Copy the chapters into one folder. A file that is already there is never replaced."""
    sources = [path for name, path in chapters().items() if name != FRONT_PAGE]
    if taken := [path.name for path in sources if (out / path.name).exists()]:
        raise UserError(f"{out} already holds {', '.join(taken)}. Choose an empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    for path in sources:
        notebook = nbformat.read(path, 4)
        for cell in tagged(notebook, "solution"):
            cell.metadata = {}  # unfolded
            if not solutions:
                cell.source = "# Your answer" if cell.cell_type == "code" else "*Your answer*"
        tidy(notebook)
        nbformat.write(notebook, out / path.name)
    return [out / path.name for path in sources]


def link(url: str) -> None:
    """Set the repository's address in ``_config.yml``, and in each chapter's Colab cell."""
    url = url.removesuffix("/").removesuffix(".git")
    if url and not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", url):
        raise UserError(f"Give an address like https://github.com/OWNER/NAME, not {url!r}.")
    config = book_root() / "_config.yml"
    text = re.sub(r"(?m)^(repository:\n  url:).*", rf'\1 "{url}"', config.read_text("utf-8"))
    config.write_text(text, "utf-8")
    for path in chapters().values():
        notebook = nbformat.read(path, 4)
        for cell in tagged(notebook, "colab"):
            cell.source = COLAB_CELL.format(url=url)
        nbformat.write(notebook, path)
