"""A seeded generator of pairs of manifests that differ by one edit."""

from __future__ import annotations

import copy
import hashlib
import json
import random
import re
from dataclasses import dataclass

from tests.differential.cases import Hcl, documents, holder, to_hcl

# Each word stands for another that is as valid in its place.
_ALTERNATIVES = [
    *("Always IfNotPresent", "Never OnFailure", "TCP UDP", "Retain Delete", "Filesystem Block"),
    *("ReadWriteOnce ReadWriteMany", "Parallel OrderedReady", "Namespaced Cluster"),
    *("ClusterRole Role", "ClusterIP NodePort", "NonIndexed Indexed", "Persistent Ephemeral"),
    *("Forbid Allow", "Prefix Exact", "NoSchedule NoExecute", "Directory File", "Thing Item"),
    *("ClusterFirst Default", "ClusterFirstWithHostNet Default", "PreemptLowerPriority Never"),
    *("YWRtaW4= cm9vdA==", "c2hvcA== bWFpbA==", "aGVsbG8= d29ybGQ=", "Opaque example.com/other"),
]
_OTHER_WORD = {a: b for pair in _ALTERNATIVES for a, b in (pair.split()[::-1], pair.split())}
_NAMING = [
    ("apiVersion",),
    ("kind",),
    ("metadata",),
    ("metadata", "name"),
    ("metadata", "namespace"),
]
# Most kinds take any change, and would crowd out those that do not.
_FREE_KINDS = (
    "Namespace ServiceAccount Ingress NetworkPolicy ClusterRole HorizontalPodAutoscaler"
    " PodDisruptionBudget LimitRange ResourceQuota CronJob Widget Gadget Gizmo"
).split()


@dataclass(frozen=True)
class Pair:
    name: str
    change: str
    before: str  # each a file of its own
    after: str

    @property
    def digest(self):
        return hashlib.sha256((self.before + self.after).encode()).hexdigest()[:8]


def pairs(name, count):
    """`seed-N` changes one field. `parts-N` edits whole parts and lists, or makes an unknown."""
    style, _, seed = name.partition("-")
    return {"seed": _field_pairs, "parts": _part_pairs}[style](int(seed), count)


def _field_pairs(seed, count):
    generator = random.Random(seed)
    samples = documents("samples.yaml") + documents("changes/samples.yaml")
    weights = [1 if sample["kind"] in _FREE_KINDS else 5 for sample in samples]
    made = {}
    while len(made) < count:
        name = f"m{len(made)}"
        number = generator.choices(range(len(samples)), weights)[0]
        whole = _named(samples[number], name)
        style = generator.choice(["kubernetes_manifest", "kubernetes_manifest", "kubectl_manifest"])
        if found := _changed(generator, whole):
            detail, before, after = found
            change = f"{style} {whole['kind']} ({number}) {detail}".replace(name, "NAME")
            texts = (_block(style, name, manifest) for manifest in (before, after))
            made.setdefault(change, Pair(name, change, *texts))
    return list(made.values())


def _part_pairs(seed, count):
    generator = random.Random(seed)
    plain = documents("samples.yaml") + documents("changes/samples.yaml")
    samples = plain + documents("changes/parts.yaml")
    weights = [1] * len(plain) + [10] * (len(samples) - len(plain))
    made = {}
    while len(made) < count:
        name = f"m{len(made)}"
        number = generator.choices(range(len(samples)), weights)[0]
        whole = _named(samples[number], name)
        edit = generator.choice([_part_edited, _list_edited, _turned_unknown])
        if found := edit(generator, whole, name):
            change = f"{whole['kind']} ({number}) {found[0]}".replace(name, "NAME")
            made.setdefault(change, Pair(name, change, *found[1:]))
    return list(made.values())


def _named(sample, name):
    whole = json.loads(json.dumps(sample).replace("NAME", name))
    whole["metadata"].setdefault("name", name)
    # A controller would have deleted that Job, so that nothing is in the way.
    whole.get("spec", {}).pop("ttlSecondsAfterFinished", None)
    return whole


