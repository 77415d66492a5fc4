"""`typing.NamedTuple`, but quick to define.

That compiles each annotation and a constructor as the class is defined, which would be a tenth of
the start-up. Here `collections.namedtuple` makes the methods when the class is first used.
"""

import inspect
from collections import namedtuple
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

_POSITIONS = namedtuple("_POSITIONS", "a b c d e f g h i j k l m n o p")
_GETTERS = [getattr(_POSITIONS, name) for name in _POSITIONS._fields]
_METHODS = ("__new__", "__repr__", "__getnewargs__", "_asdict", "_make", "_replace")


class _UntilFirstUse:
    def __init__(self, method: str) -> None:
        self._method = method

    def __get__(self, instance: object, cls: Any) -> Any:
        defaults = cls._field_defaults.values()
        twin = namedtuple(cls.__name__, cls._fields, defaults=defaults)  # type: ignore[misc]
        for name in _METHODS:
            if isinstance(vars(cls)[name], _UntilFirstUse):
                setattr(cls, name, vars(twin)[name])
        return vars(cls)[self._method].__get__(instance, cls)


_WAITING = {name: _UntilFirstUse(name) for name in _METHODS}


class _Definer(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, body)
        made = type(name, (tuple,), {**_WAITING, **body, "__slots__": ()})
        names = tuple(inspect.get_annotations(made))
        added = {
            "_fields": names,
            "__match_args__": names,
            "_field_defaults": {one: body[one] for one in names if one in body},
            **{one: _GETTERS[position] for position, one in enumerate(names)},
        }
        for key, value in added.items():
            setattr(made, key, value)
        return made


if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class NamedTuple(metaclass=_Definer):
        pass


# mypy takes exponential time to narrow a union of recursive tuples, so it sees plain classes.
if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class RecursiveTuple:
        def _replace(self, **fields: object) -> Self: ...

else:
    RecursiveTuple = NamedTuple
