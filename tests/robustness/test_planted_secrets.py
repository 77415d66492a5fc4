"""A random secret, planted in each of many places, is in nothing that we print or write."""

import base64
import json
import random
import string
from pathlib import Path
from unittest import mock

import pytest
import yaml

from tests.charts import HELM, WITH_HELM, chart, local_release
from tests.support import PROVIDER, report, run, write
from tfk8s_doctor.kube.charts import helm

SEED = 19
NAMES = ["password", "DB_PASSWORD", "apiKey", "auth_token", "client-secret"]
FORMATS = ["text", "json", "github", "sarif", "gitlab", "junit", "markdown"]
LOG = (
    "Error: API did not recognize GroupVersionKind from manifest (CRD may not be installed)\n\n"
    '  with kubernetes_manifest.it,\n\nno matches for kind "Widget" in group "shop.example.com"\n'
)
# Each gives a part of a custom resource's spec.
PLACES = {
    "own key": lambda name, secret: {name: secret},
    "list": lambda name, secret: {name: [secret]},
    "name beside it": lambda name, secret: {"env": [{"name": name, "value": secret}]},
    "name after it": lambda name, secret: {"env": [{"value": secret, "name": name}]},
    "several lines": lambda name, secret: {name: f"first line\n{secret}\n"},
    "assignment": lambda name, secret: {"env": [f"{name}={secret}"]},
    "flag": lambda name, secret: {"args": [f"--{name}", secret]},
    "URL": lambda _, secret: {"url": f"redis://:{secret}@cache"},
    "query": lambda name, secret: {"url": f"https://host/a?{name}={secret}&b=c"},
    "inner YAML": lambda name, secret: {"conf": f"db:\n  {name}: {secret}\n"},
    "inner JSON": lambda name, secret: {"conf": json.dumps({name: secret})},
    "inner Secret": lambda _, secret: {"one": {"kind": "Secret", "data": {"a": secret}}},
}


class Blocks(yaml.SafeDumper):
    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def as_yaml(data):
    return yaml.dump(data, Dumper=Blocks, sort_keys=False)


def as_hcl(data, indent=None):
    return json.dumps(data, indent=indent, separators=(", ", " = "))


def resource(manifest):
    after = "depends_on = [kubernetes_manifest.crd]"
    return f'resource "kubernetes_manifest" "it" {{\n  manifest = {manifest}\n  {after}\n}}\n'


def in_file(name, text, call='yamldecode(file("{}"))'):
    return {"it.tf": resource(call.format(name)), name: text}


def in_json_syntax(body):
    block = {"manifest": body, "depends_on": ["kubernetes_manifest.crd"]}
    return {"it.tf.json": json.dumps({"resource": {"kubernetes_manifest": {"it": block}}})}


# Each writes the object in another syntax.
CARRIERS = {
    "HCL": lambda body: {"it.tf": resource(as_hcl(body, 2))},
    "HCL on one line": lambda body: {"it.tf": resource(as_hcl(body))},
    "JSON syntax": in_json_syntax,
    "heredoc": lambda body: {"it.tf": resource(f"yamldecode(<<EOT\n{as_yaml(body)}EOT\n)")},
    "string": lambda body: {"it.tf": resource(f"yamldecode({json.dumps(as_yaml(body))})")},
    "YAML": lambda body: in_file("it.yaml", as_yaml(body)),
    "JSON": lambda body: in_file("it.json", json.dumps(body), 'jsondecode(file("{}"))'),
    "template": lambda body: in_file(
        "it.tpl",
        "%{ if on ~}\n" + as_yaml(body).replace("default", "${space}") + "%{ endif ~}\n",
        'yamldecode(templatefile("{}", {{ on = true, space = "default" }}))',
    ),
}


def refusing(data):
    """A schema that refuses each string, so that each is named in a message and quoted."""
    if isinstance(data, dict):
        return {"type": "object", "properties": {key: refusing(data[key]) for key in data}}
    if isinstance(data, list):
        return {"type": "array", "items": refusing(data[0])}
    return {"type": "string", "enum": ["other"]}


