"""A chart's templates hold both a CRD and an object of its kind."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import NO_MAPPING, chart_label, is_sent, template_labels
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-crd-in-templates"


def check(inventory: Inventory) -> Iterator[Finding]:
    crds = {
        (obj.resource, dig(spec, "group"), dig(spec, "names", "kind")): obj
        for obj in sorted(inventory.rendered, key=lambda obj: obj.origin.in_crds_folder)
        if obj.gvk == CRD and (spec := dig(obj.config.body, "spec"))
    }
    for obj in inventory.rendered if crds else ():
        crd = obj.gvk and crds.get((obj.resource, String(obj.gvk.group), String(obj.gvk.kind)))
        status = inventory.kinds.status(obj)
        # A hook's kind is looked up only when its turn comes.
        if not crd or crd.origin.in_crds_folder or obj.origin.hooks or not is_sent(obj):
            continue
        if status is None or status.served or crd.before:
            continue
        if any(other.instance is not obj.resource for other in status.installers):
            continue
        defines = [Label(crd.origin.template, "defines its kind")] if crd.origin.template else []
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"The chart's templates hold both {obj.title} and the CRD of its kind. Helm"
            " looks up every kind before it creates anything.",
            primary=chart_label(obj),
            related=(*template_labels(obj), *defines),
            terraform_says=NO_MAPPING,
            advice="Move the CRD to the chart's crds folder, or into a release of its own that"
            " this one waits for.",
            cause=f"{obj.resource.node} {obj.gvk}",
            first_apply_only=True,
        )
        hints = (hint.instance for hint in inventory.hints.of_crds(obj))
        doubts = [f"{other.address} may install the CRD first" for other in hints]
        if status.served is None and not obj.resource.is_new:
            known = inventory.chart_history.is_whole(obj.address)
            doubts += [] if known else ["the release may have had the CRD before"]
        if (
            status.served is None
            and crd.applier.adopts(crd.resource.argument, crd.origin) is not False
        ):
            doubts.append("take_ownership suggests that the CRD is there already")
        yield finding.doubted(*obj.resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A chart's templates hold a CRD and an object of its kind",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "the CRD is in the same chart's templates",
            "resource mapping not found ... ensure CRDs are installed first",
            fact="kind-absent",
            if_so="Move the CRD to crds/, or into a release that this one waits for.",
        ),
    ),
)
