"""Completion and hover. In each text, ^ stands for the cursor."""

import pytest

from tests.repositories import CRD, CRD_YAML
from tests.support import write
from tfk8s_doctor.engine.editor.completion import completions
from tfk8s_doctor.engine.editor.project import Project
from tfk8s_doctor.model.span import Span

READS_YAML = 'resource "kubernetes_manifest" "a" {\n manifest = yamldecode(file("a.yaml"))\n}\n'
POD = 'apiVersion = "v1"\nkind = "Pod"\n'
POD_YAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n"


def manifest(inside):
    return f'resource "kubernetes_manifest" "a" {{\n  manifest = {{\n{inside}\n  }}\n}}\n'


@pytest.fixture
def opened(tmp_path):
    def open_(marked, name="main.tf", **others):
        write(tmp_path, {other.replace("_", "."): text for other, text in others.items()})
        project, path, text = Project(tmp_path), tmp_path / name, marked.replace("^", "")
        project.check({path: text}, bool)
        return project, path, text, marked.index("^")

    return open_


@pytest.fixture
def offered(opened):
    def offer(*arguments, **others):
        project, path, text, offset = opened(*arguments, **others)
        found = project.completes(path) and completions(
            project.roots_using(path), path, text, offset
        )
        return {one.label: one.text for one in found[1]} if found else {}

    return offer


@pytest.fixture
def told(opened):
    def tell(*arguments, **others):
        project, path, text, offset = opened(*arguments, **others)
        line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        found = project.hover(path, text, offset, Span(str(path), line, column, line, column))
        return found.lines if found else []

    return tell


@pytest.mark.parametrize(
    ("inside", "label", "text", "absent"),
    [
        ("^", "apiVersion", "apiVersion = ", "spec"),
        ('apiVersion = "^"', "apps/v1", "apps/v1", "extensions/v1beta1"),
        ('kind = "Job"\napiVersion = ^', "batch/v1", '"batch/v1"', "apps/v1"),
        ('apiVersion = "apps/v1"\nkind = "Dep^', "Deployment", "Deployment", "Pod"),
        (POD + "^", "spec", "spec = ", "kind"),
        (POD + "sta^", "spec", "spec = ", "status"),
        ("spec = { ^ }\n" + POD, "containers", "containers = ", "image"),
        (POD + 'metadata = { name = "a", ^ }', "labels", "labels = ", "name"),
        (POD + "spec = {\ncontainers = [{\nim^", "image", "image = ", "containers"),
        (POD + 'spec = { containers = [{ "im^" = 1 }] }', "image", "image", "containers"),
        (POD + "spec = { containers = [for n in [1] : { ^ }] }", "image", "image = ", "n"),
        (POD + "spec = merge({}, { host^ = true })", "hostPID", "hostPID", "image"),
        (POD + "spec = { restartPolicy = ^ }", "Never", '"Never"', "containers"),
        (POD + "spec = { hostPID = ^ }", "true", "true", "Never"),
    ],
)
def test_completes_in_hcl(offered, inside, label, text, absent):
    found = offered(manifest(inside))
    assert found[label] == text
    assert absent not in found


@pytest.mark.parametrize(
    "text",
    [
        manifest(POD + "# ^"),
        manifest(POD + 'spec = templatefile("a", { ^ })'),
        manifest(POD + "metadata = { labels = { ^ } }"),
        'resource "aws_instance" "a" {\n  tags = {\n^\n}\n}\n',
        'resource "kubernetes_manifest" "a" {\n^\n}\n',
        "^",
    ],
)
def test_offers_nothing_elsewhere(offered, text):
    assert offered(text) == {}


@pytest.mark.parametrize(
    ("rest", "label", "text"),
    [
        ("  ^", "containers", "containers: "),
        ("  containers:\n  - ^", "image", "image: "),
        ("  containers:\n    - name: a\n      ima^\n", "image", "image: "),
        ("  containers:\n  - name: a\n  res^", "restartPolicy", "restartPolicy: "),
        ("  restartPolicy: ^", "Never", "Never"),
        ("  securityContext: {^}", "runAsUser", "runAsUser: "),
        ("---\napiVersion: apps/v1\nkind: ^", "Deployment", "Deployment"),
    ],
)
def test_completes_in_yaml_that_a_root_reads(offered, rest, label, text):
    assert offered(POD_YAML + rest, "a.yaml", main_tf=READS_YAML)[label] == text


def test_leaves_other_yaml_alone(offered):
    assert offered(POD_YAML + "  ^", "b.yaml", main_tf=READS_YAML, a_yaml=POD_YAML) == {}


