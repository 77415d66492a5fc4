"""What real API servers refuse in each field of the built-in kinds.

Those kinds are validated by code, and their OpenAPI document says both too little and too much.
So each field gets bad values in a dry run, wherever its definition is used. A limit is kept only
if the server enforces it in all of those places.
"""

from __future__ import annotations

import json
import re
import ssl
from collections import defaultdict
from collections.abc import Iterator, Mapping
from http.client import HTTPSConnection
from typing import Any

from scripts.schemas.servers import api_server, minor
from scripts.schemas.survey import openapi, survey
from scripts.schemas.zeros import Steps, holding, target
from tests.e2e.harness import Cluster
from tests.e2e.harness.cluster import ADMIN
from tfk8s_doctor.kube.schema import KEY_SYNTAX, LIST_KEYS, LIST_TYPE, NO_ZERO, SINCE, SYNTAX
from tfk8s_doctor.kube.validation.names import SYNTAXES

# An old release, the oldest that is assumed where none is given, and the newest.
PROBED_BUILDS = ("1.25.3", "1.31.4", "1.34.3")
Facts = dict[str, Any]
_JUNK = "Bad value!"
_NEAR_MISSES = (*"Upper *.a.b a.b. a_b a.b -a a- a/b /a a:b".split(), "a" * 64, "a" * 254)
_LOW, _HIGH = -7, 2147483600
_CONTEXT = 3  # two places are alike if their last steps are
# Metadata differs by kind. The others cannot be set on creation, or are never validated.
_SKIPPED = ("metadata", "status", "ephemeralContainers", "openAPIV3Schema")
_TEMPLATES = ("template", "volumeClaimTemplates")
# What the server takes here depends on another field or on a feature gate, which no probe varies.
_CONDITIONAL = {
    ("APIServiceSpec", "group"),
    ("AzureDiskVolumeSource", "diskURI"),
    ("JobSpec", "backoffLimitPerIndex"),
    ("JobSpec", "maxFailedIndexes"),
    ("PodSecurityContext", "seLinuxChangePolicy"),
    ("PodSpec", "serviceAccount"),
    ("RollingUpdateDaemonSet", "maxUnavailable"),
    ("ServiceReference", "path"),
}
_FLAGS = {
    "allow-privileged": "true",
    "disable-admission-plugins": "ServiceAccount,Priority,RuntimeClass",
}


def limits() -> dict[str, Any]:
    """By definition, the keywords to add to its schema."""
    history = {}
    for build in PROBED_BUILDS:
        found = survey(build)
        with api_server(build, _FLAGS) as cluster:
            history[minor(build)] = _Prober(cluster, found).facts()
            published = _published(cluster) if build == PROBED_BUILDS[-1] else {}
    added: dict[str, Any] = defaultdict(lambda: {"properties": defaultdict(dict)})
    for (name, field), facts in sorted(history[max(history)].items()):
        if not facts or (name.rpartition(".")[2], field) in _CONDITIONAL:
            continue
        laxer = [r for r, old in history.items() if _is_laxer(old.get((name, field), facts), facts)]
        node = added[name]["properties"][field]
        if laxer:
            node[SINCE] = min(release for release in history if release > max(laxer))
        if facts.pop("required", False):
            added[name].setdefault("required", []).append(field)
        if KEY_SYNTAX in facts:
            node[KEY_SYNTAX] = facts.pop(KEY_SYNTAX)
        written = found["definitions"][name]["properties"][field]
        inner = next((key for key in ("items", "additionalProperties") if key in written), None)
        node |= {inner: facts} if inner and facts else facts
    for (name, field), keywords in published.items():
        if (name, field) in history[max(history)] or name.endswith(".ObjectMeta"):
            added[name]["properties"][field] |= keywords
    return added


def _is_laxer(old: Facts, new: Facts) -> bool:
    # An older release may have fewer values in an enum, or a stricter syntax.
    return not new.keys() <= old.keys()


def _published(cluster: Cluster) -> dict[tuple[str, str], Facts]:
    """Defaults and list keys, which server-side apply takes from this very document."""
    found: dict[tuple[str, str], Facts] = defaultdict(dict)
    for path in openapi(cluster, "v3")["paths"]:
        document = openapi(cluster, f"v3/{path}")
        for name, node in document.get("components", {}).get("schemas", {}).items():
            for field, inner in node.get("properties", {}).items():
                if inner.get("default"):
                    found[name, field]["default"] = inner["default"]
                if inner.get(LIST_TYPE) in ("map", "set"):
                    found[name, field] |= {
                        k: inner[k] for k in (LIST_TYPE, LIST_KEYS) if k in inner
                    }
    return found


