"""The type with which a state holds a manifest's object, against its kind's schema today."""

from __future__ import annotations

from collections.abc import Iterator

from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import ValuePath


def outgrown_list(value: object, stored_type: object, schema: KindSchema) -> ValuePath | None:
    """A list where the provider now wants a tuple. It converts only a list of one item."""
    return next(_visit((), value, stored_type, Expected.of(schema)), None)


def _visit(
    path: ValuePath, value: object, stored_type: object, expected: Expected
) -> Iterator[ValuePath]:
    match stored_type, value, expected.form:
        case ["object", dict(types)], dict(fields), "object":
            for name in filter(expected.fields.__contains__, fields):
                yield from _visit(
                    (*path, name), fields[name], types.get(name), expected.field(name)
                )
        case ["list", _], list(items), "list" if len(items) != 1:
            if expected.has_open_part:
                yield path
        case ["list", inner], [item], "list":
            yield from _visit((*path, 0), item, inner, expected.element)
        case ["tuple", list(types)], list(items), "list":
            for at, (item, inner) in enumerate(zip(items, types, strict=False)):
                yield from _visit((*path, at), item, inner, expected.element)
        case ["map", inner], dict(entries), "map":
            for key, item in entries.items():
                yield from _visit((*path, key), item, inner, expected.element)
