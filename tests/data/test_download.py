import hashlib
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from bearingdx.data import download, example, open_dataset
from bearingdx.data.download import Remote, fetch
from bearingdx.errors import MissingData, UserError

CONTENT = bytes(range(256)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BEARINGDX_DATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def server(folder, monkeypatch):
    """A loopback host of `body`. It sends at most `cut` bytes a request, up to its `quota`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
            host.starts.append(asked)
            start = asked if host.ranges else 0
            status = 206 if start else host.status
            headers = {"Content-Length": len(host.body) - start} if host.sized else {}
            body = host.body[start:][: host.cut]
            if start:
                headers["Content-Range"] = f"bytes {start}-{len(host.body) - 1}/{len(host.body)}"
            if start >= len(host.body):
                status = 416
            if len(host.starts) > host.quota:
                status, headers, body = 200, {"Content-Type": "text/html"}, b"<p>Quota exceeded"
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.delenv("BEARINGDX_OFFLINE")
    monkeypatch.setattr(download, "STALL_PAUSE_S", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        vars(host).update(
            body=CONTENT, status=200, starts=[], cut=None, quota=99, ranges=True, sized=True
        )
        host.file = Remote("set/a.bin", f"http://127.0.0.1:{host.server_port}/a.bin", SHA256)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def test_a_file_is_downloaded_once_however_many_ask(server, folder):
    server.cut = 60_000
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fetch, [server.file] * 8)) == {folder / "set/a.bin"}
    assert (fetch(server.file).read_bytes(), server.starts) == (CONTENT, [0, 60_000])


@pytest.mark.parametrize("sized", [True, False])
def test_a_host_that_cuts_each_transfer_is_asked_for_the_rest(server, sized):
    vars(server).update(cut=9000, sized=sized)
    assert fetch(server.file, insist=False).read_bytes() == CONTENT
    assert server.starts == list(range(0, len(CONTENT), 9000))


def test_a_host_that_ignores_range_spoils_nothing_and_is_not_asked_for_ever(server):
    vars(server).update(cut=9000, ranges=False)
    with pytest.raises(MissingData, match="cut off at byte 9,000"):
        fetch(server.file)
    assert len(server.starts) == 1 + download.MAX_STALLS
    server.cut = None
    assert fetch(server.file, insist=False).read_bytes() == CONTENT


def test_a_quota_page_is_named_and_a_later_call_goes_on_from_there(server):
    vars(server).update(cut=9000, quota=2)
    with pytest.raises(MissingData, match=r"web page.*quota.*byte 18,000"):
        fetch(server.file)
    assert download.find(server.file) is None
    vars(server).update(cut=None, quota=99)
    assert fetch(server.file).read_bytes() == CONTENT
    assert server.starts == [0, 9000, 18_000, 18_000]


def test_requests_are_bounded_even_while_they_bring_something(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_REQUESTS", 5)
    server.cut = 1
    with pytest.raises(MissingData, match="cut off 5 times"):
        fetch(server.file)
    assert server.starts == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("size", [9000, len(CONTENT) + 1])
def test_a_spoilt_start_is_downloaded_again(server, size):
    vars(server).update(body=bytes(2 * len(CONTENT)), cut=size, quota=1)
    with pytest.raises(MissingData):
        fetch(server.file)
    vars(server).update(body=CONTENT, cut=None, quota=99)
    assert fetch(server.file).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("body", "status", "cause", "requests"),
    [(CONTENT[::-1], 200, "sha256", 1), (CONTENT, 404, "404", 1), (CONTENT, 503, "busy", 3)],
    ids=["corrupt", "gone", "busy"],
)
def test_a_bad_download_is_named_and_poisons_nothing(server, folder, body, status, cause, requests):
    vars(server).update(body=body, status=status)
    with pytest.raises(MissingData, match=cause):
        fetch(server.file)
    assert server.starts == [0] * requests
    assert not [path for path in folder.rglob("*") if path.is_file()]
    vars(server).update(body=CONTENT, status=200)
    assert fetch(server.file).read_bytes() == CONTENT


def test_offline_forbids_downloads_and_says_where_the_file_is(server, monkeypatch):
    monkeypatch.setenv("BEARINGDX_OFFLINE", "1")
    with pytest.raises(MissingData, match=server.file.url):
        fetch(server.file)
    assert not server.starts


def test_a_silent_host_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(download, "READ_TIMEOUT_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(MissingData, match="timed out"):
            fetch(Remote("a", f"{url}/a", SHA256), insist=False)
        with pytest.raises(MissingData, match="a moment ago"):
            fetch(Remote("b", f"{url}/b", SHA256), insist=False)


def test_a_read_only_data_folder_sends_downloads_to_the_cache(server, private_cache, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    assert fetch(server.file) == fetch(server.file) == private_cache / "data/set/a.bin"
    assert server.starts == [0]


def test_cwru_takes_the_variable_by_number_and_the_published_part(folder):
    (folder / "cwru").mkdir()
    other, own = np.zeros((200_000, 1)), np.ones((200_000, 1))
    savemat(folder / "cwru/99.mat", {"X098_DE_time": other, "X099_DE_time": own})
    savemat(folder / "cwru/98.mat", {"X098_DE_time": other})
    two, one = (example("cwru", "healthy", load) for load in (2, 1))
    assert (two.samples.sum(), two.fs, two.simulated) == (200_000, 48_000, False)
    assert len(one.samples) == 112_640


@pytest.mark.parametrize("kept", [0, 100, 5000])
def test_a_cut_off_data_file_is_named(folder, kept):
    path = folder / "cwru/105.mat"
    path.parent.mkdir()
    savemat(path, {"X105_DE_time": np.ones((9000, 1))})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"105\.mat is cut off or damaged"):
        example("cwru", "inner_race_007", 0)


def test_real_cwru_is_as_the_paper_describes(real_data):
    recordings = open_dataset("cwru").recordings()
    assert len(recordings) == 40
    assert min(len(r.samples) for r in recordings if r.fault != "healthy") == 121_265
