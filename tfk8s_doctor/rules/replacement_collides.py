"""A replacement runs into what it replaces."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.holdings import held_crds
from tfk8s_doctor.analysis.losses import Cause, losses_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed, sentence
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.spans import changed_span
from tfk8s_doctor.rules.symptom import ALREADY_EXISTS, NOT_THE_RELEASES, Symptom

ID = "replacement-collides"
_NOT_OURS = "exists and cannot be imported into the current release: invalid ownership metadata"


def check(inventory: Inventory) -> Iterator[Finding]:
    for cause in losses_of(inventory).causes:
        if cause.verb != "replaces" or (obj := cause.new) is None:
            continue
        guard = inventory.plan.creates_first(obj.resource.node)
        if guard and inventory.identity(obj) and not inventory.makes_another(obj):
            finding = replace(_same_name(obj), related=(Label(guard, "creates the new one first"),))
            yield finding.doubted(*cause.doubts)
        elif obj.applier.is_release and inventory.makes_another(obj):
            yield from _left_behind(inventory, cause, obj, all_stay=guard is not None)


def _same_name(obj: KubeObject) -> Finding:
    effect = "The new one takes the old one over, and is then deleted as the old one."
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=(
            f"{sentence(obj.title)} must be replaced, and create_before_destroy makes the new one"
            f" first. {effect if obj.takes_over else 'The old one still has that name.'}"
        ),
        primary=Label(changed_span(obj), "replaces it"),
        terraform_says="" if obj.takes_over else obj.applier.already_exists,
        advice=(
            "Take create_before_destroy out, which also holds for all that its block depends on."
            " Or let the name change with the contents."
        ),
        cause=obj.resource.node,
    )


def _left_behind(
    inventory: Inventory, cause: Cause, release: KubeObject, *, all_stay: bool
) -> Iterator[Finding]:
    """What the old release keeps still names it as its owner."""
    argument = release.resource.eventual_argument
    templated = [o for o in inventory.brought_by(cause.address) if o.is_rendered]
    templated = [o for o in templated if not o.origin.is_outside_release]
    adopts = release.applier.adopts(argument, release.origin._replace(source="chart"))
    kept = {
        config.identity(None)
        for config, origin in inventory.chart_history.objects.get(cause.address, [])
        if origin.kept or all_stay
    }
    # A kind outside namespaces is the same object in whatever namespace the release is.
    scopeless = {(*key[:2], key[3]) for key in kept if isinstance(key, tuple)}
    names = [
        obj.title
        for obj in templated
        if isinstance(key := obj.config.identity(None), tuple)
        and key[1] != "CustomResourceDefinition"
        and (
            key in kept
            or (inventory.kinds.namespaced(obj) is False and (*key[:2], key[3]) in scopeless)
        )
    ]
    wanted = {
        (one.custom_kind.group, one.custom_kind.kind)
        for one in inventory.releases.contents(argument).installations
        if one.place == "templates" and one.certain
    }
    names += [
        f"the CRD of {held.custom_kind.kind}"
        for held in held_crds(inventory, cause.old, cause.provider)
        if (held.kept or all_stay) and (held.custom_kind.group, held.custom_kind.kind) in wanted
    ]
    if names and not adopts:
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=cause.address,
            message=(
                f"{cause.address} is replaced by a release of another name or namespace. The old"
                f" one still owns {listed(names)} then, so Helm refuses the new one."
            ),
            primary=Label(changed_span(release), "replaces it"),
            terraform_says=_NOT_OURS,
            advice=(
                "Set take_ownership = true, or first change the annotations"
                " meta.helm.sh/release-name and release-namespace of each such object."
            ),
            cause=cause.address.node,
        ).doubted(*cause.doubts, *(["take_ownership may be set"] if adopts is None else []))


RULE = Rule(
    id=ID,
    summary="A replacement runs into what it replaces",
    check=check,
    needs="state",
    symptoms=(
        Symptom(
            "apply",
            "a replacement has `create_before_destroy`",
            *ALREADY_EXISTS,
            if_so="Take that out, or let the name change too.",
        ),
        Symptom(
            "apply",
            "the old release left the object behind",
            *NOT_THE_RELEASES,
            if_so="Set take_ownership = true.",
        ),
    ),
)
