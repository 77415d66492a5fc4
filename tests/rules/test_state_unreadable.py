import pytest

from tests.builders import (
    Cluster,
    findings_of,
    namespace,
    namespace_entry,
    release,
    state_entry,
    widget,
)


def found(folder, text, entry, cluster=None, **recorded):
    entry["instances"][0] |= recorded
    findings = findings_of(folder, text, state=[entry], cluster=cluster)
    return [finding.severity for finding in findings if finding.rule == "state-unreadable"]


def pinned(name, version):
    provider = f'{name} = {{ source = "hashicorp/{name}", version = "{version}" }}'
    return f"terraform {{\n required_providers {{\n {provider}\n }}\n}}\n"


@pytest.mark.parametrize(
    ("version", "name", "expected"),
    [
        ("3.1.0", None, ["error"]),
        (">= 3", None, ["warning"]),
        ("3.2.1", None, []),
        ("3.1.0", "shop", []),
    ],
)
def test_an_identity_of_nulls(version, name, expected, tmp_path):
    text = pinned("kubernetes", version) + namespace()
    assert found(tmp_path, text, namespace_entry(), identity={"name": name}) == expected


@pytest.mark.parametrize(
    ("version", "schema", "expected"),
    [("3.1.2", 0, ["error"]), ("3.1.2", 1, []), ("2.17.0", 0, [])],
)
def test_an_old_release(version, schema, expected, tmp_path):
    entry = state_entry("helm_release.app", {"name": "app"})
    assert (
        found(tmp_path, pinned("helm", version) + release(), entry, schema_version=schema)
        == expected
    )


@pytest.mark.parametrize(
    ("field", "items", "stored_as", "fails"),
    [
        ("object", 2, "list", True),
        ("object", 1, "list", False),
        ("object", 2, "tuple", False),
        ("string", 2, "list", False),
    ],
)
def test_a_list_whose_items_gain_a_field(field, items, stored_as, fails, tmp_path):
    item = {"type": "object", "properties": {"new": {"type": field}}}
    schema = {"type": "object", "properties": {"parts": {"type": "array", "items": item}}}
    body = {"apiVersion": "shop.example.com/v1", "kind": "Widget", "parts": [{}] * items}
    inner = ["object", {}] if stored_as == "list" else [["object", {}]] * items
    stored = {"value": body, "type": ["object", {"parts": [stored_as, inner]}]}
    entry = state_entry("kubernetes_manifest.widget", {"manifest": stored, "object": stored})
    cluster = Cluster({"Widget/a"}, {"v1": schema})
    assert found(tmp_path, widget(), entry, cluster) == ["error"] * fails
