"""The provider cannot tell what a manifest is until the apply."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Map, Unknown, Value
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import Symptom

ID = "manifest-unknown-at-plan"


def unknown_essential(obj: KubeObject) -> tuple[str, Value] | None:
    """The first unknown among the parts that the provider must have to plan at all."""
    body = obj.config.body
    if isinstance(body, Unknown):
        return "manifest", body
    entries = body.entries if isinstance(body, Map) else {}
    for name in ("apiVersion", "kind", "metadata"):
        if isinstance(value := entries.get(name), Unknown):
            return name, value
    return None


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.manifests:
        if (essential := unknown_essential(obj)) is None:
            continue
        part, value = essential
        status = inventory.kinds.status(obj) if value.type.kind == "dynamic" else None
        if part == "metadata" and status and status.namespaced is False:
            continue  # only the look for a namespace fails on metadata of no known type
        says = f"{GVK_ERROR}: unmarshaling unknown values is not supported"
        advice = (
            f"To fix it permanently, write the {part} out, or take it from a value that is set,"
            " not computed."
        )
        if part == "manifest":
            advice = (
                "One unknown inside yamldecode() makes all of the result unknown. To fix it"
                " permanently, write the manifest as an HCL object, where an unknown string is"
                " fine."
            )
        what = "The whole manifest" if part == "manifest" else f"The manifest's {part}"
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=obj.address,
            message=f"{what} is unknown while Terraform plans",
            primary=Label(obj.resource.span_of("manifest"), "must be known to plan"),
            terraform_says="Namespace required" if part == "metadata" else says,
            advice=advice,
            cause=part,
        )
        resource = obj.resource
        finding = caused_by(
            finding,
            unknown_origins(value),
            inventory.plan.graph,
            resource.node,
            resource.conditions,
        )
        may_pass = part == "metadata" and value.type.kind == "dynamic" and obj.gvk is None
        yield finding.doubted(*(["its kind may be cluster-scoped"] if may_pass else []))


RULE = Rule(
    id=ID,
    summary="A manifest, or its apiVersion, kind or metadata, is unknown until apply",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the manifest or its kind is unknown until apply",
            f"{GVK_ERROR} ... unmarshaling unknown values",
            "Failed to determine GroupVersionResource for manifest ... unmarshaling unknown values",
            cure="Keep apiVersion, kind and metadata known. One unknown value inside yamldecode"
            " hides them all.",
        ),
        Symptom(
            "plan",
            "all of `metadata` is unknown until apply",
            "Namespace required",
            if_so="Write metadata as an object, with a known name and namespace.",
        ),
    ),
)
