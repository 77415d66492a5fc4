"""The server adds something to an updated manifest, and the provider has planned otherwise."""

import json
from collections.abc import Iterator

from tfk8s_doctor.analysis.updates import refused_updates
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.updates import counts_a_generation, new_parts
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Seq, String, ValuePath
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.symptom import Symptom

ID = "update-inconsistent"
_GENERATION = "deprecated.daemonset.template.generation"


def check(inventory: Inventory) -> Iterator[Finding]:
    refused = {
        obj for obj, changes in refused_updates(inventory).items() if any(c.seen for c in changes)
    }
    for obj in inventory.manifests:
        if obj.resource.action != "update" or obj in refused or inventory.is_replaced(obj):
            continue
        ref = inventory.ref(obj)
        if obj.gvk is None or (ref and isinstance(obj.provider.view.object(ref), Absent)):
            continue
        if counts_a_generation(obj.gvk, obj.body_before, obj.body):
            yield _finding(
                obj,
                ("spec", "template"),
                f"The pod template of {obj.title} changes, so the server raises its annotation"
                f" {_GENERATION}, which the provider plans to keep.",
                "Change one of metadata.annotations with each template, such as a digest of it.",
            )
        elif schema := inventory.kinds.schema_at_apply(obj):
            parts = new_parts(schema, obj.body_before, obj.body)
            for path, defaults in sorted(parts, key=lambda part: path_text(part.path)):
                if not _is_computed(obj, path) and not _is_in_state(obj, path):
                    yield _finding(
                        obj,
                        path,
                        f"{path_text(path)} is new in {obj.title}. The server fills in its"
                        f" {listed(list(defaults))}, which the provider plans to stay null.",
                        "Write the defaults out there:",
                        "\n".join(f"{k} = {json.dumps(v)}" for k, v in defaults.items()),
                    ).doubted(*inventory.kinds.schema_doubts(obj))


def _is_computed(obj: KubeObject, path: ValuePath) -> bool:
    """Whether `computed_fields` may cover it, or something in it."""
    given, own = obj.resource.argument("computed_fields"), path_text(path)
    if not isinstance(given, Seq):
        return given != NULL
    texts = (item.text if isinstance(item, String) else "" for item in given.items)
    return any(own.startswith(text) or text.startswith(own) for text in texts)


def _is_in_state(obj: KubeObject, path: ValuePath) -> bool:
    """A webhook or another manager may have set it."""
    before = obj.resource.change.before
    stored = dig(before("object"), *path) if before else NULL
    return any(
        item != NULL and not hasattr(item, "entries")
        for item in getattr(stored, "entries", {}).values()
    )


def _finding(
    obj: KubeObject, path: ValuePath, message: str, advice: str, replacement: str | None = None
) -> Finding:
    is_literal = replacement is not None and "${" not in replacement and "%{" not in replacement
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"{message} The change is made, but the apply fails.",
        primary=Label(field_span(obj, path, dig(obj.body, *path)), "changes"),
        terraform_says="Provider produced inconsistent result after apply",
        advice=advice,
        replacement=replacement if is_literal else None,
        cause=f"{obj.resource.node} {path_text(path)}",
    ).doubted(*obj.resource.conditions)


RULE = Rule(
    id=ID,
    summary="The server adds to an updated manifest what the plan did not expect",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "apply",
            "an update adds a part that has defaults, or changes a DaemonSet's template",
            "Provider produced inconsistent result after apply ... was null, but now",
            f"Provider produced inconsistent result after apply ... {_GENERATION}",
            if_so="Write out the defaults, or list the field in computed_fields.",
        ),
    ),
)
