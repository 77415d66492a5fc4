"""The files use syntax that the selected major version of a provider does not have."""

from collections.abc import Iterator

from tfk8s_doctor.config.module import is_literally, nested_type
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Body
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.releases.values import SET_ARGUMENTS
from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import Version, allows_from, lowest_allowed
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.provider_configs import ProviderConfig, provider_config_of, selection_of
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.block_edits import as_list, as_object
from tfk8s_doctor.rules.shared.charts import is_editable
from tfk8s_doctor.rules.shared.uses import reads_of
from tfk8s_doctor.rules.symptom import Symptom

ID = "provider-syntax-mismatch"
_HELM, _KUBERNETES = "hashicorp/helm", "hashicorp/kubernetes"
# The blocks of Helm provider 2 that became lists in 3, with their new names, and objects.
_LISTS = {"registry": "registries", **{name: name for name in SET_ARGUMENTS}}
_OBJECTS = ("kubernetes", "experiments", "postrender")
CHANGED_IN_HELM_3 = (*_LISTS, *_OBJECTS)


class _Mismatch(NamedTuple):
    changed_in: Version
    is_old: bool  # False for the newer syntax
    span: Span
    what: str  # completes "Provider N ..."
    terraform_says: str
    advice: str
    edits: tuple[Edit, ...] = ()


def check(inventory: Inventory) -> Iterator[Finding]:
    root = inventory.plan.root
    selections: dict[str, str] = {}
    for config, address, mismatch in _mismatches(inventory):
        if config.source not in selections:
            selections[config.source] = selection_of(root, config.source)
        selection = selections[config.source]
        if allows_from(selection, mismatch.changed_in) != mismatch.is_old:
            continue
        name, major = config.source, mismatch.changed_in[0]
        version = f"{major} and later" if mismatch.is_old else f"before {major}"
        advice, doubts, cause = mismatch.advice, [], f"{mismatch.span}"
        if mismatch.is_old and lowest_allowed(selection) < mismatch.changed_in:
            if root.may_be_library or not root.fully_read or _calls_unread(root.tree):
                continue  # what we do not see may hold the version back
            doubts = [f"nothing pins {name}, so only a new `init` takes that version"]
            advice, cause = f'{advice} Or pin the provider with version = "< {major}.0".', name
        finding = Finding(
            rule=ID,
            severity="error",
            phase="plan",
            address=address,
            message=f"{name} {version} {mismatch.what}.",
            primary=Label(mismatch.span, "is not in the version that is selected"),
            terraform_says=mismatch.terraform_says,
            advice=advice,
            edits=mismatch.edits if is_editable(mismatch.span) and not doubts else (),
            cause=cause,
        )
        yield finding.doubted(*doubts)


def _calls_unread(tree: ModuleNode) -> bool:
    return any(node.unread for node in tree.walk())


def _mismatches(inventory: Inventory) -> Iterator[tuple[ProviderConfig, Address, _Mismatch]]:
    """Terraform validates a block that has no instances too, but no provider that nothing uses."""
    seen: set[Span] = set()
    for name, node in inventory.plan.graph.nodes.items():
        if node.kind not in ("resource", "data") or node.span in seen:
            continue
        block = node.owner.module.resources[node.name]
        if not block.labels[0].startswith(("helm_", "kubernetes_")):
            continue
        config = provider_config_of(node.owner, block)
        found: list[_Mismatch] = []
        if config.block and config.block.header not in seen:
            seen.add(config.block.header)
            found += _of_provider(config.source, config.block.body)
        if config.source == _HELM:
            seen.add(node.span)
            found += _of_blocks(block.body)
        if config.source == _HELM and node.kind == "resource":
            found += _of_metadata(node.owner, node.name)
        for mismatch in found:
            yield config, parse_address(name), mismatch


def _of_provider(source: str, body: Body) -> Iterator[_Mismatch]:
    if source == _HELM:
        yield from _of_blocks(body)
        inner = body.blocks_of("kubernetes")
        body = inner[0].body if inner else Body({}, ())
    if source in (_HELM, _KUBERNETES) and (setting := body.attributes.get("load_config_file")):
        is_off = is_literally(setting.expression, False) and "config_path" not in body.attributes
        yield _Mismatch(
            (2, 0, 0),
            True,
            setting.span,
            "has no load_config_file",
            'Unsupported argument: An argument named "load_config_file" is not expected here',
            "Delete it. A kubeconfig is read only where config_path names one.",
            (Edit(setting.span, ()),) if is_off else (),
        )


def _of_blocks(body: Body) -> Iterator[_Mismatch]:
    groups: dict[str, list[Block]] = {}
    for block in body.blocks:
        if nested_type(block) in (*_LISTS, *_OBJECTS):
            groups.setdefault(nested_type(block), []).append(block)
    if groups:
        edits = [
            as_list(_LISTS[name], blocks) if name in _LISTS else as_object(blocks)
            for name, blocks in groups.items()
        ]
        yield _Mismatch(
            (3, 0, 0),
            True,
            next(iter(groups.values()))[0].header,
            f"has no {listed(list(groups))} blocks",
            "Unsupported block type",
            "Write them as arguments.",
            tuple(edit for one in edits for edit in one) if all(edits) else (),
        )
    newer = (*_LISTS.values(), *_OBJECTS)
    if written := [body.attributes[name] for name in body.attributes if name in newer]:
        what = f"has {listed([attribute.name for attribute in written])} only as blocks"
        advice = "Write blocks, or allow version 3 of the provider."
        yield _Mismatch((3, 0, 0), False, written[0].span, what, "Unsupported argument", advice)


def _of_metadata(module: ModuleNode, name: str) -> Iterator[_Mismatch]:
    for use in reads_of(module, name):
        if use.path[:2] == ("metadata", 0) and use.is_sure:
            whole, inner = use.spans[1], use.spans[0]
            edit = Edit(whole, (Kept(inner, f"{name}.metadata"),))
            what = "has a release's metadata as an object, and not as a list"
            yield _Mismatch((3, 0, 0), True, whole, what, "Invalid index", "Drop [0].", (edit,))


RULE = Rule(
    id=ID,
    summary="The selected major version of a provider does not have this syntax",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the syntax is another major version's",
            'Blocks of type "set" are not expected',
            'Blocks of type "kubernetes" are not expected',
            'argument named "load_config_file" is not expected',
            if_so="Rewrite the block, or pin the provider's major version that it was written for.",
        ),
        Symptom(
            "plan",
            "the syntax is another major version's",
            "Unsupported block type",
            "Unsupported argument",
            "Invalid index",
            if_so="Rewrite the block, or pin the provider's major version that it was written for.",
            is_general=True,
        ),
    ),
)
