"""Ask for each outside link of the book, and for the start of each file of the data sets."""

import json
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import requests

from bearingdx.data import datasets
from bearingdx.settings import book_root, offline

TIMEOUT_S = 30
ATTEMPTS = 3
PAUSE_S = 2  # after a failure
TURNED_AWAY = (401, 403, 429)  # publishers answer so to any program, so the page may well be there

# A DOI may hold brackets, but an unpaired one closes a Markdown link.
_ADDRESS = re.compile(r"""https?://(?:[^\s"'`<>(){}\[\]|\\]|\([^\s()]*\))+""")
_DOI_FIELD = re.compile(r"""^\s*doi\s*=\s*[{"](.+?)[}"]""", re.IGNORECASE | re.MULTILINE)
_CODE = re.compile(r"```(?!\{).*?```|(?<!`)`[^`\n]+`", re.DOTALL)


def _prose(path: Path) -> str:
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        text = "\n".join("".join(cell["source"]) for cell in cells)
    return _CODE.sub("", _DOI_FIELD.sub(r"https://doi.org/\1 ", text))


def links(root: Path) -> set[str]:
    """The addresses in the pages, chapters and references under `root`, code aside."""
    paths = [*root.glob("*.md")]
    for suffix in "md", "ipynb", "bib":
        paths += root.glob(f"book/**/*.{suffix}")
    return {address for path in paths for address in _addresses(_prose(path))}


def _addresses(text: str) -> list[str]:
    return [address.rstrip(".,;:") for address in _ADDRESS.findall(text)]


def downloads() -> set[str]:
    """The address of every file of every data set."""
    return {file.url for one in datasets().values() for state in one.states for file in state.files}


def _ask(address: str, is_file: bool) -> str:
    headers = {"Range": "bytes=0-0"} if is_file else {}
    # A registered DOI redirects, and where it leads is the publisher's affair.
    follow = urlsplit(address).hostname != "doi.org"
    try:
        with requests.get(
            address, headers=headers, timeout=TIMEOUT_S, stream=True, allow_redirects=follow
        ) as response:
            if not response.ok and (is_file or response.status_code not in TURNED_AWAY):
                return f"status {response.status_code}"
            if is_file and "text/html" in response.headers.get("Content-Type", ""):
                return "a web page, not the file"
    except requests.RequestException as error:
        return f"no answer ({type(error).__name__})"
    return ""


def broken(addresses: Iterable[str], *, are_files: bool) -> dict[str, str]:
    """What is wrong with each address that fails every attempt."""
    found = {}
    for address in sorted(addresses):
        for _ in range(ATTEMPTS):
            if not (problem := _ask(address, are_files)):
                break
            time.sleep(PAUSE_S)
        else:
            found[address] = problem
    return found


def main() -> None:
    if offline():
        sys.exit("BEARINGDX_OFFLINE forbids this check, which needs the network.")
    credits = "\n".join(dataset.credit for dataset in datasets().values())
    pages = links(book_root()) | set(_addresses(credits))
    files = downloads()
    problems = broken(pages, are_files=False) | broken(files, are_files=True)
    for address, problem in problems.items():
        print(f"{address}: {problem}")
    print(f"Asked for {len(pages)} links and {len(files)} files; {len(problems)} failed.")
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
