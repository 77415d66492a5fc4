"""What the errors prove about a cluster."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects, text_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.kube.views.cluster import Absent, ExistingObject, FieldConflict
from tfk8s_doctor.kube.views.overrides import Facts
from tfk8s_doctor.lang.values import ValuePath, walk
from tfk8s_doctor.rules.symptom import NAME_IN_USE, NOTHING_READ

_KIND = re.compile(r'for kind "(\w{1,63})" in (group|version) "([a-z0-9./-]{0,253})"')
_NAMESPACE = re.compile(r'namespaces \\?"([\w-]+)\\?" not found')
_CONFLICT = re.compile(r'conflicts? with \\?"([\w.:/-]{1,128})\\?"')
_OWNER = re.compile(r'release-name" must equal "[^"]*": current value is "')


def facts_from(clues: Iterable[Clue], inventory: Inventory) -> Facts:
    facts, subjects = Facts(), Subjects(inventory)
    for clue in clues:
        objects = subjects.of(clue) if clue.facts and clue.is_ours is not False else []
        if "kind-absent" in clue.facts:
            facts.absent_kinds.update(absent_kinds(clue, objects))
        if "old-kind-absent" in clue.facts:
            facts.absent_kinds.update(_absent_old_kinds(clue, inventory))
        if "schemaless" in clue.facts:
            facts.schemaless.update(obj.gvk for obj in objects if obj.gvk)
        for name in _NAMESPACE.findall(clue.error.text) if clue.facts else ():
            facts.objects[ObjectRef(NAMESPACE, None, name)] = Absent()
        if "object-exists" in clue.facts:
            facts.objects.update(_existing(clue, objects, inventory))
        if "object-absent" in clue.facts:
            facts.objects.update(dict.fromkeys(_absent(clue, objects, inventory), Absent()))
        for obj in objects if "field-conflict" in clue.facts else ():
            if ref := inventory.ref(obj):
                paths = [path for path, _value in walk(obj.config.body)]
                facts.conflicts[ref] = tuple(_conflicts(clue.error.text, paths))
        for target in inventory.targets if "field-conflict" in clue.facts else ():
            if target.instance.address == clue.error.address and (patch := target.applying):
                keys = list(_paths(patch.manifest))
                facts.conflicts[patch.ref] = tuple(_conflicts(clue.error.text, keys))
    return facts


def absent_kinds(clue: Clue, objects: list[KubeObject]) -> Iterator[GroupVersionKind]:
    named = _KIND.findall(clue.error.text)
    yield from (GroupVersionKind.of(of, kind) for kind, part, of in named if part == "version")
    for obj in objects:
        gvk = obj.gvk
        is_the_one = not named and obj.origin.source == "block" and gvk != HELM_RELEASE
        if gvk and (is_the_one or (gvk.kind, "group", gvk.group) in named):
            yield gvk


def _absent_old_kinds(clue: Clue, inventory: Inventory) -> set[GroupVersionKind]:
    """Terraform names no address here, so only one kind may be on its way out of the state."""
    declared = {obj.address: obj.gvk for obj in inventory.manifests}
    kinds = {
        gvk
        for old in inventory.prior_objects
        if old.applier.plans_with_cluster and clue.error.address in (None, old.address)
        if (gvk := old.config.gvk) and declared.get(old.address) != gvk
    }
    return kinds if len(kinds) == 1 else set()


def _existing(
    clue: Clue, objects: list[KubeObject], inventory: Inventory
) -> Iterator[tuple[ObjectRef, ExistingObject]]:
    for obj in objects:
        ref = inventory.ref(obj)
        # Where another root creates it too, that says more, and an import would be wrong.
        if ref is None or any(not one.doubts for one in inventory.owners(obj).declared_elsewhere):
            continue
        if obj.gvk == HELM_RELEASE:
            yield from [(ref, ExistingRelease())] if clue.shows(*NAME_IN_USE) else ()
        elif obj.is_rendered:
            owner = "another Helm release" if _OWNER.search(clue.error.text) else None
            is_named = ref.name in clue.names and ref.gvk.kind in clue.error.text
            yield from [(ref, ExistingObject(owner))] if is_named else ()
        elif obj.origin.source == "block" and ref.name in clue.names:
            yield ref, ExistingObject(terminating="object is being deleted" in clue.error.text)


def _absent(clue: Clue, objects: list[KubeObject], inventory: Inventory) -> Iterator[ObjectRef]:
    error = clue.error
    for obj in objects if clue.is_placed else inventory.declared:
        ref = inventory.imported_ref(obj)
        if ref and (clue.is_placed or {ref.name, ref.gvk.kind} <= clue.names):
            yield ref
    for target in inventory.targets:
        instance = target.instance
        is_named = text_of(target.config.name) in clue.names
        # This error names only the line that uses the result, which the finding must then show.
        may_be_read = clue.shows(*NOTHING_READ) and not error.address and not target.is_patched
        if target.ref and (instance.address == error.address or is_named or may_be_read):
            yield target.ref


def _paths(data: Mapping[str, object]) -> Iterator[ValuePath]:
    for key, value in data.items():
        inner = _paths(value) if isinstance(value, Mapping) else [()]
        yield from ((key, *path) for path in inner)


def _conflicts(text: str, paths: list[ValuePath]) -> Iterator[FieldConflict]:
    """The server lists paths such as .data.mode, or .containers[name="web"].image, by manager."""
    _, *rest = _CONFLICT.split(text)
    for manager, listing in zip(rest[::2], rest[1::2], strict=True):
        listed = set(re.findall(r'\.[^\s"]+', re.sub(r"\[[^][]*+\]", "", listing)))
        for path in paths:
            if "".join(f".{step}" for step in path if isinstance(step, str)) in listed:
                # The server names a list's element by its key, so the list stands for it.
                keys = takewhile(lambda step: isinstance(step, str), path)
                yield FieldConflict(tuple(keys), manager)
