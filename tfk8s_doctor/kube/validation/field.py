"""One place in an object that the server has decoded, and what is refused there."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import field, replace
from fractions import Fraction
from typing import Any, Final, Literal, TypeAlias

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.fault import path_text
from tfk8s_doctor.kube.contents.quantity import amount_of
from tfk8s_doctor.kube.validation.names import Syntax
from tfk8s_doctor.lang.secrecy import is_secret_at
from tfk8s_doctor.lang.values import Map, Seq, Value, ValuePath
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.words import listed

RefusalKind: TypeAlias = Literal[
    "invalid",
    "missing",  # an object that is there already, or a webhook, may supply it
    "wrong-type",
    "stray-field",
    "dropped-field",  # not refused, but lost
    "too-large",
    "too-large-to-copy",
]
TOO_COSTLY = "the CEL rules of its CRD take too long to evaluate"
_LONGEST_SHOWN = 100


class Gap:
    """Stands for an unknown or opaque value, which passes every check."""


GAP: Final = Gap()
# The key under which an object holds a field that a later release may have added.
NEWER: Final = "\0newer"


@fast_dataclass
class Refusal:
    kind: RefusalKind
    path: ValuePath
    message: str
    advice: str
    says: str  # a part of the server's message
    since: int | None = None  # the oldest release that is known to refuse it, if some do not
    alone: bool = False  # the value is malformed or out of range, whatever stands beside it
    releases: range | None = None  # where it is known exactly which refuse it


@fast_dataclass(frozen=False)
class Verdict:
    """What is found in one object."""

    written: Value
    refusals: dict[ValuePath, Refusal] = field(default_factory=dict)  # the first at each place
    unchecked: list[str] = field(default_factory=list)

    def along(self, path: ValuePath) -> list[Value]:
        """The values from the top down to the path, as far as they are written."""
        values = [self.written]
        for step in path:
            value = values[-1]
            if isinstance(value, Map) and step in value.entries:
                values.append(value.entries[str(step)])
            elif isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
                values.append(value.items[step])
            else:
                break
        return values

    def is_secret(self, path: ValuePath) -> bool:
        return is_secret_at(self.written, path)


class Field:
    """All that lies below a gap is a gap, and all below an absent field is absent."""

    __slots__ = ("data", "path", "verdict")

    def __init__(self, data: Any, path: ValuePath, verdict: Verdict) -> None:
        self.data = data
        self.path = path
        self.verdict = verdict

    def __getitem__(self, name: str) -> Field:
        data = self.data
        inner = data.get(name) if isinstance(data, dict) else GAP if data is GAP else None
        return Field(inner, (*self.path, name), self.verdict)

    def __iter__(self) -> Iterator[Field]:
        """The items of a list."""
        if not isinstance(self.data, list):
            return iter(())
        return (Field(item, (*self.path, at), self.verdict) for at, item in enumerate(self.data))

    @property
    def entries(self) -> dict[str, Field]:
        if not isinstance(self.data, dict):
            return {}
        return {key: self[key] for key in self.data if key != NEWER}

    @property
    def unseen(self) -> bool:
        return self.data is GAP

    @property
    def absent(self) -> bool:
        return self.data is None

    @property
    def present(self) -> bool:
        """Surely there, though it may be empty."""
        return self.data is not None and self.data is not GAP

    @property
    def empty(self) -> bool:
        """Absent, or the zero of its type, which Go cannot tell from that."""
        return not self.data

    @property
    def filled(self) -> bool:
        return bool(self.data) and self.data is not GAP

    @property
    def text(self) -> str:
        """Empty unless it is a known string."""
        return self.data if isinstance(self.data, str) else ""

    @property
    def number(self) -> int | float | None:
        return self.data if type(self.data) in (int, float) else None

    @property
    def amount(self) -> Fraction | None:
        """Of a quantity."""
        return amount_of(self.text or str(self.number))

    def choice(self, default: str) -> str | None:
        """The value of an enum. None where we cannot see it."""
        return None if self.unseen else self.text or default

    @property
    def name(self) -> str:
        return path_text(self.path) if self.path else "The object"

    @property
    def shown(self) -> str:
        if self.verdict.is_secret(self.path):
            return "a sensitive value"
        return quoted(self.data)

    def refuse(
        self,
        problem: str,
        advice: str,
        says: str = "Invalid value",
        *,
        kind: RefusalKind = "invalid",
        since: int | None = None,
        alone: bool = False,
    ) -> None:
        """`problem` completes a sentence that starts with the path."""
        refusal = Refusal(kind, self.path, f"{self.name} {problem}.", advice, says, since, alone)
        self.verdict.refusals.setdefault(self.path, refusal)

    def refuse_in(self, releases: range, problem: str, advice: str, says: str) -> None:
        """For a check that Kubernetes added or relaxed. Make the others of this field first."""
        refusal = Refusal("invalid", self.path, f"{self.name} {problem}.", advice, says)
        self.verdict.refusals.setdefault(self.path, replace(refusal, releases=releases))

    def lacks(self, advice: str = "", *, when: str = "", since: int | None = None) -> None:
        state = "missing" if self.absent else "0" if self.data == 0 else "empty"
        problem = f"is {state}, and {when or 'the server'} requires it"
        kind: RefusalKind = "missing" if self.absent else "invalid"
        self.refuse(problem, advice or "Set it.", "Required value", kind=kind, since=since)

    def require(self, advice: str = "", *, when: str = "", since: int | None = None) -> None:
        if self.empty:
            self.lacks(advice, when=when, since=since)

    def forbid(self, circumstance: str, advice: str = "Delete it.") -> None:
        self.refuse(f"may not be set {circumstance}", advice, "Forbidden")

    def unsupported(self, allowed: Collection[Any], *, since: int | None = None) -> None:
        words = [item for item in allowed if isinstance(item, str)]
        meant = None if self.verdict.is_secret(self.path) else near_name(self.text, words)
        choices = listed([quoted(item) for item in allowed if item != ""], most=8)
        self.refuse(
            f"is {self.shown}, but the server takes only {choices}",
            f"Write {quoted(meant)}." if meant else "Choose one of those.",
            "Unsupported value",
            since=since,
        )

    def expect_one_of(self, *allowed: str) -> None:
        if self.text and self.text not in allowed:
            self.unsupported(allowed)

    def expect(self, syntax: Syntax, *, since: int | None = None) -> None:
        if self.text and not syntax.fits(self.text):
            self._misfits(f"is {self.shown}, which", self.text, syntax, since)

    def expect_key(self, syntax: Syntax, *, lower: bool = False, since: int | None = None) -> None:
        key = str(self.path[-1])
        if not self.unseen and not syntax.fits(key.lower() if lower else key):
            self._misfits("has a key that", key, syntax, since)

    def _misfits(self, start: str, text: str, syntax: Syntax, since: int | None) -> None:
        if len(text) > syntax.longest:
            problem = f"{start} has {len(text)} characters, of at most {syntax.longest}"
            self.refuse(
                problem,
                "Shorten it.",
                f"must be no more than {syntax.longest}",
                since=since,
                alone=True,
            )
        else:
            problem = f"{start} is not {syntax.noun}"
            self.refuse(problem, syntax.advice, f"{syntax.says} ...", since=since, alone=True)

    def at_most_one(self, *names: str) -> None:
        given = [name for name in names if self[name].present and self[name].data != ""]
        if len(given) > 1:
            self[given[1]].forbid(f"beside {given[0]}", "Keep one of them.")

    def exactly_one(self, *names: str) -> None:
        self.at_most_one(*names)
        if self.present and all(self[name].data in (None, "") for name in (*names, NEWER)):
            problem = f"needs one of {', '.join(names[:-1])} or {names[-1]}"
            self.refuse(problem, "Add one.", "Required value", kind="missing")


def unique(fields: Iterable[Field]) -> None:
    first: dict[str, Field] = {}
    for one in fields:
        if one.text and first.setdefault(one.text, one) is not one:
            problem = f"is {one.shown}, as is {first[one.text].name}"
            one.refuse(problem, "Give each its own.", "Duplicate value")


def has_gaps(data: object) -> bool:
    if isinstance(data, dict):
        return any(map(has_gaps, data.values()))
    return any(map(has_gaps, data)) if isinstance(data, list) else data is GAP


def quoted(data: object) -> str:
    if isinstance(data, (dict, list)):
        return "an object" if isinstance(data, dict) else "a list"
    # Never a part of a text, in which the masking of secrets would not find a whole secret.
    if isinstance(data, str) and len(data) > _LONGEST_SHOWN:
        return "a long text"
    return json.dumps(data, ensure_ascii=False)
