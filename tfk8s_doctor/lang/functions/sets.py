"""Functions on sets."""

import math
from dataclasses import replace
from functools import partial
from itertools import product

from tfk8s_doctor.lang.convert import convert, make_set
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    blocked,
    expect,
    first_gap,
    function,
    kind_of,
    limit_items,
)
from tfk8s_doctor.lang.functions.sequences import hidden_length
from tfk8s_doctor.lang.types import DYNAMIC, TupleType, list_of, set_of
from tfk8s_doctor.lang.unify import member_types, unify
from tfk8s_doctor.lang.values import Opaque, Seq, Value, gaps

_ANY_SET = set_of(DYNAMIC)


def _combine(name: str, *sets: Value) -> Value:
    typed = [one for one in sets if one != Seq((), "set") or one.type != _ANY_SET]
    element = unify(member_types(one.type)[0] for one in typed)
    if element is None and not any(isinstance(gap, Opaque) for gap in gaps(*sets)):
        raise EvalError("the sets must have elements of the same type")
    element = element or DYNAMIC
    if gap := first_gap(*(sets if name == "setunion" else gaps(*sets))):
        return blocked(name, gap, *sets, type=set_of(element))
    converted = (convert(one, set_of(element)) for one in sets)
    first, *others = (one.items for one in converted if isinstance(one, Seq))
    if name == "setunion":
        return make_set([item for items in (first, *others) for item in items], element)
    kept = (
        set(first).intersection(*others) if name == "setintersection" else {*first} - {*others[0]}
    )
    return make_set(kept, element)


for _name in ("setunion", "setintersection"):
    function(_name, _ANY_SET, rest=_ANY_SET, copes="all")(partial(_combine, _name))
function("setsubtract", _ANY_SET, _ANY_SET, copes="all")(partial(_combine, "setsubtract"))


@function("setproduct", DYNAMIC, DYNAMIC, rest=DYNAMIC, copes="all", marks="shallow")
def setproduct(*factors: Value) -> Value:
    for factor in factors:
        expect(factor, "list", "set", "tuple")
    gap = first_gap(*(hidden_length(one) or one for one in factors))
    if gap and any(kind_of(one) == "dynamic" for one in factors):
        return blocked("setproduct", gap, *factors)
    columns = [unify(member_types(one.type)) for one in factors]
    if None in columns and not any(isinstance(one, Opaque) for one in gaps(*factors)):
        raise EvalError("the elements of each argument must have the same type")
    row = TupleType(tuple(column or DYNAMIC for column in columns))
    as_set = any(kind_of(one) == "set" for one in factors)
    if gap and not (isinstance(gap, Opaque) and all(isinstance(one, Seq) for one in factors)):
        return blocked("setproduct", gap, *factors, type=set_of(row) if as_set else list_of(row))
    known = [one for one in factors if isinstance(one, Seq)]
    limit_items(math.prod(len(one.items) for one in known))
    choices = (
        [convert(item, column) for item in one.items]
        for one, column in zip(known, row.elements, strict=True)
    )
    rows = tuple(Seq(items) for items in product(*choices))
    return replace(make_set(rows), element=row) if as_set else Seq(rows, "list", row)
