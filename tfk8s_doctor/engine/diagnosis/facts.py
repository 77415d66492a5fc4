"""What the errors prove about a cluster. Only names that the files have too are ever kept."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects, text_of
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects import KubeObject
from tfk8s_doctor.kube.cluster import Absent, ExistingObject, FieldConflict
from tfk8s_doctor.kube.logged import Facts
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.lang.values import walk
from tfk8s_doctor.rules.symptom import NAME_IN_USE, NOTHING_READ

_KIND = re.compile(r'for kind "(\w+)" in (group|version) "([^"]*)"')
_NAMESPACE = re.compile(r'namespaces \\?"([\w-]+)\\?" not found')
_CONFLICT = re.compile(r'conflicts? with \\?"([\w.:/-]{1,128})\\?"')
_OWNER = re.compile(r'release-name" must equal "[^"]*": current value is "')


def facts_from(clues: Iterable[Clue], inventory: Inventory) -> Facts:
    facts, subjects = Facts(), Subjects(inventory)
    for clue in clues:
        objects = subjects.of(clue) if clue.facts and clue.is_ours is not False else []
        if "kind-absent" in clue.facts:
            facts.absent_kinds.update(_absent_kinds(clue, objects))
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
                facts.conflicts[ref] = tuple(_conflicts(clue.error.text, obj))
    return facts


def _absent_kinds(clue: Clue, objects: list[KubeObject]) -> Iterator[GroupVersionKind]:
    named = _KIND.findall(clue.error.text)
    yield from (GroupVersionKind.of(of, kind) for kind, part, of in named if part == "version")
    for obj in objects:
        gvk = obj.gvk
        is_the_one = not named and obj.origin.source == "block" and gvk != HELM_RELEASE
        if gvk and (is_the_one or (gvk.kind, "group", gvk.group) in named):
            yield gvk


def _existing(
    clue: Clue, objects: list[KubeObject], inventory: Inventory
) -> Iterator[tuple[ObjectRef, ExistingObject]]:
    for obj in objects:
        ref = inventory.ref(obj)
        # Where another root creates it too, that says more, and an import would be wrong.
        if ref is None or any(not one.doubts for one in inventory.declared_in_other_roots(obj)):
            continue
        if obj.gvk == HELM_RELEASE:
            yield from [(ref, ExistingRelease())] if clue.shows(NAME_IN_USE) else ()
        elif obj.is_rendered:
            owner = "another Helm release" if _OWNER.search(clue.error.text) else None
            is_named = f'{ref.gvk.kind} "{ref.name}"' in clue.error.text
            yield from [(ref, ExistingObject(owner))] if is_named else ()
        elif obj.origin.source == "block" and ref.name in clue.names:
            yield ref, ExistingObject()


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


def _conflicts(text: str, obj: KubeObject) -> Iterator[FieldConflict]:
    """The server lists paths such as .data.mode, or .containers[name="web"].image, by manager."""
    _, *rest = _CONFLICT.split(text)
    for manager, listing in zip(rest[::2], rest[1::2], strict=True):
        listed = set(re.findall(r'\.[^\s"]+', re.sub(r"\[[^\]]*\]", "", listing)))
        for path, _value in walk(obj.config.body):
            if "".join(f".{step}" for step in path if isinstance(step, str)) in listed:
                # The server names a list's element by its key, so the list stands for it.
                keys = takewhile(lambda step: isinstance(step, str), path)
                yield FieldConflict(tuple(keys), manager)
