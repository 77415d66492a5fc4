import io
import json
import tarfile

import pytest
import yaml

from tfk8s_doctor.kube.charts import SetValue, read_chart, release_values
from tfk8s_doctor.kube.charts.source import MOST_UNPACKED_BYTES
from tfk8s_doctor.kube.crds import read_crd
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import NULL, Opaque, String, to_python

HIDDEN = Opaque("x", ())
NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata:\n  labels:\n    name: no\n  name: {}\n"


def crd(kind):
    return f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {kind.lower()}s.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: {kind}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: |
          Some words.

          kind: Other
        properties:
          description:
            type: string
    served: true
  - name: v0
    served: false
"""


def when(condition, text):
    return f"{{{{- if {condition} }}}}\n{text}{{{{- end }}}}\n"


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(f"packed/{name}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "repository" / "chart"


@pytest.fixture
def read(folder):
    def read(files, values="", **options):
        for name, content in {"Chart.yaml": "name: app", **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        given = release_values(String(values), []) if isinstance(values, str) else values
        return read_chart(folder, Files(folder.parent, [folder.parent]), given, **options)

    return read


def kinds(chart):
    return [found.custom_kind.kind + "?" * (not found.certain) for found in chart.installations]


def test_the_crds_folder(read, folder):
    files = {
        "crds/all.yaml": "\ufeff" + (crd("A") + "---\n" + crd("B")).replace("\n", "\r\n"),
        "crds/deep/c.json": json.dumps(yaml.safe_load(crd("C"))),
        "crds/list.yml": yaml.dump({"kind": "List", "items": [yaml.safe_load(crd("D"))]}),
        "crds/notes.md": crd("E"),
    }
    chart = read(files)
    assert (chart.name, kinds(chart), chart.complete) == ("app", ["A", "B", "C", "D"], True)
    second = chart.installations[1]
    assert second.custom_kind == read_crd(yaml.safe_load(crd("B")))
    assert second.span[:2] == (str(folder / "crds/all.yaml"), 33)
    assert kinds(read(files, skip_crds=True)) == []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("", ["A"]),
        ("crds: {enabled: false}", []),
        ("crds: {enabled: null}", []),
        (HIDDEN, ["A?"]),
        (release_values(HIDDEN, [SetValue(String("crds.enabled"), String("true"))]), ["A"]),
        (release_values(NULL, [SetValue(String("crds.enabled"), HIDDEN)]), ["A?"]),
        (release_values(NULL, [SetValue(String("other"), HIDDEN)]), ["A"]),
    ],
)
def test_a_switch(read, values, expected):
    template = when(".Values.crds.enabled", crd("A"))
    chart = read({"values.yaml": "crds: {enabled: true}", "templates/a.yaml": template}, values)
    assert (kinds(chart), chart.complete) == (expected, True)
    assert all(list(found.custom_kind.versions) == ["v1"] for found in chart.installations)


def test_doubt_in_metadata_does_not_touch_the_schema_but_doubt_in_the_spec_does(read):
    labels = crd("A").replace("spec:", when(".Values.x", "{{ toYaml .Values.x }}\n") + "spec:")
    version = crd("B") + when(".Values.x", "  - name: v2\n")
    chart = read({"templates/a.yaml": labels, "templates/b.yaml": version}, HIDDEN)
    assert kinds(chart) == ["A", "B"]
    assert chart.installations[0].custom_kind.versions["v1"].structured
    assert chart.installations[1].custom_kind.versions is None


def test_crds_from_files_and_named_templates(read):
    loop = (
        '{{ range $path, $_ := .Files.Glob "defs/*.yaml" }}\n---\n{{ $.Files.Get $path }}{{ end }}'
    )
    files = {
        "defs/a.yaml": crd("A"),
        "defs/deep/b.yaml": crd("B"),
        "templates/loop.yaml": loop,
        "templates/_helpers.tpl": '{{ define "c" }}\n---\n' + crd("C") + "{{ end }}",
        "templates/mixed.yaml": 'kind: Service\n{{ include "c" . }}',
    }
    assert kinds(read(files)) == ["A", "C"]


def test_a_template_may_change_the_values_of_those_rendered_after_it(read):
    files = {
        "templates/a.yaml": when(".Values.on", crd("A")),
        "templates/zzz.yaml": '{{ $_ := set .Values "on" true }}',
    }
    assert kinds(read(files)) == ["A"]


def test_namespaces(read):
    files = {"templates/ns.yaml": NAMESPACE.format("{{ .Release.Namespace }}-jobs")}
    known, unknown = read(files, namespace="shop"), read(files)
    assert (known.namespaces, known.complete) == (["shop-jobs"], True)
    assert (unknown.namespaces, unknown.complete) == ([], False)
    maybe = read({"templates/ns.yaml": when(".Values.x", NAMESPACE.format("a"))}, HIDDEN)
    assert (maybe.namespaces, maybe.complete) == ([], False)


def test_a_test_hook_installs_nothing(read):
    hook = NAMESPACE.format("a") + "  annotations:\n    helm.sh/hook: test\n"
    assert read({"templates/ns.yaml": hook}).namespaces == []


def test_objects_from_values(read):
    files = {
        "templates/extra.yaml": "{{ range .Values.extra }}\n---\n{{ tpl (toYaml .) $ }}{{ end }}"
    }
    extra = yaml.dump({"extra": [yaml.safe_load(crd("A"))]})
    assert kinds(read(files, extra)) == ["A"]
    assert read(files).complete
    assert not read(files, HIDDEN).complete


def test_helmignore(read):
    files = {f"crds/{name}.yaml": crd(name[-1]) for name in ("A", "old-B", "skip/C", "D")}
    assert kinds(read({**files, ".helmignore": "# old\nold-*\nskip/\n/crds/D.yaml\n"})) == ["A"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("", []),
        ("tags: {extras: true}", ["A"]),
        ("tags: {extras: true}\nalias: {enabled: false}", []),
        ("alias: {enabled: true, b: true}", ["A", "B"]),
        ("alias: {enabled: true}\nglobal: {b: true}", ["A", "B"]),
        (HIDDEN, ["A?", "B?"]),
    ],
)
def test_a_packed_subchart(read, values, expected):
    dependency = {"name": "sub", "alias": "alias", "condition": "alias.enabled", "tags": ["extras"]}
    sub = {
        "Chart.yaml": "name: sub",
        "crds/a.yaml": crd("A"),
        "templates/b.yaml": when("or .Values.b .Values.global.b", crd("B")),
    }
    files = {
        "Chart.yaml": yaml.dump({"name": "app", "dependencies": [dependency]}),
        "values.yaml": "tags: {extras: false}",
        "charts/sub-1.0.0.tgz": archive(sub),
    }
    chart = read(files, values)
    assert (kinds(chart), chart.complete, chart.missing_dependencies) == (expected, True, [])


def test_dependencies_that_are_not_vendored(read):
    dependencies = [
        {"name": "operator", "repository": "https://charts.example.com", "version": "1.x"},
        {"name": "unwanted", "condition": "wanted"},
        {"name": "near", "repository": "file://../near"},
    ]
    files = {
        "Chart.yaml": yaml.dump({"name": "app", "dependencies": dependencies}),
        "../near/Chart.yaml": "name: near",
        "../near/crds/a.yaml": crd("A"),
    }
    chart = read(files, "wanted: false\noperator: {crds: true}")
    [(name, repository, version, values)] = chart.missing_dependencies
    assert (name, repository, version) == ("operator", "https://charts.example.com", "1.x")
    assert to_python(values)["crds"] is True
    assert kinds(chart) == ["A"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"templates/a.yaml": "{{ if .Values.x }}\n" + crd("A")}, ["A?"]),
        ({"crds/a.yaml": "kind: CustomResourceDefinition\nspec: ["}, []),
        ({"charts/a.tgz": b"not an archive", "crds/a.yaml": crd("A")}, ["A"]),
        ({"Chart.yaml": "- ["}, []),
        ({"Chart.yaml": "name: app\ndependencies: [{name: app, repository: 'file://.'}]"}, []),
    ],
)
def test_what_cannot_be_read_leaves_the_chart_incomplete(read, files, expected):
    chart = read(files)
    assert (kinds(chart), chart.complete) == (expected, False)


def test_an_archive_that_unpacks_too_large(read):
    huge = {"Chart.yaml": "name: a", "crds/a.yaml": crd("A"), "pad": bytes(MOST_UNPACKED_BYTES)}
    chart = read({"charts/a.tgz": archive(huge)})
    assert (kinds(chart), chart.complete) == ([], False)


def test_links_are_followed_only_inside_the_repository(read, folder, tmp_path):
    read({"../shared.yaml": crd("A"), "../../outside.yaml": crd("B"), "crds/keep": ""})
    (folder / "crds/a.yaml").symlink_to(folder.parent / "shared.yaml")
    (folder / "crds/b.yaml").symlink_to(tmp_path / "outside.yaml")
    chart = read({})
    assert (kinds(chart), chart.complete) == (["A"], False)
    (folder / "loop").symlink_to(folder)
    assert not read({}).complete


def test_a_linked_folder_outside_the_repository(read, folder, tmp_path):
    read({"../../outside/a.yaml": crd("A")})
    (folder / "crds").symlink_to(tmp_path / "outside")
    chart = read({})
    assert (kinds(chart), chart.complete) == ([], False)


def test_an_archive_as_the_chart_and_no_chart_at_all(tmp_path):
    files = Files(tmp_path, [tmp_path])
    (tmp_path / "a.tgz").write_bytes(archive({"Chart.yaml": "name: a", "crds/a.yaml": crd("A")}))
    assert kinds(read_chart(tmp_path / "a.tgz", files, NULL)) == ["A"]
    for path in (tmp_path, tmp_path / "absent", tmp_path.parent):
        assert read_chart(path, files, NULL) is None


def test_releases_share_one_reading(read, folder):
    read({"crds/a.yaml": crd("A")})
    files = Files(folder, [folder])
    read_chart(folder, files, NULL, release="one")
    (folder / "crds/a.yaml").unlink()
    assert kinds(read_chart(folder, files, NULL, release="two")) == ["A"]
