"""Several YAML documents go where only one is read."""

from collections.abc import Iterator

from tfk8s_doctor.hcl.syntax import Block, Call
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.failed_expressions import FailedExpression, failed_expressions

ID = "multi-document-yaml"
_KEYED = """) :
  "${d.kind}/${try(d.metadata.namespace, "")}/${d.metadata.name}" => d
}
manifest = each.value"""
_DECODE_ALL = "for_each = {\n  for d in provider::kubernetes::manifest_decode_multi("
_DOCUMENTS = 'data "kubectl_file_documents" "all" {\n  content = '
_EACH_TEXT = "for_each  = data.kubectl_file_documents.all.manifests\nyaml_body = each.value"


def check(inventory: Inventory) -> Iterator[Finding]:
    for failed in failed_expressions(inventory):
        if failed.error.kind == "multi-document":
            edits = _each_document(inventory, failed)
            finding = Finding(
                rule=ID,
                severity="error",
                phase="plan",
                address=failed.address,
                message="This YAML holds more than one document, and only one can be decoded here.",
                primary=Label(failed.span, "decoded here"),
                related=failed.related,
                terraform_says='Call to function "yamldecode" failed:'
                " unexpected extra content after value",
                advice="Delete a trailing `---`, or make one instance for each document.",
                replacement=None if edits else f"{_DECODE_ALL}TEXT{_KEYED}",
                edits=edits,
                cause=f"{failed.span} {failed.error.source}",
            )
            yield finding.doubted(*failed.conditions)
    for obj in inventory.declared:
        if dropped := obj.config.extra_documents:
            count = "the other one" if len(dropped) == 1 else f"the other {len(dropped)}"
            yield Finding(
                rule=ID,
                severity="warning",
                phase="apply",
                address=obj.address,
                message=f"kubectl_manifest applies the first document and silently drops {count}.",
                primary=Label(obj.resource.span_of("yaml_body"), "holds several documents"),
                related=tuple(
                    Label(item.span, "never applied") for item in dropped[:2] if item.span
                ),
                advice="Make one instance for each document.",
                edits=_each_text(obj.resource.block),
                cause=obj.resource.node,
            )


def _each_document(inventory: Inventory, failed: FailedExpression) -> tuple[Edit, ...]:
    """Nothing, unless the manifest is the very call that fails."""
    node = inventory.plan.graph.nodes[failed.address.node]
    block = node.owner.module.resources.get(node.name) if node.kind == "resource" else None
    manifest = block.body.attributes.get("manifest") if block else None
    call = manifest.expression if manifest else None
    if manifest is None or not isinstance(call, Call) or call.span != failed.span:
        return ()
    return (Edit(manifest.span, (_DECODE_ALL, Kept(call.arguments[0].span, "TEXT"), _KEYED)),)


def _each_text(block: Block) -> tuple[Edit, ...]:
    body, start = block.body.attributes["yaml_body"], block.span
    above = start._replace(end_line=start.line, end_column=start.column)
    source = (_DOCUMENTS, Kept(body.expression.span, "TEXT"), "\n}\n\n")
    return Edit(above, source), Edit(body.span, (_EACH_TEXT,))


RULE = Rule(
    id=ID,
    summary="Several YAML documents go where only one is read",
    check=check,
)
