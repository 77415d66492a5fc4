"""Remembers the objects in which a test found nothing, so that it need not run on them again.

Most of a root is the same in each stage and environment, and after an edit. What is remembered is
a digest of all that the test is given, and never of a Secret or of a sensitive value.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.lang.values import NULL, Bool, Map, Null, Number, Seq, String, Value, once_for
from tfk8s_doctor.system.cache import stamp_of

FEWEST_OBJECTS = 50  # with fewer, the digests of their schemas cost more than is saved
MOST_STORED = 40_000  # for one root
T = TypeVar("T")


class _NotPlain(Exception):
    """It holds a gap or a secret."""


class CleanCache:
    def __init__(self, root: Root, objects: int) -> None:
        self._cache = root.reader.cache
        self._key = bytes(root.directory)
        # Unless they are stored, only a root that is checked again and again has a use for them.
        turn = next(root.reader.decoded((CleanCache, self._key), count))
        is_reused = bool(self._cache or turn)
        # With a memory, the values outlast the run, and so does what `once_for` keeps with them.
        self._pays = is_reused and objects >= FEWEST_OBJECTS and root.reader.memory is None
        self._digests = root.reader.decoded(("passed", self._key), self._load) if self._pays else {}
        self._has_grown = False
        self._questions: dict[Hashable, tuple[str | None, object, object]] = {}

    def faults(
        self,
        test: Callable[..., T],
        is_faulty: Callable[[T], object],
        body: Value,
        gvk: GroupVersionKind,
        schema: KindSchema | None,
        *more: object,
    ) -> T | None:
        """`test(body, gvk, schema, *more)`, or None if that is known to find nothing."""
        content = once_for(body, _digest_of) if self._pays and gvk.kind != "Secret" else None
        if not content or not (question := self._question(test, gvk, schema, more)):
            return once_for(body, test, gvk, schema, *more)
        if (digest := _digest(content + question)) in self._digests:
            return None
        if not is_faulty(result := once_for(body, test, gvk, schema, *more)):
            self._digests[digest], self._has_grown = None, True
        return result

    def _question(
        self,
        test: Callable[..., object],
        gvk: GroupVersionKind,
        schema: KindSchema | None,
        more: tuple[object, ...],
    ) -> str | None:
        """All but the object, as text. Most objects of a kind share it."""
        if (key := (test, gvk, id(schema), *map(id, more))) not in self._questions:
            against = _digest_of_schema(schema) if schema else "no schema"
            is_plain = against and all(map(_is_plain, more))
            text = f" {test.__name__} {gvk} {against} {more}" if is_plain else None
            self._questions[key] = text, schema, more  # kept alive, so that no id is reused
        return self._questions[key][0]

    def store(self) -> None:
        if self._cache and self._has_grown:
            self._cache.store(_kind(), self._key, list(self._digests)[-MOST_STORED:])

    def _load(self) -> dict[str, None]:
        return dict.fromkeys((self._cache and self._cache.load(_kind(), self._key)) or ())


def _kind() -> str:
    """The shipped schemas are many, and each digest has the one that it is about."""
    package = Path(__file__).parents[1]
    parts = [package / "analysis", package / "kube", package / "lang"]
    return f"passed {[stamp_of(part, package / 'kube' / 'schemas' / 'data') for part in parts]}"


def _is_plain(given: object) -> bool:
    """A value, such as the list for computed_fields, must have no gap and no secret either."""
    return given is NULL or not isinstance(given, Value) or _digest_of(given) is not None


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _digest_of(body: Value) -> str | None:
    try:
        return _digest(repr(_content(body)))
    except (_NotPlain, ValueError):  # the second for a number that is too long to write
        return None


def _content(value: Value) -> Any:
    """All of it but the places where it is written."""
    if value.sensitive:
        raise _NotPlain
    if isinstance(value, String):
        return value.text
    if isinstance(value, Map):
        entries = {key: _content(item) for key, item in value.entries.items()}
        return entries if value.kind == "object" else (entries, value.element)
    if isinstance(value, Seq):
        items = list(map(_content, value.items))
        is_tuple = value.kind == "tuple" and value.kind_certain
        return items if is_tuple else (items, value.kind, value.kind_certain, value.element)
    if isinstance(value, (Null, Number, Bool)):
        return value
    raise _NotPlain


def _digest_of_schema(schema: KindSchema) -> str | None:
    if CleanCache not in schema.derived:
        schema.derived[CleanCache] = None
        with suppress(ValueError):  # a number that is too long to write
            schema.derived[CleanCache] = _digest(repr(schema))
    digest: str | None = schema.derived[CleanCache]
    return digest
