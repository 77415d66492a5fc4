"""Roots with faults that `fix --edit` can mend."""

from tests.support import PROVIDER, run, write


def pod(spec, label="web", meta=""):
    return f"""\
resource "kubernetes_manifest" "{label}" {{
  manifest = {{
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = {{ name = "{label}", namespace = "default" }}
    spec = {{
{spec}
    }}
  }}
{meta}}}
"""


def limited(cpu, label="web"):
    resources = f"resources = {{ limits = {{ cpu = {cpu} }} }}"
    return pod(f'      containers = [{{ name = "c", image = "i", {resources} }}]', label)


def decoded(expression, label="web"):
    return f'resource "kubernetes_manifest" "{label}" {{\n  manifest = {expression}\n}}\n'


FROM_FILE = decoded('yamldecode(file("${path.module}/web.yaml"))')
CONTAINERS = '      containers = [{ name = "c", image = "i" }]'
POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: default}\nspec:\n"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME, namespace: default}\n"
TWO_MAPS = f"{MAP.replace('NAME', 'one')}---\n{MAP.replace('NAME', 'two')}"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


def changes(folder, files, *arguments):
    """The files that `fix --edit` has changed. A second run must change none."""
    write(folder, {"providers.tf": PROVIDER} if "main.tf" in files else {})
    write(folder, {n: t if isinstance(t, bytes) else t.encode() for n, t in files.items()})
    before = contents(folder)
    result = run(folder, "fix", "--edit", *arguments)
    assert result.exit_code in (0, 1) and "fault in" not in result.output, result.output
    after = contents(folder)
    run(folder, "fix", "--edit", *arguments)
    assert contents(folder) == after
    return {name: text for name, text in after.items() if before.get(name) != text}
