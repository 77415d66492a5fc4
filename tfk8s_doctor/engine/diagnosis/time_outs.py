"""For a time-out that the files do not explain: what the cluster says of the resource's objects."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.waiting import awaits_deletion, wait_of
from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import NAMESPACE, SECRET
from tfk8s_doctor.kube.views.cluster import Questions
from tfk8s_doctor.kube.views.health import Cause, Stall
from tfk8s_doctor.kube.waits.fields import each
from tfk8s_doctor.kube.waits.references import pod_of
from tfk8s_doctor.lang.values import holds_sensitive
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.rules import deletion_blocked, never_ready

# What is wrong, what to do, and the fields of a pod that it concerns, the likeliest first.
_CAUSES: dict[Cause, tuple[str, str, tuple[str, ...]]] = {
    "placement": (
        "has pods that no node fits",
        "Ask for less, or add a node that fits.",
        ("nodeSelector", "affinity", "containers.*.resources"),
    ),
    "admission": (
        "may not create its pods",
        "Change the pods as the cluster says, or what refuses them.",
        ("containers.*",),
    ),
    "image": (
        "cannot pull an image",
        "Check the image's name and tag, and the pull secret.",
        ("containers.*.image",),
    ),
    "configuration": (
        "has a container that cannot be set up",
        "Provide what it names, or correct the name.",
        ("containers.*.envFrom", "containers.*.env"),
    ),
    "volume": ("lacks a volume", "Check the class, or what the volume names.", ("volumes",)),
    "crash": ("has a container that fails", "`kubectl logs` shows why.", ("containers.*.image",)),
    "probe": (
        "fails a probe",
        "Check the probe's path and port, or give it more time.",
        ("containers.*.readinessProbe", "containers.*.startupProbe"),
    ),
    "address": (
        "has no address yet",
        "Check that a controller serves its class, or do not wait for the address.",
        (),
    ),
    "finalizer": (
        "is still being deleted",
        "Bring back the controller that it waits for. Removing a finalizer skips its clean-up.",
        (),
    ),
    "condition": ("is not ready", "Its controller's log may say more.", ()),
}


def from_cluster(inventory: Inventory, subjects: Subjects, clue: Clue) -> list[Finding]:
    """Empty without --live."""
    rules = (never_ready.ID, deletion_blocked.ID)
    words = next((match.words for match in clue.matches if match.rule in rules), None)
    if words is None or clue.is_ours is False:
        return []
    objects = subjects.of(clue)
    if not objects and not clue.is_placed:  # a namespace's time-out names nothing
        objects = list(filter(awaits_deletion, inventory.index.of_kind(NAMESPACE)))
    found: dict[str, Finding] = {}
    # A chart's own objects come before its release, since they have templates to point at.
    for obj in sorted(objects, key=lambda one: not one.is_rendered):
        for stall in _stalls(inventory, obj):
            if clue.is_placed or stall.cause == "finalizer":
                finding = _finding(obj, stall, words)
                found.setdefault(f"{obj.address} {stall.subject} {stall.cause}", finding)
    return list(found.values())


def _stalls(inventory: Inventory, obj: KubeObject) -> tuple[Stall, ...]:
    view, ref = obj.provider.view, inventory.ref(obj)
    if ref is None or ref.gvk == SECRET or (obj.is_rendered and not wait_of(obj)):
        return ()
    questions = Questions(objects={ref})
    questions.impact.health.stalled.add(ref)
    view.prefetch(questions)
    return view.impact.health.stalls.get(ref, ())


def _finding(obj: KubeObject, stall: Stall, words: str) -> Finding:
    problem, advice, fields = _CAUSES[stall.cause]
    # A webhook or a policy may repeat any of a pod's values.
    may_echo = stall.cause in ("admission", "condition") and holds_sensitive(obj.body)
    says = "`kubectl describe` says why" if may_echo else stall.says
    template = obj.origin.template
    return Finding(
        rule=deletion_blocked.ID if stall.cause == "finalizer" else never_ready.ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=f"{sentence(stall.subject)} {problem}: {says}.",
        primary=Label(next(_spans(obj, fields), obj.resource.block.header), problem),
        related=(Label(template, "from this template"),) if template else (),
        terraform_says=words,
        advice=advice,
        cause=f"{obj.address} {stall.subject} {stall.cause}",
    )


def _spans(obj: KubeObject, fields: tuple[str, ...]) -> Iterator[Span]:
    pod = pod_of(obj.gvk, obj.body)
    for field in fields:
        for value in each(pod, "spec", *field.split(".")):
            if value.span and obj.resource.block.span.contains(value.span):
                yield value.span
