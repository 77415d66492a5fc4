import pytest

from tests.charts import HELM, chart, local_release
from tests.support import report, write

READ = "{{ .Values.server.retention }}"
TYPO = '{ server = { retension = "30d" } }'


def messages(folder, template, values=TYPO, files=None):
    text = HELM + local_release(rest=f"values = [yamlencode({values})]")
    write(folder, {"main.tf": text, **chart(), "app/templates/a.yaml": template, **(files or {})})
    findings = report(folder, env={"TFK8S_DOCTOR_HELM": ""})["findings"]
    return [one["message"] for one in findings if one["rule"] == "helm-value-misspelt"]


@pytest.mark.parametrize(
    "template",
    [
        READ,
        "{{ if.Values.server.retention }}{{ end }}",
        READ + '{{ include "a" (dict "Values" .Values) }}',
        "{{ with .Values.server }}{{ .retention }}{{ end }}",
        "{{ $s := .Values.server | default dict }}{{ $s.retention }}",
        '{{ index .Values "server" "retention" }}',
        "{{ if .Values.server }}{{ ($.Values.server).retention }}{{ end }}",
        '{{ define "a" }}{{ .context.Values.server.retention }}{{ end }}',
    ],
)
def test_a_slip(template, tmp_path):
    (message,) = messages(tmp_path, template)
    assert "server.retension" in message and "server.retention" in message


@pytest.mark.parametrize(
    "more",
    [
        "{{ toYaml .Values.server }}",
        "{{ toYaml .Values }}",
        '{{ include "a" (dict "all" .Values) }}',
        "{{ with .Values.server }}{{ toJson . }}{{ end }}",
        "{{ range $k, $v := .Values.server }}{{ $k }}{{ end }}",
        '{{ include "a" (dict "s" .Values.server) }}',
        '{{ $s := "" }}{{ if true }}{{ $s = .Values.server }}{{ end }}{{ $s.retension }}',
        "{{ index .Values.server .Release.Name }}",
        '{{ dig "Values" "server" "retension" 1 $ }}',
        "{{ if false }}{{ .Values.server.retension }}{{ end }}",
        "{{ end }}",
    ],
)
def test_a_template_may_read_it(more, tmp_path):
    assert messages(tmp_path, READ + more) == []


@pytest.mark.parametrize(
    ("values", "files"),
    [
        ('{ server = { colour = "red" } }', {}),
        ('{ server = { retention2 = "1d" } }', {}),
        ('{ server = { retension = "1d", retention = "1d" } }', {}),
        ('{ server = { retension = "1d" }, text = "{{ .Values.server.retension }}" }', {}),
        ('sensitive({ server = { retension = "1d" } })', {}),
        (TYPO, {"app/values.yaml": "server: {retension: 1d}"}),
        (TYPO, {"app/files/a.conf": "{{ .Values.server.retension }}"}),
        (TYPO, chart(more="dependencies: [{name: library}]")),
    ],
)
def test_it_may_be_meant(values, files, tmp_path):
    assert messages(tmp_path, READ, values, files) == []


def test_subcharts(tmp_path):
    files = chart(more="dependencies: [{name: db, alias: store, condition: store.enabled}]")
    files["app/charts/db/Chart.yaml"] = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
    files["app/charts/db/templates/a.yaml"] = "{{ .Values.replicas }}{{ .Values.global.region }}"
    right = '{ store = { enabled = true, replicas = 1 }, global = { region = "a" } }'
    assert messages(tmp_path, "{{ .Values.global.regions }}", right, files) == []
    wrong = right.replace("replicas", "replica").replace("enabled", "enable")
    assert len(messages(tmp_path, "", wrong, files)) == 2
