"""Where the user's Helm is known to judge a chart otherwise than the one in the provider."""

from __future__ import annotations

import re

from tfk8s_doctor.kube.charts.refusals import HelmRefusal
from tfk8s_doctor.lang.values import Null, Value, ValuePath, walk

_MISSING = re.compile(r"missing propert(?:y|ies) ('.*')")
_SEES_KEYS = re.compile(r"\b(?:hasKey|keys)\b")
# Those that came after Helm 3.15, and that provider 3 has.
_NEW_FUNCTION = re.compile(r'function "(?:toYamlPretty|fromToml|sha512sum)" not defined')
_OLD_COMPLAINT = re.compile(r"^- (?!at ')\S+: ", re.MULTILINE)
_NEW_COMPLAINT = re.compile(r"^- at '", re.MULTILINE)


def null_defaults(values: Value) -> list[ValuePath]:
    """Helm 4.2 drops a null that a chart has for a default. The provider's Helm keeps it."""
    return [path for path, value in walk(values) if path and isinstance(value, Null)]


def missed_nulls(error: str, values: Value) -> list[ValuePath]:
    """Those of them that a schema's complaints may be about."""
    names = {name for keys in _MISSING.findall(error) for name in re.findall(r"'([^']*)'", keys)}
    return [path for path in null_defaults(values) if path[-1] in names]


def may_miss_null(template: str, values: Value) -> bool:
    return bool(_SEES_KEYS.search(template) and null_defaults(values))


def doubt_about(refusal: HelmRefusal, error: str, schemas: str, *, draft_7: bool) -> str | None:
    """`draft_7`: the provider's Helm is older than 3.18.5, which changed the schema validator."""
    if refusal.kind != "schema":
        is_newer = _NEW_FUNCTION.search(error)
        return "the provider's Helm may have that function, which yours lacks" if is_newer else None
    if _OLD_COMPLAINT.search(error):
        differs = not draft_7 and ("Does not match format" in error or '"prefixItems"' in schemas)
    else:
        is_of_schema = "metaschema" in error or not _NEW_COMPLAINT.search(error)
        differs = draft_7 and (is_of_schema or " is not valid " in error)
    return "the provider's Helm has another schema validator than yours" if differs else None
