"""Single values that the server returns changed."""

from __future__ import annotations

import base64
from datetime import UTC, datetime
from fractions import Fraction

from tfk8s_doctor.kube.builtin.definitions import lost_zeros
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.contents.additions import is_inherited
from tfk8s_doctor.kube.contents.computed import Key
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import Cure
from tfk8s_doctor.kube.contents.inspection import Inspection
from tfk8s_doctor.kube.contents.quantity import canonical, may_be_quantity
from tfk8s_doctor.lang.numbers import number_text
from tfk8s_doctor.lang.values import Bool, Map, Null, Number, Numeric, Seq, String, Value, ValuePath
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.patterns import lazy_pattern

NAME, NAMESPACE = ("metadata", "name"), ("metadata", "namespace")
# The provider strips these from what the server returns.
SERVER_SET = frozenset(
    ("uid", "creationTimestamp", "resourceVersion", "generation", "selfLink", "managedFields")
)
_EXACT = 2**53
_INTEGER = lazy_pattern(r"[+-]?[0-9]{1,18}")
_TIME = lazy_pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)")
_BASE64 = lazy_pattern(r"[A-Za-z0-9+/]*={0,2}")
DROP = Cure(drop="if-literal")
_DELETE = "Delete the key, which means the same, or list it in computed_fields."


def of_scalar(
    inspection: Inspection,
    path: ValuePath,
    value: Value,
    sent: str | Numeric | bool,
    expected: Expected,
    parent: Expected,
) -> None:
    if isinstance(sent, str) and expected.is_int_or_string and _INTEGER.fullmatch(sent):
        if str(int(sent)) != sent:
            _respelt(inspection, path, value, sent, str(int(sent)))
            return
        sent = int(sent)
    if isinstance(sent, str) and expected.is_quantity:
        _of_quantity(inspection, path, value, sent, in_map=parent.form == "map")
    elif not sent:
        _of_zero(inspection, path, value, sent, parent)
    elif isinstance(sent, Fraction):
        of_fraction(inspection, path, value)
    elif isinstance(sent, str) and expected.definition.endswith(".meta.v1.Time"):
        _of_time(inspection, path, value, sent)
    elif isinstance(sent, str) and expected.node.get("format") == "byte" and inspection.builtin:
        _of_bytes(inspection, path, value, sent)


def of_fraction(inspection: Inspection, path: ValuePath, value: Value) -> None:
    """Terraform holds 512 bits of a number, and JSON carries 64."""
    if (
        isinstance(value, Number)
        and value.number.denominator != 1
        and -_EXACT < value.number < _EXACT
    ):
        stored = repr(float(value.number))
        if number_text(Fraction(stored)) != number_text(value.number):
            fix = None if inspection.is_secret(path) else stored
            fault = "has more digits than the server keeps"
            inspection.rewritten(path, value, fault, "Round it.", fix)
            if inspection.computed.covers(path):
                inspection.unsettled(path, value, fault, "Round it.")


def of_empty(inspection: Inspection, path: ValuePath, value: Map | Seq, parent: Expected) -> None:
    """Built-in types are stored as protobuf, which cannot tell an empty collection from none."""
    if parent.is_builtin:
        what = "list" if isinstance(value, Seq) else "map"
        fault = f"is an empty {what}, which the server drops"
        inspection.rewritten(path, value, fault, _DELETE, compute=True, cure=DROP)


def of_object_in_map(inspection: Inspection, path: ValuePath, value: Map) -> None:
    """The provider prunes nulls, and then the entries that have nothing left."""
    if value.kind == "object" and all(isinstance(one, Null) for one in value.entries.values()):
        fault = "sets no field, so the provider plans it but does not send it"
        inspection.rewritten(path, value, fault, "Set one of its fields, or leave it out.")


