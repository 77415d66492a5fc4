import re

import pytest

from tfk8s_doctor.engine.masking.redaction import LONGEST_QUOTED_LINE, Redactor
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Replacement
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span


@pytest.fixture
def quoted(tmp_path):
    def lines(text, *secrets, name="main.tf"):
        path = tmp_path / name
        path.write_text(text)
        redactor, numbers = Redactor(secrets), range(1, text.count("\n") + 2)
        return [redactor.label(Label(Span(str(path), line), "")).source for line in numbers]

    return lines


def starred(text):
    """What stands between « and » is masked."""
    return re.sub("«(.*?)»", lambda found: "*" * len(found[1]), text)


HCL = [
    'token = "«abc»"',
    'x = { "db_password" = "«a\\"b»", user = "me" }',
    'x = { name = "DB_PASS", value = "«abc»" }',
    'env {\n  value = "«abc»"\n  name = "${local.a}_TOKEN"\n}',
    'set_sensitive {\n  name = "a.b"\n  value = "«abc»"\n}',
    'set_sensitive = [{ name = "a.b", value = "«abc»" }]',
    'url = "https://me:«a@bc»@host/?a=b&token=«abc»&sig=«d»"',
    'url = "redis://:«abc»@${var.host}"',
    'a = sensitive({ b = ["«abc»"] })',
    'a = ["DB_PASSWORD=«abc, def»", "run --token «abc» -v", "--password", "«abc»", "-v"]',
    'a = "Authorization: Bearer «a1b2c3d4e5»"',
    'password = var.env == "prod" ? "«abc»" : lookup(var.all["a"], "key", "«def»")',
    'password = "«abc»${var.a}«def»"',
    "password = <<-EOT\n  «abc»\n  «def»\nEOT",
    "a = <<-EOT\n  env:\n  - name: API_KEY\n    value: «abc»\n  - name: A\n    value: ${b}\nEOT",
    "a = <<EOT\n%{ if b }\ntoken: |\n  «abc»\n%{ endif }\nb: c\nEOT",
    "a = <<EOT\nexport A=b\nexport API_TOKEN=«abc»\nEOT",
    "a = <<-EOT\n  kind: Secret\n  data: {a: «b»}\n  ---\n  kind: Pod\n  data: {a: b}\nEOT",
    'a = "kind: Secret\\ndata:\\n  a: «abc»\\n"',
    'a = "{\\"token\\":\\"«abc»\\",\\"b\\":\\"c\\"}"',
    'variable "db_password" {\n  description = "abc"\n  default = "«abc»"\n}',
    'variable "a" {\n  default = { b = "«abc»" }\n  sensitive = true\n}',
    'resource "kubernetes_secret_v1" "a" {\n  type = "Opaque"\n  data = { name = "«abc»" }\n}',
    'a = { passwords = { admin = "«abc»" }, é = "é", pin_token = «1234» } # token = "«old»"',
    'a = <<EOT\nresource "a" "b" {\nEOT\ntoken = "«abc»"',
    "token = data.aws_eks_cluster_auth.this.token",
    'token = "${var.token}"',
    'token = file("token.txt")',
    'a = { name = "password", value = var.password }',
    'a = { secretName = "tls", existingSecret = "db", bypass = "yes" }',
    'a = { apiVersion = "v1", kind = "Secret", type = "Opaque", metadata = { name = "a" } }',
    'a = "postgres://me:${var.password}@db/x, or postgres://me:$(PASSWORD)@db/x"',
    'resource "kubernetes_secret" "token" {\n  metadata {\n    name = "a"\n  }\n}',
]
YAML = [
    '{"apiKey":"«abc»","a":"abc"}',
    '{\n\t"name": "TOKEN",\n\t"value": "«abc»"\n}',
    "é: é\n\npassword: «abc def»\n  «ghi»\nuser: me",
    "env: {password: '«abc»', a: b}",
    "env:\n- value: >-\n    «abc»\n  name: DB_PASSWORD\n- name: MODE\n  value: fast",
    "a: «&word abc»\npassword: *word",
    "password: «!abc»\ntoken: «*abc»\napi_key: {«abc»}",
    "data:\n  app.yaml: |\n    db:\n      password: «abc»\n      user: me\n  b: c",
    'a: "{\\"token\\": \\"«abc»\\"}"\n# password: «old»',
    "a: |\n  -----BEGIN PRIVATE KEY-----\n  «abc»\n  -----END PRIVATE KEY-----",
    "stringData:\n  type: «abc»\n  a: |\n    «-----B»\nkind: Secret\ntype: x\n---\ndata: {a: b}",
    "kind: List\nitems:\n- {kind: Secret, data: {a: «b»}}\n- {kind: ConfigMap, data: {a: b}}",
    "apiVersion: v1\nkind: Secret\nstringData:\nkey: «abc»",
    "apiVersion: v1\nkind: ${kind}\nstringData:\n  a: «abc»${b}\n  c: ${upper(\"«def»\")}",
    '{{- if .Values.a }}\ntoken: {{ required "set it" .Values.b | default "«abc»" }}\n{{- end }}',
    "kind: Pod\nname: web\nenv:\n- name: TOKEN\n\tvalue: «abc»",
    "kind: Secret\ndata:\n  name: «abc»\n  b: «c: d»",
    "kind: Pod\nimage: a: b",
    "automountServiceAccountToken: false\nvolumes:\n- secret: {secretName: tls, defaultMode: 420}",
    "secretKeyRef: {name: db, key: password}\nimagePullSecrets: [pull]\nsecrets: [{name: a}]",
    "subjects: [{kind: Secret, name: a, namespace: b}]\nlimits: {cpu: 500m}",
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "text"), [*(("a.tf", text) for text in HCL), *(("a.yaml", text) for text in YAML)]
)
def test_the_syntax_tree_decides_what_is_masked(name, text, quoted):
    assert "\n".join(quoted(re.sub("[«»]", "", text), name=name)) == starred(text)


