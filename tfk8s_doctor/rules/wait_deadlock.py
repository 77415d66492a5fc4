"""A resource waits for something that is made only once that resource is done."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.waits.deadlocks import Awaited, deadlocks
from tfk8s_doctor.analysis.waits.known_charts import known_chart
from tfk8s_doctor.analysis.waits.waiting import TIMED_OUT, release_waits
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.instance import switch
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import time_outs
from tfk8s_doctor.rules.shared.block_edits import with_argument
from tfk8s_doctor.rules.shared.charts import template_labels
from tfk8s_doctor.rules.shared.waits import labels_at, link_to_cut, needing
from tfk8s_doctor.rules.symptom import Symptom

ID = "wait-deadlock"


def check(inventory: Inventory) -> Iterator[Finding]:
    for loop in deadlocks(inventory):
        yield _for_loop(inventory, loop)
    for release in inventory.index.of_kind(HELM_RELEASE):
        if release.resource.is_new:
            yield from _for_known_chart(release)


def _for_loop(inventory: Inventory, loop: list[Awaited]) -> Finding:
    first = loop[0]
    obj, need, wait = first.obj, first.chain[-1], first.wait
    primary, *related = labels_at(obj, first.chain[0].reference.name, "is waited for in vain")
    sentences, doubts = [], list[object]()
    for step, following in zip(loop, [*loop[1:], first], strict=True):
        maker, holder = step.makers[0], following.obj.resource
        sentences.append(f"{needing(step.chain)}, but {_too_late(step, maker, following.obj)}.")
        related += link_to_cut(inventory, maker.resource, holder) or template_labels(maker)
        if step.chain[-1].role == "webhook":
            name = step.chain[-1].reference.name
            related += [Label(name.span, "the webhook")] if name.span else []
        doubts += (*step.wait.doubts, *step.obj.resource.conditions, *maker.resource.conditions)
        # What takes an object over may find the one that the old pods have.
        may_adopt = maker.takes_over or maker.gvk != step.chain[-1].reference.gvk
        if may_adopt and not step.obj.resource.is_new and maker.resource is not step.obj.resource:
            doubts.append("it may be there already")
    # Its pods wait for the claim themselves, so nothing is lost.
    is_needless = need.role == "consumer" and wait.argument == "wait_until_bound"
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=" ".join(sentences),
        primary=primary,
        related=tuple(dict.fromkeys(related)),
        terraform_says=wait.says,
        advice="Let the pods do the waiting:" if is_needless else _advice(first),
        replacement=f"{wait.argument} = false" if is_needless else None,
        edits=with_argument(obj.resource.block, wait.argument, "false") if is_needless else (),
        cause=f"{obj.resource.node} {first.makers[0].resource.node}",
        first_apply_only=True,
    ).doubted(*doubts)


def _too_late(step: Awaited, maker: KubeObject, holder: KubeObject) -> str:
    if maker is step.obj:
        return "that is registered first, and refuses the very pods that would serve it"
    if maker.resource is step.obj.resource:
        hooks = maker.origin.hooks
        what = f"a {hooks[0]} hook" if hooks else "an ordinary template"
        return f"{maker.title} is {what}, which Helm creates after its wait for {step.obj.title}"
    return f"{maker.address} is applied only after {holder.address}, which waits for {holder.title}"


def _advice(awaited: Awaited) -> str:
    obj, maker, role = awaited.obj, awaited.makers[0], awaited.chain[-1].role
    if role == "webhook":
        return "Register the webhook after its pods, and leave them out with a namespaceSelector."
    otherwise = f" Or set {awaited.wait.argument} = false." if awaited.wait.argument else ""
    if maker.resource is obj.resource:
        if obj.origin.hooks:
            return f"Make {maker.title} a hook of the same event, with a lower weight."
        return f"Make {maker.title} an ordinary template.{otherwise}"
    if obj.gvk == SECRET:
        return "Name the Secret in the account by a plain string, and let it refer to the account."
    advice = f"Cut that link, so that {maker.resource.node} comes first or beside it."
    if obj.is_rendered and switch(obj.resource.argument("create_namespace")):
        advice += " Give the namespace a resource of its own, which both can wait for."
    return advice + otherwise


def _for_known_chart(release: KubeObject) -> Iterator[Finding]:
    resource = release.resource
    waits = release_waits(resource)
    chart = known_chart(resource) if waits is not False else None
    for hook in chart.waits.hooks if chart else ():
        if chart is None or (holds := hook.scope.holds(chart.version, chart.values)) is False:
            continue
        doubts = [] if holds and waits else ["it depends on settings that we cannot see"]
        if not hook.surely.holds(chart.values):
            doubts.append("what the hook does may have been done already")
        yield Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=release.address,
            message=f"The pods of {release.title} are not ready until a post-install hook"
            f" {hook.does}, but Helm runs that only after it has waited for them.",
            primary=Label(resource.span_of("chart"), "is waited for in vain"),
            terraform_says=TIMED_OUT,
            advice=f"{hook.instead} Or do not wait:" if hook.instead else "Do not wait:",
            replacement="wait = false"
            + ("\natomic = false" if switch(resource.argument("atomic")) else ""),
            cause=resource.node,
            first_apply_only=True,
        ).doubted(*resource.conditions, *doubts)


_CAUSE = "what it waits for needs something that is made only after it"
_ADVICE = "Let that come first, or do not wait."
RULE = Rule(
    id=ID,
    summary="A resource waits for something that comes only after it",
    check=check,
    symptoms=(
        Symptom("apply", _CAUSE, *time_outs.NOT_READY, *time_outs.UNMET_WAIT, if_so=_ADVICE),
        Symptom(
            "apply",
            _CAUSE,
            *time_outs.DEADLINE,
            if_so=_ADVICE,
            is_general=True,
            only_if=time_outs.is_of_waiting,
        ),
        Symptom(
            "apply",
            "a token is created before its service account, and so is deleted",
            'secrets "..." not found',
            if_so="Make the Secret refer to the account, and not the account to the Secret.",
            is_general=True,
        ),
    ),
)
