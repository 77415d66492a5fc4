"""The shipped schemas, and the script that writes them."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from scripts.catalog import schema_table
from scripts.catalog.clones import Clone
from scripts.catalog.crds import crds_in
from tfk8s_doctor.kube.schema import RULES
from tfk8s_doctor.kube.schemas.slips import is_slip
from tfk8s_doctor.kube.schemas.table import DATA, SUFFIX, Group, group_names, shipped_group

CRD = """\
{{- if .Values.crds }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Some prose.

          More prose.
        type: object
        x-kubernetes-validations:
        - rule: has(self.FIELD)
        properties:
          description:
            type: string
            default: {{ .Values.text }}
          FIELD: {type: integer}
  - {name: v1beta1, served: false}
{{- end }}
"""


def test_only_facts_are_kept():
    ((kind, crd),) = crds_in(CRD)
    assert (kind, crd.namespaced) == (("shop.example.com", "Queue"), True)
    assert (crd.unserved, crd.ruled) == (("v1beta1",), ("v1",))
    assert json.loads(crd.served["v1"]) == {
        "type": "object",
        "properties": {
            "description": {"type": "string", "x-unseen-default": True},
            "FIELD": {"type": "integer"},
        },
    }


@pytest.fixture
def clone(tmp_path, monkeypatch):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    (tmp_path / "LICENSE").write_text("Apache License\nVersion 2.0")
    for tag, field in {"v1.0.0": "a", "v1.2.0": "a", "v1.4.0": "b", "v1.5.0-rc.1": "c"}.items():
        (tmp_path / "crd.yaml").write_text(CRD.replace("FIELD", field))
        git("add", ".")
        git("commit", "--allow-empty", "-m", tag)
        git("tag", tag)
    source = {"name": "shop", "repository": "a/b", "licence": "Apache-2.0"}
    source |= {"tags": "v", "oldest": "1", "paths": ["crd.yaml"]}
    monkeypatch.setitem(schema_table.SOURCES, "releases", [source])
    return {"a/b": Clone("a/b", tmp_path)}.get


def test_a_release_is_known_only_where_the_tags_tell(clone, tmp_path):
    schema_table.write_table(schema_table.read_sources(clone), tmp_path / "out")
    packed = (tmp_path / "out" / f"shop.example.com{SUFFIX}").read_bytes()
    group = Group("shop.example.com", json.loads(gzip.decompress(packed)))

    def fields(*version):
        crd = group.at("shop", version, "Queue")
        return crd and set(crd.versions["v1"].root["properties"]) - {"description"}

    assert fields(1, 0, 0) == fields(1, 1, 0) == fields(1, 2, 9) == {"a"}
    assert fields(1, 4, 0) == {"b"}
    assert [fields(0, 9, 0), fields(1, 3, 0), fields(1, 4, 1), fields(1, 5, 0)] == [None] * 4


def test_a_source_under_another_licence_is_refused(clone):
    schema_table.SOURCES["releases"][0]["licence"] = "MIT"
    with pytest.raises(SystemExit, match="a/b is not under MIT"):
        schema_table.read_sources(clone)


def test_the_table_is_wide_and_small_and_holds_no_prose():
    assert len(group_names()) > 300
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 5_000_000
    for name in group_names():
        nodes = json.loads(gzip.decompress((DATA / (name + SUFFIX)).read_bytes()))["nodes"]
        assert not {key for node in nodes for key in node} & {"description", RULES}


def test_a_bundled_copy_of_gateway_api_gives_no_schema():
    table = shipped_group("gateway.networking.k8s.io")
    assert table.at("traefik", (34, 0, 0), "HTTPRoute").versions["v1"] is None
    assert table.at("gateway-api", (1, 2, 0), "HTTPRoute").versions["v1"].lacks_rules


def test_a_patch_release_may_drop_a_kind():
    table = shipped_group("metallb.io")
    assert table.at("metallb", (0, 13, 12), "AddressPool")
    assert not table.at("metallb", (0, 14, 3), "AddressPool")


def test_each_source_is_credited():
    notices = (Path(__file__).parents[2] / "THIRD-PARTY-NOTICES.md").read_text()
    sources = schema_table.SOURCES
    for source in (*sources["releases"], *sources["projects"], sources["collection"]):
        assert source["licence"] in ("Apache-2.0", "MIT", "BSD-3-Clause")
        assert source["repository"] in notices


@pytest.mark.parametrize(
    ("written", "name", "expected"),
    [
        ("secret_name", "secretName", True),
        ("secrteName", "secretName", True),
        ("nae", "name", True),
        ("dnsName", "dnsNames", True),
        ("ipv6Address", "ipv4Address", False),
        ("ttl", "tls", False),
        ("minReplicas", "maxReplicas", False),
    ],
)
def test_slips(written, name, expected):
    assert is_slip(written, name, has_history=True) is expected


def test_without_history_a_singular_may_be_an_old_field():
    assert not is_slip("dnsName", "dnsNames", has_history=False)
