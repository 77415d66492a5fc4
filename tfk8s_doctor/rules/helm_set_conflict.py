"""A `set` entry goes below a key that already holds a value of another shape."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import shown
from tfk8s_doctor.inventory.releases.values import SET_ARGUMENTS, entries_of
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import releases_to_apply, runs_provider_3
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-set-conflict"
_ADVICE = "Take that key out of `values` or the earlier entry, or give both the same shape."


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases_to_apply(inventory):
        from tfk8s_doctor.kube.charts.values import blocked_entry

        resource, is_3 = obj.resource, runs_provider_3(obj)
        # The entries of set_wo are parsed apart from the others.
        names = [name for name in SET_ARGUMENTS if name != "set_wo"]
        sets = [(n, one) for n in names for one in entries_of(resource.eventual_argument, n)]
        entries = [entry for _, entry in sets]
        if not (blocked := blocked_entry(resource.eventual_argument("values"), entries)):
            continue
        argument, entry = sets[blocked.position]
        finding = Finding(
            rule=ID,
            severity="error",
            phase="apply",
            address=obj.address,
            message=f"{shown(entry.name)} goes below a key that is already set, and not to"
            f" a {blocked.wanted}.",
            primary=Label(resource.span_of(argument), "is applied on top of that value"),
            terraform_says="Plugin did not respond" if is_3 else "unable to parse key",
            advice=_ADVICE,
            cause=f"{resource.node} {blocked.position}",
        )
        doubts = empty_defaults(resource, "values", *names)
        if blocked.by_entry and not is_3:
            doubts.append("provider 2 applies the entries in an order of its own")
        yield finding.doubted(*resource.conditions, *doubts)


RULE = Rule(
    id=ID,
    summary="A `set` entry goes below a key that holds a value of another shape",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "a name in `set` goes below a key that is no map",
            "unable to parse key: interface conversion",
            overrules=True,
            cure=_ADVICE,
        ),
        Symptom(
            "apply",
            "a name in `set` goes below a key that is no map",
            "Plugin did not respond ... ApplyResourceChange",
            "The terraform-provider-helm ... plugin crashed",
            if_so=_ADVICE,
        ),
    ),
)
