"""Several YAML documents go where only one is read."""

from collections.abc import Iterator

from tfk8s_doctor.config.module import Module
from tfk8s_doctor.hcl.syntax import Block, Call
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.edits import Edit, Kept, SeparatorEdit
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import allows_from
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import with_argument
from tfk8s_doctor.rules.shared.failed_expressions import FailedExpression, failed_expressions
from tfk8s_doctor.rules.symptom import Symptom

ID = "multi-document-yaml"
_KEYED = """) :
  "${d.kind}/${try(d.metadata.namespace, "")}/${d.metadata.name}" => d
}
manifest = each.value"""
_DECODE_ALL = "for_each = {\n  for d in provider::kubernetes::manifest_decode_multi("
_DOCUMENTS = 'data "kubectl_file_documents" "{}" {{\n  content = '
_EACH_TEXT = "for_each  = data.kubectl_file_documents.{}.manifests\nyaml_body = each.value"
_SOURCE = '{ source = "hashicorp/kubernetes" }'
_REQUIRED = f"required_providers {{\n    kubernetes = {_SOURCE}\n  }}\n"
_FUNCTIONS_IN_TERRAFORM, _FUNCTIONS_IN_PROVIDER = (1, 8, 0), (2, 28, 0)


def check(inventory: Inventory) -> Iterator[Finding]:
    for failed in failed_expressions(inventory):
        if failed.error.kind == "multi-document":
            empty = failed.error.source if failed.error.is_one_document else None
            edits = () if failed.error.is_one_document else _each_document(inventory, failed)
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
                replacement=None if edits or empty else f"{_DECODE_ALL}TEXT{_KEYED}",
                edits=edits,
                value_edit=empty and SeparatorEdit(("manifest",), empty),
                adds_keys=bool(edits),
                cause=f"{failed.span} {failed.error.source}",
            )
            yield finding.doubted(*failed.conditions)
    for obj in inventory.declared:
        if dropped := obj.config.extra_documents:
            edits = _each_text(inventory, obj)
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
                replacement=None if edits else "{}TEXT\n}}\n\n{}".format(*_kubectl_texts("all")),
                edits=edits,
                adds_keys=True,
                cause=obj.resource.node,
            )


def _each_document(inventory: Inventory, failed: FailedExpression) -> tuple[Edit, ...]:
    """Nothing, unless the manifest is the very call that fails."""
    obj = next((one for one in inventory.manifests if one.address == failed.address), None)
    if obj is None or not _can_repeat(inventory, obj) or not _has_functions(inventory, obj):
        return ()
    manifest = obj.resource.block.body.attributes["manifest"]
    if not isinstance(call := manifest.expression, Call) or call.span != failed.span:
        return ()
    each = Edit(manifest.span, (_DECODE_ALL, Kept(call.arguments[0].span, "TEXT"), _KEYED))
    module = inventory.plan.graph.nodes[obj.resource.node].owner.module
    if "kubernetes" in module.requirements:
        return (each,)
    required = _requiring(module)
    return (*required, each) if required else ()


def _can_repeat(inventory: Inventory, obj: KubeObject) -> bool:
    """A reference to the one instance, or an import into it, would lose its meaning."""
    graph, block, node = inventory.plan.graph, obj.resource.block, obj.resource.node
    if block.span.path.endswith(".json") or block.body.attributes.keys() & {"count", "for_each"}:
        return False
    if any(one.module.imports for one in inventory.plan.root.tree.walk()):
        return False
    edges = (graph.edges(name).get(node) for name in graph.nodes)
    return not any(edge and edge.kind == "reference" for edge in edges)


def _has_functions(inventory: Inventory, obj: KubeObject) -> bool:
    modules = (node.module for node in inventory.plan.root.tree.walk())
    constraint = ",".join(text for module in modules for text in module.required_versions)
    in_terraform = allows_from(constraint, _FUNCTIONS_IN_TERRAFORM)
    return in_terraform and obj.provider.at_least(_FUNCTIONS_IN_PROVIDER)


def _requiring(module: Module) -> tuple[Edit, ...]:
    """A provider's functions need its entry. The place is the same for every finding."""
    blocks = [block for file in module.files for block in file.body.blocks]
    settings = [block for block in blocks if block.type == "terraform"]
    for listed in (one for block in settings for one in block.body.blocks_of("required_providers")):
        return with_argument(listed, "kubernetes", _SOURCE)
    return (Edit(_above([*settings, *blocks][0]), (f"terraform {{\n  {_REQUIRED}}}\n\n",)),)


def _above(block: Block) -> Span:
    return block.span._replace(end_line=block.span.line, end_column=block.span.column)


def _kubectl_texts(name: str) -> tuple[str, str]:
    return _DOCUMENTS.format(name), _EACH_TEXT.format(name)


def _each_text(inventory: Inventory, obj: KubeObject) -> tuple[Edit, ...]:
    block = obj.resource.block
    if not _can_repeat(inventory, obj):
        return ()
    body, (source, each) = block.body.attributes["yaml_body"], _kubectl_texts(block.labels[1])
    text = (source, Kept(body.expression.span, "TEXT"), "\n}\n\n")
    return Edit(_above(block), text), Edit(body.span, (each,))


RULE = Rule(
    id=ID,
    summary="Several YAML documents go where only one is read",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the YAML holds several documents, or ends with `---`",
            'Call to function "yamldecode" failed ... unexpected extra content after value',
            cure="Delete a trailing `---`, or make one instance for each document.",
        ),
        Symptom(
            None, "`kubectl_manifest` reads one document", "only the first object of a file appears"
        ),
    ),
)