def _pick(generator, whole, fits):
    found = [(path, value) for path, value in _places(whole) if path not in _NAMING and fits(value)]
    return generator.choice(found) if found else (None, None)


def _with(whole, path, value, name):
    """The block of a manifest that has this value at the path, or nothing for None."""
    other = copy.deepcopy(whole)
    holder(other, path)[path[-1]] = value
    if value is None:
        del holder(other, path)[path[-1]]
    return _block("kubernetes_manifest", name, other)


def _part_edited(generator, whole, name):
    path, part = _pick(generator, whole, lambda value: isinstance(value, (dict, list)))
    if path is None:
        return None
    how = generator.choice(["deleted", "deleted", "added"])
    texts = [_with(whole, path, value, name) for value in (part, None)]
    return f"{'.'.join(map(str, path))} {how}", *(texts if how == "deleted" else texts[::-1])


def _list_edited(generator, whole, name):
    path, items = _pick(generator, whole, lambda value: isinstance(value, list) and len(value) > 1)
    if path is None:
        return None
    at, to = generator.sample(range(len(items)), 2)
    rest = items[:at] + items[at + 1 :]
    how, before, after = generator.choice(
        [
            ("inserted", rest, items),
            ("deleted", items, rest),
            (f"moved to {to}", items, [*rest[:to], items[at], *rest[to:]]),
        ]
    )
    texts = (_with(whole, path, value, name) for value in (before, after))
    return f"{'.'.join(map(str, path))}.{at} {how}", *texts


def _turned_unknown(generator, whole, name):
    path, old = _pick(generator, whole, lambda value: isinstance(value, (str, int)))
    if path is None or (new := _another(generator, old)) is None:
        return None
    output = f"terraform_data.{name}.output"

    def later(value, expression=output):
        source = f'resource "terraform_data" "{name}" {{\n  input = {to_hcl(value)}\n}}\n'
        return _with(whole, path, Hcl(expression), name) + source

    written = _with(whole, path, old, name)
    how, before, after = generator.choice(
        [
            ("rotated", later(old), later(new)),
            ("turns unknown", written, later(new)),
            ("turns unknown and stays", written, later(old)),
            ("added as unknown", _with(whole, path, None, name), later(old)),
            ("turns untyped", written, later(new, f"try({output}, null)")),
        ]
    )
    return f"{'.'.join(map(str, path))} {how}", before, after


def _changed(generator, whole):
    path, value = generator.choice([one for one in _places(whole) if one[0] not in _NAMING])
    other, dotted = copy.deepcopy(whole), ".".join(map(str, path))
    how = generator.choice(["changed", "changed", "added", "removed"])
    if how != "changed":
        del holder(other, path)[path[-1]]
        return (f"{dotted} {how}", *((other, whole) if how == "added" else (whole, other)))
    if (new := _another(generator, value)) is None:
        return None
    holder(other, path)[path[-1]] = new
    if path[:3] == ("spec", "selector", "matchLabels") and "template" in other["spec"]:
        other["spec"]["template"]["metadata"]["labels"][path[-1]] = new
    return f"{dotted} to {to_hcl(new)}", whole, other


def _places(value, path=()):
    if path:
        yield path, value
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*path, key))


def _another(generator, value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + generator.choice([1, 1, -1])
    if not isinstance(value, str):
        return None
    if value in _OTHER_WORD:
        return _OTHER_WORD[value]
    if amount := re.fullmatch(r"(\d+)(m|[MG]i|%|)", value):
        return f"{int(amount[1]) + generator.choice([1, -1]) or 3}{amount[2]}"
    return f"{value}x" if value.islower() and ".io" not in value and " " not in value else None


def _block(style, name, manifest):
    body = f"manifest = {to_hcl(manifest)}"
    if style == "kubectl_manifest":
        body = f"yaml_body = yamlencode({to_hcl(manifest)})\n  wait_for_rollout = false"
    return f'resource "{style}" "{name}" {{\n  {body}\n}}\n'
