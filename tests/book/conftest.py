"""The command line, one build of the book for all tests and workers, and a browser.

Each notebook runs three times in all: through papermill with real training at the smoke profile,
through nbval with live controls, and in the build, where every state of every control is drawn.
"""

import functools
import os
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from filelock import FileLock
from firefox import PATIENCE_S, Tab, firefox

from bearingdx.settings import book_root
from bearingdx.site import layout, notebooks, sharing

DESKTOP = {"width": 1280, "height": 900}
NO_BACKGROUND_NETWORK = [
    *("--disable-background-networking", "--disable-component-update"),
    *("--disable-quic", "--disable-sync"),
]
CONTENTS = """
format: jb-book
root: book/intro
chapters:
  - glob: book/papers/*
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class SmallBook:
    """A book of a test's own, which the command line finds when it is run from `root`."""

    def __init__(self, root):
        self.root = root
        (root / "book/papers").mkdir(parents=True)
        (root / "bearingdx").symlink_to(book_root() / "bearingdx")
        (root / "_toc.yml").write_text(CONTENTS)
        shutil.copy(book_root() / "_config.yml", root)
        shutil.copytree(book_root() / "book/static", root / "book/static")
        self.add("intro", "# Front page")

    def add(self, name, *cells):
        """A cell is Markdown if it is a string, and else a tuple of its code and its tags."""
        notebook = nbformat.v4.new_notebook()
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        notebook.metadata.language_info = {"name": "python"}
        notebook.metadata.kernelspec["language"] = "python"
        for cell in cells:
            if isinstance(cell, str):
                notebook.cells.append(nbformat.v4.new_markdown_cell(cell))
            else:
                code, *tags = cell
                notebook.cells.append(nbformat.v4.new_code_cell(code, metadata={"tags": tags}))
        layout.tidy(notebook)
        path = self.root / "book" / f"{name}.ipynb"
        nbformat.write(notebook, path)
        return path

    def command(self, *arguments):
        return _bearingdx(*arguments, cwd=self.root, PYTHONPATH=str(self.root))


@pytest.fixture(scope="session")
def new_book(tmp_path_factory):
    return lambda: SmallBook(tmp_path_factory.mktemp("book"))


@pytest.fixture
def small_book(new_book, monkeypatch):
    """An empty book that stands in for the real one, in this process too."""
    book = new_book()
    for module in (notebooks, sharing):
        monkeypatch.setattr(module, "book_root", lambda: book.root)
    return book


def _bearingdx(*arguments, cwd=None, **env):
    command = [sys.executable, "-c", "from bearingdx.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, cwd=cwd, capture_output=True, text=True)


@pytest.fixture
def bearingdx():
    return _bearingdx


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with the site in ``html``, and what each chapter wrote in ``runs``."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "built"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            folder.mkdir()
            places = "--out", folder / "html", "--keep", folder / "runs"
            done = _bearingdx("book", *places, BEARINGDX_CACHE=str(folder / "cache"))
            (folder / "errors").write_text(done.stderr if done.returncode else "")
    assert (folder / "html/index.html").exists(), (folder / "errors").read_text()
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        path = installed or playwright.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("needs Chromium: run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, args=NO_BACKGROUND_NETWORK)


@pytest.fixture
def tab(browser):
    """A page on which any script error, or any request to another machine, fails the test."""
    context = browser.new_context(viewport=DESKTOP)
    context.set_default_timeout(PATIENCE_S * 1000)
    faults = []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def firefox_session(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs Firefox: put firefox-esr or firefox on the PATH")
    with firefox(program, tmp_path_factory.mktemp("firefox")) as session:
        yield session


@pytest.fixture
def firefox_tab(firefox_session):
    firefox_session.errors.clear()
    page = Tab(firefox_session)
    page.set_viewport_size(DESKTOP)
    yield page
    page.close()
    assert not firefox_session.errors


@pytest.fixture(params=["tab", "firefox_tab"], ids=["chromium", "firefox"])
def any_tab(request):
    """A page in each browser in turn. It has only the methods of `firefox.Tab`."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def serve():
    """Serves a folder on the loopback address, and gives its URL."""
    servers = []

    def start(folder):
        handler = functools.partial(QuietHandler, directory=folder)
        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