def of_null(
    inspection: Inspection, path: ValuePath, value: Null, expected: Expected, parent: Expected
) -> None:
    """The provider plans a null as "known after apply", and does so again in every plan."""
    if parent.form != "object":
        holder = inspection.at(*path[:-1])
        # A null object is sent as an empty one, wherever the provider sees that it was written.
        unsent = expected.form != "object" or (isinstance(holder, Map) and holder.kind == "object")
        if unsent and not is_inherited(inspection, path):
            fault = "is null, so the provider plans it but does not send it"
            advice = "Leave it out, or filter the nulls away."
            inspection.rewritten(path, value, fault, advice, cure=DROP)
        return
    # It looks for the null in the last manifest, and finds none below the key of a map.
    if expected.form == "object" or any(isinstance(step, Key) for step in path):
        return
    if inspection.computed.covers(path[:-1]) or _is_reported_as_missing(inspection, path):
        return
    advice = "Delete the key; listing it in computed_fields is no help."
    inspection.unsettled(path, value, "is null", advice, DROP)


def of_server_set(inspection: Inspection, path: ValuePath, value: Value) -> None:
    inspection.rewritten(path, value, "is for the server to set", "Delete the key.", cure=DROP)


def of_computed_keys(inspection: Inspection, path: ValuePath, value: Map) -> None:
    """The provider looks such a key up as in a map, and does not find it in an object."""
    for key, item in value.entries.items():
        if inspection.computed.covers((*path, Key(key))) and isinstance(
            item, (String, Number, Bool)
        ):
            fault = "has one of its keys in computed_fields, so the provider does not send that key"
            inspection.rewritten(path, value, fault, "List the whole map.", compute=True)
            return


def _is_reported_as_missing(inspection: Inspection, path: ValuePath) -> bool:
    known = builtin_kinds().get(inspection.gvk)
    return path == NAME or (path == NAMESPACE and known is not None and known.namespaced)


def _of_zero(
    inspection: Inspection, path: ValuePath, value: Value, sent: object, parent: Expected
) -> None:
    fate = lost_zeros(parent.definition).get(str(path[-1])) if parent.definition else None
    if fate and path not in (NAME, NAMESPACE):
        shown = "a zero value" if inspection.is_secret(path) else str(sent).lower() or '""'
        verb = "drops" if fate == "dropped" else "replaces with its default"
        fault = f"is {shown}, which the server {verb}"
        inspection.rewritten(path, value, fault, _DELETE, compute=True, cure=DROP)


def _of_quantity(
    inspection: Inspection, path: ValuePath, value: Value, sent: str, *, in_map: bool
) -> None:
    if not may_be_quantity(sent):
        advice = "Write a number with a suffix such as m, k, M, G, Ki, Mi or Gi."
        inspection.add("not-a-quantity", path, value, "is not a quantity", advice)
    elif (stored := canonical(sent, milli=in_map)) not in (None, sent):
        if isinstance(value, Number):  # the provider may have cut digits off
            sent = number_text(value.number)
        _respelt(inspection, path, value, sent, canonical(sent, milli=in_map) or str(stored))


def _of_time(inspection: Inspection, path: ValuePath, value: Value, sent: str) -> None:
    try:
        moment = datetime.fromisoformat(sent).astimezone(UTC) if _TIME.fullmatch(sent) else None
    except (ValueError, OverflowError):
        return
    if moment and (stored := moment.isoformat(timespec="seconds")[:-6] + "Z") != sent:
        _respelt(inspection, path, value, sent, stored)


def _of_bytes(inspection: Inspection, path: ValuePath, value: Value, sent: str) -> None:
    joined = sent.replace("\n", "").replace("\r", "")
    if len(joined) % 4 or not _BASE64.fullmatch(joined):
        advice = "Wrap the value in base64encode()."
        inspection.add("not-base64", path, value, "is not base64", advice)
    elif base64.b64encode(base64.b64decode(joined)).decode() != sent:
        fault = "is base64 with line breaks or stray bits, which the server removes"
        inspection.rewritten(path, value, fault, "Put it on one line, as base64encode() does.")


def _respelt(inspection: Inspection, path: ValuePath, value: Value, sent: str, stored: str) -> None:
    if inspection.is_secret(path):
        fault = "is not written as the server writes it"
        advice = "Use the canonical spelling, or list it in computed_fields."
        inspection.rewritten(path, value, fault, advice, compute=True)
        return
    fault = f"is {quote(sent)}, which the server rewrites as {quote(stored)}"
    if sent == stored:
        fault = "is a number that the provider sends with an exponent, which the server removes"
    text = quote(stored)
    inspection.rewritten(path, value, fault, f"Write {text}.", text, cure=Cure(text=stored))
