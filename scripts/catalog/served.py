"""The API versions that a chart's CRDs serve, release by release."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import yaml

from scripts.catalog.clones import Clone, dotted
from tfk8s_doctor.model.versions import Version, parse_version

_DEEPEST_INDENT = 8  # of the lines that name a CRD's kind and versions
_ACTION = re.compile(r"\{\{.*?\}\}")
_API_VERSION = re.compile(r"v\d+(?:(?:alpha|beta)\d+)?")

Kind = tuple[str, str]  # with its group first


class Versions(NamedTuple):
    served: tuple[str, ...] = ()  # empty where the CRD could not be read
    unserved: tuple[str, ...] = ()


def chart_releases(
    clone: Clone, name: str, path: str, known: str, commit: str
) -> dict[Version, str]:
    """The tag of each version. `known` is the one at `commit`, which shows how tags are named."""
    version = parse_version(known)
    for prefix in (rf"{re.escape(name)}(?:-chart)?-v?|helm-chart-", "v"):
        tags = clone.releases(prefix)
        if version in tags and (prefix != "v" or clone.commit(tags[version]) == commit):
            return tags
    # The tags count something else, so the chart must say.
    found: dict[Version, str] = {}
    for tag in clone.releases("v").values():
        written = re.search(r"^version: *(\S+)", clone.text(f"{tag}:{path}/Chart.yaml"), re.M)
        if written and (own := parse_version(written[1])):
            found.setdefault(own, tag)
    return dict(sorted(found.items())) if version in found else {}


def kinds_at(clone: Clone, tag: str, paths: list[str]) -> dict[Kind, Versions]:
    """Where a kind is defined twice, as for two releases of Kubernetes, either may hold."""
    kinds: dict[Kind, Versions] = {}
    for path, blob in clone.blobs(tag, paths):
        is_yaml = path.endswith((".yaml", ".yml")) and "/tests/" not in path
        for kind, versions in _crds_in(clone, blob) if is_yaml else ():
            earlier = kinds.get(kind, versions)
            served = (
                {*earlier.served, *versions.served} if earlier.served and versions.served else set()
            )
            unserved = {*earlier.unserved, *versions.unserved} - served
            kinds[kind] = Versions(tuple(sorted(served)), tuple(sorted(unserved)))
    return kinds


def changes(history: dict[Version, dict[Kind, Versions]]) -> list[dict[str, Any]]:
    """A row wherever some kinds' versions differ from those of the release before."""
    rows: dict[tuple[Version, str, Versions], list[str]] = {}
    before: dict[Kind, Versions] = {}
    for version, kinds in history.items():
        for group, kind in sorted({*before, *kinds}):
            now = kinds.get((group, kind), Versions())
            if now != before.get((group, kind), Versions()):
                rows.setdefault((version, group, now), []).append(kind)
        before = kinds
    return [
        {"since": dotted(version), "group": group, "kinds": names, "versions": now.served}
        | ({"unserved": now.unserved} if now.unserved else {})
        for (version, group, now), names in rows.items()
    ]


@cache
def _crds_in(clone: Clone, blob: str) -> list[tuple[Kind, Versions]]:
    documents = re.split(r"^---.*\n", clone.text(blob), flags=re.M)
    crds = (
        text for text in documents if re.search(r"^kind: \"?CustomResourceDefinition", text, re.M)
    )
    return [found for text in crds for found in _read(text)]


def _read(document: str) -> Iterator[tuple[Kind, Versions]]:
    """Templates are not rendered: all that some values could serve counts as served."""
    lines = (
        _ACTION.sub("templated", line)
        for line in document.partition("\nspec:")[2].splitlines()
        if len(line) - len(line.lstrip()) <= _DEEPEST_INDENT and not line.lstrip().startswith("{{")
    )
    try:
        spec = yaml.safe_load("spec:" + "\n".join(lines))["spec"]
        listed = spec.get("versions") or [{"name": spec["version"]}]
        kind = spec["group"], spec["names"]["kind"]
        is_served = {str(item["name"]): item.get("served") is not False for item in listed}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        return
    if all(map(_API_VERSION.fullmatch, is_served)):
        served = tuple(name for name in is_served if is_served[name])
        yield kind, Versions(served, tuple(name for name in is_served if name not in served))
    else:
        yield kind, Versions()
