"""A result as CI may publish it. Any `--var` may be a secret, so it is named and not repeated."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from tfk8s_doctor.engine.result import Result
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.remedy.invocation import Invocation

_QUOTED = lazy_pattern(r'"((?:[^"\\]|\\.)+)"')
# Such a value is also a word of our own sentences, so it counts only inside quotes.
_WORD = lazy_pattern(r".{0,3}|[A-Za-z][a-z]{0,11}|[\d.]+")
_IN_QUOTES = r'"[^"\s]*"'
_OUR_OWN = frozenset(
    "root rule severity phase source span cause state environment name"
    " assumed_cluster order given edits".split()
)
_ADDRESSES = frozenset({"address", "apply_first", "targets", "excludes", "replaces"})


def published(result: Result, *, exact_addresses: bool = False) -> Result:
    """With `exact_addresses`, an instance's key stays, for the programs that will target it."""
    if not result.given:
        return result
    kept = _OUR_OWN | _ADDRESSES if exact_addresses else _OUR_OWN
    shown: Result = _rewritten(result, _namer(result.given), kept)
    return shown


def _namer(given: tuple[str, ...]) -> Callable[[str], str]:
    names: dict[str, str] = {}
    for name, _, value in (option.partition("=") for option in given):
        is_collection = value.lstrip().startswith(("[", "{"))
        texts = _QUOTED.findall(value) if is_collection else [value, quote(value)[1:-1]]
        names |= dict.fromkeys(filter(None, texts), f"(var.{name})")
    telling = sorted((text for text in names if not _WORD.fullmatch(text)), key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, telling), _IN_QUOTES]))

    def named(found: re.Match[str]) -> str:
        if found[0] in names:
            return names[found[0]]
        inner = found[0][1:-1]
        if telling:
            inner = re.sub("|".join(map(re.escape, telling)), lambda m: names[m[0]], inner)
        words = re.sub(r"\(var\.[\w-]+\)|[^\W_]+", lambda m: names.get(m[0], m[0]), inner)
        return f'"{names.get(inner, words)}"'

    return lambda text: pattern.sub(named, text)


def _rewritten(data: Any, rewrite: Callable[[str], str], kept: frozenset[str]) -> Any:
    """Every text counts unless it is known to be ours, so a new field cannot leak."""
    if isinstance(data, str):
        return rewrite(data)
    if isinstance(data, Invocation):
        return data.without_values()
    if isinstance(data, tuple):
        items = (_rewritten(item, rewrite, kept) for item in data)
        return data._make(items) if hasattr(data, "_make") else tuple(items)
    if is_dataclass(data) and not isinstance(data, type):
        names = (field.name for field in fields(data) if field.name not in kept)
        return replace(data, **{n: _rewritten(getattr(data, n), rewrite, kept) for n in names})
    return data
