import pytest

from tfk8s_doctor.engine.redaction import LONGEST_QUOTED_LINE, Redactor
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.span import Span


@pytest.fixture
def quoted(tmp_path):
    def lines(text, *secrets, name="main.tf"):
        path = tmp_path / name
        path.write_text(text)
        redactor, numbers = Redactor(secrets), range(1, text.count("\n") + 2)
        return [redactor.label(Label(Span(str(path), line), "")).source for line in numbers]

    return lines


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('token = "abc"', 'token = "***"'),
        (
            'x = { "db_password" = "a\\"b", user = "me" }',
            'x = { "db_password" = "****", user = "me" }',
        ),
        ('{"apiKey":"abc","a":"abc"}', '{"apiKey":"***","a":"abc"}'),
        ("  password: abc def", "  password: *******"),
        ("env: {password: 'abc', a: b}", "env: {password: '***', a: b}"),
        ('{ name = "DB_PASS", value = "abc" }', '{ name = "DB_PASS", value = "***" }'),
        ('url = "https://me:abc@host/"', 'url = "https://me:***@host/"'),
        ('a = sensitive("abc")', 'a = sensitive("***")'),
    ],
)
def test_a_name_gives_a_secret_away(line, shown, quoted):
    assert quoted(line) == [shown]


@pytest.mark.parametrize(
    "line",
    [
        "token = data.aws_eks_cluster_auth.this.token",
        'token = "${var.token}"',
        "a = var.on ? var.token : local.other",
        "automountServiceAccountToken: false",
        '{ name = "password", value = var.password }',
        'secretName = "tls"',
        'bypass = "yes"',
        'resource "kubernetes_secret" "token" {',
    ],
)
def test_ordinary_code_is_left_alone(line, quoted):
    assert quoted(line) == [line]


def test_a_telling_secret_is_masked_anywhere_and_however_it_is_escaped(quoted):
    assert quoted('a = "--x=s3\\"cr$${t"', 's3"cr${t') == ['a = "--x=**********"']
    assert Redactor(["s3cr3t!"]).prose("the key xs3cr3t!") == "the key x*******"


def test_a_common_word_is_masked_only_as_a_whole_value(quoted):
    text = 'admin = { "admin" = "admin", role = "admin-ish", a = var.admin }\nuser: admin'
    assert quoted(text, "admin") == [
        'admin = { "admin" = "*****", role = "admin-ish", a = var.admin }',
        "user: *****",
    ]


def test_only_the_data_of_a_secret_is_masked(quoted):
    secret = "stringData:\n  type: abc\n  pem: |\n    -----BEGIN\n    abc\nkind: Secret\ntype: x"
    other = "---\nkind: ConfigMap\ndata:\n  a: abc"
    shown = "stringData:\n  type: ***\n  pem: *\n    **********\n    ***\nkind: Secret\ntype: x"
    assert "\n".join(quoted(f"{secret}\n{other}", name="a.yaml")) == f"{shown}\n{other}"


def test_a_heredoc_ends_its_secret(quoted):
    text = 'a = <<-EOT\n  kind: Secret\n  data:\n    a: abc\nEOT\nb = "abc"'
    assert quoted(text)[3:] == ["    a: ***", "EOT", 'b = "abc"']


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
