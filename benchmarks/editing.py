"""Times the language server as an editor sees it, in the root that `workload` writes."""

from __future__ import annotations

import asyncio
import statistics
import time

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from benchmarks.timing import Command

_BEFORE = "      selector = "


async def medians(doctor: tuple[str, ...], other: Command, runs: int) -> list[float]:
    """The seconds that `other`, new diagnostics and a completion take. They take turns."""
    path, client = other.folder / "team-0" / "main.tf", make_test_lsp_client()
    uri, text = path.as_uri(), path.read_text()
    cursor = types.Position(text.count("\n", 0, text.index(_BEFORE)), 0)
    await client.start_io(*doctor, "server", cwd=other.folder, env=other.environment)
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(uri, "terraform", 0, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

    async def complete(started: float) -> float:
        asked = types.CompletionParams(types.TextDocumentIdentifier(uri), cursor)
        offered = await client.text_document_completion_async(asked)
        assert "replicas" in [item.label for item in offered.items]
        return time.perf_counter() - started

    async def diagnose(started: float, field: str) -> float:
        found = await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        assert field in found.diagnostics[0].message
        return time.perf_counter() - started

    turns = []
    for version in range(1, runs + 1):
        theirs, field = other.run().wall, f"stray{version}"
        edited = text.replace(_BEFORE, f"{field} = 1\n{_BEFORE}", 1)
        change = types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(version, uri),
            [types.TextDocumentContentChangeWholeDocument(edited)],
        )
        started = time.perf_counter()
        client.text_document_did_change(change)
        turns.append((theirs, *await asyncio.gather(diagnose(started, field), complete(started))))
    await client.shutdown_session()
    await client.stop()
    return [statistics.median(samples) for samples in zip(*turns, strict=True)]
