"""GETs and dry runs through the official client's connection pool, with timeouts and retries.

The client's generated calls are not used: they cannot ask for metadata alone, and their
signatures change between releases. This module is slow to import.
"""

from __future__ import annotations

import ipaddress
import json
import socket
import ssl
import tempfile
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import getproxies_environment

import urllib3
from kubernetes.client import ApiClient, Configuration
from urllib3 import exceptions

from tfk8s_doctor import __version__
from tfk8s_doctor.kube.live.api import JSON, Document, Limits, text_at
from tfk8s_doctor.kube.live.errors import ClusterUnreachable, RequestFailed
from tfk8s_doctor.kube.live.kubeconfig import Endpoint
from tfk8s_doctor.model.fast_tuple import NamedTuple

_RETRIED = (429, 500, 502, 503, 504)
_CHUNK_BYTES = 1 << 16
_ANY_TOPIC = "*"


class _Request(NamedTuple):
    method: str
    headers: list[tuple[str, str]]
    body: bytes | None = None


class Transport:
    """Safe to share between threads."""

    def __init__(self, endpoint: Endpoint, limits: Limits) -> None:
        self._url = endpoint.url
        self._limits = limits
        self._pool = _pool(endpoint, limits)
        self._headers = [
            ("User-Agent", f"tfk8s-doctor/{__version__}"),
            ("Accept-Encoding", "gzip"),
            *endpoint.impersonation,
        ]
        # As in client-go, credentials never travel in the clear.
        if endpoint.authorization and endpoint.url.startswith("https:"):
            self._headers.append(("Authorization", endpoint.authorization))
        self._lock = threading.Lock()
        self._failures_in_a_row: Counter[str] = Counter()
        self._given_up: dict[str, RequestFailed] = {}

    def get(
        self,
        path: str,
        *,
        accept: str = JSON,
        query: Mapping[str, str] | None = None,
        topic: str | None = None,
    ) -> Document | RequestFailed:
        return self._request(_Request("GET", [("Accept", accept)]), path, query, topic or path)

    def dry_run(
        self,
        method: str,
        path: str,
        body: str,
        *,
        content_type: str,
        accept: str = JSON,
        query: Mapping[str, str] | None = None,
        topic: str | None = None,
    ) -> Document | RequestFailed:
        headers = [("Accept", accept), ("Content-Type", content_type)]
        request = _Request(method, headers, body.encode())
        return self._request(request, path, {**(query or {}), "dryRun": "All"}, topic or path)

    def _request(
        self, request: _Request, path: str, query: Mapping[str, str] | None, topic: str
    ) -> Document | RequestFailed:
        if failure := self._given_up.get(topic) or self._given_up.get(_ANY_TOPIC):
            return failure
        url = self._url + path + (f"?{urlencode(query)}" if query else "")
        for attempt in range(1, self._limits.attempts + 1):
            answer, wait = self._attempt(url, request)
            if wait is None or attempt == self._limits.attempts:
                break
            backoff = self._limits.first_wait * 2 ** (attempt - 1)
            time.sleep(min(max(wait, backoff), self._limits.longest_wait))
        self._keep_score(topic, answer)
        return answer

    def close(self) -> None:
        self._pool.clear()

    def _attempt(self, url: str, sent: _Request) -> tuple[Document | RequestFailed, float | None]:
        """The answer, and the seconds to wait if it is worth trying again."""
        limits = self._limits
        try:
            request = partial(
                self._pool.urlopen,
                sent.method,
                url,
                body=sent.body,
                headers=urllib3.HTTPHeaderDict([*self._headers, *sent.headers]),
                timeout=urllib3.Timeout(connect=limits.silence, read=limits.silence),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            deadline = time.monotonic() + limits.transfer
            response = _within(limits.transfer, request)
            if response is None:
                return _too_slow(limits), None
            body = self._read(response, deadline)
        except (exceptions.HTTPError, HTTPException, OSError, ValueError) as error:
            dropped = isinstance(error, exceptions.ProtocolError)
            return RequestFailed(None, _cause(error, limits)), 0 if dropped else None
        if isinstance(body, RequestFailed):
            return body, None
        document: Any = None
        with suppress(ValueError, RecursionError):
            document = json.loads(body)
        if response.status != 200 and not (sent.body and response.status == 201):
            after = response.headers.get("Retry-After", "")
            wait = float(after) if after.isascii() and after.isdigit() else 0
            message = text_at(document, "message") if sent.body else ""
            failure = RequestFailed(response.status, _status_text(response.status), message)
            return failure, wait if response.status in _RETRIED else None
        if isinstance(document, dict):
            return document, None
        return RequestFailed(200, "the answer is not a Kubernetes document"), None

    def _read(self, response: Any, deadline: float) -> bytes | RequestFailed:
        """A socket's timeout does not stop an answer that trickles, or never ends."""
        limits = self._limits
        body = bytearray()
        try:
            while chunk := response.read1(_CHUNK_BYTES, decode_content=True):
                body += chunk
                if len(body) > limits.answer_bytes:
                    response.close()
                    return RequestFailed(response.status, "the answer is too large")
                if time.monotonic() > deadline:
                    response.close()
                    return _too_slow(limits)
        finally:
            response.release_conn()
        return bytes(body)

    def _keep_score(self, topic: str, answer: Document | RequestFailed) -> None:
        """Stops asking what keeps failing, or 2,000 objects would time out one by one."""
        limits = self._limits
        with self._lock:
            for key, limit in ((topic, limits.topic_failures), (_ANY_TOPIC, limits.all_failures)):
                if isinstance(answer, RequestFailed) and answer.status in (None, *_RETRIED):
                    self._failures_in_a_row[key] += 1
                    if self._failures_in_a_row[key] >= limit:
                        self._given_up[key] = answer
                else:
                    self._failures_in_a_row[key] = 0


def _within(seconds: float, request: Callable[[], Any]) -> Any:
    """None if the headers take longer. urllib3 limits only the silence between two bytes."""
    outcome: Future[Any] = Future()

    def ask() -> None:
        try:
            outcome.set_result(request())
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(seconds)
    return outcome.result() if outcome.done() else None


def _too_slow(limits: Limits) -> RequestFailed:
    return RequestFailed(None, f"the answer took over {limits.transfer:g} s")


def _pool(endpoint: Endpoint, limits: Limits) -> Any:
    configuration = Configuration()
    configuration.host = endpoint.url
    configuration.verify_ssl = not endpoint.insecure
    configuration.connection_pool_maxsize = limits.workers
    configuration.no_proxy = ""
    try:
        proxy = endpoint.proxy_url or environment_proxy(endpoint.url, getproxies_environment())
        configuration.proxy = proxy or None
        if (parts := urlsplit(proxy)).username and parts.scheme.startswith("http"):
            pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=pair)
        pool = ApiClient(configuration).rest_client.pool_manager
    except (exceptions.HTTPError, ValueError, ImportError):
        raise ClusterUnreachable(
            f"the proxy for {endpoint.name} is not an HTTP or HTTPS address"
            " (SOCKS needs the PySocks package, and kubernetes 37 or later)"
        ) from None
    if endpoint.url.startswith("https:"):
        pool.connection_pool_kw.update(ssl_context=_tls_context(endpoint), ca_certs=None)
        if endpoint.tls_server_name:
            pool.connection_pool_kw["server_hostname"] = endpoint.tls_server_name
    if endpoint.insecure:
        warnings.simplefilter("ignore", exceptions.InsecureRequestWarning)
    return pool