def test_completes_in_a_heredoc(offered):
    text = f'resource "kubectl_manifest" "a" {{\n  yaml_body = <<YAML\n{POD_YAML}  ^\nYAML\n}}\n'
    assert offered(text)["containers"] == "containers: "


def test_completes_a_kind_that_the_root_installs(offered):
    crd, version = {"crd_tf": CRD, "crd_yaml": CRD_YAML}, 'apiVersion = "shop.example.com/v1"\n'
    assert "shop.example.com/v1" in offered(manifest("apiVersion = ^"), **crd)
    assert list(offered(manifest(version + "kind = ^"), **crd)) == ["Widget"]
    assert list(offered(manifest(version + 'kind = "Widget"\nspec = { ^ }'), **crd)) == ["size"]


def test_completes_from_the_shipped_schemas(offered):
    version = 'apiVersion = "cert-manager.io/v1"\n'
    assert "cert-manager.io/" in offered(manifest('apiVersion = "^"'))
    assert "cert-manager.io/v1" in offered(manifest('apiVersion = "cert-manager.io/^"'))
    assert "Issuer" in offered(manifest(version + "kind = ^"))
    for ending in ("^ }", "^"):  # the second leaves the root no object to ask through
        assert "dnsNames" in offered(manifest(version + 'kind = "Certificate"\nspec = { ' + ending))


def test_completes_a_kind_that_is_computed(offered):
    inside = 'apiVersion = "v1"\nkind = title("pod")\nspec = { ^ }'
    assert "containers" in offered(manifest(inside))


@pytest.mark.parametrize(
    ("value", "state"),
    [
        ("local.name", 'Known: "web"'),
        ("random_id.a.hex", "Unknown until apply: random_id.a.hex "),
        ("var.unset", "Not seen: var.unset "),
        ("[var.unset]", "In part not seen: var.unset "),
    ],
)
def test_hover_gives_the_type_and_the_state(told, value, state):
    others = 'locals { name = "web" }\nvariable "unset" {}\nresource "random_id" "a" {}\n'
    field, found = told(manifest(POD + f"spec = {{ host^name = {value} }}"), other_tf=others)
    assert field == "spec.hostname: string"
    assert found.startswith(state)


def test_hover_gives_each_instance(told):
    text = manifest(POD + "spec = { hostname = each.k^ey }")
    text = text.replace("  manifest", 'for_each = toset(["x", "y"])\nmanifest')
    assert told(text)[1:] == ['Known: "x"', 'Known: "y"']


def test_hover_claims_nothing_of_a_loop_variable(told):
    assert told("locals {\n  a = [for x in [1] : x^]\n}\n") == []


def test_hover_in_yaml(told):
    assert told(POD_YAML + "  restart^Policy: Never\n", "a.yaml", main_tf=READS_YAML) == [
        "spec.restartPolicy: string",
        "One of Always, Never and OnFailure.",
        'Known: "Never"',
    ]


@pytest.mark.parametrize(
    "text",
    [
        manifest(POD + "spec = { host^name = var.marked }"),
        manifest(POD + 'spec = { host^name = "x${var.marked}" }'),
        manifest(POD + "spec = { host^name = var.db_password }"),
        manifest(POD + "spec = { host^name = local.encoded }"),
        manifest(POD + 'spec = { host^name = "x${var.db_password}" }'),
        manifest(
            POD + 'spec = { containers = [{ env = [{ name = "TOKEN", val^ue = local.x }] }] }'
        ),
        manifest('apiVersion = "v1"\nkind = "Secret"\nstringData = { a^ = local.x }'),
        manifest('apiVersion = "v1"\nkind = "Secret"\nstring^Data = { a = local.x }'),
        manifest('apiVersion = "v1"\nkind = "Secret"\ndata = { a^ = base64encode(local.x) }'),
        'resource "kubernetes_secret_v1" "a" {\n  data = { a = local.^x }\n}\n',
        "locals {\n  y^ = local.x\n  password = local.y\n}\n",
    ],
)
def test_hover_shows_no_secret(told, text):
    others = """
        variable "marked" {
          default   = "s3cr3t-Value"
          sensitive = true
        }
        variable "db_password" { default = "s3cr3t-Other" }
        locals { encoded = base64encode(var.db_password) }
        locals { x = "s3cr3t-Third" }
    """
    state = told(text, other_tf=others)[-1]
    assert state.startswith("Known: ")
    assert "s3cr3t" not in state and "czNjcjN0" not in state
