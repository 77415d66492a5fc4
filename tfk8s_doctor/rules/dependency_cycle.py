"""A Kubernetes or Helm block waits for itself, by way of others."""

from collections.abc import Iterator
from itertools import pairwise

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.cycles import cycles_of
from tfk8s_doctor.rules.symptom import Symptom

ID = "dependency-cycle"
_ADVICE = (
    "Break the loop: delete a depends_on, or take a name from a local in place of the resource"
    " that has it."
)
_MOST_LABELS = 8


def check(inventory: Inventory) -> Iterator[Finding]:
    graph = inventory.plan.graph
    for cycle in cycles_of(inventory):
        links = [(target, graph.edges(name)[target]) for name, target in pairwise(cycle)]
        labels = [
            Label(edge.span, f"{'waits for' if edge.kind == 'depends_on' else 'uses'} {target}")
            for target, edge in links
            if edge.span
        ]
        others = [name for name in cycle[1:-1] if graph.nodes[name].kind != "call"]
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=parse_address(cycle[0]),
            message=f"{cycle[0]} needs itself, by way of {listed(others)}.",
            primary=Label(graph.nodes[cycle[0]].span, "is on a loop"),
            related=tuple(labels[:_MOST_LABELS]),
            terraform_says="Cycle",
            advice=_ADVICE,
            cause=" ".join(sorted(set(cycle))),
        )
        yield finding.doubted(
            *(
                f"Terraform may wait for only a part of {target}"
                for target, edge in links
                if edge.kind == "reference" and graph.nodes[target].kind == "module"
            )
        )


RULE = Rule(
    id=ID,
    summary="A Kubernetes or Helm block depends on itself",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "blocks wait for each other",
            "Cycle: ... kubernetes_",
            "Cycle: ... helm_",
            "Cycle: ... kubectl_",
            if_so=_ADVICE,
        ),
    ),
)
