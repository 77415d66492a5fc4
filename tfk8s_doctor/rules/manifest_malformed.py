"""A manifest, or the `for_each` that makes manifests, has a shape that Terraform refuses."""

from collections.abc import Iterator

from tfk8s_doctor.hcl.syntax import Attribute
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.scope import ModuleInstance
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged
from tfk8s_doctor.rules.shared.contents import content_findings

ID = "manifest-malformed"
_KEYED = """\
for_each = {
  for d in DOCUMENTS :
  "${d.kind}/${try(d.metadata.namespace, "")}/${d.metadata.name}" => d
}"""


def check(survey: Survey) -> Iterator[Finding]:
    yield from content_findings(survey, ID)
    for scope, address, _, expansion in survey.plan.repeated:
        if expansion.fault in (None, "unknown") or expansion.argument is None:
            continue
        if expansion.fault == "sensitive" and _is_relayed(scope, expansion.argument):
            continue
        if expansion.fault == "sensitive":
            message = "for_each is given a sensitive value, whose keys would show in addresses."
            says = "Sensitive values ... cannot be used as for_each arguments"
            advice = "If the keys are no secret, go over nonsensitive(toset(keys(...))) instead."
        else:
            message = f"for_each is given a {expansion.fault}, and takes only a map or a set."
            says = "must be a map, or set of strings"
            advice = "Key each item by what names it, or wrap a list of strings in toset()."
        documents = "manifest" in scope.block(address.steps[-1].name).body.attributes
        finding = Finding(
            ID,
            "error",
            "plan",
            str(address),
            message,
            Label(expansion.argument.span, "this value"),
            terraform_says=f"Invalid for_each argument: {says}",
            advice=advice,
            replacement=_KEYED if documents and expansion.fault != "sensitive" else None,
            cause=str(expansion.argument.span),
        )
        yield hedged(finding, scope.conditions)


def _is_relayed(scope: ModuleInstance, argument: Attribute) -> bool:
    """`terraform_data.output` drops the mark. We keep it, so that the value is never printed."""
    graph = scope.plan.graph
    behind = graph.closure(graph.referred_to(scope.node, argument.expression))
    return any(graph.nodes[name].name.startswith("terraform_data.") for name in behind)


RULE = Rule(ID, "A manifest or its for_each has a shape that Terraform refuses", check)
