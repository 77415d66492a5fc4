"""Rewrites kube/providers/data/typed_bodies.json: where each typed argument goes in its object.

    python -m scripts.generate_typed_bodies

Names are matched between the provider's schema and the server's. `terraform validate` then shows
which arguments the provider checks itself, and a plan shows its defaults.

"blocks" holds each distinct block once. A member has "to" (the field; "" for the fields of its
parent, null for none) and, where they apply, "block", "list", "number", "octal", "bytes" (text
that is sent in base64), "default", "required" and "checked" (true, or the values that the provider
takes).
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from scripts.generate_provider_schemas import initialise
from scripts.providers.entries import Json
from tests.e2e.harness import Workspace, install, open_workspace, start_cluster
from tfk8s_doctor.kube.builtin.definitions import schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.kube.providers.typed_bodies import DATA

Place = tuple[str, ...]  # a resource type, and the names down to a member

# By the server's type and the provider's name, where the two are not spelt alike.
RENAMED = {
    "AzureDiskVolumeSource.data_disk_uri": "diskURI",
    "DaemonSetSpec.strategy": "updateStrategy",
    "GlusterfsPersistentVolumeSource.endpoints_name": "endpoints",
    "GlusterfsVolumeSource.endpoints_name": "endpoints",
    "PersistentVolumeSpec.persistent_volume_source": "",
    "Secret.binary_data": "data",
    "Secret.data": "stringData",
    "StorageClass.storage_provisioner": "provisioner",
    **{
        f"{source}.{name}": field
        for source in ("RBDVolumeSource", "RBDPersistentVolumeSource")
        for name, field in {
            "ceph_monitors": "monitors",
            "rados_user": "user",
            "rbd_image": "image",
            "rbd_pool": "pool",
        }.items()
    },
}
# The provider sends these defaults only where another argument calls for them.
SOMETIMES_SENT = ("allocate_load_balancer_node_ports",)
# A plan shows these as null, but the provider sends them, and Pod Security minds this one.
SENT_UNSET = {"run_as_non_root": False}
JUNK: Json = {"string": "Bad value!", "number": -7, "bool": True, "map": {"Bad key!": "!"}}
TEXTS = ("sample", "1", "/sample", "10.0.0.1", "0 0 * * *")


def main() -> None:
    install()
    with start_cluster() as cluster, open_workspace(cluster) as workspace:
        initialise(workspace, "kubernetes")
        printed = json.loads(workspace.terraform("providers", "schema", "-json").stdout)
        schemas = {
            name: schema["block"]
            for source in printed["provider_schemas"].values()
            for name, schema in source.get("resource_schemas", {}).items()
            if name in TYPED_KINDS and builtin_kinds()[TYPED_KINDS[name].gvk].last is None
            # Its arguments are nested attributes, which no other type has.
            if "metadata" in schema["block"].get("block_types", {})
        }
        twins = {n: f"{n}_v1" for n, b in schemas.items() if is_twin(b, schemas.get(f"{n}_v1"))}
        schemas = {name: block for name, block in schemas.items() if name not in twins}
        checked = checked_arguments(workspace, schemas)
        defaults = planned_defaults(workspace, schemas, checked)
    facts = {"checked": checked, "default": defaults}
    blocks: list[Json] = []
    resources = {}
    for name, block in sorted(schemas.items()):
        schema = schema_of(builtin_kinds()[TYPED_KINDS[name].gvk].schema, None)
        resources[name] = mapped(block, Expected.of(schema), (name,), facts, blocks)
    resources |= {name: resources[twin] for name, twin in twins.items()}
    rows = ",\n".join(json.dumps(block, separators=(",", ":"), sort_keys=True) for block in blocks)
    DATA.write_text(f'{{"resources":{json.dumps(resources)},\n"blocks":[\n{rows}\n]}}\n')


def is_twin(block: Json, other: Json | None) -> bool:
    return other is not None and dict(members_of(block)) == dict(members_of(other))


def mapped(block: Json, kind: Expected, place: Place, facts: Json, blocks: list[Json]) -> int:
    members: Json = {}
    for name, schema in members_of(block):
        field = field_for(name, kind)
        member = members[name] = {"to": None if is_read_only(name, schema) else field}
        if member["to"] is None:
            continue
        inner = kind.field(field) if field else kind
        if "block" in schema:
            element = inner.element if inner.form == "list" else inner
            member["block"] = mapped(schema["block"], element, (*place, name), facts, blocks)
            member |= {"list": True} if inner.form == "list" else {}
        elif name in ("mode", "default_mode"):
            member["octal"] = True
        elif schema["type"] == "number":
            member["number"] = True
        elif inner.node.get("format") == "byte":
            member["bytes"] = True
        if schema.get("required") or schema.get("min_items"):
            member["required"] = True
        member |= {k: table[*place, name] for k, table in facts.items() if (*place, name) in table}
    if members not in blocks:
        blocks.append(members)
    return blocks.index(members)


def members_of(block: Json) -> Iterator[tuple[str, Json]]:
    return iter((block.get("attributes", {}) | block.get("block_types", {})).items())


def is_read_only(name: str, schema: Json) -> bool:
    is_settable = "block" in schema or schema.get("optional") or schema.get("required")
    return not is_settable or name in ("id", "timeouts")


def field_for(name: str, kind: Expected) -> str | None:
    if (key := f"{kind.definition.rpartition('.')[2]}.{name}") in RENAMED:
        return RENAMED[key]
    fields, letters = {field.lower(): field for field in kind.fields}, name.replace("_", "")
    spellings = (letters, f"{letters}s", f"{letters}es", f"{letters[:-1]}ies")
    return next((fields[spelling] for spelling in spellings if spelling in fields), None)


def configure(
    workspace: Workspace, schemas: Json, value: Callable[[Place, Json], Any]
) -> dict[str, list[Place]]:
    """One resource of each type, with every block. Returns the place of each line, by file."""
    lines: list[tuple[str, Place]] = []

    def write(header: str, block: Json, place: Place) -> None:
        lines.append((f"{header} {{", place))
        for name, schema in members_of(block):
            if is_read_only(name, schema):
                continue
            if "block" in schema:
                write(name, schema["block"], (*place, name))
            elif (given := value((*place, name), schema)) is not None:
                lines.append((f"{name} = {json.dumps(given)}", (*place, name)))
        lines.append(("}", place))

    places = {}
    for name, block in schemas.items():  # a file each, since every error parses its file again
        lines.clear()
        write(f'resource "{name}" "sample"', block, (name,))
        workspace.write({f"{name}.tf": "".join(f"{text}\n" for text, _ in lines)})
        places[f"{name}.tf"] = [place for _, place in lines]
    return places


def complaints(workspace: Workspace, places: Json) -> Iterator[tuple[Place, str]]:
    done = workspace.terraform("validate", "-json", check=False)
    for error in json.loads(done.stdout)["diagnostics"]:
        text = f"{error['summary']} {error['detail']}"
        if error["severity"] != "error" or re.search(
            "Conflicting|Invalid combination|Missing", text
        ):
            continue
        place = places[error["range"]["filename"]][error["range"]["start"]["line"] - 1]
        # Inside a set, only the text names the argument.
        if named := re.search(r"\b[a-z_]+(?:\.\d+\.[a-z0-9_]+)+", text):
            place = (place[0], *named[0].split(".")[::2])
        yield place, text


def filled(kind: Any, values: Json) -> Any:
    if isinstance(kind, str) or kind[0] == "map":
        return values[kind if isinstance(kind, str) else "map"]
    return [filled(kind[1], values)]


def checked_arguments(workspace: Workspace, schemas: Json) -> dict[Place, Any]:
    places = configure(workspace, schemas, lambda place, schema: filled(schema["type"], JUNK))
    checked: dict[Place, Any] = {}
    for place, text in complaints(workspace, places):
        choices = re.search(r'to be one of \[(".*?")\]', text)
        checked[place] = re.findall(r'"(.*?)"', choices[1]) if choices else True
    return checked


def planned_defaults(workspace: Workspace, schemas: Json, checked: Json) -> dict[Place, Any]:
    """What is required gets the first value that the provider takes."""
    tried: dict[Place, int] = {}

    def value(place: Place, schema: Json) -> Any:
        if not schema.get("required") and place[1:] != ("metadata", "name"):
            return None
        texts = checked[place] if isinstance(checked.get(place), list) else TEXTS
        values = {"string": texts[tried.get(place, 0)], "number": 1, "bool": True}
        return filled(schema["type"], values | {"map": {"storage": "1"}})

    while refused := dict(complaints(workspace, configure(workspace, schemas, value))):
        tried |= {place: tried.get(place, 0) + 1 for place in refused}
    workspace.terraform("plan", "-out=plan")
    shown = json.loads(workspace.terraform("show", "-json", "plan").stdout)
    defaults: dict[Place, Any] = {}

    def note(block: Json, planned: Json, place: Place) -> None:
        for name, schema in members_of(block):
            found, inner = SENT_UNSET.get(name, planned.get(name)), (*place, name)
            if "block" in schema and isinstance(found, list) and found and found[0]:
                note(schema["block"], found[0], inner)
            is_unset = "block" not in schema and value(inner, schema) is None
            if is_unset and found not in (None, "", [], {}) and name not in SOMETIMES_SENT:
                defaults[inner] = found

    for change in shown["resource_changes"]:
        if change["type"] in schemas:
            note(schemas[change["type"]], change["change"]["after"], (change["type"],))
    return defaults


if __name__ == "__main__":
    main()
