"""Which type follows a deprecated one, and whether a block can take it as it stands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from tfk8s_doctor.config.module import nested_type
from tfk8s_doctor.hcl.syntax import Block, Body
from tfk8s_doctor.kube.providers.arguments import Selection, selected
from tfk8s_doctor.kube.providers.typed import TYPED_KINDS
from tfk8s_doctor.model.words import listed

KUBERNETES = "hashicorp/kubernetes"


class CannotMigrateError(Exception):
    """Its text is the reason, for the user."""


@cache
def successor_of(name: str) -> str | None:
    """For `kubernetes_secret.tls` or `data.kubernetes_secret.tls`: the type alone."""
    key = name.rpartition(".")[0]
    old = key.removeprefix("data.")
    if not old.startswith("kubernetes_"):
        return None
    if (kind := TYPED_KINDS.get(old)) and kind.replacement:
        return kind.replacement
    new = f"{old.replace('daemonset', 'daemon_set')}_v1"
    releases = selected(KUBERNETES, "")
    return new if releases and key.replace(old, new) in releases.members() else None


def renamed(name: str) -> str:
    """The name, as it is referred to, with the new type."""
    return f"{'data.' * name.startswith('data.')}{successor_of(name)}.{name.rpartition('.')[2]}"


def require_same_schema(name: str, block: Block, constraint: str) -> None:
    """`constraint` selects the provider's version."""
    old, key = block.labels[0], renamed(name).rpartition(".")[0]
    new, releases = key.removeprefix("data."), selected(KUBERNETES, constraint)
    if releases is None or not releases.bits & releases.members()[key].as_block:
        raise CannotMigrateError(f"the selected version of the provider has no {new}")
    if old in TYPED_KINDS and TYPED_KINDS[old].replacement:
        was, now = (TYPED_KINDS[one].gvk.api_version for one in (old, new))
        raise CannotMigrateError(f"{new} has another schema: that of {now}, and not of {was}")
    before = releases.members()[key.replace(new, old)].inner
    if lacking := list(_lacking(releases, block.body, before, releases.members()[key].inner)):
        raise CannotMigrateError(f"{new} has another schema, without {listed(lacking)}")


def _lacking(releases: Selection, body: Body, old: int, new: int) -> Iterator[str]:
    """What the body uses of the old schema, and the new one does not have."""
    was, now = releases.members(old), releases.members(new)
    used = [*body.attributes, *map(nested_type, body.blocks)]
    yield from (name for name in dict.fromkeys(used) if name in was and name not in now)
    for block in body.blocks:
        name = nested_type(block)
        if name in was and name in now and was[name].inner != now[name].inner:
            for one in block.body.blocks_of("content") if block.type == "dynamic" else [block]:
                inner = _lacking(releases, one.body, was[name].inner, now[name].inner)
                yield from (f"{name}.{path}" for path in inner)
