"""Wording and locations for what a plan deletes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from tfk8s_doctor.analysis.losses import Cause, Loss
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.address import Address, quote
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.graph import Node
from tfk8s_doctor.plan.moves import address_in, literal_key
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.rules.shared.spans import changed_span

_WHAT_HAPPENS = {"deletes": "is destroyed", "replaces": "is replaced", "updates": "is updated"}
_TERRAFORM_SAYS = {"deletes": "will be destroyed", "replaces": "must be replaced"}
_MOST_KINDS = 6


def grouped(losses: Iterable[Loss]) -> list[list[Loss]]:
    """The kinds that one instance takes away are one matter, and each object is one of its own."""
    groups: dict[object, list[Loss]] = {}
    for loss in losses:
        key = (loss.cause.address, loss.config and id(loss), bool(loss.version), loss.doubts)
        groups.setdefault(key, []).append(loss)
    return list(groups.values())


def what_goes(losses: list[Loss]) -> str:
    """'helm_release.operator is replaced, which deletes the CRD of Pool'"""
    first = losses[0]
    names, several = listed([loss.name for loss in losses]), len(losses) > 1
    if first.config and first.config.gvk:
        kind = "namespace" if first.is_namespace else first.config.gvk.kind
        effect = f"deletes the {kind} {names}"
    elif first.version:
        effect = f"stops the cluster serving {names}"
    else:
        effect = f"deletes the CRD{'s' * several} of {names}"
    return f"{first.cause.address} {_WHAT_HAPPENS[first.cause.verb]}, which {effect}"


def terraform_says(cause: Cause) -> str:
    return f"{cause.address} {_TERRAFORM_SAYS[cause.verb]}" if cause.verb != "updates" else ""


def what_lives_there(losses: list[Loss]) -> str:
    """A sentence, if a cluster was asked."""
    provider = losses[0].cause.provider
    answers = provider.view.impact.contents if provider else {}
    found = [answers[loss.holder] for loss in losses if loss.holder and loss.holder in answers]
    counts = [f"{count.number} {count.kind}" for contents in found for count in contents.counts]
    whole = all(contents.whole for contents in found)
    if not counts:
        return " The cluster has nothing there now." if found and whole else ""
    rest = "" if whole else ", and kinds that could not be listed"
    return f" The cluster has there now: {listed(counts, _MOST_KINDS)}{rest}."


def how_to_keep(loss: Loss) -> str:
    cause = loss.cause
    if loss.version:
        return "Keep serving that version until every object has moved, in an apply of its own."
    if cause.old.applier.is_release:
        return (
            "To keep it, first apply the release with the annotation helm.sh/resource-policy: keep"
            " on that object. If only the address has changed, add a moved block."
        )
    if cause.verb == "deletes":
        return "To keep it, add a removed block with destroy = false, or a moved block."
    return (
        "To keep it, undo the change. Or declare the new object in a block of another name, and"
        " let go of this one with a removed block that has destroy = false."
    )


def removed_block(inventory: Inventory, cause: Cause) -> str | None:
    """It stands for every instance, so it fits only a block that is gone."""
    node = cause.address.node
    if (
        cause.new
        or node in inventory.plan.graph.nodes
        or _removed_at(inventory.plan, cause.address)
    ):
        return None
    return f"removed {{\n  from = {node}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}"


def cause_label(inventory: Inventory, cause: Cause) -> Label:
    if cause.new:
        text = "replaces it" if cause.verb == "replaces" else "changes it"
        return Label(changed_span(cause.new), text)
    return where_it_was(inventory.plan, cause.address, f"{cause.address} is gone")


def users_labels(users: list[KubeObject], text: str) -> tuple[Label, ...]:
    headers = dict.fromkeys(user.resource.block.header for user in users)
    return tuple(Label(header, text) for header in list(headers)[:3])


def where_it_was(plan: Plan, address: Address, text: str) -> Label:
    """Where a deleted block stood, or else the nearest place to it in today's files."""
    if span := _removed_at(plan, address):
        return Label(span, text)
    for length in range(len(address.steps), 0, -1):
        if node := plan.graph.nodes.get(Address(address.steps[:length]).node):
            block = _block_of(node)
            if length < len(address.steps):
                inner = Address(address.steps[: length + 1])
                stood = _as_it_stood(plan, inner, node.owner, text)
                return stood or Label(block.header, text)
            repeats = (block.body.attributes.get(name) for name in ("for_each", "count"))
            repeat = next(filter(None, repeats), None)
            return Label(repeat.span if repeat else block.header, text)
    if label := _as_it_stood(plan, Address(address.steps[:1]), plan.root.tree, text):
        return label
    # A state does not say in which file a block was.
    paths = [file.path for file in (*plan.root.tree.module.files, *plan.root.terragrunt_files)]
    path = next((path for path in paths if Path(path).name == "main.tf"), paths[0] if paths else "")
    return Label(Span(path), text, is_gone=True)


def _block_of(node: Node) -> Block:
    block = node.owner.call if node.kind == "module" else node.owner.module.resources[node.name]
    assert block is not None
    return block


def _as_it_stood(plan: Plan, address: Address, holder: ModuleNode, text: str) -> Label | None:
    """The header of a block in the base revision, unless its module is downloaded or another."""
    previous = plan.world.previous
    if previous is None or (node := previous.graph.nodes.get(address.node)) is None:
        return None
    block, folder = _block_of(node), holder.module.directory
    old = Path(block.header.path)
    then = os.path.relpath(old.parent, previous.root.tree.module.directory)
    now = os.path.relpath(folder, plan.root.tree.module.directory)
    if now != then or holder.downloaded:
        return None
    header = " ".join([block.type, *map(quote, block.labels)])
    span = Span(str(folder / old.name), block.header.line, 1, block.header.line, len(header) + 1)
    source = None if old.suffix == ".json" else f"{header} {{"
    return Label(span, f"{text}: it stood here", source, is_gone=True)


def _removed_at(plan: Plan, address: Address) -> Span | None:
    for module in plan.root.tree.walk():
        for block in module.module.removed:
            named = address_in(block.body.expression("from"), literal_key)
            if named and f"{address.node}.".startswith(f"{module.prefix}{named.node}."):
                return block.header
    return None
