import pytest

from tests.serving import serving
from tfk8s_doctor.system import download as module
from tfk8s_doctor.system.download import DownloadError, download, get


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
