import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tfk8s_doctor.system import download as module
from tfk8s_doctor.system.download import DownloadError, download, get


@contextmanager
def serving(pages):
    """Each page is a body, or a status and headers. Gives the address, and the requests."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers.get("Authorization")))
            page = pages.get(self.path, (404, {}))
            status, headers = (200, {}) if isinstance(page, bytes) else page
            self.send_response(status)
            for name, text in headers.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(page if isinstance(page, bytes) else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()


def test_what_may_change_is_asked_again_and_the_cache_stands_in(tmp_path):
    pages = {"/a": b"one"}
    with serving(pages) as (url, asked):
        assert download(f"{url}/a", tmp_path) == (b"one", "")
        pages["/a"] = b"two"
        assert download(f"{url}/a", tmp_path, is_fixed=True) == (b"one", "")
        assert len(asked) == 1
        assert download(f"{url}/a", tmp_path) == (b"two", "")
        del pages["/a"]
        content, stale = download(f"{url}/a", tmp_path)
    assert content == b"two"
    assert "status 404" in stale


def test_a_token_follows_no_redirect():
    pages = {"/a": (302, {"Location": "/b"}), "/b": b"there"}
    with serving(pages) as (url, asked):
        assert get(f"{url}/a", "t0ken")[0] == b"there"
    assert asked == [("/a", "Bearer t0ken"), ("/b", None)]


def test_a_local_file_is_not_read(tmp_path):
    (file := tmp_path / "private").write_text("x")
    with serving({"/a": (302, {"Location": file.as_uri()})}) as (url, _):
        for address in (file.as_uri(), f"{url}/a"):
            with pytest.raises(DownloadError):
                download(address, tmp_path)


def test_an_answer_that_is_too_large_or_cut_short_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LARGEST_FILE", 3)
    with serving({"/a": b"four", "/b": (200, {"Content-Length": "2"})}) as (url, _):
        for page, reason in (("a", "larger than"), ("b", "breaks off")):
            with pytest.raises(DownloadError, match=reason):
                download(f"{url}/{page}", tmp_path)
    assert not list(tmp_path.glob("*.download"))
