"""An object as the server has it before it validates: converted, pruned, and with its defaults."""

from __future__ import annotations

import sys
from fractions import Fraction
from typing import Any

from tfk8s_doctor.kube.builtin.spelling import near_name
from tfk8s_doctor.kube.contents.conversions import converted
from tfk8s_doctor.kube.contents.expected import Expected
from tfk8s_doctor.kube.contents.fault import described, type_words
from tfk8s_doctor.kube.contents.quantity import may_be_quantity
from tfk8s_doctor.kube.schema import ANY_KEY, UNSEEN, KindSchema, Node, has_default
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.field import GAP, NEWER, Field, Verdict
from tfk8s_doctor.kube.validation.formats import is_base64
from tfk8s_doctor.lang.values import Bool, Map, Null, Number, Seq, String, Value, ValuePath
from tfk8s_doctor.model.patterns import lazy_pattern

MOST_DEFAULTS = 100_000  # values in one object, after which they count as unseen
OPEN = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
HEADER = ("apiVersion", "kind", "metadata")
_INTEGER = lazy_pattern(r"[+-]?[0-9]{1,18}")
_FIELD_NAME = lazy_pattern(r"[a-z][A-Za-z0-9]*")
_TYPES = {"string": str, "number": (int, float), "bool": bool}


