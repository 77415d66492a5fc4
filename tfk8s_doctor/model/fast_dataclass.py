"""Dataclasses that only mypy keeps frozen, which is faster at run time.

`frozen=True` makes an instance three times as slow to build. And `dataclass` compiles each method
that it adds to a class, which would be a quarter of the start-up, so it adds only `__init__`,
and that on first use.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def fast_dataclass(cls: Class, /) -> Class: ...
@overload
def fast_dataclass(**options: bool) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def fast_dataclass(cls: type | None = None, /, **options: bool) -> Any:
    """Takes the options of `dataclass`."""

    def decorate(cls: Any) -> Any:
        if options.get("repr", True):
            cls.__repr__ = _represent
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature for it
        # `dataclass` orders only what it also compares.
        own = {"init": False, "repr": False, "eq": options.get("order", False)}
        made = dataclass(cls, **options | own)
        if options.get("init", True) and "__init__" not in vars(made):
            _init_on_first_use(made, options.get("slots", False))
        if options.get("eq", True):
            _compare_by_fields(made)
        return made

    return decorate if cls is None else decorate(cls)


def _init_on_first_use(cls: Any, slots: bool) -> None:
    def first(self: Any, /, *arguments: Any, **named: Any) -> None:
        twin = type(cls.__name__, (cls,), {"__doc__": cls.__doc__})
        made: Any = dataclass(repr=False, eq=False, slots=slots)(twin)
        cls.__init__ = made.__init__
        cls.__init__(self, *arguments, **named)

    cls.__init__ = first


def _compare_by_fields(cls: Any) -> None:
    key = attrgetter("__class__", *(one.name for one in fields(cls) if one.compare))

    def equals(self: Any, other: Any) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    cls.__eq__ = equals
    cls.__hash__ = vars(cls).get("__hash__") or (lambda self: hash(key(self)))


def _represent(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