def _tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    # Not the default context, which from Python 3.13 refuses authorities that client-go accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    part = "certificate authority"
    try:
        if endpoint.insecure:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif endpoint.authority:
            context.load_verify_locations(cadata=endpoint.authority)
        else:
            context.load_default_certs()
        part = "client certificate or key"
        if endpoint.client_certificate:
            # ssl reads a key only from a file.
            with tempfile.TemporaryDirectory() as private:
                chain = Path(private, "client.pem")
                chain.write_text(f"{endpoint.client_certificate}\n{endpoint.client_key}\n")
                context.load_cert_chain(chain, password="")
    except (OSError, ValueError, TypeError):
        raise ClusterUnreachable(f"the {part} for {endpoint.name} is not valid PEM") from None
    return context


def environment_proxy(url: str, proxies: Mapping[str, str]) -> str:
    """The proxy that Go would take from HTTPS_PROXY, HTTP_PROXY and NO_PROXY."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    exempt = ["localhost", "127.0.0.0/8", "::1", *proxies.get("no", "").lower().split(",")]
    for rule in filter(None, map(str.strip, exempt)):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False):
                return ""
        suffix = "." + rule.lstrip("*.")
        if rule == "*" or any(f".{name}".endswith(suffix) for name in (host, parts.netloc)):
            return ""
    proxy = proxies.get(parts.scheme, "")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _status_text(status: int) -> str:
    if status == 401:
        return "401 Unauthorized: the credentials are wrong or have expired"
    with suppress(ValueError):
        return f"{status} {HTTPStatus(status).phrase}"
    return f"HTTP status {status}"


def _cause(error: BaseException, limits: Limits) -> str:
    """In our own words, since a library's may quote a header or an address."""
    if isinstance(error, exceptions.ProxyError):
        return "the proxy did not connect"
    inner = error.__cause__ or error.__context__
    if isinstance(inner, ssl.SSLCertVerificationError):
        wrong_name = "mismatch" in inner.verify_message
        return "its certificate is " + ("for another name" if wrong_name else "not trusted")
    if isinstance(error, exceptions.SSLError):
        return "the TLS handshake failed"
    if isinstance(inner, socket.gaierror):
        return "its host name does not resolve"
    if isinstance(error, exceptions.NewConnectionError):
        return str(getattr(inner, "strerror", None) or "no connection").lower()
    if isinstance(error, exceptions.TimeoutError | TimeoutError):
        return f"timed out after {limits.silence:g} s"
    if isinstance(error, ValueError):
        return "its address or credentials are malformed"
    return "the connection broke"
