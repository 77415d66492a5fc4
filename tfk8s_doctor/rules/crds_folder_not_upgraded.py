"""An object needs what a chart's crds folder has gained, and Helm never upgrades that folder."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.schema_changes import awaiting_upgrade
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.crds import CustomKind
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.model.findings import Finding, Label, Phase, Severity
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.resources import ResourceInstance
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.schema_mismatch import RULE as MISMATCH
from tfk8s_doctor.rules.shared.refusals import refusal_finding
from tfk8s_doctor.rules.shared.spans import field_span
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, NOT_IN_SCHEMA, Symptom

ID = "crds-folder-not-upgraded"
_ADVICE = (
    "Apply the CRDs first: `helm show crds CHART | kubectl apply --server-side -f -`."
    " To fix it permanently, set skip_crds and apply them as manifests, in an earlier root."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    found = [*_of_objects(inventory), *_of_refusals(inventory)]
    yield from found
    told = {finding.cause for finding in found}
    yield from (note for note in _of_bumps(inventory) if note.cause not in told)


def _of_refusals(inventory: Inventory) -> Iterator[Finding]:
    for refused in validation_of(inventory).refused:
        obj, status = refused.obj, inventory.kinds.status(refused.obj)
        if refused.awaits_crds and status and status.stale:
            plain = refusal_finding(inventory, ID, refused)
            what = f"What {path_text(refused.refusal.path) or 'it'} of {obj.title} needs"
            outcome = (plain.severity, plain.phase, plain.terraform_says)
            yield _finding(obj, status.stale, what, plain.primary, outcome).doubted(*plain.doubts)


def _of_bumps(inventory: Inventory) -> Iterator[Finding]:
    """No object here needs the newer CRDs, but the chart's own controller may."""
    if inventory.previous is None:
        return
    before = [one.installation.custom_kind for one in inventory.previous.installers.configured]
    newer: dict[Instance, list[str]] = {}
    for one in inventory.installers.configured:
        kind, release = one.installation.custom_kind, one.instance
        if kind.kind and one.installation.place == "crds" and _is_bump(release):
            same = [old for old in before if (old.group, old.kind) == (kind.group, kind.kind)]
            if same and all(_differ(old, kind) for old in same):
                newer.setdefault(release, []).append(kind.kind)
    for release, kinds in newer.items():
        yield Finding(
            rule=ID,
            severity="note",
            phase="apply",
            address=release.address,
            message=f"The chart's crds folder changes {listed(kinds)}. Helm reads that folder only"
            " for a first install, so the cluster keeps what it has.",
            primary=Label(release.span_of("version"), "leaves crds/ alone"),
            advice=_ADVICE,
            cause=release.node,
        )


def _is_bump(release: Instance) -> bool:
    if not isinstance(release, ResourceInstance) or release.type != "helm_release":
        return False
    names = {path[0] for path in release.change.paths}
    return release.action != "replace" and not names.isdisjoint({"chart", "version"})


def _differ(old: CustomKind, new: CustomKind) -> bool:
    are_seen = all(one.versions and any(one.versions.values()) for one in (old, new))
    return are_seen and old.versions != new.versions


def _of_objects(inventory: Inventory) -> Iterator[Finding]:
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
        advice=_ADVICE,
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
