"""An object names a Secret, a key, a class or another object that nothing provides."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.waits.requirements import Chain, requirements_of
from tfk8s_doctor.analysis.waits.unmet import Lack, lacks_of, may_gain_keys
from tfk8s_doctor.analysis.waits.waiting import Wait, runs_pods, starts_anew, wait_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.waits.references import STORAGE_CLASS, has_pods, keys_of
from tfk8s_doctor.lang.values import String, Value
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import sentence
from tfk8s_doctor.plan.lifecycle import switched_on
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared import time_outs
from tfk8s_doctor.rules.shared.spans import name_span
from tfk8s_doctor.rules.shared.waits import labels_at, needing
from tfk8s_doctor.rules.symptom import Symptom

ID = "needed-object-missing"


def check(inventory: Inventory) -> Iterator[Finding]:
    requirements, lacks = requirements_of(inventory), lacks_of(inventory)
    for obj in inventory.objects:
        if not requirements.of(obj) or (has_pods(obj.gvk) and not runs_pods(obj)):
            continue
        starts = starts_anew(obj)
        wait = wait_of(obj) if starts is not False else None
        if wait and starts is None:
            wait = wait._replace(doubts=(*wait.doubts, "the upgrade may leave it as it is"))
        found: dict[str, Finding] = {}
        for chain in requirements.chains(obj):
            need = chain[-1]
            # What is not waited for answers only for the names that it holds itself.
            if chain[1:] and not (wait and all(starts_anew(one.user) for one in chain[1:])):
                continue
            own = list(_for_keys(inventory, chain, wait))
            if wait and need.role == "consumer" and not need.makers:
                own.append(_for_consumer(chain, wait))
            if (lack := lacks.of(need)) and _is_worth_saying(obj, lack, wait):
                own.append(_for_object(inventory, chain, wait, lack))
            found = {finding.message: finding for finding in own} | found
        yield from found.values()


def _is_worth_saying(obj: KubeObject, lack: Lack, wait: Wait | None) -> bool:
    """What nothing waits for may come later, from anywhere."""
    return bool(lack.removed or wait or (lack.near and obj.resource.pending))


def _finding(chain: Chain, wait: Wait | None, value: Value, problem: str, advice: str) -> Finding:
    obj = chain[0].user
    primary, *related = labels_at(obj, chain[0].reference.name if chain[1:] else value, "is needed")
    harm = f"{obj.address} waits for it in vain." if wait else "It will not be ready."
    if not wait and has_pods(obj.gvk):
        harm = "No new pod of it can start."
    return Finding(
        rule=ID,
        severity="error" if wait else "warning",
        phase="apply",
        address=obj.address,
        message=f"{problem} {harm}",
        primary=primary,
        related=tuple(related),
        terraform_says=wait.says if wait else "",
        advice=advice,
        cause=f"{obj.resource.node} {chain[-1].title} {shown(value)}",
    ).doubted(*obj.resource.conditions, *(wait.doubts if wait else ()))


def _for_object(inventory: Inventory, chain: Chain, wait: Wait | None, lack: Lack) -> Finding:
    need, near, doubts = chain[-1], lack.near, list(lack.doubts)
    why = "which nothing here declares"
    advice, related = "Declare it, or correct the name.", list[Label]()
    if lack.removed:
        why, advice = f"which this change takes from {lack.removed.address}", "Keep it."
        goes_first = False
        for now in inventory.brought_by(lack.removed.address)[:1]:
            renamed, user = now.resource, chain[0].user.resource
            advice = f"Take the name from {renamed.node}."
            related.append(Label(name_span(now), "is now another object"))
            lingers = switched_on(renamed.block, "create_before_destroy")
            goes_first = not lingers and inventory.plan.graph.needs(user.node, renamed.node)
        doubts += ["the pods may start before it goes"] if wait and not goes_first else []
    elif lack.proof == "cluster":
        why = "which neither the files nor the cluster have"
    if lack.proof == "cluster" and need.reference.gvk == STORAGE_CLASS:
        advice = "Name a class that the cluster has, or declare one."
    if near and near.config.name == need.config.name:
        advice = f"{near.address} has that name, in the namespace {shown(near.config.namespace)}."
    elif near:
        advice = f"Did you mean {shown(near.config.name)}?"
    related += [Label(name_span(near), "is declared, and nothing names it")] if near else []
    finding = _finding(chain, wait, need.reference.name, f"{needing(chain)}, {why}.", advice)
    return replace(finding, related=(*finding.related, *related)).doubted(*doubts)


def _for_consumer(chain: Chain, wait: Wait) -> Finding:
    problem = f"{needing(chain)}, and nothing here has one."
    advice = f"Set {wait.argument} = false." if wait.argument else "Do not wait for it."
    finding = _finding(chain, wait, chain[-1].reference.name, problem, advice)
    return replace(finding, first_apply_only=True).doubted("a pod from elsewhere may mount it")


def _for_keys(inventory: Inventory, chain: Chain, wait: Wait | None) -> Iterator[Finding]:
    need = chain[-1]
    if not need.reference.keys or len(need.makers) != 1:
        return
    maker = need.makers[0]
    keys = keys_of(maker.body)
    # An empty one is there for something else to fill.
    lacking = [
        k for k in need.reference.keys if isinstance(k, String) and k.text not in (keys or ())
    ]
    if not keys or not lacking or may_gain_keys(inventory, maker):
        return
    if not (need.user.resource.pending or maker.resource.pending):
        return
    for key in lacking:
        near = None if key.sensitive or maker.body.sensitive else near_name(key.text, keys, 0.7)
        problem = (
            f"{sentence(need.user.title)} reads the key {shown(key)} of {maker.title},"
            f" and {maker.address} sets no such key."
        )
        advice = f'Did you mean "{near}"?' if near else "Add the key, or mark it as optional."
        finding = _finding(chain, wait, key, problem, advice)
        related = (*finding.related, Label(name_span(maker), "lacks it"))
        # A typed resource takes away the keys that others add. The rest leave them.
        is_shared = maker.applier.has_body or maker.is_rendered
        doubts = ["a pod may add the key"] if lacks_of(inventory).may_be_written(need) else []
        if is_shared and not maker.resource.is_new:
            doubts.append("something else may have added the key")
        finding = replace(finding, related=related, first_apply_only=is_shared and not doubts)
        yield finding.doubted(*maker.resource.conditions, *doubts)


_CAUSE = "its pods or claims name a Secret, a key, an account or a class that is not there"
_ADVICE = "`diagnose --live` says which."
RULE = Rule(
    id=ID,
    summary="An object needs a Secret, a key, a class or another object that nothing provides",
    check=check,
    needs_all_files=True,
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
    ),
)
