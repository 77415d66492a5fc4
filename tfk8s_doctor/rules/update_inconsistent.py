"""The server adds something to an updated manifest, and the provider has planned otherwise."""

import json
from collections import defaultdict
from collections.abc import Iterator

from tfk8s_doctor.analysis.updates import manifest_updates, refused_updates
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.updates import counts_a_generation
from tfk8s_doctor.kube.updates.manifest_update import ManifestUpdate, Planned
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, ValuePath, gaps, holds_sensitive, to_python
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.shared.updates import PLAN_AFRESH, planned_afresh
from tfk8s_doctor.rules.symptom import INCONSISTENT, Symptom

ID = "update-inconsistent"
_GENERATION = "deprecated.daemonset.template.generation"
_WITH_TEMPLATE = "Change one of metadata.annotations with each template, such as a digest of it."


def check(inventory: Inventory) -> Iterator[Finding]:
    validation = validation_of(inventory)
    refused = {
        *(obj for obj, found in refused_updates(inventory).items() if any(c.seen for c in found)),
        *(one.obj for one in validation.refused if one.is_certain),
        *validation.refused_leftovers,
    }
    for obj, update in manifest_updates(inventory).items():
        if obj in refused or obj.gvk is None:
            continue
        doubts = inventory.kinds.schema_doubts(obj)
        if counts_a_generation(obj.gvk, obj.body_before, obj.body):
            yield _finding(
                obj,
                ("spec", "template"),
                f"The pod template of {obj.title} changes, so the server raises its annotation"
                f" {_GENERATION}, which the provider plans to keep.",
                _WITH_TEMPLATE,
            )
        elif any(one.stored != NULL or not _can_be_written(one) for one in update.surprises):
            yield _not_as_planned(obj, update).doubted(*doubts)
        else:
            yield from (finding.doubted(*doubts) for finding in _filled_in(obj, update))


def _can_be_written(field: Planned) -> bool:
    if gaps(field.outcome) or holds_sensitive(field.outcome):
        return False
    return not any(mark in json.dumps(to_python(field.outcome)) for mark in ("${", "%{"))


def _not_as_planned(obj: KubeObject, update: ManifestUpdate) -> Finding:
    part = update.holder([one.path for one in update.surprises])
    fields = [one for one in update.surprises if one.stored != NULL] or update.surprises
    verb = "fills in" if fields[0].stored == NULL else "rewrites its default for"
    if all(one.outcome == NULL for one in fields):
        verb = "drops its default for"
    message = (
        f"With this change to {obj.title}, the server {verb}"
        f" {listed([path_text(one.path) for one in fields])}, which the provider plans to keep as"
        " before."
    )
    return planned_afresh(_finding(obj, part, message, "Apply once more."), obj, part)


def _filled_in(obj: KubeObject, update: ManifestUpdate) -> Iterator[Finding]:
    parts: dict[ValuePath, dict[str, object]] = defaultdict(dict)
    for one in update.surprises:
        parts[one.path[:-1]][str(one.path[-1])] = to_python(one.outcome)
    for path, defaults in parts.items():
        yield _finding(
            obj,
            path,
            f"With this change to {obj.title}, the server fills in {listed(list(defaults))}"
            f" of {path_text(path)}, which the provider plans to stay null.",
            "Write the defaults out there:",
            "\n".join(f"{name} = {json.dumps(value)}" for name, value in defaults.items()),
        )


def _finding(
    obj: KubeObject, path: ValuePath, message: str, advice: str, replacement: str | None = None
) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"{message} The change is made, but the apply fails.",
        primary=Label(field_span(obj, path, dig(obj.body, *path)), "changes"),
        terraform_says=INCONSISTENT,
        advice=advice,
        replacement=replacement,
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
            "an update changes a DaemonSet's template",
            f"{INCONSISTENT} ... {_GENERATION} ... was cty.StringVal",
            overrules=True,
            cure=_WITH_TEMPLATE,
        ),
        Symptom(
            "apply",
            "an update adds a part that has defaults",
            f"{INCONSISTENT} ... .object. ... was null, but now",
            overrules=True,
            cure="The change is made, so apply again. Next time, write the defaults out.",
        ),
        Symptom(
            "apply",
            "an update makes the server drop or rewrite one of its defaults",
            f"{INCONSISTENT} ... .nodePort: was ... but now null",
            f"{INCONSISTENT} ... TrafficPolicy: was ... but now null",
            f"{INCONSISTENT} ... .serviceAccount: was",
            if_so=PLAN_AFRESH,
        ),
    ),
)
