"""`check` with the real Helm: rendering, and fetching from a repository on loopback."""

import base64
import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.builders import manifest, widget, widget_crd
from tests.charts import HELM, body, chart, local_release, packed
from tests.e2e.harness.programs import program
from tests.repositories import CRD_YAML, Repository
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.kube.charts import helm

APP = "helm_release.app"
LOGIN = f"Basic {base64.b64encode(b'reader:open-sesame').decode()}"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"


@pytest.fixture
def env(tmp_path):
    home = {f"HELM_{part}_HOME": str(tmp_path / part) for part in ("CONFIG", "CACHE", "DATA")}
    cache = {"TFK8S_DOCTOR_CACHE_DIR": str(tmp_path / "ours")}
    return {helm.PROGRAM_VARIABLE: str(program("helm")), **home, **cache}


@pytest.fixture
def server(tmp_path, env):
    """Serves the chart "app", which has the Widget CRD. Under /private it wants a login."""
    served = tmp_path / "served"

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            listener.asked.append(self.path)
            if self.path.startswith("/private") and self.headers["Authorization"] != LOGIN:
                return self.send_error(401)
            self.path = self.path.removeprefix("/private")
            return super().do_GET()

        def log_message(self, *_):
            pass

    write(served, chart(body()) | chart(widget_crd(), folder="crds"))
    for words in (["package", "app"], ["repo", "index", "."]):
        subprocess.run([program("helm"), *words], cwd=served, env=env, check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as listener:
        listener.asked, listener.url = [], f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever).start()
        yield listener
        listener.shutdown()


def root(folder, text, files=None):
    main = PROVIDER + HELM + 'variable "x" {}\n' + text
    return write(folder / "root", {"main.tf": main, **(files or {})})


def remote(url, version="1.0.0"):
    return local_release(rest=f'repository = "{url}"\nversion = "{version}"', path="app")


def templated(folder, env, template, rest="", others="", files=None):
    files = chart() | {"app/templates/a.yaml": template} | (files or {})
    return report(root(folder, local_release(rest=rest) + others, files), env=env)


def test_a_fetched_chart_gives_its_objects_and_its_schemas(tmp_path, env, server):
    text = remote(server.url) + manifest("own") + widget(name='"w"', rest="spec = { sise = 1 }")
    folder = root(tmp_path, text)
    assert found(report(folder, env=env)) == []
    assert server.asked == []
    rules = {rule for _, rule, _ in found(report(folder, "--fetch-charts", env=env))}
    assert rules == {"object-declared-twice", "crd-created-in-same-plan", "schema-mismatch"}
    server.asked.clear()
    assert {rule for _, rule, _ in found(report(folder, "--fetch-charts", env=env))} == rules
    assert server.asked == []


def test_only_a_pinned_version_is_fetched(tmp_path, env, server):
    newest = local_release(rest=f'repository = "{server.url}"', path="app")
    document = report(root(tmp_path, newest), "--fetch-charts", env=env)
    assert "not pinned" in document["unchecked"][0]["reason"]
    assert server.asked == []


def test_a_private_repository_needs_helms_own_login(tmp_path, env, server):
    url = f"{server.url}/private"
    check = partial(
        run, root(tmp_path, remote(url)), "check", "--fetch-charts", "--strict", env=env
    )
    refused = check()
    assert (refused.exit_code, "401" in refused.output) == (2, True)
    login = ["--username=reader", "--password=open-sesame"]
    subprocess.run([program("helm"), "repo", "add", "own", url, *login], env=env, check=True)
    assert check().exit_code == 0


@pytest.mark.parametrize("is_added", [False, True])
@pytest.mark.parametrize(("old", "new"), [("1.0.0", "1.0.1"), ('chart = "app"', 'chart = "ap"')])
def test_a_repository_that_lacks_the_chart(old, new, is_added, tmp_path, env, server):
    if is_added:
        subprocess.run([program("helm"), "repo", "add", "own", server.url], env=env, check=True)
    folder = root(tmp_path, remote(server.url).replace(old, new))
    document = report(folder, "--fetch", env=env)
    assert (found(document), document["unchecked"]) == ([("error", "helm-chart-missing", APP)], [])
    (tmp_path / "served" / "index.yaml").unlink()  # an index that Helm has kept is no answer
    assert found(report(folder, "--fetch", env=env)) == []


