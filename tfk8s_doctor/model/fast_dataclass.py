"""Dataclasses that only mypy keeps frozen, which is faster at run time.

`frozen=True` makes an instance three times as slow to build. And `dataclass` compiles each method
that it adds to a class, which would be a quarter of the start-up, so it adds only `__init__`,
and a class is given to it only when it is first used.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)
_ADDED = ("__init__", "__dataclass_params__", "__match_args__", "__dataclass_fields__")


@overload
def fast_dataclass(cls: Class, /) -> Class: ...
@overload
def fast_dataclass(**options: bool) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def fast_dataclass(cls: type | None = None, /, **options: bool) -> Any:
    """Takes the options of `dataclass`. One that is changed says `frozen=False`."""

    def decorate(cls: Any) -> Any:
        if options.get("repr", True):
            cls.__repr__ = _represent
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature for it
        # `dataclass` orders only what it also compares.
        make = dataclass(**options | {"repr": False, "eq": options.get("order", False)})
        if options.get("slots") or options.get("order"):  # these change the class itself
            cls = make(cls)
        else:
            cls.__dataclass_fields__ = waiting = _UntilFirstUse(cls, make)
            cls.__init__ = lambda *given, **named: waiting.made().__init__(*given, **named)
        if options.get("eq", True):
            _compare_by_fields(cls)
        return cls

    return decorate if cls is None else decorate(cls)


class _UntilFirstUse:
    """Stands in for the fields of a class."""

    def __init__(self, cls: Any, make: Callable[[Any], Any]) -> None:
        self._cls, self._make = cls, make

    def __get__(self, *_: object) -> object:
        return self.made().__dataclass_fields__

    def made(self) -> Any:
        """`dataclass` works on a twin, so that no other thread meets a class that is half made."""
        cls = self._cls
        annotations = inspect.get_annotations(cls)
        names = (*annotations, "__doc__", "__module__", "__post_init__")
        own = {name: getattr(cls, name) for name in names if hasattr(cls, name)}
        bases: tuple[Any, ...] = tuple(filter(is_dataclass, cls.__bases__))
        twin = self._make(type(cls.__name__, bases, own | {"__annotations__": annotations}))
        for name in _ADDED:
            setattr(cls, name, getattr(twin, name))
        return cls


def _compare_by_fields(cls: Any) -> None:
    key: Callable[[Any], Any]

    def first_key(self: Any) -> Any:
        nonlocal key
        key = attrgetter("__class__", *(one.name for one in fields(cls) if one.compare))
        return key(self)

    def equals(self: Any, other: Any) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    key = first_key
    cls.__eq__ = equals
    cls.__hash__ = vars(cls).get("__hash__") or (lambda self: hash(key(self)))


def _represent(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
