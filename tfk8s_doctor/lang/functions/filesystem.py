"""Functions on files, paths and templates."""

import base64
import os
import posixpath
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfk8s_doctor.lang.convert import convert, make_set
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import (
    CallSite,
    Uncomputable,
    blocked,
    expect,
    first_gap,
    function,
    plain,
)
from tfk8s_doctor.lang.traversal import attribute
from tfk8s_doctor.lang.types import BOOL, DYNAMIC, STRING, set_of
from tfk8s_doctor.lang.values import (
    Bool,
    Map,
    Opaque,
    String,
    Unknown,
    Value,
    holds_sensitive,
    marked,
)
from tfk8s_doctor.model.patterns import lazy_pattern
from tfk8s_doctor.model.span import LineMap

_IDENTIFIER = lazy_pattern(r"[^\W\d][\w-]*")


def _located(site: CallSite, path: String) -> Path:
    found = site.files.locate(path.text)
    if found is None:
        raise Uncomputable("reads outside the checked tree")
    return found


@function("file", STRING, returns=STRING, wants_site=True)
def file(site: CallSite, path: String) -> String:
    found = _located(site, path)
    return String(site.files.read_text(found), LineMap(str(found)))


def of_content(summarise: Callable[[bytes], str], site: CallSite, path: String) -> Value:
    return String(summarise(site.files.read_bytes(_located(site, path))))


function("filebase64", STRING, returns=STRING, wants_site=True)(
    partial(of_content, lambda content: base64.b64encode(content).decode())
)


@function("fileexists", STRING, returns=BOOL, wants_site=True)
def fileexists(site: CallSite, path: String) -> Value:
    found = _located(site, path)
    if site.files.is_folder(found):
        raise EvalError("this is a folder, not a file")
    return Bool(site.files.exists(found))


@function("fileset", STRING, STRING, returns=set_of(STRING), wants_site=True)
def fileset(site: CallSite, folder: String, pattern: String) -> Value:
    fixed = re.split(r"[*?\[{]", pattern.text)[0]
    _located(site, String(f"{folder.text or '.'}/{posixpath.dirname(fixed)}"))
    return make_set(map(String, site.files.glob(folder.text, pattern.text)), STRING)


@function("templatefile", STRING, DYNAMIC, copes="all", marks="shallow", wants_site=True)
def templatefile(site: CallSite, path: Value, variables: Value) -> Value:
    if isinstance(gap := first_gap(path, variables), Unknown):
        return blocked("templatefile", gap)
    if isinstance(path, Opaque):
        return blocked("templatefile", path, variables)
    assert isinstance(path, String)
    return _rendered(site, file(site, path), variables)


@function("templatestring", STRING, DYNAMIC, copes="all", marks="shallow", wants_site=True)
def templatestring(site: CallSite, template: Value, variables: Value) -> Value:
    if isinstance(gap := first_gap(template, variables), Unknown):
        return blocked("templatestring", gap, type=STRING)
    if isinstance(template, Opaque):
        return blocked("templatestring", template, variables, type=STRING)
    assert isinstance(template, String)
    try:
        return convert(_rendered(site, template, variables), STRING)
    except EvalError:
        if template.sensitive:  # the message may quote it
            raise EvalError("the template cannot be rendered") from None
        raise


def _rendered(site: CallSite, template: String, variables: Value) -> Value:
    expect(variables, "map", "object")
    if not isinstance(variables, Map):
        # We cannot list the variables, but each that the template uses is a word in it.
        words = set(_IDENTIFIER.findall(template.text))
        return site.render(template, {word: attribute(variables, word) for word in words})
    if not all(map(_IDENTIFIER.fullmatch, variables.entries)):
        raise EvalError("the name of a template variable must be an identifier")
    bindings = {name: marked(one, variables.sensitive) for name, one in variables.entries.items()}
    return marked(site.render(template, bindings), holds_sensitive(variables))


@function("abspath", STRING, returns=STRING, wants_site=True)
def abspath(site: CallSite, path: String) -> Value:
    return String(_cleaned((site.files.absolute_base / path.text).as_posix()))


@plain("pathexpand", STRING, returns=STRING)
def pathexpand(path: str) -> str:
    if not path.startswith("~"):
        return path
    if path[1:2] not in ("", "/", "\\"):
        raise EvalError("only the current user's home folder can be expanded")
    try:
        return os.path.normpath(f"{Path.home()}/{path[1:]}")
    except RuntimeError:
        raise Uncomputable("needs a home folder, and there is none here") from None


@plain("basename", STRING, returns=STRING)
def basename(path: str) -> str:
    return posixpath.basename(path.rstrip("/")) or ("/" if path else ".")


@plain("dirname", STRING, returns=STRING)
def dirname(path: str) -> str:
    return _cleaned(posixpath.dirname(path))


def _cleaned(path: str) -> str:
    return posixpath.normpath(path).replace("//", "/")
