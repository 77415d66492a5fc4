"""The functions of the Kubernetes provider and of Terraform's built-in one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from tfk8s_doctor.hcl.native import parse_file
from tfk8s_doctor.hcl.syntax import Call
from tfk8s_doctor.lang.budget import LimitError
from tfk8s_doctor.lang.codecs import yaml_writer
from tfk8s_doctor.lang.codecs.size import refuse_too_long
from tfk8s_doctor.lang.codecs.tokens import Tokens
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents, excerpt
from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions import providers as hcl
from tfk8s_doctor.lang.functions.registry import CallSite, function
from tfk8s_doctor.lang.types import DYNAMIC, STRING
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Null,
    Number,
    Opaque,
    Seq,
    String,
    Value,
    joined,
    opaque_from,
)
from tfk8s_doctor.model.address import IDENTIFIER, quote
from tfk8s_doctor.model.errors import InputError

# The provider cuts the text here before it parses any of it.
_SEPARATOR = re.compile(r"(?:\A|\n)---\s*")


@function("provider::kubernetes::manifest_decode_multi", STRING, copes="opaque")
def manifest_decode_multi(text: String | Opaque) -> Value:
    manifests = []
    for piece in _cut(text):
        documents = decode_documents(piece, Dialect.KUBERNETES)
        if documents is None:
            return opaque_from("manifest_decode_multi", text)
        manifests += [_checked(one) for one in documents[:1] if one not in (Null(), Map({}))]
    return Seq(tuple(manifests))


@function("provider::kubernetes::manifest_decode", STRING, copes="opaque")
def manifest_decode(text: String | Opaque) -> Value:
    manifests = manifest_decode_multi(text)
    if not isinstance(manifests, Seq):
        return opaque_from("manifest_decode", text)
    if not manifests.items:
        raise EvalError("this YAML holds no document", kind="bad-document")
    if len(manifests.items) > 1:
        message = f"this YAML holds {len(manifests.items)} documents, and only one can be decoded"
        raise EvalError(message, kind="multi-document", source=manifests.items[1].span)
    return manifests.items[0]


@function("provider::kubernetes::manifest_encode", DYNAMIC, returns=STRING, copes="opaque")
def manifest_encode(value: Value) -> Value:
    if isinstance(value, Opaque) and not value.member:
        return opaque_from("manifest_encode", value, type=STRING, not_null=True)
    parts: list[str | Opaque] = []
    for manifest in value.items if isinstance(value, Seq) else (value,):
        text = yaml_writer.encode(_checked(manifest), Dialect.KUBERNETES)
        parts += "---\n" * isinstance(value, Seq), text.text if isinstance(text, String) else text
    return joined(parts)


def _cut(text: String | Opaque) -> Iterator[String | Opaque]:
    tokens = Tokens(text)
    source = tokens.hide(text)
    refuse_too_long(source)
    bounds = [0, *(at for line in _SEPARATOR.finditer(source) for at in line.span()), len(source)]
    line = counted = 0
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        line, counted = line + source.count("\n", counted, start), start
        piece = source[start:end] if end == len(source) else source[start:end].rstrip()
        yield tokens.reveal(piece, excerpt(text.lines, line, piece))


def _checked(manifest: Value) -> Value:
    if not isinstance(manifest, (Map, Opaque)):
        raise EvalError("a manifest must be an object", kind="bad-document", source=manifest.span)
    for key in ("apiVersion", "kind", "metadata"):
        if isinstance(manifest, Map) and key not in manifest.entries:
            raise EvalError(
                f"this manifest has no {key}", kind="bad-document", source=manifest.span
            )
    return manifest


@function("provider::terraform::encode_expr", DYNAMIC, returns=STRING)
def encode_expr(value: Value) -> Value:
    return String(hcl.encode(value))


@function("provider::terraform::encode_tfvars", DYNAMIC, returns=STRING)
def encode_tfvars(value: Value) -> Value:
    if not isinstance(value, Map) or not all(map(IDENTIFIER.fullmatch, value.entries)):
        raise EvalError("it needs an object whose keys are identifiers")
    return String(hcl.encode_attributes(value.entries))


@function("provider::terraform::decode_tfvars", STRING, wants_site=True)
def decode_tfvars(site: CallSite, text: String) -> Value:
    from tfk8s_doctor.lang.evaluate import ClosedScope, Evaluator  # which imports this package

    try:
        body = parse_file(text.text, "").body
        if body.blocks or any(_calls(one.expression) for one in body.attributes.values()):
            raise EvalError("")
        evaluate = Evaluator(ClosedScope(), site.files, site.budget).evaluate
        entries = {name: evaluate(one.expression) for name, one in body.attributes.items()}
    except LimitError as error:
        raise LimitError(error.message, site.span) from None
    except (InputError, EvalError):  # their messages may quote the text, which is often secret
        raise EvalError("this text is not a list of constant arguments") from None
    return _without_spans(Map(entries))


def _without_spans(value: Value) -> Value:
    """The text that they point into is no file."""
    if isinstance(value, Map):
        return Map({key: _without_spans(item) for key, item in value.entries.items()})
    if isinstance(value, Seq):
        return Seq(tuple(map(_without_spans, value.items)), value.kind, value.element)
    return String(value.text) if isinstance(value, String) else replace(value, span=None)


def _calls(node: object) -> bool:
    return isinstance(node, Call) or (isinstance(node, tuple) and any(map(_calls, node)))


def encode(value: Value, indent: str = "") -> str:
    """The value must be wholly known."""
    match value:
        case String():
            return quote(value.text)
        case Number() | Bool():
            return to_text(value)
        case Seq():
            return f"[{', '.join(encode(item, indent) for item in value.items)}]"
        case Map() if value.entries:
            return f"{{\n{encode_attributes(value.entries, indent + '  ')}{indent}}}"
    return "{}" if isinstance(value, Map) else "null"


def encode_attributes(entries: Mapping[str, Value], indent: str = "") -> str:
    rows = [
        (key if IDENTIFIER.fullmatch(key) else quote(key), encode(entries[key], indent))
        for key in sorted(entries)
    ]
    lines = []
    for multiline, group in groupby(rows, key=lambda row: "\n" in row[1]):
        run = list(group)
        width = 0 if multiline else max(len(name) for name, _ in run)
        lines += [f"{indent}{name:{width or 1}} = {text}\n" for name, text in run]
    return "".join(lines)
