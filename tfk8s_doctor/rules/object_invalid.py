"""The API server's validation refuses an object."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.analysis.updates import manifest_updates
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.updates.manifest_update import ManifestUpdate
from tfk8s_doctor.kube.updates.strategies import strategy_with_leftover
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Opaque, String, Unknown, ValuePath
from tfk8s_doctor.model.findings import Finding, Label, Phase
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.admission_changes import rejection_findings
from tfk8s_doctor.rules.shared.refusals import doubts_of, refusal_findings
from tfk8s_doctor.rules.shared.spans import changed_span, field_span
from tfk8s_doctor.rules.shared.updates import PLAN_AFRESH, planned_afresh
from tfk8s_doctor.rules.symptom import Symptom

ID = "object-invalid"
_HEADER: tuple[tuple[str, Phase, str], ...] = (
    ("kind", "plan", "Object 'Kind' is missing"),
    ("apiVersion", "apply", "isn't valid for cluster, check the APIVersion and Kind fields"),
)
# The default, and the server's words.
_LEFTOVERS = {
    "strategy": ('{maxSurge: "25%", maxUnavailable: "25%"}', "Forbidden"),
    "updateStrategy": ("{partition: 0}", "Invalid value"),
}


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from (finding for _, finding in refusal_findings(inventory, ID, "invalid", "missing"))
    yield from rejection_findings(inventory, ID, "validation")
    for obj in inventory.declared:
        if obj.applier.reads_at_apply and obj.gvk is None and obj.resource.pending:
            yield from _without_kind(obj)

    for obj in inventory.objects:
        if obj.resource.action == "update" and (obj.applier.has_body or obj.is_rendered):
            yield from list(_with_leftover(inventory, obj)) or _with_old_values(inventory, obj)


def _with_old_values(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    if (update := manifest_updates(inventory).get(obj)) is None:
        return
    doubts = inventory.kinds.schema_doubts(obj)
    if dry_runs_of(inventory).outcome(obj) != "accepted":
        yield from (_emptied(obj, path).doubted(*doubts) for path in update.emptied)
    if not (refusals := validation_of(inventory).refused_leftovers.get(obj)):
        yield from _with_shared_node_port(obj, update)
        return
    first = refusals[0]
    paths = [one.path for one in update.leftovers]
    nearest = max(paths, key=lambda path: _shared_steps(path, first.path))
    near = nearest[: _shared_steps(nearest, first.path)]
    finding = Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"The update of {obj.title} also sends {path_text(nearest)}, a default that the"
        f" server had filled in at that place. With it, {first.message}",
        primary=Label(field_span(obj, near, dig(obj.body, *near)), "changes"),
        terraform_says=first.says,
        advice=f"Make the object anew with -replace={obj.address}, if it holds no data.",
        cause=f"{obj.resource.node} {path_text(first.path)}",
    )
    wrong = [*(refusal.path for refusal in refusals), *(one.path for one in update.surprises)]
    finding = planned_afresh(finding, obj, update.holder([nearest, *wrong]))
    yield finding.doubted(*doubts_of(obj), *doubts)


def _emptied(obj: KubeObject, path: ValuePath) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"This update takes the last entry out of {path_text(path)}. The server makes null"
        " of what is left, and refuses that.",
        primary=Label(field_span(obj, path, dig(obj.body, *path)), "is now empty"),
        terraform_says='in body must be of type object: "null"',
        advice="Leave the key out, at least for this apply.",
        cause=f"{obj.resource.node} {path_text(path)}",
    ).doubted(*doubts_of(obj))


def _with_shared_node_port(obj: KubeObject, update: ManifestUpdate) -> Iterator[Finding]:
    if path := update.shared_node_port:
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"The update of {obj.title} sends {path_text(path[:-1])} with the nodePort of"
            " the port that stood there, which keeps it too.",
            primary=Label(field_span(obj, path[:-1], dig(obj.body, *path[:-1])), "takes its place"),
            terraform_says="duplicate nodePort",
            advice="Add the new port at the end of the list.",
            cause=f"{obj.resource.node} nodePort",
        )
        yield finding.doubted(
            *doubts_of(obj), "if it was updated before, the old port gets a new nodePort instead"
        )


def _shared_steps(one: ValuePath, other: ValuePath) -> int:
    return next(n for n in range(len(one), -1, -1) if one[:n] == other[:n])


def _with_leftover(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    field = obj.gvk and strategy_with_leftover(obj.gvk, obj.body_before, obj.body, obj.apply_method)
    if not field or inventory.is_replaced(obj) is not False:
        return
    ref = inventory.ref(obj)
    if ref and isinstance(obj.provider.view.object(ref), Absent):
        return
    if dry_runs_of(inventory).outcome(obj) == "accepted":
        return
    path = ("spec", field, "type")
    whole, says = _LEFTOVERS[field]
    yield Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"The server gave {obj.title} a default spec.{field}.rollingUpdate. This update"
        " leaves that in place, and the new type forbids it.",
        primary=Label(
            changed_span(obj) if obj.is_rendered else field_span(obj, path, dig(obj.body, *path)),
            "changes the strategy",
        ),
        terraform_says=f"spec.{field}.rollingUpdate: {says}",
        advice=f"Keep the old type for one apply, with `rollingUpdate: {whole}` written out."
        " Then change the type, and delete that.",
        cause=f"{obj.resource.node} {field}",
    ).doubted(*doubts_of(obj))


def _without_kind(obj: KubeObject) -> Iterator[Finding]:
    """kubectl_manifest takes any YAML."""
    body = obj.config.body
    for key, phase, says in _HEADER if isinstance(body, Map) else ():
        if not isinstance(dig(body, key), (String, Unknown, Opaque)):
            yield Finding(
                rule=ID,
                severity="error",
                phase=phase,
                address=obj.address,
                message=f"The document has no {key} that is a string.",
                primary=Label(obj.span_of(body), "this document"),
                terraform_says=says,
                advice=f"Set {key}, at the top level of the document.",
            ).doubted(*obj.resource.conditions)
            return


RULE = Rule(
    id=ID,
    summary="The API server's validation refuses an object",
    check=check,
    needs="schema",
    symptoms=(
        Symptom(
            "apply",
            "the server's validation refuses the object",
            '"..." is invalid:',
            cure="Correct the field that the error names.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "an update of a manifest sends the defaults of a part that was deleted or has moved",
            "API response status ... is invalid: ... Probe.httpGet.port: Invalid value: 0",
            "API response status ... is invalid: ... Probe: Required value: must specify a handler",
            "API response status ... is invalid: ... valueFrom.fieldRef.fieldPath: Required value",
            "API response status ... is invalid: ... may not specify more than 1",
            "API response status ... duplicate nodePort",
            if_so=PLAN_AFRESH,
            is_general=True,
        ),
        Symptom(
            "apply",
            "an update takes the last entry out of a part of a custom resource",
            'API response status ... in body must be of type object: "null"',
            cure="Leave the key out, at least for this apply.",
        ),
        Symptom(
            "apply",
            "a `kubectl_manifest` has only `generateName`",
            "cannot use generate name with apply",
            cure="Give the object a name.",
        ),
        Symptom(
            "apply",
            "the server refuses an update by `kubectl_manifest`",
            "failed to run apply: error when applying patch",
            if_so="Correct the field that the end of the error names.",
            is_general=True,
        ),
    ),
)
