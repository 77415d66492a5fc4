"""A seeded generator that changes one thing in a valid manifest."""

from __future__ import annotations

import random

from tests.differential.cases import Hcl, case_of, documents, holder, sample, to_hcl

_QUANTITY_HOLDERS = ("limits", "requests", "hard")
_QUANTITY_FIELDS = ("sizeLimit", "averageValue", "memory")
_AMOUNTS = ("0.1", "0.5", "1.0", "1.5", "2", "100", "250", "1000", "1024", "1500", "2048", "4000")
_SUFFIXES = ("", "", "m", "k", "M", "G", "Ki", "Mi", "Gi", "e3")
_NUMBERS = (0.25, 0.5, 1, 2, 1000, 1073741824, 10737418240)


def mutations(seed, count):
    generator = random.Random(seed)
    kinds = [manifest["kind"] for manifest in documents("samples.yaml")]
    made = {}
    while len(made) < count:
        name = f"m{len(made)}"
        kind = generator.choice(kinds)
        manifest = sample(kind, name)
        mutate, applies = generator.choice(_MUTATORS)
        paths = [path for path, value in places(manifest) if applies(path, value)]
        if paths:
            path = generator.choice(paths)
            detail, later = mutate(generator, holder(manifest, path), path[-1])
            change = f"{kind} {'.'.join(map(str, path))}: {detail}".replace(f'"{name}"', "NAME")
            made.setdefault(change, case_of(name, change, manifest, later=later))
    return list(made.values())


def places(value, path=()):
    if path:
        yield path, value
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def drop(generator, parent, key):
    del parent[key]
    return "dropped", None


def _misspell(generator, parent, key):
    at = generator.randrange(len(key) - 1)
    spellings = (
        key[:at] + key[at + 1 :],
        key[:at] + key[at + 1] + key[at] + key[at + 2 :],
        key[0].upper() + key[1:],
        "".join(f"_{c.lower()}" if c.isupper() else c for c in key),
        key + "s",
    )
    wrong = generator.choice([spelling for spelling in spellings if spelling != key])
    parent[wrong] = parent.pop(key)
    return f"misspelt {wrong}", None


def _retype(generator, parent, key):
    value = parent[key]
    if isinstance(value, dict):
        others = [[value], "text"]
        if all(isinstance(item, str) for item in value.values()):
            others.append(Hcl(f"tomap({to_hcl(value)})"))
    elif isinstance(value, list):
        others = [value[0], {"item": value[0]}]
        if len(value) == 1 or all(isinstance(item, str) for item in value):
            others += [Hcl(f"{convert}({to_hcl(value)})") for convert in ("tolist", "toset")]
    elif isinstance(value, str):
        others = [generator.randrange(2, 10**6), True, [value], {"value": value}]
    else:
        others = [to_hcl(value), "text", [value], 1 if isinstance(value, bool) else True]
    parent[key] = generator.choice(others)
    return f"retyped {to_hcl(parent[key])[:40]}", None


def empty(generator, parent, key):
    parent[key] = type(parent[key])()
    return f"emptied {to_hcl(parent[key])}", None


def _nullify(generator, parent, key):
    parent[key] = None
    return "null", None


def _respell(generator, parent, key):
    text = generator.choice(_AMOUNTS) + generator.choice(_SUFFIXES)
    parent[key] = generator.choice([text, text, text, generator.choice(_NUMBERS)])
    return f"respelt {to_hcl(parent[key])}", None


def _hide(generator, parent, key):
    value = to_hcl(parent[key])
    if generator.random() < 0.25:
        parent[key] = Hcl("jsondecode(later)")
        return "unknown, of unknown type", f"jsonencode({value})"
    parent[key] = Hcl("later")
    return "unknown", value


def _anywhere(path, value):
    return True


def _is_named(path, value):
    return isinstance(path[-1], str)


def _is_quantity(path, value):
    return path[-1] in _QUANTITY_FIELDS or (len(path) > 1 and path[-2] in _QUANTITY_HOLDERS)


_MUTATORS = (
    (drop, _anywhere),
    (_misspell, _is_named),
    (_retype, _anywhere),
    (empty, _anywhere),
    (empty, lambda path, value: len(path) > 1 and path[0] != "metadata"),
    (_nullify, _anywhere),
    (_respell, _is_quantity),
    (_respell, _is_quantity),
    (_hide, _anywhere),
)
# Those that need nothing of Terraform's own: no unknown, and none of its types.
PLAIN_MUTATORS = tuple(pair for pair in _MUTATORS if pair[0] is not _hide)
