"""Writes tfk8s_doctor/kube/updates/data/immutable.json from what a real API server refuses.

    python -m scripts.generate_immutable_fields

Each field is added to a stored object, changed in it and removed from it, by server-side apply.
A refusal counts only if the server would create both the old object and the new one.

"kinds" has, for each kind and each switch ("" for none), dotted paths with the transitions that
are refused there and below, and the server's words. Paths do not overlap.
"defaults" has what a field holds when it is not set, or null where that varies.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from scripts.immutable.candidates import Candidates, Json
from scripts.immutable.probes import Prober, Server, Verdict
from tests.e2e.harness import install, start_cluster

HERE = Path(__file__).parent
TABLE = HERE.parent / "tfk8s_doctor" / "kube/updates/data/immutable.json"
TRANSITIONS = ("add", "change", "remove")
# Below this depth, a pod template is probed only if something above it was refused.
_SHALLOW = 5
_ALLOCATED = ("clusterIP", "healthCheckNodePort")  # these get no default, but a free value
Verdicts = dict[tuple[str, ...], Verdict]


def main() -> None:
    install()
    hints = yaml.safe_load((HERE / "immutable" / "samples.yaml").read_text())
    found: dict[tuple[str, str], Verdicts] = defaultdict(dict)
    with start_cluster() as cluster:
        server = Server(cluster)
        version = server.call("GET", "/version")[1]["gitVersion"]
        for sample in json.loads(json.dumps(hints["samples"])):
            switch = sample.pop("when", "")
            key = f"{sample['apiVersion'].rpartition('/')[0]}/{sample['kind']}".lstrip("/")
            _survey(server, hints, sample, found[key, switch])
            print(f"{key}: {len(found[key, switch])} fields", flush=True)
    kinds: dict[str, Json] = defaultdict(dict)
    for (key, switch), verdicts in found.items():
        if entries := dict(_entries(list(verdicts.values()), ())):
            kinds[key][switch] = entries
    fixed = [v for verdicts in found.values() for v in verdicts.values() if any(v.said.values())]
    _write(version, kinds, _defaults(fixed))


def _survey(server: Server, hints: Json, sample: Json, verdicts: Verdicts) -> None:
    """Adds the fields that no earlier sample of the kind could hold."""
    api_version, kind = sample["apiVersion"], sample["kind"]
    prefix = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    resource = next(r for r in server.call("GET", prefix)[1]["resources"] if r["kind"] == kind)
    definitions = server.call("GET", f"/openapi/v3{prefix}")[1]["components"]["schemas"]
    root = next(name for name in definitions if name.endswith(f".{kind}"))
    scope = "/namespaces/default" if resource["namespaced"] else ""
    candidates = Candidates(definitions, hints)
    prober = Prober(server, candidates, f"{prefix}{scope}/{resource['name']}")
    for field in sorted(candidates.fields(root), key=lambda field: len(field.steps)):
        is_deep = len(field.steps) > _SHALLOW and field.names[1] in ("template", "jobTemplate")
        above = (v for names, v in verdicts.items() if names[:2] == field.names[:2])
        if field.names in verdicts or (is_deep and not any(any(v.said.values()) for v in above)):
            continue
        if (verdict := prober.probe(sample, field)) and verdict.said:
            verdicts[field.names] = verdict


def _refused(verdict: Verdict) -> dict[str, bool]:
    return {transition: bool(said) for transition, said in verdict.said.items()}


def _entries(verdicts: list[Verdict], names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """One for a whole part where all its fields agree, so that it covers those not probed."""
    seen = {t: {_refused(v)[t] for v in verdicts if t in v.said} for t in TRANSITIONS}
    if not any(True in answers for answers in seen.values()):
        return
    if names and all(len(answers) < 2 for answers in seen.values()):
        # A field that cannot be left out comes and goes only with what holds it.
        refused = [t for t in TRANSITIONS if True in (seen[t] or seen["change"] or seen["add"])]
        words = Counter(said for v in verdicts for said in v.said.values() if said)
        yield ".".join(names), {"refused": refused, "says": words.most_common(1)[0][0]}
        return
    by_name: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        by_name[verdict.field.names[len(names)]].append(verdict)
    for name, below in sorted(by_name.items()):
        yield from _entries(below, (*names, name))


def _defaults(verdicts: list[Verdict]) -> dict[str, Json]:
    seen: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for verdict in verdicts:
        definition, name, inner = verdict.field.steps[-1]
        if name not in _ALLOCATED:
            seen[definition, name] += [[d] if inner == 0 and d else d for d in verdict.defaults]
    defaults: dict[str, Json] = defaultdict(dict)
    for (definition, name), values in seen.items():
        if any(value is not None for value in values):
            defaults[definition][name] = (
                values[0] if values.count(values[0]) == len(values) else None
            )
    return defaults


def _write(version: str, kinds: dict[str, Json], defaults: dict[str, Json]) -> None:
    """One entry a line, so that a change reads well in a diff."""

    def lines(table: Json, depth: int) -> str:
        rows = (
            f"{json.dumps(key)}:"
            + (lines(table[key], depth - 1) if depth else json.dumps(table[key], sort_keys=True))
            for key in sorted(table)
        )
        return "{\n" + ",\n".join(rows) + "}"

    head = f'"server":{json.dumps(version)}'
    TABLE.write_text(f'{{{head},\n"kinds":{lines(kinds, 2)},\n"defaults":{lines(defaults, 0)}}}\n')


if __name__ == "__main__":
    main()