class Decoder:
    """With `fills`, it adds defaults. Without, the result is what the provider sends."""

    def __init__(self, verdict: Verdict, apply_method: ApplyMethod, *, fills: bool = True) -> None:
        self._verdict = verdict
        self._apply_method = apply_method
        self._fills = fills
        self._defaults = 0

    def object(self, body: Map, schema: KindSchema | None) -> dict[str, Any]:
        root = Expected.of(schema) if schema else None
        rest = Map({k: v for k, v in body.entries.items() if k not in (*HEADER, "status")})
        if root is None or not root.fields:
            data = self.plain(rest)
        else:
            data = self._object(rest, root, (), root.is_builtin)
        data |= {key: self.plain(body.entries[key]) for key in HEADER[:2] if key in body.entries}
        if not isinstance(metadata := body.entries.get("metadata", Null()), Null):
            data["metadata"] = self._value(metadata, Expected.metadata(), ("metadata",), True)
        data.pop("status", None)
        return dict(data)

    def _value(self, value: Value, expected: Expected, path: ValuePath, builtin: bool) -> Any:
        if isinstance(value, String) and expected.is_text:
            return value.text
        if not isinstance(value, (String, Number, Bool, Seq, Map)) or UNSEEN in expected.node:
            return GAP
        declared = expected.node.get("type")
        if expected.form == "dynamic" and (builtin or declared != "object"):
            return self.plain(value)
        if isinstance(value, Map) and declared == "object":
            return self._object(value, expected, path, builtin)
        if isinstance(value, Seq) and declared == "array":
            element = expected.element
            return [
                self._null(element, (*path, at), builtin)
                if isinstance(item, Null)
                else self._value(item, element, (*path, at), builtin)
                for at, item in enumerate(value.items)
            ]
        if isinstance(value, (Map, Seq)) or expected.form not in _TYPES:
            return self._wrong_type(value, expected, path)
        return self._scalar(value, expected, path, builtin)

    def _object(
        self, value: Map, expected: Expected, path: ValuePath, builtin: bool
    ) -> dict[str, Any]:
        node, fields = expected.node, expected.fields
        data: dict[str, Any] = {}
        is_embedded = node.get(EMBEDDED)
        for name, item in value.entries.items():
            place = (*path, name)
            if is_embedded and name in HEADER:
                data[name] = self.plain(item)
            elif name in fields or "additionalProperties" in node:
                inner = expected.field(name) if name in fields else expected.element
                if not isinstance(item, Null):
                    data[name] = self._value(item, inner, place, builtin)
                elif (self._apply_method.converts and inner.form == "object") or self._keeps_null(
                    inner, builtin
                ):
                    data[name] = self._null(inner, place, builtin)
            elif node.get(OPEN) or node.get(ANY_KEY):
                if not (isinstance(item, Null) and self._apply_method.drops_nulls):
                    data[name] = self.plain(item)
            elif self._stray(item, expected, place):
                data[NEWER] = GAP
        for name in expected.defaulted if self._fills else ():
            if name not in data:
                data[name] = self._default(fields[name])
        return data

    def _keeps_null(self, expected: Expected, builtin: bool) -> bool:
        if builtin or self._apply_method.drops_nulls:
            return False
        node = expected.node
        return "nullable" in node or (self._apply_method.server_side and "default" not in node)

    def _null(self, expected: Expected, path: ValuePath, builtin: bool) -> Any:
        """One that is not pruned: an item of a list, say."""
        node = expected.node
        if self._apply_method.converts and expected.form == "object":
            return self._object(Map({}), expected, path, builtin)  # the provider sends an empty one
        if self._apply_method.converts or UNSEEN in node or (builtin and expected.form != "object"):
            return GAP
        if builtin:
            return {}
        if "nullable" in node or "type" not in node:
            return None
        if has_default(node):
            return self._default(node)
        return self._wrong_type(Null(), expected, path)

    def _scalar(
        self, value: String | Number | Bool, expected: Expected, path: ValuePath, builtin: bool
    ) -> Any:
        form, node = expected.form, expected.node
        sent = self.plain(value)
        if self._apply_method.converts:
            if (sent := converted(value, form)) is None:
                return GAP
            if expected.is_int_or_string and _INTEGER.fullmatch(str(sent)):
                sent = int(sent)
            sent = _json_number(sent) if isinstance(sent, Fraction) else sent
        if sent is GAP:
            return GAP
        wanted = _TYPES[form]
        if expected.is_quantity or expected.is_int_or_string:
            wanted = (str, int, float) if expected.is_quantity else (str, int)
        elif node.get("type") == "integer":
            wanted = int
        if not isinstance(sent, wanted) or isinstance(sent, bool) != (form == "bool"):  # type: ignore[arg-type]
            return self._wrong_type(value, expected, path, converted=True)
        place = Field(sent, path, self._verdict)
        if isinstance(sent, str) and expected.is_quantity and not may_be_quantity(sent):
            advice = 'Write a number with a suffix, such as "500m" or "128Mi".'
            says = "quantities must match the regular expression"
            place.refuse("is not a quantity", advice, says, kind="wrong-type", alone=True)
        elif builtin and node.get("format") == "byte" and not is_base64(sent):
            says = "illegal base64 data"
            place.refuse("is not base64", "Encode it.", says, kind="wrong-type", alone=True)
        elif builtin and node.get("format") == "int32" and not -(2**31) <= sent < 2**31:
            place.refuse("is too large for 32 bits", "Lower it.", "cannot unmarshal number")
        else:
            return sent
        return GAP

    def _wrong_type(
        self, value: Value, expected: Expected, path: ValuePath, *, converted: bool = False
    ) -> Any:
        if self._apply_method.converts and not converted:
            return GAP  # the provider refuses it first
        if self._apply_method.merges and path == ("metadata", "namespace"):
            return GAP  # kubectl's provider takes it for none, and writes "default" over it
        wanted = type_words("object" if expected.form in ("dynamic", "unseen") else expected.form)
        if expected.is_int_or_string:
            wanted = "an integer or a string"
        elif expected.node.get("type") == "integer":
            wanted = "an integer"
        advice = f"Write {wanted}."
        if wanted == "a string" and isinstance(value, (Number, Bool)):
            advice = "Put it in quotes: nothing converts it on the way to the server."
        elif isinstance(value, Null):
            advice = "Delete it, or give it a value."
        Field(None, path, self._verdict).refuse(
            f"is {described(value)}, but the schema wants {wanted}",
            advice,
            "cannot unmarshal" if expected.schema.definitions else "must be of type",
            kind="wrong-type",
        )
        return GAP

    def _stray(self, value: Value, parent: Expected, path: ValuePath) -> bool:
        """Returns whether a later release may have added the field."""
        name = str(path[-1])
        meant = near_name(name, parent.fields)
        definitions = parent.schema.definitions.values()
        if (
            parent.schema.as_of
            and not meant
            and len(path) > 1
            and _FIELD_NAME.fullmatch(name)
            and not any(name in node.get("properties", ()) for node in definitions)
        ):
            return True
        if self._apply_method.converts or not isinstance(value, (String, Number, Bool, Seq, Map)):
            return False
        place = Field(None, path, self._verdict)
        problem = "is not in the schema" + (f"; the nearest field is {meant}" if meant else "")
        advice = f"Rename it to {meant}." if meant else "Delete it, or check its indentation."
        if self._apply_method.server_side:
            place.refuse(problem, advice, "field not declared in schema", kind="stray-field")
        else:
            place.refuse(
                problem, f"The server silently drops it. {advice}", "", kind="dropped-field"
            )
        return False

    def plain(self, value: Value) -> Any:
        match value:
            case String():
                return value.text
            case Bool():
                return value.truth
            case Number():
                return _json_number(value.number)
            case Null():
                return None
            case Seq():
                return [self.plain(item) for item in value.items]
            case Map():
                return {
                    key: self.plain(item)
                    for key, item in value.entries.items()
                    if not (self._apply_method.drops_nulls and isinstance(item, Null))
                }
        return GAP

    def _default(self, node: Node) -> Any:
        return self._filled(node["default"], node) if "default" in node else GAP

    def _filled(self, data: Any, node: Node) -> Any:
        """A default gets the defaults of its own fields, so nested lists of them multiply."""
        self._defaults += 1
        if self._defaults > MOST_DEFAULTS:
            return GAP
        if isinstance(data, list):
            return [self._filled(item, node.get("items", {})) for item in data]
        if not isinstance(data, dict):
            return data
        fields, other = node.get("properties", {}), node.get("additionalProperties", {})
        unset = {k: self._default(f) for k, f in fields.items() if k not in data and has_default(f)}
        return unset | {k: self._filled(item, fields.get(k, other)) for k, item in data.items()}


def _json_number(number: int | Fraction) -> Any:
    if not -sys.float_info.max <= number <= sys.float_info.max:
        return GAP
    return number if isinstance(number, int) else float(number)
