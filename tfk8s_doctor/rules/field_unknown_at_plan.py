"""A field is unknown until apply, in a way that the provider cannot plan."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.fresh_values import will_change
from tfk8s_doctor.analysis.updates import manifest_updates
from tfk8s_doctor.hcl.syntax import TupleOf
from tfk8s_doctor.hcl.walk import entry_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.computed import Key
from tfk8s_doctor.kube.updates.manifest_update import Planned
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Unknown, ValuePath, walk
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.manifest_unknown_at_plan import unknown_essential
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Outcome, Rule
from tfk8s_doctor.rules.shared.block_edits import wrapped
from tfk8s_doctor.rules.shared.contents import faults_in, finding_for
from tfk8s_doctor.rules.shared.dry_run import dry_run_of, lasting_cure
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import Symptom

ID = "field-unknown-at-plan"
_FINAL_PLAN = "Provider produced inconsistent final plan"
_EARLIER = "create what the value comes from in an earlier root"


def check(inventory: Inventory) -> Iterator[Finding]:
    graph, reported = inventory.plan.graph, set()
    for obj, fault in faults_in(inventory, RULE):
        if not obj.provider.is_alpha and not unknown_essential(obj):
            reported.add(obj)
            finding = finding_for(obj, fault, RULE)
            finding = replace(finding, message=finding.message.rstrip("."))
            if fault.kind in ("unknown-without-schema", "unknown-name-without-schema"):
                advice = lasting_cure(inventory, obj, "schemaless", _EARLIER)
                finding = replace(finding, advice=f"{fault.advice} {advice}")
            if fault.cure and fault.cure.converter:
                finding = replace(finding, edits=_converted(obj, fault.path, fault.cure.converter))
            origins, resource = unknown_origins(fault.value), obj.resource
            yield caused_by(finding, origins, graph, resource.node, resource.conditions)
    for obj in inventory.manifests:
        if obj not in reported and not unknown_essential(obj):
            yield from _in_dry_run(inventory, obj)
    for obj, update in manifest_updates(inventory).items():
        for field in update.unknowns(obj.body) if obj not in reported else ():
            yield from _in_update(inventory, obj, field)

    for obj in inventory.declared:
        if obj.applier.reads_at_apply and obj.planned.gvk:
            yield from _of_override(inventory, obj)


def _converted(obj: KubeObject, path: ValuePath, converter: str) -> tuple[Edit, ...]:
    """Only where the block spells the field out: a local or a variable may have other uses."""
    expression = obj.resource.block.body.expression("manifest")
    for step in path:
        if isinstance(expression, TupleOf) and isinstance(step, int):
            expression = expression.items[step]
        else:
            expression = entry_of(expression, step)
    return wrapped(expression, f"{converter}(", ")") if expression else ()


def _in_update(inventory: Inventory, obj: KubeObject, field: Planned) -> Iterator[Finding]:
    if (changes := will_change(obj, field.path, field.stored)) is False:
        return
    name, resource = path_text(field.path), obj.resource
    planned = "null" if field.stored == NULL else "the old value"
    finding = Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"The provider plans {planned} for {name}, which is unknown until apply",
        primary=Label(field_span(obj, field.path, field.outcome), name),
        terraform_says=_FINAL_PLAN,
        advice="Apply what it depends on first."
        + " Once a map is applied as tomap({ ... }), its values may turn unknown."
        * isinstance(field.path[-1], Key),
        cause=f"{resource.node} {name}",
    ).doubted(*([] if changes else ["the value may come out the same"]))
    if field.path[0] != "metadata":
        finding = finding.doubted(*inventory.kinds.schema_doubts(obj))
    origins = unknown_origins(field.outcome)
    finding = caused_by(finding, origins, inventory.plan.graph, resource.node, resource.conditions)
    yield replace(finding, first_apply_only=False)


def _of_override(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    """kubectl's provider plans the document's own namespace, and later finds another."""
    resource = obj.resource
    override = resource.argument("override_namespace")
    # Where the document names one too, the two may well be the same.
    if not isinstance(override, Unknown) or dig(obj.planned.body, "metadata", "namespace") != NULL:
        return
    finding = Finding(
        rule=ID,
        severity="warning",
        phase="apply",
        address=obj.address,
        message="Many versions of the provider cannot apply an override_namespace that is unknown",
        primary=Label(resource.span_of("override_namespace"), "is unknown while Terraform plans"),
        terraform_says=_FINAL_PLAN,
        advice="Give it a name that is known, such as a namespace's metadata[0].name, not its id.",
    )
    origins = unknown_origins(override)
    yield caused_by(finding, origins, inventory.plan.graph, resource.node, resource.conditions)


def _in_dry_run(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    dry_run, body = dry_run_of(inventory, obj), obj.config.body
    if dry_run is None or not (origins := unknown_origins(body)):
        return
    field = next(path_text(path) for path, value in walk(body) if isinstance(value, Unknown))
    finding = Finding(
        rule=ID,
        severity="note" if dry_run == "unseen" else "error",
        phase="plan",
        address=obj.address,
        message=(
            {
                "alpha": f"kubernetes-alpha cannot plan an unknown value, and {field} is one",
                "schemaless": f"A kind with no schema cannot be planned while {field} is unknown",
                "unseen": f"The plan fails if this kind's CRD has no schema, as {field} is unknown",
            }[dry_run]
        ),
        primary=Label(obj.resource.span_of("manifest"), obj.title),
        terraform_says=(
            "value is not known" if dry_run == "alpha" else "Provider produced invalid plan"
        ),
        advice=lasting_cure(inventory, obj, dry_run, _EARLIER),
        cause=str(obj.gvk),
    )
    resource = obj.resource
    conditions = () if dry_run == "unseen" else resource.conditions
    yield caused_by(finding, origins, inventory.plan.graph, resource.node, conditions)


RULE = Rule(
    id=ID,
    summary="A list, a map, or any field of a schemaless kind is unknown until apply",
    check=check,
    needs="schema",
    outcomes={
        "unknown-collection": Outcome(
            "error", "plan", "Failed to extract value of {Type} attribute"
        ),
        "unknown-string": Outcome("error", "plan", "Failed to extract value of String attribute"),
        "unknown-number": Outcome("error", "plan", "Invalid Number value"),
        "unknown-bool": Outcome("error", "plan", "Invalid Boolean value"),
        "unknown-untyped": Outcome("error", "plan", "can't use tftypes.DynamicPseudoType"),
        "unknown-without-schema": Outcome("error", "plan", "Provider produced invalid plan"),
        "unknown-name-without-schema": Outcome("error", "plan", DRY_RUN_ERROR),
    },
    symptoms=(
        Symptom(
            "apply",
            "a value turns unknown in an applied manifest, below a map's key or in a new field",
            f"{_FINAL_PLAN} ... kubernetes_manifest. ... .object",
            cure="Apply again, now that the value is known. Next time, apply what it depends on"
            " first, with -target.",
        ),
        Symptom(
            "plan",
            "an unknown value of no type, as try() makes, lies in a map or a list",
            "can't use tftypes.DynamicPseudoType as",
            "determine the Terraform type ... can't use ... tftypes.DynamicPseudoType ... as",
            overrules=True,
            if_so="Give it a type with tostring(), or apply what it depends on first.",
        ),
        Symptom(
            "apply",
            "`override_namespace` is unknown until apply",
            "Provider produced inconsistent final plan ... kubectl_manifest. ... .namespace",
            "Provider produced inconsistent final plan ... kubectl_manifest. ... .yaml_body_parsed",
            if_so="Give it a name that is known while Terraform plans.",
        ),
        Symptom(
            "plan",
            "a list, a map or an object is unknown until apply",
            "Failed to extract value of ... attribute",
            cure="Apply first what the value comes from, with -target.",
        ),
        Symptom(
            "plan",
            "a value is unknown in a kind with no schema",
            "Provider produced invalid plan ... kubernetes_manifest.",
            fact="schemaless",
            if_so="Apply what the value comes from first, with -target.",
        ),
        Symptom(
            "plan",
            "the name or the namespace is unknown in a kind with no schema",
            "Dry-run failed for non-structured resource ... name is required",
            "Dry-run failed for non-structured resource ... could not find the requested resource",
            fact="schemaless",
            if_so="Apply what the value comes from first, with -target.",
        ),
        Symptom(
            "plan",
            "a value is unknown under `kubernetes-alpha`, or must be converted",
            "value is not known",
            "Invalid Number value",
            "Invalid Boolean value",
            if_so="Apply what the value comes from first, with -target.",
            is_general=True,
        ),
    ),
)
