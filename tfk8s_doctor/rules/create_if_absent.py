"""An object is created only while a look-up lacks it, so the next plan destroys it."""

from collections.abc import Iterator

from tfk8s_doctor.kube.objects import NAMESPACE
from tfk8s_doctor.kube.typed import typed_kind
from tfk8s_doctor.lang.values import String, gaps, origins_of
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.objects import KubeObject
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, sentence

ID = "create-if-absent"


def check(survey: Survey) -> Iterator[Finding]:
    plan = survey.plan
    lookups = list(plan.instances(lambda name: name.startswith("kubernetes_"), "data"))
    for found in plan.objects if lookups else ():
        if plan.imports.may_import(found.resource.address):
            continue
        for condition in found.resource.conditions:
            subjects = [origin.subject for origin in origins_of(gaps(condition.value))]
            for lookup in lookups:
                used = any(subject.startswith(f"{lookup.address}.") for subject in subjects)
                if used and _would_find(survey, lookup, found):
                    yield Finding(
                        ID,
                        "warning",
                        "plan",
                        found.address,
                        f"{sentence(found.title)} is created only while {lookup.address} does not"
                        " find it. The next plan finds it, drops the instance and destroys it.",
                        Label(condition.argument.span, "flips once the object exists"),
                        (Label(lookup.block.header, "looks it up on every plan"),),
                        f"{found.address} will be destroyed",
                        "Declare it without the guard. Where it exists already, import it:"
                        " `tfk8s-doctor fix --live` writes the block.",
                        cause=f"{lookup.node} {found.resource.node}",
                    )
                    break


def _would_find(survey: Survey, lookup: Instance, found: KubeObject) -> bool:
    provider, plan = survey.plan.provider_of(lookup), survey.plan
    if found.gvk is None or provider is None:
        return False
    if (
        plan.cluster_of(provider) is not plan.cluster_of(found.provider)
        and provider in plan.providers
    ):
        return False
    if lookup.type == "kubernetes_all_namespaces":
        return found.gvk == NAMESPACE
    if typed := typed_kind(lookup.type):
        same_kind = typed.gvk.kind == found.gvk.kind
    else:
        same_kind = lookup.argument("kind") == String(found.gvk.kind)
    pairs = [
        (lookup.argument("metadata", "name"), found.meaning.name),
        (lookup.argument("metadata", "namespace"), found.meaning.namespace),
        (lookup.argument("namespace"), found.meaning.namespace),
    ]
    differs = any(isinstance(a, String) and isinstance(b, String) and a != b for a, b in pairs)
    return same_kind and not differs


RULE = Rule(ID, "An object guarded by a look-up of itself is destroyed by the next plan", check)
