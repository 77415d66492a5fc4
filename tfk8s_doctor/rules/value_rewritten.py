"""The server rewrites or drops a value, so the result does not match the plan."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.updates import foreign_entries
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.computed import ComputedFields
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import ValuePath
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Outcome, Rule
from tfk8s_doctor.rules.shared.contents import content_finding, faults_in
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.symptom import INCONSISTENT, Symptom


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from (content_finding(obj, fault, RULE) for obj, fault in faults_in(inventory, RULE))
    for obj in inventory.manifests:
        if entries := foreign_entries(inventory, obj):
            yield _added_by_another(obj, entries)


def _added_by_another(obj: KubeObject, entries: list[tuple[ValuePath, str]]) -> Finding:
    path, manager = entries[0]
    computed = ComputedFields.read(obj.resource.argument("computed_fields"))
    wanted = computed.entries_with(path for path, _ in entries)
    return Finding(
        rule=RULE.id,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"The field manager {quote(manager)} has added {path_text(path)} to {obj.title}."
        " The provider plans to take it out, and the server keeps it.",
        primary=Label(field_span(obj, path[:-1], dig(obj.body, *path[:-1])), "lacks that entry"),
        terraform_says=INCONSISTENT,
        advice="Take it out of the object by hand, or list the map in computed_fields:",
        replacement=f"computed_fields = [{', '.join(map(quote, wanted))}]",
        cause=f"{obj.resource.node} {path_text(path[:-1])}",
    ).doubted(*obj.resource.conditions)


RULE = Rule(
    id="value-rewritten",
    summary="The server rewrites or drops a value, so the result does not match the plan",
    check=check,
    needs="schema",
    outcomes={
        "rewritten": Outcome("error", "apply", INCONSISTENT),
        "retyped": Outcome("error", "apply", f"{INCONSISTENT}: wrong final value type"),
        "set-without-schema": Outcome("error", "apply", "cannot convert value of unknown type"),
        "never-settles": Outcome("warning", "apply", "will be updated in-place"),
    },
    symptoms=(
        Symptom(
            "apply",
            "somebody has added an entry to a map, as `kubectl rollout restart` does",
            f'{INCONSISTENT} ... new element "kubectl.kubernetes.io/restartedAt" has appeared',
            overrules=True,
            cure="List the map in computed_fields, beside metadata.labels and"
            " metadata.annotations.",
        ),
        Symptom(
            "apply",
            "another field manager has added an entry to a map",
            f"{INCONSISTENT} ... new element ... has appeared",
            if_so="Take it out of the object by hand, or list the map in computed_fields.",
        ),
        Symptom(
            "apply",
            "the server rewrote or dropped a value",
            f"{INCONSISTENT} ... kubernetes_manifest. ... .object",
            cure="Write the value as the server stores it, or add the field to computed_fields,"
            " beside metadata.labels and metadata.annotations.",
        ),
        Symptom(
            "apply",
            "a kind with no schema is given a set",
            "cannot convert value of unknown type",
            if_so="Wrap the set in tolist().",
            is_general=True,
        ),
        Symptom(None, "the server drops a null", "the same change in every plan"),
    ),
)
