"""Data sources that only read local input, and whose results we can therefore work out."""

from __future__ import annotations

import fnmatch
import glob
import os
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from tfk8s_doctor.lang import functions
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents, split_documents
from tfk8s_doctor.lang.convert import convert
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.loops import keyed_opaquely
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import STRING, Type, list_of, map_of
from tfk8s_doctor.lang.values import (
    TRUE,
    Map,
    Null,
    Opaque,
    Seq,
    String,
    Value,
    ValuePath,
    marked,
    opaque_from,
)
from tfk8s_doctor.plan.instance import Instance

_TEXTS = list_of(STRING)
_DOCUMENTS: dict[str, Type] = {"documents": _TEXTS, "manifests": map_of(STRING)}
_CONTENT: dict[str, Type] = {"content": STRING, "content_base64": STRING}
_TYPES: dict[str, dict[str, Type]] = {
    "local_file": _CONTENT,
    "local_sensitive_file": _CONTENT,
    "template_file": {"rendered": STRING},
    "kubectl_file_documents": _DOCUMENTS,
    "kubectl_path_documents": _DOCUMENTS,
    "kubectl_filename_list": {"matches": _TEXTS, "basenames": _TEXTS},
}


def attribute_type(data_type: str, path: ValuePath) -> Type | None:
    """None for an attribute that we cannot work out."""
    return _TYPES.get(data_type, {}).get(str(path[0]))


def read(source: Instance, attribute: str) -> Value | None:
    """None where the input is opaque. Raises EvalError where the read would fail."""
    return _READERS[source.type](source, attribute)


def _call(source: Instance, name: str, *arguments: Value) -> Value:
    site = functions.CallSite(
        source.block.header, source.plan.root.files, source.scope.evaluator.render
    )
    return functions.call(name, list(arguments), site)


def _unmarked(value: Value) -> Value:
    """What a provider returns does not carry the marks of what it was given."""
    return replace(value, sensitive=False)


def _file(source: Instance, attribute: str) -> Value:
    function = "file" if attribute == "content" else "filebase64"
    try:
        content = _call(source, function, source.argument("filename"))
    except EvalError as error:
        if error.kind == "missing-file":
            raise
        return opaque_from("content", source.argument("filename"), type=STRING)
    return marked(content, source.type == "local_sensitive_file")


def _rendered(source: Instance, template: Value, *arguments: str) -> Value | None:
    variables: dict[str, Value] = {}
    for name in arguments:
        given = source.argument(name)
        if isinstance(given, Map):
            for key, item in given.entries.items():
                secret = given.sensitive or name == "sensitive_vars"
                source.plan.secrets.remember(item, secret=secret)
                variables[key] = String("") if isinstance(item, Null) else convert(item, STRING)
        elif not isinstance(given, Null):
            return None
    if not isinstance(template, String):
        return None
    return source.scope.evaluator.render(template, {k: _unmarked(v) for k, v in variables.items()})


def _template(source: Instance, attribute: str) -> Value | None:
    return _rendered(source, source.argument("template"), "vars")


def _matches(source: Instance) -> list[str] | None:
    pattern, files = source.argument("pattern"), source.plan.root.files
    if not isinstance(pattern, String) or "\0" in pattern.text:
        return None
    parts = PurePosixPath(pattern.text).parts
    fixed = PurePosixPath(*takewhile(lambda part: not glob.has_magic(part), parts))
    rest = parts[len(fixed.parts) :]
    folder = files.locate(str(fixed))
    if folder is None or ".." in rest:
        return None
    if not rest:
        return [pattern.text] if files.exists(pattern.text) else []
    files.globbed.add(folder)
    # Go's glob has no `**`, and cleans the paths that it finds.
    found = [folder]
    for step in rest:
        found = [p / name for p in found for name in fnmatch.filter(files.reader.listing(p), step)]
    if not all(map(files.locate, found)):
        return None
    return sorted(os.path.normpath(fixed / path.relative_to(folder)) for path in found)


def _filenames(source: Instance, attribute: str) -> Value | None:
    matches = _matches(source)
    if matches is None:
        return None
    names = matches if attribute == "matches" else [name.rpartition("/")[2] for name in matches]
    return Seq(tuple(map(String, names)), "list", STRING)


def _file_documents(source: Instance, attribute: str) -> Value | None:
    return _documents(source, [source.argument("content")], attribute)


def _path_documents(source: Instance, attribute: str) -> Value | None:
    matches = _matches(source)
    if matches is None:
        return None
    texts: list[Value | None] = [_call(source, "file", String(name)) for name in matches]
    if source.argument("disable_template") != TRUE:
        texts = [text and _rendered(source, text, "vars", "sensitive_vars") for text in texts]
    return _documents(source, texts, attribute)


def _documents(source: Instance, texts: list[Value | None], attribute: str) -> Value | None:
    rows: list[tuple[Value, Value]] = []
    for text in texts:
        if not isinstance(text, String) and not (isinstance(text, Opaque) and text.parts):
            return None
        source.plan.secrets.remember(text if isinstance(text, Opaque) else Null())
        for part in split_documents(replace(text, sensitive=False)):
            decoded = decode_documents(part, Dialect.KUBERNETES)
            if decoded is None:
                return None
            if decoded and not isinstance(decoded[0], Null):
                rows.append((_self_link(decoded[0]), part))
    if attribute == "documents":
        return Seq(tuple(part for _, part in rows), "list", STRING)
    entries = {key.text: part for key, part in rows if isinstance(key, String)}
    all_named = all(isinstance(key, String) for key, _ in rows)
    return Map(entries, "map", STRING) if all_named else keyed_opaquely(rows)


def _self_link(document: Value) -> Value:
    """The key under which the kubectl provider lists a document."""
    fields = [("apiVersion",), ("kind",), ("metadata", "namespace"), ("metadata", "name")]
    values = [dig(document, *field) for field in fields]
    if not all(isinstance(value, (String, Null)) for value in values):
        return opaque_from("self link", *values, type=STRING)
    version, kind, namespace, name = (v.text if isinstance(v, String) else "" for v in values)
    link = f"/{'api' if version == 'v1' else 'apis'}/{version}"
    link += f"/namespaces/{namespace}" if namespace else ""
    link += f"/{kind.lower()}{'es' if kind.endswith('s') else 's'}" if kind else ""
    return String(f"{link}/{name}" if name else link)


_READERS: dict[str, Callable[[Instance, str], Value | None]] = {
    "local_file": _file,
    "local_sensitive_file": _file,
    "template_file": _template,
    "kubectl_file_documents": _file_documents,
    "kubectl_path_documents": _path_documents,
    "kubectl_filename_list": _filenames,
}
