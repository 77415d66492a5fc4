"""The sample manifests with one change, applied by kubectl_manifest or by a typed resource."""

from __future__ import annotations

import json
import random

from tests.differential.cases import Case, documents, holder, sample, to_hcl
from tests.differential.mutations import PLAIN_MUTATORS, drop, empty, places
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.kube.providers.typed_bodies import DATA

# With no controllers, nothing that these wait for would ever come.
_WAITS = ("wait_for_rollout", "wait_for_completion", "wait_until_bound")


def kubectl_mutations(seed, count):
    def written(generator, name, manifest):
        server_side = generator.random() < 0.5
        lines = [f"yaml_body = yamlencode({to_hcl(manifest)})", "wait_for_rollout = false"]
        lines += ["server_side_apply = true"] * server_side
        return "kubectl_manifest", lines, ", server-side" * server_side

    kinds = [manifest["kind"] for manifest in documents("samples.yaml")]
    return _cases(seed, count, kinds, (*PLAIN_MUTATORS, _GARBLE, _GARBLE, _GARBLE), written)


def typed_mutations(seed, count):
    table = json.loads(DATA.read_text())
    types = {
        (kind.gvk.api_version, kind.gvk.kind): name
        for name, kind in sorted(TYPED_KINDS.items())
        if name in table["resources"] and name[-3:] in ("_v1", "_v2")
    }
    # The provider waits for a Pod to run, and for a quota to be counted.
    by_kind = {
        manifest["kind"]: types[key]
        for manifest in documents("samples.yaml")
        if (key := (manifest["apiVersion"], manifest["kind"])) in types
        if manifest["kind"] not in ("Pod", "ResourceQuota")
    }

    def written(generator, name, manifest):
        (manifest.get("spec") or {}).pop("behavior", None)  # the provider wants more in it
        resource_type = by_kind[manifest["kind"]]
        return resource_type, typed_lines(table, resource_type, manifest), ""

    mutators = ((drop, _below_kind), (empty, _below_kind), _GARBLE, _GARBLE)
    return _cases(seed, count, list(by_kind), mutators, written)


def typed_lines(table, resource_type, manifest):
    def block(position, data):
        for name, member in table["blocks"][position].items():
            value = data if member["to"] == "" else data.get(member["to"])
            if name in _WAITS:
                yield f"{name} = false"
            elif value is None and member["to"] == "metadata":
                yield "metadata {}"
            elif value is not None and "block" in member:
                for item in value if "list" in member else [value]:
                    yield from (f"{name} {{", *block(member["block"], item), "}")
            elif value is not None:
                yield f"{name} = {to_hcl(f'0{value:o}' if 'octal' in member else value)}"

    return list(block(table["resources"][resource_type], manifest))


def _cases(seed, count, kinds, mutators, written):
    generator, made = random.Random(seed), {}
    while len(made) < count:
        name, kind = f"m{len(made)}", generator.choice(kinds)
        manifest = sample(kind, name)
        mutate, applies = generator.choice(mutators)
        if paths := [path for path, value in places(manifest) if applies(path, value)]:
            path = generator.choice(paths)
            detail, _ = mutate(generator, holder(manifest, path), path[-1])
            resource_type, lines, how = written(generator, name, manifest)
            change = f"{kind} {'.'.join(map(str, path))}: {detail}{how}".replace(name, "NAME")
            text = "\n".join([f'resource "{resource_type}" "{name}" {{', *lines, "}\n"])
            made.setdefault(change, Case(name, change, text))
    return list(made.values())


def _garble(generator, parent, key):
    value = parent[key]
    if isinstance(value, str):
        others = [value.upper(), value.lower(), f"{value}_x", f"{value}.x", f"{value}-", value * 20]
    else:
        others = [-1, value + 1, 70000]
    parent[key] = generator.choice([other for other in others if other != value])
    return f"garbled {to_hcl(parent[key])[:40]}", None


def _below_kind(path, value):
    return path[0] not in ("apiVersion", "kind")


def _is_garbled(path, value):
    # Offline, nothing tells whether another namespace exists.
    return _below_kind(path, value) and path[-1] != "namespace" and type(value) in (str, int)


_GARBLE = (_garble, _is_garbled)