def with_crd(spec):
    schema = {"openAPIV3Schema": refusing({"spec": spec})}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.shop.example.com"},
        "spec": {
            "group": "shop.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    block = f'resource "kubernetes_manifest" "crd" {{\n  manifest = {as_hcl(crd)}\n}}\n'
    return {"main.tf": PROVIDER + block}


def planted(*case):
    dice = random.Random(f"{SEED} {case}")
    body = "".join(dice.choices(string.ascii_letters + string.digits, k=dice.randint(8, 30)))
    return dice.choice(NAMES), f"{dice.choice(string.ascii_letters)}{body}{dice.choice('_.+-')}7"


def everything_shown(folder, env=None):
    """What each command prints, and each file of ours but the user's own, private copies."""
    out = folder.parent / "out"
    out.mkdir()
    env = {"TFK8S_DOCTOR_CACHE_DIR": str(out / "cache"), **(env or {})}
    env["GITHUB_STEP_SUMMARY"] = str(write(out, {"summary": ""}) / "summary")
    reports = [f"--output={name}={out / name}" for name in FORMATS]
    commands = [
        ("check", "--verbose", "--format=github", *reports),
        ("check", f"--write-baseline={out / 'baseline'}"),
        *(("fix", f"--format={name}") for name in ("text", "json", "script", "powershell")),
        ("fix", "--edit", "--diff"),
        *(("graph", f"--format={name}") for name in ("tree", "mermaid", "dot")),
        ("split", "--format=json"),
        ("split", f"--out={out / 'layers'}"),
        ("diagnose", "--log=-"),
    ]
    shown = {words: run(folder, *words, env=env, stdin=LOG).output for words in commands}
    assert not any("Usage:" in text for text in shown.values())
    for path in filter(Path.is_file, out.rglob("*")):
        # A layer is the user's own configuration, moved.
        is_theirs = path.is_symlink() or ".tf" in path.name or not path.stat().st_mode & 0o044
        if not (is_theirs and path.is_relative_to(out / "layers")):
            shown[path] = path.read_text(errors="replace")
    return shown


def assert_kept_out(secret, shown):
    for where, text in shown.items():
        for spelt in (secret, base64.b64encode(secret.encode()).decode()):
            assert spelt[:7].lower() not in text.lower(), (where, text)


def cases():
    """Each place in two syntaxes, and each syntax with three places."""
    carriers = random.Random(SEED).sample(sorted(CARRIERS), len(CARRIERS))
    twice = enumerate(place for place in PLACES for _ in range(2))
    return [(place, carriers[at % len(carriers)]) for at, place in twice]


@pytest.mark.parametrize(("place", "carrier"), cases())
def test_in_an_object(place, carrier, tmp_path):
    name, secret = planted(place, carrier)
    spec = PLACES[place](name, secret)
    body = {"apiVersion": "shop.example.com/v1", "kind": "Widget", "spec": spec, "status": {}}
    body["metadata"] = {"name": "blue", "namespace": "default"}
    folder = write(tmp_path / "root", with_crd(spec) | CARRIERS[carrier](body))
    messages = [one["message"] for one in report(folder)["findings"]]
    assert any("takes only" in message and "Widget" not in message for message in messages)
    assert_kept_out(secret, everything_shown(folder))


@pytest.mark.parametrize("place", PLACES)
def test_in_what_helm_repeats(place, tmp_path):
    name, secret = planted(place)
    values = as_yaml(PLACES[place](name, secret))
    is_default = list(PLACES).index(place) % 2
    files = chart() | {"app/templates/a.yaml": '{{ fail "no" }}'}
    files["app/values.yaml" if is_default else "given.yaml"] = values
    rest = "" if is_default else 'values = [file("given.yaml")]'
    folder = write(tmp_path / "root", files | {"main.tf": HELM + local_release(rest=rest)})
    said = f"{secret.upper()} {base64.b64encode(secret.encode()).decode()} `{secret[:7]}...`"
    said = f"execution error at (app/templates/a.yaml:1:3): bad {secret!r} {said}"
    with mock.patch.object(helm, "template", return_value=helm.Answer("", said)):
        [finding] = report(folder, env=WITH_HELM)["findings"]
        assert "stops: bad '(hidden)'" in finding["message"]
        assert_kept_out(secret, everything_shown(folder, WITH_HELM))
