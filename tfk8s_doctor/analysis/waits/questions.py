"""What the rules about waits ask of a cluster."""

from __future__ import annotations

from collections.abc import Mapping

from tfk8s_doctor.analysis.waits.requirements import requirements_of
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.views.cluster import Questions
from tfk8s_doctor.kube.waits.references import STORAGE_CLASS


def about_waits(inventory: Inventory, asked: Mapping[Provider, Questions]) -> None:
    for obj in inventory.objects:
        if obj.provider.view.identity is None:
            continue
        questions = asked[obj.provider]
        topics = questions.impact.health.topics
        if inventory.plan.world.destroying:
            topics.update(["api-services"] if obj.gvk == NAMESPACE else [])
        elif obj.resource.pending:
            topics.add("webhooks")
            for need in requirements_of(inventory).of(obj):
                if need.reference.gvk == STORAGE_CLASS:
                    topics.add("storage")
                if need.reference.required and (ref := need.config.ref(need.reference.namespaced)):
                    questions.objects.add(ref)
