"""A file of the answers that clusters gave. It holds no credential and no object's contents."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tfk8s_doctor.kube.objects import GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.kube.schema import ALTERNATIVES, CONSTRAINTS, KindSchema, constraints
from tfk8s_doctor.kube.views.admission import Admission
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ClusterView,
    ExistingObject,
    FieldConflict,
    ManagedField,
    Questions,
    ServedKind,
)
from tfk8s_doctor.kube.views.impact import ChangeImpact, checksum
from tfk8s_doctor.kube.views.impact_record import impact_of, record_of
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.system.atomic import write_file

FORMAT = "tfk8s-doctor-snapshot"
FORMAT_VERSION = 2  # the schemas of format 1 hold types alone
MAX_FILE_BYTES = 256 << 20

Record: TypeAlias = dict[str, Any]
Conflicts: TypeAlias = tuple[FieldConflict, ...] | CannotTell
T = TypeVar("T")

_NOT_RECORDED = CannotTell("the snapshot does not cover it; take a new one")


@fast_dataclass
class SnapshotCluster:
    name: str
    identity: str
    version: str | None
    kinds: Mapping[GroupVersionKind, ServedKind | Absent | CannotTell] = field(repr=False)
    schemas: Mapping[GroupVersionKind, KindSchema | CannotTell] = field(repr=False)
    objects: Mapping[ObjectRef, ExistingObject | Absent | CannotTell] = field(repr=False)
    applies: Mapping[tuple[ObjectRef, str, str], Conflicts] = field(repr=False)
    impact: ChangeImpact = field(repr=False)
    admission: Admission = field(repr=False)
    full_version: str | None = None  # kept only where it has a cloud's suffix

    def prefetch(self, questions: Questions) -> None:
        """All that it will ever know is loaded."""

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        return self.kinds.get(gvk, _NOT_RECORDED)

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        return self.schemas.get(gvk, _NOT_RECORDED)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        kind = self.kind(ref.gvk)
        if isinstance(kind, Absent):
            return Absent()
        return self.objects.get(_scoped(ref, kind), _NOT_RECORDED)

    def conflicts(self, applying: Applying) -> Conflicts:
        if isinstance(self.object(applying.ref), Absent):
            return ()
        ref = _scoped(applying.ref, self.kind(applying.ref.gvk))
        return self.applies.get((ref, applying.manager, _checksum(applying)), _NOT_RECORDED)


def write_snapshot(path: Path, entries: Mapping[str, tuple[ClusterView, Questions]]) -> None:
    """Each view has been asked its questions already. Equal answers give equal files."""
    clusters = {label: _record(view, questions) for label, (view, questions) in entries.items()}
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "clusters": clusters}
    write_file(path, (json.dumps(document, indent=1, sort_keys=True) + "\n").encode())


def read_snapshot(path: Path) -> dict[str, SnapshotCluster]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the snapshot {path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"the snapshot {path} is larger than {MAX_FILE_BYTES >> 20} MB")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a snapshot: it is not valid JSON") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a snapshot; `tfk8s-doctor snapshot` writes one")
    try:
        version = _typed(document["format_version"], int)
        if version > FORMAT_VERSION:
            raise InputError(
                f"the snapshot {path} has format {version}, and this release reads up to"
                f" {FORMAT_VERSION}; upgrade tfk8s-doctor"
            )
        return {label: _cluster(item, version) for label, item in document["clusters"].items()}
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError(f"the snapshot {path} is damaged; take a new one") from None


def _scoped(ref: ObjectRef, kind: ServedKind | Absent | CannotTell) -> ObjectRef:
    return ref._replace(namespace=None) if kind == ServedKind(namespaced=False) else ref


def _checksum(applying: Applying) -> str:
    """A Secret's data counts by its keys."""
    manifest = dict(applying.manifest)
    if (applying.ref.gvk.group, applying.ref.gvk.kind) == ("", "Secret"):
        for key in manifest.keys() & {"data", "stringData"}:
            manifest[key] = sorted(manifest[key]) if isinstance(manifest[key], dict) else None
    return checksum(manifest)


def _record(view: ClusterView, questions: Questions) -> Record:
    def subject(ref: ObjectRef) -> Record:
        ref = _scoped(ref, view.kind(ref.gvk))
        return {**_gvk_record(ref.gvk), "namespace": ref.namespace, "name": ref.name}

    admission = view.admission
    refs = {*questions.objects, *(applying.ref for applying in questions.applies)}
    kinds = {*questions.kinds, *questions.schemas, *(ref.gvk for ref in refs)}
    applies = [
        subject(applying.ref)
        | {"manager": applying.manager, "checksum": _checksum(applying)}
        | _answer(view.conflicts(applying))
        for applying in questions.applies
        if not isinstance(view.object(applying.ref), Absent)
    ]
    return {
        "name": view.name,
        "identity": view.identity or view.name,
        "version": view.version,
        **({"full_version": view.full_version} if "-" in (view.full_version or "") else {}),
        **({"refuses_login": True} if admission.refuses_login else {}),
        "kinds": [_gvk_record(gvk) | _answer(view.kind(gvk)) for gvk in sorted(kinds)],
        "schemas": [_gvk_record(g) | _answer(view.schema(g)) for g in sorted(questions.schemas)],
        "objects": _in_order([subject(ref) | _answer(view.object(ref)) for ref in refs]),
        "applies": _in_order(applies),
        "lists_crds": admission.lists_crds if questions.admission.lists_crds else None,
        "other_login": admission.other_login,
        "stakes": record_of(view.impact, questions.impact),
    }


