"""Which of the things that were not checked the run would change, and how to check them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfk8s_doctor.config.downloads import FETCH_FAILED
from tfk8s_doctor.config.terragrunt import SOURCE
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.values import gaps
from tfk8s_doctor.model.findings import Unchecked
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.plan.edited import is_edited
from tfk8s_doctor.plan.instance import Instance

_KUBERNETES = lazy_pattern(r"kubernetes|kubectl|k8s|helm", re.IGNORECASE)
_GIVE_SCHEMA = "Name its CRD in the setting `schemas`, or use --snapshot or --live."
_GIVE_VALUE = "Give what is missing with --var or --var-file, or check a saved plan with --plan."
_ASK_AGAIN = "Check again once that answers."
_ASK_SERVER = "--live --dry-run asks the server."


def in_the_change(inventory: Inventory, items: Sequence[Unchecked]) -> Iterator[Unchecked]:
    if not items:
        return
    plan = inventory.plan
    resources = {str(obj.address): obj.resource for obj in inventory.declared}
    modules: dict[str, list[Instance]] = {}
    for module in plan.absent_modules():
        modules.setdefault(module.node, []).append(module)
    is_related = bool(resources or _KUBERNETES.search(plan.root.unread_source)) or any(
        map(_concerns_kubernetes, plan.root.tree.walk())
    )
    for item in items:
        if item.address in modules or item.address == SOURCE:
            cure = "See that `init` gets it." if item.reason.startswith(FETCH_FAILED) else ""
            calls = modules.get(item.address)
            changed = is_related and (any(map(is_edited, calls)) if calls else item.changed)
            unrelated = not (is_related or item.unanswered)
            yield replace(item, cure=cure, changed=changed, unrelated=unrelated)
        elif resource := resources.get(item.address):
            is_checked_in_part = item.partial or (item.is_chart and not item.unanswered)
            changed = not is_checked_in_part and is_edited(resource)
            yield replace(item, cure=item.cure or _cure(item, resource), changed=changed)
        else:
            yield item


def _concerns_kubernetes(node: ModuleNode) -> bool:
    module = node.module
    types = (block.labels[0].partition("_")[0] for block in module.resources.values())
    names = [*types, *module.providers, *module.requirements, node.source or ""]
    return any(map(_KUBERNETES.search, names))


def _cure(item: Unchecked, resource: Instance) -> str:
    if item.unanswered:
        return _ASK_AGAIN
    if item.lacks_schema:  # its reason gives the cure
        return ""
    if item.wanted_kind:
        return _GIVE_SCHEMA
    arguments = map(resource.argument, resource.argument_names)
    is_hidden = resource.conditions or gaps(*arguments)
    return _GIVE_VALUE if is_hidden else _ASK_SERVER
