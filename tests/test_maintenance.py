"""The link checker, against a loopback host, and the checks that come before the set-up."""

import json
import platform
import shutil
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bearingdx.settings import book_root
from maintenance import check_links, check_platform


@pytest.fixture
def host(monkeypatch):
    """The address of a host that answers /STATUS/TYPE. A `flaky` path fails once."""
    asked = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            status, kind = self.path.split("/")[1:]
            self.send_response(500 if kind == "flaky" and asked[self.path] == 1 else int(status))
            self.send_header("Content-Type", f"text/{kind}")
            self.send_header("Location", "/404/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setattr(check_links, "PAUSE_S", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_checker_reports_what_is_broken_and_fails(host, monkeypatch, capsys):
    pages = {f"{host}/{path}" for path in ("200/html", "200/flaky", "403/html", "302/html")}
    files = {f"{host}/{path}" for path in ("206/csv", "200/html", "403/csv")}
    monkeypatch.delenv("BEARINGDX_OFFLINE")
    monkeypatch.setattr(check_links, "datasets", dict)
    monkeypatch.setattr(check_links, "links", lambda _: pages)
    monkeypatch.setattr(check_links, "downloads", lambda: files)
    with pytest.raises(SystemExit, match="1"):
        check_links.main()
    assert capsys.readouterr().out.replace(host, "").splitlines() == [
        "/302/html: status 404",
        "/200/html: a web page, not the file",
        "/403/csv: status 403",
        "Asked for 4 links and 3 files; 3 failed.",
    ]


def test_links_are_found_in_prose_and_references_but_not_in_code(tmp_path):
    (tmp_path / "book").mkdir()
    (tmp_path / "README.md").write_text("See https://a.test/x.\n```sh\ngit https://no.test\n```")
    (tmp_path / "book/a.bib").write_text("@misc{a,\n  doi = {10.1/b},\n  url = {https://c.test}}")
    cell = {"cell_type": "markdown", "source": ["```{note}\n[d](https://d.test/S(01)2)\n```"]}
    (tmp_path / "book/a.ipynb").write_text(json.dumps({"cells": [cell]}))
    assert check_links.links(tmp_path) == {
        "https://a.test/x",
        "https://doi.org/10.1/b",
        "https://c.test",
        "https://d.test/S(01)2",
    }
    assert "https://engineering.case.edu/sites/default/files/105.mat" in check_links.downloads()


@pytest.mark.parametrize(
    ("system", "machine", "release", "python", "cause"),
    [
        ("Linux", "x86_64", "2.28", "3.11.0", ""),
        ("Linux", "aarch64", "2.39", "3.14.2", ""),
        ("Darwin", "arm64", "14.0", "3.13.1", ""),
        ("Linux", "x86_64", "2.39", "3.10.13", "3.11 to 3.14, not 3.10.13"),
        ("Linux", "x86_64", "2.39", "3.15.0", "3.11 to 3.14, not 3.15.0"),
        ("Linux", "x86_64", "2.39", "3.14.1", "excludes Python 3.14.1"),
        ("Linux", "x86_64", "2.17", "3.11.0", "glibc 2.28"),
        ("Linux", "x86_64", "", "3.11.0", "glibc 2.28"),
        ("Linux", "armv7l", "2.39", "3.11.0", "armv7l"),
        ("Darwin", "x86_64", "14.0", "3.11.0", "Intel Macs"),
        ("Darwin", "arm64", "13.6", "3.11.0", "macOS 14"),
        ("Windows", "AMD64", "", "3.11.0", "wsl --install"),
    ],
)
def test_the_set_up_knows_where_it_works(monkeypatch, system, machine, release, python, cause):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "python_version", lambda: python)
    monkeypatch.setattr(platform, "mac_ver", lambda: (release, "", ""))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if release else "", release))
    problem = check_platform.problem()
    assert cause in problem if cause else not problem


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_checks_first_and_uses_pytorchs_index_only_when_asked():
    def plan(*settings):
        command = ["make", "--dry-run", "--always-make", "--no-print-directory", "setup", *settings]
        done = subprocess.run(command, cwd=book_root(), capture_output=True, text=True)
        return done.stdout + done.stderr

    assert "check_platform.py" in plan().splitlines()[0]
    assert "--index-url" not in plan("TORCH_BUILD=")
    assert '/whl/cpu" torch==' in plan("TORCH_BUILD=cpu")
    assert "wsl --install" in plan("OS=Windows_NT")
