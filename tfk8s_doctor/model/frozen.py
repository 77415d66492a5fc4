"""Dataclasses that the type checker keeps frozen, so that Python need not.

`frozen=True` makes an instance three times as slow to build. It also has Python compile further
methods for each class, as does `repr=True`, which adds a seventh to the start-up.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def frozen(cls: Class, /) -> Class: ...
@overload
def frozen(**options: bool) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type | None = None, /, **options: bool) -> Any:
    """Takes the options of `dataclass`."""

    def decorate(cls: Any) -> Any:
        if options.get("repr", True):
            cls.__repr__ = _represent
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature for it
        hashes = options.get("eq", True) and "__hash__" not in vars(cls)
        return dataclass(cls, **options | {"repr": False, "unsafe_hash": hashes})

    return decorate if cls is None else decorate(cls)


def _represent(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
