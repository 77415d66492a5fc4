"""The requests and notifications that the server answers."""

from __future__ import annotations

import asyncio
import gc
import os
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from tfk8s_doctor import __version__
from tfk8s_doctor.engine.editor.completion import completions
from tfk8s_doctor.engine.editor.problems import Fix, Problem
from tfk8s_doctor.engine.editor.project import Project
from tfk8s_doctor.server.checks import Checks
from tfk8s_doctor.server.positions import Positions
from tfk8s_doctor.system.boundary import real_path, repository_of

NAME = "tfk8s-doctor"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
_KINDS = {"field": types.CompletionItemKind.Field, "value": types.CompletionItemKind.EnumMember}


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls counts lines differently from editors where it applies a part.
        super().__init__(NAME, __version__, types.TextDocumentSyncKind.Full)
        self.checks = Checks(self._publish)
        self.texts: dict[Path, str] = {}  # of the open files
        self.tops: dict[Path, Path] = {}
        self.problems: dict[Path, list[Problem]] = {}  # by the top folder
        self._uris: dict[Path, str] = {}  # as the editor spells them
        self._published: dict[Path, set[str]] = {}
        self._watcher: asyncio.Task[None] | None = None

    @property
    def positions(self) -> Positions:
        return Positions(dict(self.texts), self.workspace.position_codec)

    def uri(self, path: str | Path) -> str:
        return self._uris.get(Path(path)) or Path(path).as_uri()

    def _version_of(self, uri: str) -> int | None:
        return self.workspace.get_text_document(uri).version

    def take(self, uri: str, *, is_open: bool = True) -> None:
        if (path := _path(uri)) is None:
            return
        top = self.tops.pop(path, None) or self._top_of(path)
        if is_open:
            text = self.workspace.get_text_document(uri).source.replace("\r\n", "\n")
            self.texts[path] = text.removeprefix("\ufeff")
            self.tops[path], self._uris[path] = top, uri
        else:
            self.texts.pop(path, None)
            self._uris.pop(path, None)
        self.checks.start(top, {p: self.texts[p] for p in self.tops if self.tops[p] == top})
        self._watcher = self._watcher or asyncio.create_task(self.checks.follow_disk())

    def forget_notifications(self) -> None:
        """pygls keeps a finished future for each, which is 2 kB for a keystroke."""
        futures = self.protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]

    def project_of(self, uri: str) -> tuple[Path, Project] | None:
        path = _path(uri)
        return (path, self.checks.projects[self.tops[path]]) if path in self.tops else None

    def _top_of(self, path: Path) -> Path:
        uris = [
            *(folder.uri for folder in self.workspace.folders.values()),
            self.workspace.root_uri,
        ]
        folders = [one for uri in uris if uri and (one := _path(uri)) and one in path.parents]
        return repository_of(path.parent) or min(folders, default=path.parent)

    def _publish(self, project: Project, problems: list[Problem]) -> None:
        positions, self.problems[project.top] = self.positions, problems
        # An open file always gets an answer, and any other loses what no longer holds.
        own = {self.uri(path) for path, top in self.tops.items() if top == project.top}
        found: dict[str, list[types.Diagnostic]] = {uri: [] for uri in own}
        for problem in problems:
            diagnostic = self.diagnostic(problem, positions)
            found.setdefault(self.uri(problem.span.path), []).append(diagnostic)
        for uri in sorted({*found, *self._published.get(project.top, ())}):
            params = types.PublishDiagnosticsParams(uri, found.get(uri, []), self._version_of(uri))
            self.text_document_publish_diagnostics(params)
        self._published[project.top] = set(found)

    def diagnostic(self, problem: Problem, positions: Positions) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(self.uri(label.span.path), positions.visible(label.span)), label.text
            )
            for label in problem.related
        ]
        return types.Diagnostic(
            range=positions.visible(problem.span),
            message=problem.message,
            severity=_SEVERITIES[problem.severity],
            code=problem.rule,
            source=NAME,
            related_information=related or None,
        )

    def edit(self, fix: Fix, positions: Positions) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for one in fix.edits:
            change = types.TextEdit(positions.range(one.span), one.text)
            changes.setdefault(self.uri(one.span.path), []).append(change)
        return types.WorkspaceEdit(changes={**changes})


def _path(uri: str) -> Path | None:
    """None for a buffer that has no file yet."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return real_path(name) if name else None


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.forget_notifications()
    ls.take(params.text_document.uri)


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.take(params.text_document.uri)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.take(params.text_document.uri, is_open=False)


async def _complete(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    if (found := ls.project_of(params.text_document.uri)) is None:
        return None
    path, project = found
    if path not in project.files:  # only the first check is waited for
        await ls.checks.finished(project)
    if path not in ls.texts or not project.completes(path):
        return None
    positions = ls.positions
    offset, _ = positions.cursor(path, params.position)
    if (offered := completions(project.roots_using(path), path, ls.texts[path], offset)) is None:
        return None
    word, choices = offered
    replaced = positions.between(path, word.start, word.end)
    items = [
        types.CompletionItem(
            label=one.label,
            kind=_KINDS[one.kind],
            detail=one.detail + ", required" * one.is_required or None,
            sort_text=f"{int(not one.is_required)}{one.label}",
            text_edit=types.TextEdit(replaced, one.text),
        )
        for one in choices
    ]
    # The versions of a shipped group come once enough of its name is typed.
    return types.CompletionList(any(one.label.endswith("/") for one in choices), items)


async def _checked(ls: Server, uri: str) -> tuple[Path, Project] | None:
    if found := ls.project_of(uri):
        await ls.checks.finished(found[1])
    return ls.project_of(uri)


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if (found := await _checked(ls, params.text_document.uri)) is None:
        return None
    (path, project), positions = found, ls.positions
    text, (offset, place) = ls.texts[path], positions.cursor(path, params.position)
    if (told := await ls.checks.in_turn(lambda: project.hover(path, text, offset, place))) is None:
        return None
    content = types.MarkupContent(types.MarkupKind.PlainText, "\n".join(told.lines))
    return types.Hover(content, positions.between(path, told.word.start, told.word.end))


async def _fixes(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    found, only = await _checked(ls, params.text_document.uri), params.context.only
    if found is None or (only and types.CodeActionKind.QuickFix not in only):
        return []
    (path, project), positions = found, ls.positions
    first, last = params.range.start.line + 1, params.range.end.line + 1
    actions = {
        fix: types.CodeAction(
            title=fix.title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[ls.diagnostic(problem, positions)],
            is_preferred=not fix.is_guess,
            edit=ls.edit(fix, positions),
        )
        for problem in ls.problems.get(project.top, ())
        if problem.span.path == str(path)
        and problem.span.line <= last
        and first <= max(problem.span.line, problem.span.end_line)
        for fix in problem.fixes
    }
    return list(actions.values())


def serve() -> None:
    """Over standard input and output, until the editor ends it."""
    os.environ["GIT_NO_LAZY_FETCH"] = "1"  # in a partial clone, git would fetch what it lacks
    server = Server()
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    triggers = types.CompletionOptions(trigger_characters=['"', "/"])
    server.feature(types.TEXT_DOCUMENT_COMPLETION, triggers)(_complete)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_fixes)
    gc.freeze()  # what has been imported need not be searched for garbage
    try:
        # pygls closes the stream that it is given, and `main` still flushes standard output.
        server.start_io(stdout=os.fdopen(sys.stdout.fileno(), "wb", closefd=False))
    finally:
        server.checks.stop()
