"""What can be written at a cursor inside a manifest."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from tfk8s_doctor.engine.editor.outline import Cursor, Entry, Word, cursor_at
from tfk8s_doctor.engine.editor.schemas import Field, ManifestSchema, groups_like
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_document
from tfk8s_doctor.lang.values import String
from tfk8s_doctor.model.address import IDENTIFIER, quote
from tfk8s_doctor.model.fast_tuple import NamedTuple


class Completion(NamedTuple):
    label: str
    kind: Literal["field", "value"]
    text: str  # it takes the place of the word under the cursor
    detail: str = ""
    is_required: bool = False


def completions(
    roots: Sequence[Inventory], path: Path, text: str, offset: int
) -> tuple[Word, list[Completion]] | None:
    cursor = cursor_at(path, text, offset)
    if cursor is None or (manifest := cursor.manifest) is None:
        return None
    schema, steps = ManifestSchema(roots, path, cursor, manifest), cursor.path_from(manifest)
    entry = cursor.entry
    if cursor.is_on_key and entry.parent:
        return cursor.word, list(_fields(schema.field(steps[:-1]), entry.parent, cursor))
    if steps == ("apiVersion",):
        kinds = list(schema.kinds(cursor.word.text))
        fitting = [gvk for gvk in kinds if gvk.kind == schema.kind]
        values: list[object] = list(dict.fromkeys(gvk.api_version for gvk in fitting or kinds))
        others = set() if fitting else {*groups_like(cursor.word.text)} - {k.group for k in kinds}
        values += (f"{group}/" for group in sorted(others))
    elif steps == ("kind",):
        kinds = [k for k in schema.kinds(schema.version) if schema.version in ("", k.api_version)]
        values = list(dict.fromkeys(gvk.kind for gvk in kinds))
    elif (field := schema.field(steps)) is None:
        return None
    elif entry.is_yaml and entry.key is None and field.fields:  # the first key of an item
        return cursor.word, list(_fields(field, entry, cursor))
    else:
        values = field.node.get("enum") or ([True, False] if field.type == "boolean" else [])
    return cursor.word, [_value(one, cursor) for one in values if one not in ("", None)]


def _fields(parent: Field | None, holder: Entry, cursor: Cursor) -> Iterator[Completion]:
    entry, word = cursor.entry, cursor.word
    taken = {child.step for child in holder.children if child is not entry}
    sign = "" if entry.is_assigned or word.is_quoted else ": " if entry.is_yaml else " = "
    required = parent.node.get("required", ()) if parent else ()
    for name, field in parent.fields.items() if parent else ():
        if name not in taken:
            text = name if IDENTIFIER.fullmatch(name) else _string(name, cursor)
            yield Completion(name, "field", text + sign, field.type, name in required)


def _value(value: object, cursor: Cursor) -> Completion:
    if isinstance(value, str):
        return Completion(value, "value", _string(value, cursor))
    return Completion(json.dumps(value), "value", json.dumps(value))


def _string(text: str, cursor: Cursor) -> str:
    """A schema may come from a stranger's file, so its text is escaped."""
    quoted = quote(text)
    if cursor.word.is_quoted:
        return quoted[1:-1]
    is_word = cursor.entry.is_yaml and IDENTIFIER.fullmatch(text.replace("/", "").replace(".", ""))
    # YAML reads some words, such as On, as other things than text.
    is_plain = is_word and decode_document(String(text), Dialect.KUBERNETES) == String(text)
    return text if is_plain else quoted
