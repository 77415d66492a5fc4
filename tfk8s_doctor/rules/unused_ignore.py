"""An ignore comment hides nothing. It is judged last, once all the other rules have run."""

from collections.abc import Collection, Iterator
from pathlib import Path

from tfk8s_doctor.config.ignores import Ignore
from tfk8s_doctor.config.settings_toml import suggestion
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.unchecked import unchecked

ID = "unused-ignore"


def mistaken(ignores: list[Ignore], rule_ids: Collection[str]) -> Iterator[Finding]:
    """The ignores that can hide nothing, in any root and any world."""
    for ignore in ignores:
        if not ignore.rule:
            advice = "Write `tfk8s-doctor:ignore RULE reason`."
            yield _finding(ignore, "This ignore comment names no rule.", advice)
        elif ignore.rule not in rule_ids:
            advice = suggestion(ignore.rule, rule_ids)
            yield _finding(ignore, f'There is no rule "{ignore.rule}" to ignore.', advice)
        elif ignore.block is None:
            advice = "Put it inside the block, or right above it with no empty line between."
            yield _finding(ignore, "This ignore comment belongs to no block.", advice)


def stale(ignore: Ignore) -> Finding:
    message = f"There is no {ignore.rule} finding here to ignore, even on a first apply."
    return _finding(ignore, message, "Remove it, or move it to the block that the finding names.")


def can_be_judged(ignore: Ignore, rule: Rule, inventory: Inventory) -> bool:
    """False where a fuller view, or other variables, might yet give it something to hide."""
    plan = inventory.plan
    if ignore.rule == ID or not (plan.root.is_root and plan.root.fully_read):
        return False
    if plan.world.destroying or "apply" not in rule.runs:
        return False
    if rule.needs == "state" and (not plan.world.state or plan.world.previous):
        return False

    def concerned(address: str) -> bool:
        return not ignore.nodes or ignore.holds(address)

    # A missing CRD is no gap: whether this root installs one is all that the files decide.
    gaps = (item for item in unchecked(inventory) if not (item.wanted_kind or item.lacks_schema))
    if any(concerned(item.address) for item in gaps if not item.partial):
        return False
    blocks = plan.graph.nodes.items()
    resources = (name for name, node in blocks if node.kind == "resource" and ignore.holds(name))
    if ignore.nodes and not any(map(plan.instances_of, resources)):
        return False  # it is switched off, with these variables
    objects = (obj for obj in inventory.declared if concerned(str(obj.address)))
    return all(_is_in_view(obj, rule, inventory) for obj in objects)


def _is_in_view(obj: KubeObject, rule: Rule, inventory: Inventory) -> bool:
    if rule.needs == "dry-run":
        return obj.provider.view.admission.sends
    if rule.needs == "cluster":
        return bool(obj.provider.view.identity)
    status = inventory.kinds.status(obj) if rule.needs == "schema" else None
    if status is None or not status.custom:
        return True
    return bool(status.schema and not (status.guesses or status.schema.lacks_rules))


def _finding(ignore: Ignore, message: str, advice: str) -> Finding:
    block = ignore.block
    words = (*block.labels,) if block and block.type == "resource" else ()
    words = words or ((block.type, *block.labels) if block else (Path(ignore.span.path).name,))
    label = Label(ignore.span, "hides nothing")
    cause = f"{ignore.span.line}:{ignore.span.column} {Path(ignore.span.path).name} {message}"
    return Finding(
        rule=ID,
        severity="warning",
        phase="plan",
        address=Address().child(".".join(words)),
        message=message,
        primary=label,
        advice=advice,
        cause=cause,
    )


RULE = Rule(
    id=ID, summary="An ignore comment hides nothing, or names no known rule", check=lambda _: ()
)
