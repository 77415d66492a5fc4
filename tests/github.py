"""GitHub's API for the comments of pull request 7 in own/infra, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "person", "type": "User"}
_AUTHORS = {"Bearer workflow": BOT, "Bearer read-only": BOT, "Bearer personal": PERSON}
_ISSUES = "/repos/own/infra/issues"


def _answer(comments, method, target, token, sent):
    path, _, query = target.partition("?")
    if (author := _AUTHORS.get(token)) is None:
        return 401, {}
    if path == "/user":
        return (403, {}) if author is BOT else (200, author)
    if (method, path) == ("GET", f"{_ISSUES}/7/comments"):
        page, size = (int(dict(parse_qsl(query))[name]) for name in ("page", "per_page"))
        return 200, [one | {"id": at} for at, one in enumerate(comments)][(page - 1) * size :][
            :size
        ]
    if token == "Bearer read-only":
        return 403, {}
    if len(sent["body"]) > 65536:
        return 422, {}
    if (method, path) == ("POST", f"{_ISSUES}/7/comments"):
        comments.append(sent | {"user": author})
        return 201, {}
    if method == "PATCH" and path.startswith(f"{_ISSUES}/comments/"):
        comments[int(path.rpartition("/")[2])] |= sent
        return 200, {}
    return 404, {}


@contextmanager
def github(comments):
    """Keeps its comments in the list. Gives the variables that a runner would set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            token = self.headers["Authorization"]
            status, data = _answer(comments, self.command, self.path, token, sent)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        do_POST = do_PATCH = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                "GITHUB_API_URL": address,
                "GITHUB_SERVER_URL": address,
                "GITHUB_REPOSITORY": "own/infra",
                "GITHUB_RUN_ID": "1",
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.shutdown()
            thread.join()