def _in_order(records: list[Record]) -> list[Record]:
    by_text = {json.dumps(record): record for record in records}
    return [by_text[text] for text in sorted(by_text)]


def _gvk_record(gvk: GroupVersionKind) -> Record:
    return {"api_version": gvk.api_version, "kind": gvk.kind}


def _answer(answer: ServedKind | KindSchema | ExistingObject | Absent | Conflicts) -> Record:
    match answer:
        case CannotTell():
            return {"answer": "cannot-tell", "reason": answer.reason, "asked": answer.asked}
        case Absent():
            return {"answer": "no", "near": [_gvk_record(gvk) for gvk in answer.near]}
        case ServedKind():
            return {"answer": "yes", "namespaced": answer.namespaced}
        case KindSchema():
            schema = {"root": answer.root, "definitions": answer.definitions}
            return {"answer": "yes", **schema, "types_only": answer.types_only}
        case ExistingObject():
            record: dict[str, Any] = {"answer": "yes", "owner": answer.owner}
            record["terminating"] = answer.terminating
            if answer.fields:
                record["fields"] = [one._asdict() for one in answer.fields]
            return record | (
                {"status": answer.status} if isinstance(answer, ExistingRelease) else {}
            )
    conflicts = [{"path": conflict.path, "manager": conflict.manager} for conflict in answer]
    return {"answer": "yes", "conflicts": conflicts}


def _cluster(record: Record, version: int) -> SnapshotCluster:
    return SnapshotCluster(
        _typed(record["name"], str),
        _typed(record["identity"], str),
        _optional_text(record["version"]),
        {_gvk(r): _absent(r) or _read_answer(r, _served) for r in record["kinds"]},
        {_gvk(r): _read_answer(r, partial(_schema, version=version)) for r in record["schemas"]},
        {_ref(r): _absent(r) or _read_answer(r, _existing) for r in record["objects"]},
        {
            (_ref(r), r["manager"], r["checksum"]): _read_answer(r, _conflicts)
            for r in record["applies"]
        },
        impact_of(record.get("stakes", {})),
        Admission(
            None if record.get("lists_crds") is None else _typed(record["lists_crds"], bool),
            _typed(record.get("other_login", False), bool),
            _typed(record.get("refuses_login", False), bool),
        ),
        _optional_text(record.get("full_version")),
    )


def _absent(record: Record) -> Absent | None:
    return Absent(tuple(map(_gvk, record["near"]))) if record["answer"] == "no" else None


def _read_answer(record: Record, read_yes: Callable[[Record], T]) -> T | CannotTell:
    if record["answer"] == "cannot-tell":
        return CannotTell(_typed(record["reason"], str), _typed(record["asked"], bool))
    if record["answer"] != "yes":
        raise ValueError
    return read_yes(record)


def _gvk(record: Record) -> GroupVersionKind:
    return GroupVersionKind.of(_typed(record["api_version"], str), _typed(record["kind"], str))


def _ref(record: Record) -> ObjectRef:
    return ObjectRef(_gvk(record), _optional_text(record["namespace"]), _typed(record["name"], str))


def _served(record: Record) -> ServedKind:
    return ServedKind(_typed(record["namespaced"], bool))


def _schema(record: Record, version: int) -> KindSchema:
    definitions = {name: _node(node) for name, node in record["definitions"].items()}
    types_only = version == 1 or _typed(record["types_only"], bool)
    return KindSchema(_node(record["root"]), definitions, types_only=types_only)


def _node(node: Record) -> Record:
    """Checks the shape that readers of a schema rely on."""
    for key in ("$ref", "type", "format"):
        if not isinstance(node.get(key, ""), str | bool):
            raise TypeError
    if node.keys() & CONSTRAINTS != constraints(node).keys():
        raise TypeError
    nested = [node[key] for key in ("items", "additionalProperties", "not") if key in node]
    nested += [item for key in ALTERNATIVES for item in node.get(key, ())]
    for child in (*node.get("properties", {}).values(), *nested):
        _node(child)
    return node


def _existing(record: Record) -> ExistingObject:
    owner, terminating = _optional_text(record["owner"]), _typed(record["terminating"], bool)
    if "status" in record:
        return ExistingRelease(owner, terminating, _typed(record["status"], str))
    fields = tuple(
        ManagedField(tuple(_typed(step, str) for step in one["path"]), _typed(one["manager"], str))
        for one in record.get("fields", ())
    )
    return ExistingObject(owner, terminating, fields=fields)


def _conflicts(record: Record) -> tuple[FieldConflict, ...]:
    return tuple(
        FieldConflict(
            tuple(step if isinstance(step, int) else _typed(step, str) for step in item["path"]),
            _typed(item["manager"], str),
        )
        for item in record["conflicts"]
    )


def _optional_text(value: object) -> str | None:
    return None if value is None else _typed(value, str)


def _typed(value: object, expected: type[T]) -> T:
    if not isinstance(value, expected):
        raise TypeError
    return value
