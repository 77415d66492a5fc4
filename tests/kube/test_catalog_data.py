"""Every shipped entry is well formed, says where it was read, and can be reached."""

import re
import tomllib
from pathlib import Path

import pytest

from tfk8s_doctor.kube.catalog import (
    Catalog,
    attributes,
    charts,
    custom_resources,
    generated,
    modules,
)
from tfk8s_doctor.kube.catalog.catalog import RESOURCES
from tfk8s_doctor.kube.catalog.installers import BUNDLES
from tfk8s_doctor.kube.catalog.tables import DATA
from tfk8s_doctor.kube.catalog.waits import WAITS
from tfk8s_doctor.lang.values import Map, Opaque

SHELVES = {
    "attributes": attributes.SHIPPED,
    "bundles": BUNDLES,
    "charts": charts.SHIPPED,
    "custom_resources": custom_resources.SHIPPED,
    "defaults": generated.DEFAULTS,
    "modules": modules.SHIPPED,
    "resources": RESOURCES,
    "waits": WAITS,
}
FILES = sorted(DATA.glob("*/*"))
CATALOG = Catalog()
OPAQUE = Opaque("anything", ())


def tables(data, key):
    """Every table in a list under this key, at any depth."""
    if isinstance(data, dict):
        yield from data.get(key, [])
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from tables(item, key)


def check_sources(entry):
    sources = list(tables(entry, "sources"))
    assert sources or "bundle" in entry
    for source in sources:
        assert re.fullmatch(r"[\w.-]+/[\w.-]+", source["repository"])
        assert re.fullmatch(r"[0-9a-f]{40}", source["commit"])
        assert source["path"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_file(path):
    (entries,) = tomllib.loads(path.read_text()).values()
    assert len(SHELVES[path.parent.name].named(path.stem)) == len(entries) > 0
    for entry in entries:
        check_sources(entry)
    for crds in tables(entries, "crds"):
        for group in crds.get("groups") or [crds["group"]]:
            assert re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", group)
        kinds = [
            *crds.get("namespaced", []),
            *crds.get("cluster_scoped", []),
            *crds.get("kinds", []),
        ]
        assert len(set(kinds)) == len(kinds)
        assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", kind) for kind in kinds)
    for chart in tables(entries, "charts"):
        if "name" in chart:
            assert CATALOG.chart(chart["name"], chart.get("repository"), None, OPAQUE)


@pytest.mark.parametrize("name", charts.SHIPPED.names)
def test_chart(name):
    entries = charts.SHIPPED.named(name)
    assert sum(entry.publisher is None for entry in entries) <= 1
    for entry in entries:
        assert entry.name == name
        assert all(item.before is None or item.since < item.before for item in entry.kind_sets)
        expected = entry.installations(None, lambda path: None, False)
        for location in entry.locations:
            found = CATALOG.chart(name, f"https://{location}", None, Map({}), version_opaque=True)
            assert found == expected


def test_there_are_at_least_eighty_charts_that_install_crds():
    shelf = charts.SHIPPED
    assert sum(any(entry.kind_sets for entry in shelf.named(name)) for name in shelf.names) >= 80


def test_resources_and_modules_are_filed_where_they_are_looked_for():
    for name in attributes.SHIPPED.names:
        for entry in attributes.SHIPPED.named(name):
            assert attributes.find_resource(entry.type) is entry
    for entry in modules.SHIPPED.mentioning():
        assert entry.addresses
        assert all(
            CATALOG.module(address).addresses == entry.addresses for address in entry.addresses
        )


def test_the_example_in_the_docs_works():
    page = (Path(__file__).parents[2] / "docs" / "catalog.md").read_text()
    example = tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    found = Catalog(example["chart"]).chart("widget-operator", None, "2.1.0", Map({}))
    assert {item.custom_kind.kind for item in found} == {"Widget", "ClusterWidget"}
