"""Writes tfk8s_doctor/kube/builtin/data from real API servers. Needs micromamba.

python -m scripts.generate_schemas CLONE

CLONE is a clone of kubernetes-client/python, for the releases that conda-forge has no server of.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scripts.schemas.published import TAGS, published
from scripts.schemas.servers import BUILDS, minor
from scripts.schemas.survey import survey
from scripts.schemas.validation import limits
from scripts.schemas.zeros import probe
from tests.e2e.harness import install
from tfk8s_doctor.kube.builtin.definitions import NEWEST_RELEASE, OLDEST_RELEASE, file_of
from tfk8s_doctor.kube.schema import compact

Surveys = Mapping[int, Mapping[str, Any]]  # by minor release, oldest first
DATA = Path(__file__).resolve().parents[1] / "tfk8s_doctor" / "kube" / "builtin" / "data"

# What happened in releases for which there is no server to ask.
_ADDED_UNSEEN = {
    "node.k8s.io/v1 RuntimeClass": 20,
    "flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema": 20,
    "flowcontrol.apiserver.k8s.io/v1beta1 PriorityLevelConfiguration": 20,
    "flowcontrol.apiserver.k8s.io/v1 FlowSchema": 29,
    "flowcontrol.apiserver.k8s.io/v1 PriorityLevelConfiguration": 29,
    "authentication.k8s.io/v1 SelfSubjectReview": 28,
}
# Switched off in 1.16, though 1.17 could still be made to serve them.
_REMOVED_IN_1_16 = {
    "extensions/v1beta1": "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet",
    "apps/v1beta1": "ControllerRevision Deployment StatefulSet",
    "apps/v1beta2": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
}


def main(clone: Path) -> None:
    if (minor(BUILDS[0]), max(TAGS)) != (OLDEST_RELEASE, NEWEST_RELEASE):
        raise SystemExit("OLDEST_RELEASE and NEWEST_RELEASE must match the builds and the tags")
    install()
    surveys = {minor(build): survey(build) for build in BUILDS}
    newest = surveys[max(surveys)]
    for release, tag in TAGS.items():
        surveys[release] = published(clone, tag, surveys[release - 1])
    kinds = _kinds(surveys)
    definitions = _definitions(surveys, (row["schema"] for row in kinds.values() if row["schema"]))
    stored = {key: kinds[key]["schema"] for key, row in newest["kinds"].items() if row["stored"]}
    zeros = probe(BUILDS[-1], newest, stored)
    validation = limits()

    for old in DATA.rglob("*.json"):
        old.unlink()
    _write(DATA / "kinds.json", kinds)
    _write(DATA / "objects.json", _objects(surveys))
    _write(DATA / "zeros.json", zeros)
    _write(DATA / "validation.json", validation)
    for file in {file_of(name) for name in definitions}:
        _write(DATA / file, {k: node for k, node in definitions.items() if file_of(k) == file})


def _kinds(surveys: Surveys) -> dict[str, dict[str, Any]]:
    """`first` and `last` bound the releases that may serve a kind; null is no bound."""
    roots = {
        f"{'/'.join(filter(None, (gvk['group'], gvk['version'])))} {gvk['kind']}": name
        for found in surveys.values()
        for name, node in found["definitions"].items()
        for gvk in node.get("x-kubernetes-group-version-kind", [])
    }
    seen: dict[str, dict[int, Any]] = {}
    for release, found in surveys.items():
        for key, row in (found["kinds"] | found["optional"]).items():
            seen.setdefault(key, {})[release] = row
    kinds = {}
    for key, rows in seen.items():
        first, last = _bounds(surveys, rows)
        latest = rows[max(rows)]
        if last is not None and (told := re.search(r"unavailable in v1\.(\d+)", latest["warning"])):
            last = min(last, max(max(rows), int(told[1]) - 1))
        by_default = any(key in found["kinds"] for found in surveys.values())
        kinds[key] = {
            "namespaced": latest["namespaced"],
            "first": _ADDED_UNSEEN.get(key, first),
            "last": last,
            "by_default": by_default,
            "schema": roots.get(key) if by_default else None,
        }
    for api_version, names in _REMOVED_IN_1_16.items():
        for name in names.split():
            kinds[f"{api_version} {name}"] = {
                "namespaced": name != "PodSecurityPolicy",
                "first": None,
                "last": 15,
                "by_default": True,
                "schema": None,
            }
    return kinds


def _bounds(surveys: Surveys, present: Iterable[int]) -> tuple[int | None, int | None]:
    """As wide as the releases without it allow, since some releases were not seen."""
    present = list(present)
    before = [release for release in surveys if release < min(present)]
    after = [release for release in surveys if release > max(present)]
    return max(before) + 1 if before else None, min(after) - 1 if after else None


def _definitions(surveys: Surveys, roots: Iterable[str]) -> dict[str, Any]:
    """Each definition with the fields of all releases. Those that came or went say when."""
    merged: dict[str, Any] = {}
    pending = list(roots)
    while pending:
        if (name := pending.pop()) in merged:
            continue
        history = {
            release: found["definitions"][name]
            for release, found in surveys.items()
            if name in found["definitions"]
        }
        node = dict(history[max(history)])
        fields = {k: v for old in history.values() for k, v in old.get("properties", {}).items()}
        if "x-kubernetes-group-version-kind" in node and "status" in fields:
            # Only a claim is ever nested whole; the provider ignores the status of the rest.
            keep = name.endswith(".PersistentVolumeClaim")
            fields["status"] = fields["status"] if keep else {"type": "object"}
        if name.endswith(".JSONSchemaProps"):
            node, fields = {}, {}
        merged[name] = compact({**node, "properties": fields or None}, pending)
        for field, kept in merged[name].get("properties", {}).items():
            present = [r for r, old in history.items() if field in old.get("properties", {})]
            first, last = _bounds(history, present)
            kept |= {key: bound for key, bound in (("first", first), ("last", last)) if bound}
    return merged


def _objects(surveys: Surveys) -> dict[str, list[str]]:
    """What every release that we saw creates for itself."""
    inventories = [found["objects"] for found in surveys.values()]
    return {
        key: sorted(set.intersection(*(set(inventory[key]) for inventory in inventories)))
        for key in inventories[0]
    }


def _write(path: Path, data: Mapping[str, Any]) -> None:
    """One entry a line, so that a change reads well in a diff."""
    lines = (
        f"{json.dumps(key)}:{json.dumps(data[key], separators=(',', ':'), sort_keys=True)}"
        for key in sorted(data)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
