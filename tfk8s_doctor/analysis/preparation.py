"""Does all cluster look-ups and file reads up front, so that rules do no I/O."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from tfk8s_doctor.analysis.chart_values import misspelt_values
from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.analysis.kube_versions import unmet_versions
from tfk8s_doctor.analysis.losses import losses_of
from tfk8s_doctor.analysis.provider_faults import provider_faults
from tfk8s_doctor.analysis.release_files import release_files
from tfk8s_doctor.analysis.updates import refused_updates, written_over
from tfk8s_doctor.analysis.validation import validation_of
from tfk8s_doctor.analysis.waits.questions import about_waits
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.kube.objects import CRD, HELM_RELEASE, NAMESPACE
from tfk8s_doctor.kube.updates.immutable import has_immutable_fields
from tfk8s_doctor.kube.views.cluster import Questions
from tfk8s_doctor.kube.views.impact import Update
from tfk8s_doctor.lang.values import NULL
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.span import Span

Asked: TypeAlias = defaultdict[Provider, Questions]


@per_inventory
def prepare(inventory: Inventory) -> None:
    # Each round needs the answers to the one before.
    for gather in (_about_kinds, _about_objects, about_waits, _about_losses, _about_dry_runs):
        asked: Asked = defaultdict(Questions)
        gather(inventory, asked)
        for provider, questions in asked.items():
            provider.view.prefetch(questions)
    for analyse in (
        refused_updates,
        validation_of,
        provider_faults,
        release_files,
        misspelt_values,
        unmet_versions,
        undeclared_names,
    ):
        analyse(inventory)


@per_inventory
def undeclared_names(inventory: Inventory) -> dict[Address, Span]:
    """The first use of each that the objects need. What a rule evaluates later does not count."""
    return dict(inventory.plan.errors.undeclared_names)


def _about_kinds(inventory: Inventory, asked: Asked) -> None:
    """An object's reference depends on the scope of its kind."""
    for obj in (*inventory.declared, *inventory.rendered):
        questions = asked[obj.provider]
        if obj.gvk and obj.gvk != HELM_RELEASE:
            questions.kinds.add(obj.gvk)
            questions.schemas.update([obj.gvk] * obj.needs_schema)
    for target in inventory.targets:
        asked[target.provider].kinds.update(filter(None, [target.config.gvk]))
    for old in inventory.prior_objects:
        provider = old.applier.plans_with_cluster and inventory.providers.of_prior(old)
        if provider and old.config.gvk:
            asked[provider].kinds.add(old.config.gvk)


def _about_objects(inventory: Inventory, asked: Asked) -> None:
    for obj in (*inventory.declared, *inventory.rendered):
        refs = [inventory.imported_ref(obj)]
        if obj.resource.pending:
            namespace = obj.config.effective_namespace(inventory.kinds.namespaced(obj))
            refs += [inventory.ref(obj), ObjectConfig(NAMESPACE, namespace, NULL).ref(False)]
        elif obj.gvk == HELM_RELEASE and obj.resource.recorded:
            refs.append(inventory.ref(obj))
        asked[obj.provider].objects.update(filter(None, refs))
        asked[obj.provider].applies += filter(None, [inventory.applying(obj)])
    for target in inventory.targets:
        asked[target.provider].objects.update(filter(None, [target.ref]))
        asked[target.provider].applies += filter(None, [target.applying])
    for obj in written_over(inventory):
        if obj.gvk and has_immutable_fields(obj.gvk) and (ref := inventory.ref(obj)):
            asked[obj.provider].impact.updates[Update.of(ref, obj.body)] = obj.body
    for cause in losses_of(inventory).causes:
        old = cause.old
        holds_crds = old.applier.is_release or old.config.gvk == CRD
        if holds_crds and cause.provider and (ref := old.config.ref(old.applier.is_release)):
            asked[cause.provider].impact.crds.add(ref)


def _about_losses(inventory: Inventory, asked: Asked) -> None:
    for loss in losses_of(inventory).all:
        if loss.cause.provider and loss.holder:
            asked[loss.cause.provider].impact.holders.add(loss.holder)


def _about_dry_runs(inventory: Inventory, asked: Asked) -> None:
    for obj in inventory.manifests:
        asked[obj.provider].admission.lists_crds = True
    for obj, run in dry_runs_of(inventory).planned.items():
        asked[obj.provider].admission.access.update(*run.needs)
        asked[obj.provider].admission.trials.update(filter(None, [run.trial]))
    for _, provider, permission in dry_runs_of(inventory).deletions:
        asked[provider].admission.access.update(permission)
