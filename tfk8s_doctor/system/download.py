"""`--fetch`: what a URL gives, kept in the cache. The URL may be a stranger's."""

from __future__ import annotations

import hashlib
import time
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError

from tfk8s_doctor import __version__
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.atomic import write_file
from tfk8s_doctor.system.cache import is_private
from tfk8s_doctor.system.reader import LARGEST_FILE

LONGEST_SILENCE = 15  # seconds
LONGEST_DOWNLOAD = 120


class DownloadError(Exception):
    """The message never quotes the URL, which may hold a token."""


class Downloaded(NamedTuple):
    content: bytes
    stale: str = ""  # where the cache had to stand in: why, and how old its copy is. Say so.


def download(url: str, cache: Path, *, is_fixed: bool = False) -> Downloaded:
    """Unless it `is_fixed`, it is asked for again, and the cache serves if there is no answer."""
    path = cache / f"{hashlib.sha256(url.encode(errors='replace')).hexdigest()}.download"
    is_kept = path.exists() and is_private(path)
    if is_kept and is_fixed:
        return Downloaded(path.read_bytes())
    try:
        content, _ = get(url)
    except DownloadError as error:
        if is_kept:
            return Downloaded(path.read_bytes(), staleness(path, error))
        raise
    try:
        write_file(path, content, private=True)
    except InputError as failure:
        raise DownloadError(failure.message) from None
    return Downloaded(content)


def staleness(kept: Path, error: Exception) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(kept.stat().st_mtime))
    return f"the copy of {day} is used, as it could not be fetched again: {error}"


def get(url: str, token: str | None = None) -> tuple[bytes, dict[str, str]]:
    """The body, and the headers in lower case. The token follows no redirect."""
    opener = urllib.request.OpenerDirector()  # the default one also opens file: and ftp:
    for handler in (
        urllib.request.ProxyHandler,
        urllib.request.HTTPHandler,
        urllib.request.HTTPSHandler,
        urllib.request.HTTPRedirectHandler,
        urllib.request.HTTPErrorProcessor,
        urllib.request.HTTPDefaultErrorHandler,
        urllib.request.UnknownHandler,
    ):
        opener.add_handler(handler())
    if not url.startswith(("http://", "https://")):
        raise DownloadError("its address is not an http or https one")
    deadline, content = time.monotonic() + LONGEST_DOWNLOAD, bytearray()
    try:
        request = urllib.request.Request(url, headers={"User-Agent": f"tfk8s-doctor/{__version__}"})
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with opener.open(request, timeout=LONGEST_SILENCE) as response:
            while chunk := response.read1(1 << 16):
                content += chunk
                if len(content) > LARGEST_FILE:
                    raise DownloadError(f"it is larger than {LARGEST_FILE >> 20} MiB")
                if time.monotonic() > deadline:
                    raise DownloadError(f"it takes more than {LONGEST_DOWNLOAD} s")
            if response.length:
                raise DownloadError("the server's answer breaks off")
            return bytes(content), {name.lower(): text for name, text in response.headers.items()}
    except HTTPError as error:
        error.close()
        raise DownloadError(f"the server answers with status {error.code}") from None
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        reason = getattr(cause, "strerror", None) or cause
        raise DownloadError(f"the server cannot be reached ({reason})") from None
    except (HTTPException, ValueError):
        raise DownloadError("its address or the server's answer is not valid") from None
