"""Whether a change touches an instance, also where we cannot see its values.

The plan claims an update only on evidence. Nor do opaque values compare across revisions.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.lang.values import Map, Opaque, Seq, Unknown, Value, gaps, origins_of
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.instance import Instance


def is_edited(instance: Instance) -> bool:
    is_module, previous = isinstance(instance, AbsentModule), instance.plan.world.previous
    if instance.is_new or (instance.pending and not is_module):
        return True
    if previous is None:
        return instance.pending is None
    if (earlier := previous.counterpart(instance)) is None:
        return is_module  # one that we could read then
    if _differs(instance, earlier, only_unseen=not is_module):
        return True
    pairs = ((source, previous.counterpart(source)) for source in _data_sources(instance))
    return any(old is not None and _differs(new, old) for new, old in pairs)


def _differs(one: Instance, other: Instance, *, only_unseen: bool = False) -> bool:
    for name in dict.fromkeys([*one.argument_names, *other.argument_names]):
        if name == "providers":  # it holds no values
            continue
        now, then = one.argument(name), other.argument(name)
        is_unseen = bool(gaps(now, then))
        if is_unseen and _text(one, name) != _text(other, name):
            return True
        if (is_unseen or not only_unseen) and _outline(now) != _outline(then):
            return True
    return False


def _outline(value: Value) -> object:
    """What we see of it, and where the rest comes from."""
    if isinstance(value, Map):
        return {key: _outline(item) for key, item in value.entries.items()}
    if isinstance(value, Seq):
        return list(map(_outline, value.items))
    if not isinstance(value, (Opaque, Unknown)):
        return value
    parts = value.parts if isinstance(value, Opaque) else ()
    return {one.subject for one in value.origins}, [part for part in parts if isinstance(part, str)]


def _text(instance: Instance, name: str) -> str:
    span = instance.span_of(name)
    with suppress(InputError, IndexError):  # Terragrunt may have generated the file
        text = instance.plan.root.reader.read_text(Path(span.path))
        lines = text.split("\n")[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column - 1]
        return "".join("".join(lines)[span.column - 1 :].split())
    return ""


def _data_sources(instance: Instance) -> Iterator[Instance]:
    """Those from which its unseen values, or its instances, come."""
    values = [instance.argument(name) for name in instance.argument_names if name != "providers"]
    values += (condition.value for condition in instance.conditions)
    subjects = [origin.subject for origin in origins_of(gaps(*values))]
    graph = instance.plan.graph
    for node in graph.upstream(instance.node) if subjects else ():
        if graph.nodes[node].kind == "data" and any(graph.nodes[node].name in s for s in subjects):
            yield from instance.plan.instances_of(node)
