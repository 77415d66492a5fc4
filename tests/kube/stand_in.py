"""A loopback stand-in for an API server, which misbehaves on demand."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

RESOURCES = {
    "v1": {"Namespace": False, "ConfigMap": True, "Secret": True},
    "apps/v1": {"Deployment": True},
    "example.com/v1": {"Widget": True},
    "metrics.k8s.io/v1beta1": {"PodMetrics": True},
}


class Request(NamedTuple):
    target: str
    path: str
    query: dict
    headers: dict


@dataclass
class StandIn:
    url: str = ""
    documents: dict = field(default_factory=dict)  # by path
    requests: list = field(default_factory=list)
    # Given a request, returns None to serve it, or a status, "hang", "drop", bytes,
    # "trickle" or "trickle headers".
    fault: object = lambda request: None
    stopped: threading.Event = field(default_factory=threading.Event)

    def add(self, collection, name, *, metadata=None, **content):
        document = {"metadata": {"name": name, **(metadata or {})}, **content}
        self.documents[f"{collection}/{name}"] = document

    def asked(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def answer(self, request):
        document = self.documents.get(request.path)
        if "limit" in request.query:
            return self._page(request)
        if document and "PartialObjectMetadata" in request.headers["Accept"]:
            return {"metadata": document["metadata"]}
        return document

    def _page(self, request):
        selector = request.query.get("labelSelector", "")
        labels = dict(pair.split("=") for pair in selector.split(",") if pair)
        items = [
            {"metadata": document["metadata"]}
            for path, document in sorted(self.documents.items())
            if path.rpartition("/")[0] == request.path
            and labels.items() <= document["metadata"].get("labels", {}).items()
        ]
        start = int(request.query.get("continue", 0))
        end = start + int(request.query["limit"])
        more = {"continue": str(end)} if end < len(items) else {}
        return {"metadata": more, "items": items[start:end]}


def _discovery():
    documents = {
        "/version": {"gitVersion": "v1.34.3-eks-1234"},
        "/api": {"versions": ["v1"]},
        "/apis": {"groups": [{"versions": [{"groupVersion": v}]} for v in RESOURCES if "/" in v]},
    }
    for version, kinds in RESOURCES.items():
        documents[f"/apis/{version}" if "/" in version else f"/api/{version}"] = {
            "resources": [
                {"kind": kind, "name": f"{kind.lower()}s{sub}", "namespaced": namespaced}
                for kind, namespaced in kinds.items()
                for sub in ("", "/status")
            ]
        }
    return documents


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        stand_in = self.server.stand_in
        parts = urlsplit(self.path)
        request = Request(self.path, parts.path, dict(parse_qsl(parts.query)), dict(self.headers))
        stand_in.requests.append(request)
        fault = stand_in.fault(request)
        self.close_connection = isinstance(fault, str)
        if fault == "hang":
            stand_in.stopped.wait()
        elif fault == "trickle":
            self._start(200, 1 << 20)
            while not stand_in.stopped.wait(0.01):
                self.wfile.write(b" ")
        elif fault == "trickle headers":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
            while not stand_in.stopped.wait(0.01):
                self.wfile.write(b"a")
        elif isinstance(fault, bytes):
            self._send(200, fault)
        elif isinstance(fault, int):
            self._send(fault, b"{}")
        elif fault is None:
            document = stand_in.answer(request)
            self._send(200 if document else 404, json.dumps(document or {}).encode())

    def _start(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        if status == 429:
            self.send_header("Retry-After", "3600")
        if status == 302:
            self.send_header("Location", "/redirected")
        self.end_headers()

    def _send(self, status, body):
        self._start(status, len(body))
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving():
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.stand_in = StandIn(f"http://127.0.0.1:{server.server_port}", _discovery())
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.stand_in.stopped.set()
            server.shutdown()
