"""The language server in a real Neovim, set up as docs/editor.md says."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.e2e.harness.programs import program
from tests.regenerate import PROJECT, read
from tests.repositories import Repository, git_environment
from tests.support import write

ROOT = """\
provider "kubernetes" {
  config_path = "~/.kube/config"
}

resource "kubernetes_manifest" "pod" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "pod", namespace = "default" }
    spec = {
      restartPolicy = "Never"
      containers    = [{ name = "web", image = "web" }]
    }
  }
}
"""
SESSION = """\
local function await(condition) assert(vim.wait(60000, condition, 20), "timed out") end
local function put(text) vim.api.nvim_buf_set_lines(0, 10, 11, true, { text }) end
local function ask(method)
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  return select(2, next(vim.lsp.buf_request_sync(0, method, place, 60000))).result
end
local seen = {}
vim.cmd.edit("main.tf")
await(function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)

put('      restartPolcy = "Never"')
await(function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
seen.diagnostic = { found.code, found.lnum }

vim.api.nvim_win_set_cursor(0, { 11, 8 })
vim.lsp.buf.code_action({ apply = true })
await(function() return #vim.diagnostic.get(0) == 0 end)
seen.fixed = vim.api.nvim_get_current_line()
seen.hover = ask("textDocument/hover").contents.value

put("      host")
local items = ask("textDocument/completion").items
seen.labels = vim.tbl_map(function(item) return item.label end, items)

local client = vim.lsp.get_clients()[1]
client:stop()
await(function() return client.rpc.is_closing() end)
io.stdout:write(vim.json.encode(seen))
"""


def test_diagnoses_fixes_hovers_and_completes(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit()
    repository.write({"main.tf": ROOT})
    set_up = re.search(r"```lua\n(.*?)```", read("docs/editor.md"), re.DOTALL)[1]
    write(tmp_path, {"init.lua": set_up, "session.lua": SESSION})
    environment = {k: v for k, v in git_environment().items() if not k.startswith("XDG_")}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(
        [program("nvim"), "--headless", "-n", "-u", "../init.lua", "-l", "../session.lua"],
        cwd=repository.path,
        env=environment | {"HOME": str(tmp_path), "PYTHONPATH": str(PROJECT)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["diagnostic"] == ["schema-mismatch", 10]
    assert seen["fixed"] == '      restartPolicy = "Never"'
    assert seen["hover"].endswith('Known: "Never"')
    assert "hostNetwork" in seen["labels"]
    assert (repository.path / "main.tf").read_text() == ROOT
