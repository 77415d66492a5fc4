"""An object needs what a chart's crds folder has gained, and Helm never upgrades that folder."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.schema_changes import awaiting_upgrade
from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label, Phase, Severity
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.schema_mismatch import RULE as MISMATCH
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, NOT_IN_SCHEMA, Symptom

ID = "crds-folder-not-upgraded"


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.objects:
        status = inventory.kinds.status(obj)
        if status is None or status.stale is None or status.installers:
            continue
        if not status.served:
            phase: Phase = "plan" if obj.applier.plans_with_cluster else "apply"
            says = GVK_ERROR if phase == "plan" else "no matches for kind"
            where = Label(obj.span_of(dig(obj.config.body, "kind")), "is not served")
            yield _finding(obj, status.stale, str(obj.gvk), where, ("error", phase, says))
        faults = awaiting_upgrade(inventory.kinds, obj)
        for fault in sorted(faults, key=lambda one: one.kind == "dropped-field")[:1]:
            field = path_text(fault.path)
            where = Label(
                field_span(obj, fault.path, fault.value), "planned against the old schema"
            )
            outcome = MISMATCH.outcomes[fault.kind]
            yield _finding(obj, status.stale, f"{field} of {obj.gvk}", where, outcome)


def _finding(
    obj: KubeObject,
    installer: Installer,
    what: str,
    where: Label,
    outcome: tuple[Severity, Phase, str],
) -> Finding:
    release, span = installer.instance, installer.installation.span
    related = [Label(release.block.header, "leaves crds/ alone")]
    # Users of a remote chart are told to apply its CRDs by hand, and may have.
    is_sure = span is not None or obj.provider.view.identity
    return Finding(
        rule=ID,
        severity=outcome[0],
        phase=outcome[1],
        address=obj.address,
        message=(
            f"{what} is in the crds folder of the chart of {release.address}, but not in the"
            " cluster. Helm reads that folder only for a first install, so no apply brings it."
        ),
        primary=where,
        related=(*related, *([Label(span, "the newer CRD")] if span else [])),
        terraform_says=outcome[2],
        advice=(
            "Apply the CRDs first: `helm show crds CHART | kubectl apply --server-side -f -`."
            " To fix it permanently, set skip_crds and apply them as manifests, in an earlier root."
        ),
        cause=release.node,
    ).doubted(
        *obj.resource.conditions, *([] if is_sure else ["they may have been applied by hand"])
    )


RULE = Rule(
    id=ID,
    summary="An object needs a CRD that is newer in a chart's crds folder than in the cluster",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "plan",
            "it is new in a chart's crds folder, which Helm never upgrades",
            NOT_IN_SCHEMA,
            *NO_SUCH_KIND,
            if_so="Apply the output of `helm show crds` with `kubectl apply --server-side`.",
        ),
    ),
)