def test_json_syntax_is_masked_as_hcl_is(quoted):
    text = (
        '{"variable": {"a": {"sensitive": true, "default": "«abc»"}},'
        ' "resource": {"kubernetes_secret": {"a": {"type": "b", "data": {"c": "«abc»"}}}}}'
    )
    assert quoted(re.sub("[«»]", "", text), name="a.tf.json") == [starred(text)]


def test_hcl_that_does_not_parse_is_not_quoted(quoted):
    assert quoted('a = "b" c') == [None]


def test_deep_nesting_and_aliases_end(quoted):
    assert quoted("a: b\nc: " + "[" * 1500, name="a.yaml")[0] == "a: b"
    laughs = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
    assert quoted(f"a0: &a0 [b, *a0]\n{laughs}", name="b.yaml")[0] == "a0: &a0 [b, *a0]"


@pytest.mark.parametrize(
    "text",
    [
        'Get "https://host/index.yaml?token=«abc»": 404',
        "git::https://«ghp_0123456789abcdefghij»@host/a.git is not downloaded",
        'x["DB_PASSWORD=«abc»"] and spec.password: Required value',
        "git::ssh://git@host/a.git, oci://host:5000/a@sha256:0f and kind=Secret,name=a",
    ],
)
def test_a_message_keeps_all_but_what_an_address_or_an_assignment_gives_away(text):
    assert Redactor().prose(re.sub("[«»]", "", text)) == starred(text)


@pytest.mark.parametrize(
    ("new", "is_shown"),
    [('"500m"', True), ('"s3cr3t!"', False), ('{ token = "a" }', False), ('[("abc")]', False)],
)
def test_a_suggested_edit_is_withheld_if_it_shows_a_secret(new, is_shown, tmp_path):
    (tmp_path / "main.tf").write_text('password = "abc"\n')
    span = Span(str(tmp_path / "main.tf"), 1, 12, 1, 17)
    finding = Finding(
        rule="a",
        severity="error",
        phase="plan",
        address="a.b",
        message="",
        primary=Label(span, ""),
        fixed_by=(Replacement(span, new),),
    )
    assert bool(Redactor(["s3cr3t!"]).diagnostic(finding, ".").edits) == is_shown


def test_a_telling_secret_is_masked_anywhere_and_however_it_is_escaped(quoted):
    assert quoted('a = "--x=s3\\"cr$${t"', 's3"cr${t') == ['a = "--x=**********"']
    assert Redactor(["s3cr3t!"]).prose("the key xs3cr3t!") == "the key x*******"


def test_a_common_word_is_masked_only_as_a_whole_value(quoted):
    text = 'admin = { "admin" = "«admin»", role = "admin-ish", a = var.admin, name = "admin" }'
    assert quoted(re.sub("[«»]", "", text), "admin") == [starred(text)]
    assert quoted("user: admin\nweight: 1", "admin", "1", name="a.yaml") == [
        "user: *****",
        "weight: 1",
    ]


@pytest.mark.parametrize("name", ["terraform.tfvars", "a.tfvars.json", "terraform.tfstate"])
def test_variable_files_and_states_are_never_quoted(name, quoted):
    assert quoted("a = 1", name=name) == [None]


def test_a_line_that_is_too_long_or_gone_is_not_quoted(quoted, tmp_path):
    assert quoted("a" * (LONGEST_QUOTED_LINE + 1)) == [None]
    assert Redactor().label(Label(Span(str(tmp_path / "main.tf"), 9), "")).source is None
    assert Redactor().label(Label(Span(str(tmp_path / "gone.tf")), "")).source is None


def test_keys():
    def address(key):
        return f"kubectl_manifest.all[{quote(key)}]"

    harmless = address("kind: ConfigMap\ndata:\n  a: b\\n\n")
    secret = address("kind: Secret\ndata:\n  a: abc\n")
    assert Redactor().address(harmless) == harmless
    assert Redactor().address(secret) == address("kind: Secret\ndata:\n  a: ***\n")
    assert "abc" not in Redactor().address(address('{"data":{"a":"abc"},"kind":"Secret"}'))
    assert Redactor().targets([secret, harmless]) == ("kubectl_manifest.all", harmless)
