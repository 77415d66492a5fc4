"""Each of some roots needs what another has yet to apply, so none can go first."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.needs import Need
from tfk8s_doctor.rules.rule import GVK_ERROR, Rule
from tfk8s_doctor.rules.symptom import NO_SUCH_KIND, NO_SUCH_NAMESPACE, Symptom

ID = "roots-need-each-other"
_SAYS = {
    "crd": GVK_ERROR,
    "namespace": "namespaces not found",
    "object": "does not exist",
    "outputs": "Unable to find remote state",
}


def check(inventory: Inventory) -> Iterator[Finding]:
    """No root can tell alone. The engine calls `on_a_loop`, and keeps those that are on one."""
    yield from ()


def on_a_loop(need: Need) -> Finding:
    source = (Label(need.source_span, f"in the root {need.root}"),) if need.source_span else ()
    return Finding(
        rule=ID,
        severity="error",
        phase="plan" if need.at_plan else "apply",
        address=need.address,
        message=f"This needs {need.subject} from the root {need.root}, which in turn cannot be"
        " applied before this root.",
        primary=Label(need.span, f"needs {need.subject}"),
        related=source,
        terraform_says=_SAYS[need.kind] if need.at_plan or need.kind != "crd" else "",
        advice="`tfk8s-doctor fix` on the folder above the roots gives the applies with -target."
        " To fix it permanently, move what they need of each other to a root of its own.",
        cause=need.root,
        first_apply_only=True,
    ).doubted(*need.doubts)


RULE = Rule(
    id=ID,
    summary="Roots need each other's CRDs, namespaces or outputs, so none can be applied first",
    check=check,
    needs="cluster",
    symptoms=(
        Symptom(
            "plan",
            "roots wait for each other, whichever goes first",
            *NO_SUCH_KIND,
            NO_SUCH_NAMESPACE,
            "Unable to find remote state",
            if_so="Move what they need of each other to a root before both.",
            is_general=True,
        ),
    ),
)
