"""Keeps one comment on the pull request up to date with the Markdown report."""

import hashlib
import json
import os
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

LONGEST_REPORT = 60_000  # bytes; GitHub takes 65,536 characters
PAGE = 100
CLEAN = "## tfk8s-doctor: No findings\n"
NOT_MADE = "## tfk8s-doctor: The check could not be made\n"


def ask(method: str, path: str, body: str | None = None) -> Any:
    data = None if body is None else json.dumps({"body": body}).encode()
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN'].strip()}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def is_ours(author: dict[str, str]) -> bool:
    """Anybody can copy the marker into a comment of their own."""
    try:
        return bool(author["login"] == ask("GET", "/user")["login"])
    except HTTPError as error:
        if error.code != 403:  # what a workflow's or an app's token gets
            raise
        return author["type"] == "Bot"


def earlier_comment(comments: str, marker: str) -> int | None:
    for page in count(1):
        listed = ask("GET", f"{comments}?per_page={PAGE}&page={page}")
        for comment in listed:
            if comment["body"].startswith(marker) and comment["user"] and is_ours(comment["user"]):
                return int(comment["id"])
        if len(listed) < PAGE:
            break
    return None


def fitted(report: str) -> str:
    """Cut before a heading, so that no code block is left open."""
    if len(report.encode()) <= LONGEST_REPORT:
        return report
    start = report.encode()[:LONGEST_REPORT].decode(errors="ignore")
    kept = start.rpartition("\n\n###")[0] or start.partition("\n")[0]
    return f"{kept}\n\n**The rest is in the job summary.**\n"


def main() -> None:
    env = os.environ
    if not env["PULL_NUMBER"]:
        return
    report = (Path(env["REPORT"]).read_text(encoding="utf-8") if env["REPORT"] else "") or NOT_MADE
    marker = f"<!-- tfk8s-doctor {hashlib.sha256(env['SUBJECT'].encode()).hexdigest()[:16]} -->"
    run = (
        f"{env['GITHUB_SERVER_URL']}/{env['GITHUB_REPOSITORY']}/actions/runs/{env['GITHUB_RUN_ID']}"
    )
    body = f"{marker}\n{fitted(report)}\n[The run]({run})\n"
    issues = f"/repos/{env['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{env['PULL_NUMBER']}/comments"
    if (number := earlier_comment(comments, marker)) is not None:
        ask("PATCH", f"{issues}/comments/{number}", body)
    elif not report.startswith(CLEAN):
        ask("POST", comments, body)


if __name__ == "__main__":
    try:
        main()
    except (OSError, HTTPException, json.JSONDecodeError) as error:
        # The check's own result decides the job.
        why = " ".join(str(error).split())
        if isinstance(error, HTTPError) and error.code in (403, 404):
            why += ". It needs `pull-requests: write`, which a fork's pull request does not get"
        print(f"::warning title=tfk8s-doctor::The comment was not written: {why}.")