def test_terraforms_login_may_see_more(tmp_path, env, server):
    text = remote(server.url, "1.0.1").replace(
        "repository", "repository_password = var.x\nrepository"
    )
    document = report(root(tmp_path, text), "--fetch", env=env)
    assert found(document) == [("warning", "helm-chart-missing", APP)]


@pytest.mark.parametrize(("field", "severity"), [("colour", "warning"), ("size", "note")])
def test_a_bump_that_leaves_crds_behind(field, severity, tmp_path, env, server):
    newer = CRD_YAML + "              colour: {type: integer}\n"
    for version, crd, key in (("1.0.0", CRD_YAML, "size"), ("2.0.0", newer, field)):
        own = body("Widget", version="shop.example.com/v1") | {"spec": {key: 1}}
        files = chart(own) | {"app/crds/a.yaml": crd}
        files["app/Chart.yaml"] = files["app/Chart.yaml"].replace("1.0.0", version)
        write(tmp_path / "served", {f"app-{version}.tgz": packed(files)})
    Repository(root(tmp_path, local_release(path=f"{server.url}/app-1.0.0.tgz"))).commit()
    folder = root(tmp_path, local_release(path=f"{server.url}/app-2.0.0.tgz"))
    document = report(folder, "--fetch", "--since=HEAD", env=env)
    assert found(document) == [(severity, "crds-folder-not-upgraded", APP)]
    assert "helm show crds" in document["findings"][0]["advice"]


def test_the_settings_cannot_turn_fetching_on(tmp_path, env, server):
    folder = root(tmp_path, remote(server.url), {".tfk8s-doctor.toml": "fetch-charts = true"})
    assert run(folder, "check", env=env).exit_code == 2
    assert server.asked == []


def test_a_schema_makes_helm_fetch_nothing(tmp_path, env, server):
    schema = {"app/values.schema.json": json.dumps({"$ref": f"{server.url}/schema.json"})}
    document = templated(tmp_path, env, CONFIG_MAP, files=schema)
    assert (found(document), server.asked) == ([], [])
    assert "refers to another file or an address" in document["unchecked"][0]["reason"]


@pytest.mark.parametrize("nested", [False, True])
def test_nor_does_one_under_another_name_in_an_archive(nested, tmp_path, env, server):
    schema = json.dumps({"$ref": f"{server.url}/schema.json"})
    archive = packed(chart() | {"app/./values.schema.json": schema})
    if nested:
        archive = packed(chart(name="top") | {"top/./charts/app.tgz": archive})
    folder = root(tmp_path, local_release(path="./app.tgz"), {"app.tgz": archive})
    document = report(folder, env=env)
    assert (found(document), server.asked) == ([], [])
    assert "values.schema.json of app refers" in document["unchecked"][0]["reason"]


@pytest.mark.parametrize(("name", "is_kept"), [("latest.tgz", False), ("app-1.0.0.tgz", True)])
def test_only_an_address_with_the_version_is_fetched_once(name, is_kept, tmp_path, env, server):
    folder = root(tmp_path, local_release(path=f"{server.url}/{name}"))
    write(tmp_path / "served", {name: packed(chart(body()))})
    assert found(report(folder, "--fetch-charts", env=env)) == []
    write(tmp_path / "served", {name: packed(chart(body(name="Not_A_Name")))})
    expected = [] if is_kept else [("error", "object-invalid", APP)]
    assert found(report(folder, "--fetch-charts", env=env)) == expected


def test_what_is_no_chart_is_not_kept(tmp_path, env, server):
    folder = root(tmp_path, local_release(path=f"{server.url}/app-1.0.0.tgz"))
    write(tmp_path / "served", {"app-1.0.0.tgz": "<html>Log in</html>"})
    assert "is no chart" in report(folder, "--fetch-charts", env=env)["unchecked"][0]["reason"]
    write(tmp_path / "served", {"app-1.0.0.tgz": packed(chart(body()))})
    assert report(folder, "--fetch-charts", env=env)["unchecked"] == []
    (kept,) = (tmp_path / "ours" / "charts").iterdir()
    kept.write_text("cut short")
    assert report(folder, "--fetch-charts", env=env)["unchecked"] == []