class _Prober:
    def __init__(self, cluster: Cluster, found: Mapping[str, Any]) -> None:
        context = ssl.create_default_context(cafile=cluster.authority)
        self._connection = HTTPSConnection("127.0.0.1", cluster.port, context=context, timeout=60)
        self._headers = {
            "Authorization": f"Bearer {cluster.tokens[ADMIN]}",
            "Content-Type": "application/json",
        }
        self._kinds, self._definitions = found["kinds"], found["definitions"]

    def facts(self) -> dict[tuple[str, str], Facts]:
        agreed: dict[tuple[str, str], Facts] = {}
        for key, steps in self._places():
            if agreed.get(steps[-1]) != {}:
                facts = self._facts_at(key, steps)
                agreed[steps[-1]] = _common(agreed.get(steps[-1], facts), facts)
        return agreed

    def _places(self) -> Iterator[tuple[str, Steps]]:
        pending: list[tuple[str, Steps, str]] = [
            (key, (), name)
            for name, node in sorted(self._definitions.items())
            for gvk in node.get("x-kubernetes-group-version-kind", [])
            for key in [f"{gvk['group']}/{gvk['version']} {gvk['kind']}".removeprefix("/")]
            if self._kinds.get(key, {}).get("stored") and gvk["kind"] != "Event"
        ]
        seen = set()
        for key, above, name in pending:
            for field, node in self._definitions[name].get("properties", {}).items():
                steps = (*above, (name, field))
                is_header = not above and field in ("apiVersion", "kind")
                if is_header or field in _SKIPPED or steps[-_CONTEXT:] in seen:
                    continue
                seen.add(steps[-_CONTEXT:])
                yield key, steps
                inner = node.get("items") or node.get("additionalProperties") or node
                # What older releases overlook in these is a matter of the kind, not of the field.
                is_lax = name.endswith(".StatefulSetSpec") and field in _TEMPLATES
                if "$ref" in inner and not is_lax:
                    pending.append((key, steps, target(inner)))

    def _facts_at(self, key: str, steps: Steps) -> Facts:
        name, field = steps[-1]
        node = self._definitions[name]["properties"][field]
        inner = node.get("items") or node.get("additionalProperties") or node
        inner = self._definitions[target(inner)] if "$ref" in inner else inner
        is_text = inner.get("type") == "string" and inner.get("format") not in ("date-time", "byte")
        is_number = inner.get("type") == "integer" or inner.get("format") == "int-or-string"
        facts: Facts = {}
        if is_text:
            facts |= self._of_text(key, steps)
        if is_number:
            facts |= self._of_number(key, steps)
        if "additionalProperties" in node and (syntax := self._syntax(key, steps, as_key=True)):
            facts[KEY_SYNTAX] = syntax
        if field in self._definitions[name].get("required", []) and self._blames(key, steps, None):
            facts["required"] = True
        zero = 0 if is_number else ""
        if facts and (is_text or is_number) and self._blames(key, steps, zero):
            facts[NO_ZERO] = True
        return facts

    def _of_text(self, key: str, steps: Steps) -> Facts:
        said = self._said(key, steps, _JUNK)
        if listed := re.search(r'supported values: ((?:"[^"]*"(?:, )?)+)', said):
            return {"enum": sorted(json.loads(f"[{listed[1]}]"))}
        syntax = said and self._syntax(key, steps)
        return {SYNTAX: syntax} if syntax else {}

    def _syntax(self, key: str, steps: Steps, *, as_key: bool = False) -> str | None:
        """The server may name a syntax and yet allow more, such as capitals or a wildcard."""
        said = self._said(key, steps, _JUNK, as_key)
        for name, syntax in SYNTAXES.items():
            misses = (text for text in _NEAR_MISSES if not syntax.fits(text))
            if syntax.says in said and all(self._said(key, steps, m, as_key) for m in misses):
                return name
        return None

    def _of_number(self, key: str, steps: Steps) -> Facts:
        facts = {}
        low = self._said(key, steps, _LOW)
        if bound := re.search(r"(?:between|equal to|range) (-?\d+)", low):
            facts["minimum"] = int(bound[1])
        elif re.search(r"greater than (0|zero)|non-negative|positive", low):
            facts["minimum"] = 0
        if bound := re.search(
            r"(?:between \d+ and |range \d+-)(\d+)", self._said(key, steps, _HIGH)
        ):
            facts["maximum"] = int(bound[1], 8 if bound[1].startswith("0") else 10)
        return facts

    def _said(self, key: str, steps: Steps, value: str | int, as_key: bool = False) -> str:
        """The complaints that quote the value."""
        causes = self._causes(key, steps, value, as_key)
        quoted = f"value: {json.dumps(value)}"
        return " ".join(cause["message"] for cause in causes if quoted in cause.get("message", ""))

    def _blames(self, key: str, steps: Steps, value: object) -> bool:
        """Whether a complaint is about the field itself."""
        path = ".".join(field for _, field in steps)
        causes = self._causes(key, steps, value)
        return any(re.sub(r"\[[^]]*\]", "", cause.get("field", "")) == path for cause in causes)

    def _causes(self, key: str, steps: Steps, value: Any, as_key: bool = False) -> list[Any]:
        api_version, kind = key.split()
        body = holding(self._definitions, steps, "@" if as_key or value is None else value)
        text = json.dumps(
            body | {"apiVersion": api_version, "kind": kind, "metadata": {"name": "probe"}}
        )
        if as_key:
            text = text.replace('{"key": "@"}', json.dumps({value: None}))
        text = re.sub(r'\["@"\]|\{"key": "@"\}|"@"', "null", text)
        prefix, _, plural = self._kinds[key]["list"].rpartition("/")
        scope = "/namespaces/default" if self._kinds[key]["namespaced"] else ""
        url = f"{prefix}{scope}/{plural}?dryRun=All&fieldValidation=Ignore"
        self._connection.request("POST", url, text, self._headers)
        answer = self._connection.getresponse()
        content = answer.read()
        return json.loads(content)["details"].get("causes", []) if answer.status == 422 else []


def _common(one: Facts, other: Facts) -> Facts:
    """What both places enforce."""
    widest = {"enum": lambda a, b: sorted({*a, *b}), "minimum": min, "maximum": max}
    return {
        key: widest[key](value, other[key]) if key in widest else value
        for key, value in one.items()
        if key in other and (key in widest or other[key] == value)
    }
