"""The state holds a manifest in a version, or of a kind, that the cluster no longer serves."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tfk8s_doctor.analysis.users import lost_elsewhere
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.views.cluster import Absent
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.losses import where_it_was
from tfk8s_doctor.rules.shared.state_commands import reimport
from tfk8s_doctor.rules.symptom import OLD_TYPE_GONE, Symptom

ID = "state-version-not-served"


def check(inventory: Inventory) -> Iterator[Finding]:
    declared = {obj.address: obj for obj in inventory.manifests}
    for old in inventory.prior_objects:
        gvk, new = old.config.gvk, declared.get(old.address)
        provider = new.provider if new else inventory.providers.of_prior(old)
        if not (old.applier.plans_with_cluster and gvk and provider and (new or old.removal)):
            continue
        answer = provider.view.kind(gvk)
        if inventory.plan.world.destroying:
            if isinstance(answer, Absent) and not answer.if_recent:
                moved = new if new and new.gvk != gvk else None
                finding = finding_for(inventory, old, moved, "which the cluster no longer serves")
                yield replace(finding, primary=Label(finding.primary.span, "cannot be read"))
        # Where the files still have that version, kind-not-served says what to change first.
        elif isinstance(answer, Absent) and not (new and new.gvk in (gvk, None)):
            finding = finding_for(inventory, old, new, "which the cluster no longer serves")
            assumed = ["the cluster may run an older release"] if answer.if_recent else []
            yield finding.doubted(*assumed)
        elif not (new and new.gvk in (gvk, None)):
            for other in islice(lost_elsewhere(inventory, old, gvk), 1):
                cause = f"{other.item.cause.address} in the root {other.root}"
                finding = finding_for(inventory, old, new, f"which {cause} takes away")
                first = "Apply this root before that one, while the version is served. If too late:"
                advice = f"{first} {finding.advice[0].lower()}{finding.advice[1:]}"
                order = [] if new else ["this root may be applied first"]
                yield replace(finding, advice=advice).doubted(
                    *other.doubts, *other.item.doubts, *order
                )


def finding_for(
    inventory: Inventory, old: PriorObject, new: KubeObject | None, why: str
) -> Finding:
    """`why` completes "The state holds it as Pool (example.com/v1beta1), ..."."""
    if new:
        where = Label(new.span_of(dig(new.config.body, "apiVersion")), "is not what the state has")
    else:
        where = where_it_was(inventory.plan, old.address, f"{old.address} is gone")
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=old.address,
        message=(
            f"The state holds {old.address} as {old.config.gvk}, {why}. The provider reads it in"
            " that version first, whatever the files say."
        ),
        primary=where,
        terraform_says="UpgradeResourceState: failed to determine resource GVK",
        advice="Take it out of the state" + (", and import it in the new version." if new else "."),
        commands=reimport(inventory, old.address, new),
        cause=f"{old.address.node} {old.config.gvk}",
    )


RULE = Rule(
    id=ID,
    summary="The state holds a manifest in a version that is no longer served",
    check=check,
    needs="state",
    runs=("apply", "destroy"),
    symptoms=(
        Symptom(
            "plan",
            "the state holds a kind or a version that is no longer served",
            *OLD_TYPE_GONE,
            fact="old-kind-absent",
            overrules=True,  # it quotes "no matches for kind", but of what the state holds
            cure="Bring that CRD or version back. Or take the object out of the state with"
            " `terraform state rm`, and if it still exists, import it in a version that is served.",
        ),
    ),
)
