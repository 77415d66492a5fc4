"""A block has an argument that its provider lacks, or lacks one that its provider requires."""

from collections.abc import Iterator
from functools import cache

from tfk8s_doctor.config.module import Module, nested_type
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.providers.arguments import SOURCES, Member, Selection, selected
from tfk8s_doctor.model.address import parse_address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.provider_configs import provider_config_of, selection_of
from tfk8s_doctor.rules.provider_syntax_mismatch import CHANGED_IN_HELM_3
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.blocks import own_blocks
from tfk8s_doctor.rules.symptom import Symptom

ID = "provider-argument-invalid"
_TERRAFORMS_OWN = "count for_each provider depends_on lifecycle provisioner connection _".split()
_NO_MEMBER = Member()
_CORRECT = "Correct the block; the provider's documentation lists its arguments."


class _Fault(NamedTuple):
    span: Span
    message: str
    terraform_says: str
    advice: str
    doubts: tuple[str, ...] = ()


def check(inventory: Inventory) -> Iterator[Finding]:
    root, seen = inventory.plan.root, set()
    selections = {}
    for node, owner, block in own_blocks(inventory):
        source = provider_config_of(owner, block).source
        # JSON does not tell a block from an argument.
        if source not in SOURCES or block.header in seen or block.header.path.endswith(".json"):
            continue
        seen.add(block.header)
        if source not in selections:
            selections[source] = selected(source, selection_of(root, source))
        own, chosen = node.removeprefix(owner.prefix), selections[source]
        for fault in owner.module.once(_of_resource, own, chosen) if chosen else ():
            yield Finding(
                rule=ID,
                severity="error",
                phase="plan",
                address=parse_address(node),
                message=fault.message,
                primary=Label(fault.span, f"does not fit the schema of {source}"),
                terraform_says=fault.terraform_says,
                advice=fault.advice,
                cause=f"{fault.span} {fault.message}",
            ).doubted(*fault.doubts)


def _of_resource(module: Module, resource: str, selection: Selection) -> list[_Fault]:
    block = module.resources[resource]
    name = ("data." if block.type == "data" else "") + block.labels[0]
    member = selection.members().get(name, _NO_MEMBER)
    if bits := member.as_block & selection.bits:
        skipped = (*_TERRAFORMS_OWN, *(CHANGED_IN_HELM_3 if "helm" in selection.source else ()))
        narrowed = selection if bits == selection.bits else selection._replace(bits=bits)
        return list(_of_block(block, name, member, narrowed, skipped))
    says = "Invalid data source" if block.type == "data" else "Invalid resource type"
    return [_lacking(block.header, "The provider", name, says, _NO_MEMBER, selection)]


def _of_block(
    block: Block, title: str, member: Member, selection: Selection, skipped: tuple[str, ...] = ()
) -> Iterator[_Fault]:
    members, body, bits = selection.members(member.inner), block.body, selection.bits
    faults = [
        _lacking(attribute.span, title, name, "Unsupported argument", member, selection)
        for name, attribute in body.attributes.items()
        if name not in skipped and not members.get(name, _NO_MEMBER).as_argument & bits
    ]
    nested = [(nested_type(one), one) for one in body.blocks if nested_type(one) not in skipped]
    faults += (
        _lacking(one.header, title, name, "Unsupported block type", member, selection)
        for name, one in nested
        if not members.get(name, _NO_MEMBER).as_block & bits
    )
    yield from faults
    # What is misspelt explains what is missing.
    written = {*body.attributes, *map(nested_type, body.blocks)}
    for name in () if faults else _required(selection, member.inner):
        if name not in written:
            yield _missing(block, title, name, is_block=bool(members[name].as_block & bits))
    for name, one in nested:
        inner = members.get(name, _NO_MEMBER)
        if not inner.as_block & bits:
            continue
        narrowed = selection._replace(bits=inner.as_block & bits)
        if one.type != "dynamic":
            yield from _of_block(one, name, inner, narrowed)
            continue
        for content in one.body.blocks_of("content"):
            for fault in _of_block(content, name, inner, narrowed):
                yield fault._replace(doubts=(*fault.doubts, "the dynamic block may be empty"))


@cache
def _required(selection: Selection, block: int) -> list[str]:
    members, bits = selection.members(block), selection.bits
    return [name for name in members if members[name].required & bits == bits]


def _missing(block: Block, title: str, name: str, *, is_block: bool) -> _Fault:
    if is_block:
        message, says = f"{title} needs a {name} block.", f"Insufficient {name} blocks"
    else:
        message, says = f"{title} needs the argument {name}.", "Missing required argument"
    return _Fault(block.header, message, says, "Add it.")


def _lacking(
    span: Span, title: str, name: str, says: str, parent: Member, selection: Selection
) -> _Fault:
    members = selection.members(parent.inner)
    member = members.get(name, _NO_MEMBER)
    if member.as_block & selection.bits:
        return _Fault(span, f"In {title}, {name} is a block.", says, f"Write {name} {{ ... }}.")
    if member.as_argument & selection.bits:
        return _Fault(span, f"In {title}, {name} is an argument.", says, f"Write {name} = ...")
    if bits := member.as_argument | member.as_block:
        message = f"{title} has no {name} in the provider's version that is selected."
        if bits & -bits > selection.bits:
            return _Fault(
                span, message, says, f"Upgrade it: {selection.first_release(bits)} has that."
            )
        return _Fault(span, message, says, "Delete it: only older versions have it.")
    present = [n for n, one in members.items() if (one.as_argument | one.as_block) & selection.bits]
    meant = near_name(name, present)
    is_open = selection.may_be_newer and meant is None
    doubts = ("a newer version of the provider may have it",) if is_open else ()
    advice = f"Did you mean {meant}?" if meant else _CORRECT
    return _Fault(span, f"{title} has no {name}.", says, advice, doubts)


RULE = Rule(
    id=ID,
    summary="A block has an argument that the provider lacks, or lacks one that it requires",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the block lacks something that the provider requires",
            "Insufficient ... blocks ... required",
            cure="Add what the error names.",
        ),
        Symptom(
            "plan",
            "the block does not fit the selected version of the provider",
            "Missing required argument",
            "Unsupported argument",
            "Unsupported block type",
            "Invalid resource type",
            "Invalid data source",
            if_so=_CORRECT,
            is_general=True,
        ),
    ),
)
