"""Several YAML documents go where only one is read."""

from collections.abc import Iterator

from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.survey import Survey
from tfk8s_doctor.rules.rule import Rule, hedged
from tfk8s_doctor.rules.shared.failed_expressions import failed_expressions

ID = "multi-document-yaml"
_EACH_DOCUMENT = """\
for_each = {
  for d in provider::kubernetes::manifest_decode_multi(TEXT) :
  "${d.kind}/${try(d.metadata.namespace, "")}/${d.metadata.name}" => d
}
manifest = each.value"""
_EACH_TEXT = """\
data "kubectl_file_documents" "all" {
  content = TEXT
}

for_each  = data.kubectl_file_documents.all.manifests
yaml_body = each.value"""


def check(survey: Survey) -> Iterator[Finding]:
    for failed in failed_expressions(survey.plan):
        if failed.error.kind == "multi-document":
            finding = Finding(
                ID,
                "error",
                "plan",
                failed.address,
                "This YAML holds more than one document, and only one can be decoded here.",
                Label(failed.span, "decoded here"),
                failed.related,
                'Call to function "yamldecode" failed: unexpected extra content after value',
                "Delete a trailing `---`, or make one instance for each document.",
                _EACH_DOCUMENT,
                cause=f"{failed.span} {failed.error.source}",
            )
            yield hedged(finding, failed.conditions)
    for found in survey.plan.objects:
        if dropped := found.meaning.extra_documents:
            count = "the other one" if len(dropped) == 1 else f"the other {len(dropped)}"
            yield Finding(
                ID,
                "warning",
                "apply",
                found.address,
                f"kubectl_manifest applies the first document and silently drops {count}.",
                Label(found.resource.span_of("yaml_body"), "holds several documents"),
                tuple(Label(item.span, "never applied") for item in dropped[:2] if item.span),
                advice="Make one instance for each document.",
                replacement=_EACH_TEXT,
                cause=found.resource.node,
            )


RULE = Rule(ID, "Several YAML documents go where only one is read", check)
