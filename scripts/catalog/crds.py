"""The facts of the CRDs in a file: no descriptions, and no CEL source."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import yaml

from scripts.catalog.clones import Clone
from tfk8s_doctor.kube.schema import RULES, UNSEEN_DEFAULT, compact, with_children

_TEMPLATED = "TEMPLATED"
_DEEPEST_INDENT = 8  # of the lines that name a CRD's kind and versions
_ACTION = re.compile(r"\{\{.*?\}\}")
_ACTION_LINE = re.compile(r"^ *\{\{.*\n?", re.M)
# Most of a file. A field that is named `description` has nothing more on its line.
_DESCRIPTION = re.compile(r"^( +)description: +[^\s{].*\n(?:\1 .*\n| *\n)*", re.M)
_API_VERSION = re.compile(r"v\d+(?:[a-z]+\d+[a-z]*)?")

Kind = tuple[str, str]  # with its group first


class Crd(NamedTuple):
    namespaced: bool | None
    served: dict[str, str | None]  # each schema as JSON, where it could be read
    unserved: tuple[str, ...]
    ruled: tuple[str, ...]  # the versions that have CEL rules

    def either(self, other: Crd) -> Crd:
        """Of a kind that is defined twice, as for two releases of Kubernetes."""
        served = self.served | other.served
        for version in self.served.keys() & other.served.keys():
            if self.served[version] != other.served[version]:
                served[version] = None
        return Crd(
            self.namespaced if self.namespaced == other.namespaced else None,
            served if self.served and other.served else {},
            tuple(sorted({*self.unserved, *other.unserved} - set(served))),
            tuple(sorted({*self.ruled, *other.ruled})),
        )


class _Loader(yaml.CSafeLoader):
    """Keeps times and a bare `=` as text, as Kubernetes does."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", yaml.CSafeLoader.construct_yaml_str)


def crds_at(clone: Clone, revision: str, paths: list[str]) -> dict[Kind, Crd]:
    kinds: dict[Kind, Crd] = {}
    for path, blob in clone.blobs(revision, paths):
        if path.endswith((".yaml", ".yml")) and "/tests/" not in path:
            for kind, crd in _in_blob(clone, blob):
                kinds[kind] = kinds[kind].either(crd) if kind in kinds else crd
    return {kind: crd for kind, crd in kinds.items() if crd.served}


@cache
def _in_blob(clone: Clone, blob: str) -> list[tuple[Kind, Crd]]:
    return list(crds_in(clone.text(blob)))


def crds_in(text: str) -> Iterator[tuple[Kind, Crd]]:
    """Templates are not rendered: all that some values could serve counts as served."""
    for document in re.split(r"^---.*\n", text, flags=re.M):
        if re.search(r"^kind: \"?CustomResourceDefinition", document, re.M):
            spec = _DESCRIPTION.sub("", "\nspec:" + document.partition("\nspec:")[2])
            spec = _ACTION.sub(_TEMPLATED, _ACTION_LINE.sub("", spec))
            if found := _read(spec) or _read(_outline(spec), with_schemas=False):
                yield found


def _outline(spec: str) -> str:
    lines = spec.splitlines()
    return "\n".join(line for line in lines if len(line) - len(line.lstrip()) <= _DEEPEST_INDENT)


@cache
def _read(text: str, with_schemas: bool = True) -> tuple[Kind, Crd] | None:
    try:
        spec = yaml.load(text, _Loader)["spec"]
        listed = spec.get("versions") or [{"name": spec["version"]}]
        kind = spec["group"], spec["names"]["kind"]
        versions = {str(item["name"]): item for item in listed}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        return None
    if not all(map(_API_VERSION.fullmatch, versions)):
        return kind, Crd(None, {}, (), ())
    served: dict[str, str | None] = {}
    ruled = []
    for name, item in sorted(versions.items()):
        if item.get("served") is not False:
            schema = (item.get("schema") or {}).get("openAPIV3Schema") if with_schemas else None
            node = compact(schema, [], validation=True) if schema else None
            served[name] = json.dumps(_facts(node), sort_keys=True) if node else None
            ruled += [name] * (RULES in json.dumps(node))
    namespaced = {"Namespaced": True, "Cluster": False}.get(spec.get("scope"))
    return kind, Crd(namespaced, served, tuple(sorted(set(versions) - set(served))), tuple(ruled))


def _facts(node: Any) -> dict[str, Any]:
    kept = with_children(node, _facts)
    kept.pop(RULES, None)
    for key in ("default", "enum", "pattern"):
        if _TEMPLATED in str(kept.get(key)):
            del kept[key]
            kept |= {UNSEEN_DEFAULT: True} if key == "default" else {}
    return kept
