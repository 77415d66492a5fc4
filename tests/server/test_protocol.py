"""The real command, driven as an editor drives it."""

import asyncio
import subprocess
import sys
import threading
from socketserver import TCPServer

import pytest
import pytest_lsp
from lsprotocol import types

from tests.regenerate import PROJECT
from tests.repositories import WIDGET, git_environment
from tests.support import run, write

pytestmark = pytest.mark.asyncio
POD = """\
resource "kubernetes_manifest" "pod" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "pod", namespace = "default" }
    spec = { /* 🚀 */ restartPolicy = "Never", containers = [{ name = "a", image = "a" }] }
  }
}
"""
MISSPELT = POD.replace("restartPolicy", "restartPolcy")
REMOTE = """
module "remote" { source = "git::@/module.git" }
resource "helm_release" "app" {
  name       = "app"
  repository = "@"
  chart      = "app"
}
"""
KEY = types.Range(types.Position(5, 22), types.Position(5, 34))  # the rocket is two units wide
SERVER = pytest_lsp.ClientServerConfig(
    [sys.executable, "-m", "tfk8s_doctor", "server"],
    server_env=git_environment() | {"PYTHONPATH": str(PROJECT), "TFK8S_DOCTOR_HELM": ""},
)


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.uri = (folder / "main file.tf").as_uri()
        self.file = types.TextDocumentIdentifier(self.uri)

    def open(self, text):
        item = types.TextDocumentItem(self.uri, "terraform", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, text, version=1):
        file = types.VersionedTextDocumentIdentifier(version, self.uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(file, changes))

    async def published(self):
        coming = self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return await asyncio.wait_for(coming, 60)


@pytest_lsp.fixture(config=SERVER)
async def client(lsp_client: pytest_lsp.LanguageClient, tmp_path):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(
        types.InitializeParams(capabilities, root_uri=tmp_path.as_uri())
    )
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    provider = 'provider "kubernetes" { config_path = "~/.kube/config" }'
    return Editor(client, write(tmp_path, {"provider.tf": provider}))


async def test_a_finding_with_its_fix_and_hover(editor):
    editor.open(MISSPELT.replace("\n", "\r\n"))
    (found,) = (await editor.published()).diagnostics
    assert (found.code, found.range.start.line) == ("schema-mismatch", 5)
    asked = types.CodeActionParams(editor.file, found.range, types.CodeActionContext([found]))
    (action,) = await editor.client.text_document_code_action_async(asked)
    assert list(action.edit.changes[editor.uri]) == [types.TextEdit(KEY, "restartPolicy")]

    editor.change(POD)
    told = await editor.client.text_document_hover_async(types.HoverParams(editor.file, KEY.start))
    assert told.contents.value.endswith('Known: "Never"')
    assert not editor.client.diagnostics[editor.uri]


async def test_completes_in_a_half_typed_block(editor):
    editor.open(MISSPELT[: MISSPELT.index(' = "Never"')])
    asked = types.CompletionParams(editor.file, KEY.end)
    offered = await editor.client.text_document_completion_async(asked)
    first, *others = sorted(offered.items, key=lambda item: item.sort_text)
    assert (first.label, first.detail) == ("containers", "list of object, required")
    assert types.TextEdit(KEY, "restartPolicy = ") in [item.text_edit for item in others]


async def test_only_the_last_of_many_edits_is_answered_and_closing_clears(editor):
    write(editor.folder, {"many.tf": "".join(f"locals {{ a{n} = 1 }}\n" for n in range(5000))})
    editor.open(POD)
    for version in range(1, 6):
        editor.change(MISSPELT + "\n" * version, version)
    answer = await editor.published()
    assert (answer.version, len(answer.diagnostics)) == (5, 1)
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.file))
    assert not (await editor.published()).diagnostics


async def test_follows_a_change_on_disk(editor):
    write(editor.folder, {"locals.tf": 'locals { policy = "Never" }'})
    editor.open(POD.replace('"Never"', "local.policy"))
    assert not (await editor.published()).diagnostics
    write(editor.folder, {"locals.tf": 'locals { policy = "Seldom" }'})
    await editor.published()
    await editor.client.text_document_hover_async(types.HoverParams(editor.file, KEY.start))
    (found,) = editor.client.diagnostics[editor.uri]
    assert "Seldom" in found.message
    assert found.related_information[0].location.uri.endswith("/locals.tf")


async def test_it_never_uses_the_network(editor):
    callers = []
    with TCPServer(("127.0.0.1", 0), lambda *call: callers.append(call)) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{listener.server_address[1]}"
        files = {
            "provider.tf": f'provider "kubernetes" {{ host = "{url}" }}',
            "remote.tf": REMOTE.replace("@", url),
            ".tfk8s-doctor.toml": f'schemas = ["{url}/crd.yaml"]',
        }
        write(editor.folder, files)
        editor.open(MISSPELT + WIDGET)
        assert (await editor.published()).diagnostics
        inside = types.Position(MISSPELT.count("\n") + 5, 20)
        asked = types.CompletionParams(editor.file, inside)
        await editor.client.text_document_completion_async(asked)
        await editor.client.text_document_hover_async(types.HoverParams(editor.file, inside))
        assert not callers
        run(editor.folder, "check", "--fetch", "--no-cache")  # so there was something to ask for
        listener.shutdown()
    assert callers


async def test_other_commands_do_not_import_it():
    command = [sys.executable, "-X", "importtime", "-m", "tfk8s_doctor", "--help"]
    imported = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True).stderr
    assert "click" in imported and "pygls" not in imported