@pytest.mark.parametrize(
    ("version", "rule", "fails"),
    [
        ("2.17.0", {"unevaluatedProperties": False}, False),
        ("2.17.0", {"additionalProperties": False}, True),
        ("3.1.2", {"unevaluatedProperties": False}, True),
    ],
)
def test_a_schema_is_read_as_the_provider_reads_it(version, rule, fails, tmp_path, env):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **rule}
    pinned = f'terraform {{\n  required_providers {{ helm = "{version}" }}\n}}\n'
    files = {"app/values.schema.json": json.dumps(schema)}
    document = templated(tmp_path, env, CONFIG_MAP, 'values = ["a: b"]', pinned, files)
    assert (("error", "helm-render-fails", APP) in found(document)) == fails


def test_a_number_from_set_is_an_integer_as_in_the_provider(tmp_path, env):
    template = '{{ if eq (index .Values.a 0 "b.c") 3 }}{{ fail "three" }}{{ end }}'
    document = templated(tmp_path, env, template, 'set = [{ name = "a[0].b\\\\.c", value = 3 }]')
    assert document["findings"][0]["message"] == "A template of the chart stops: three."


def test_an_object_is_checked_beside_a_value_that_we_cannot_see(tmp_path, env):
    template = CONFIG_MAP + "  annotations:\n    {{- toYaml .Values.notes | nindent 4 }}\n"
    rest = "values = [yamlencode({ notes = { role = var.x } })]"
    document = templated(tmp_path, env, template, rest, manifest("own"))
    assert found(document) == [("error", "object-declared-twice", APP)]


@pytest.mark.parametrize(
    "guard", [".Values.on", 'not (lookup "v1" "ConfigMap" "default" "a")', ".Release.IsInstall"]
)
def test_an_object_that_may_not_be_rendered_is_unchecked(guard, tmp_path, env):
    template = f"{{{{ if {guard} }}}}\n{CONFIG_MAP}{{{{ end }}}}"
    document = templated(
        tmp_path, env, template, "values = [yamlencode({ on = var.x })]", manifest("own")
    )
    assert found(document) == []
    assert [item["address"] for item in document["unchecked"]] == [APP]


def test_a_secret_does_not_come_back_in_an_error(tmp_path, env):
    template = "{{ fail (b64enc .Values.key) }}"
    rest = 'set_sensitive = [{ name = "key", value = "hunter2hunter2" }]'
    document = templated(tmp_path, env, template, rest)
    assert found(document) == [("error", "helm-render-fails", APP)]
    assert base64.b64encode(b"hunter2hunter2").decode() not in json.dumps(document)


@pytest.mark.parametrize("is_default", [True, False])
def test_a_value_that_nothing_marks_does_not_come_back_either(is_default, tmp_path, env):
    values = "dsn: x9-Kq2ab\nmode: ClusterIP\n"
    template = "{{ fail (cat .Values.mode .Values.dsn (b64enc .Values.dsn)) }}"
    rest = "" if is_default else f"values = [{json.dumps(values)}]"
    files = {"app/values.yaml": values} if is_default else None
    [finding] = templated(tmp_path, env, template, rest, files=files)["findings"]
    assert finding["message"].endswith("stops: ClusterIP (hidden) (hidden).")


def test_a_chart_that_takes_too_long_is_unchecked(tmp_path, env, monkeypatch):
    monkeypatch.setattr(helm, "LONGEST_RENDER", 1)
    template = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"
    assert "more than 1 s" in templated(tmp_path, env, template)["unchecked"][0]["reason"]


def test_past_the_limit_of_the_run_a_chart_is_unchecked(tmp_path, env, monkeypatch):
    monkeypatch.setattr("tfk8s_doctor.kube.charts.helm_calls.MOST_SECONDS", 0)
    report = templated(tmp_path, env, '{{ fail "no" }}')
    assert not report["findings"]
    assert "has used its 0 s for Helm" in report["unchecked"][0]["reason"]


def test_equal_charts_and_values_are_rendered_once(tmp_path, env, monkeypatch):
    calls, real = [], helm.template
    monkeypatch.setattr(helm, "template", lambda *given: calls.append(1) or real(*given))
    text = local_release() + widget(meta=f"depends_on = [{APP}]")
    for name in "ab":
        root(tmp_path / "both" / name, text, chart(widget_crd()))
    rules = [rule for _, rule, _ in found(report(tmp_path / "both", env=env))]
    assert (rules.count("crd-created-in-same-plan"), len(calls)) == (2, 1)
