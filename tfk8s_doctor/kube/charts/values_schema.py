"""A chart's values.schema.json, as Helm may be given it."""

from __future__ import annotations

import json
import re
from typing import Any

SCHEMA = "values.schema.json"
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_OLD_DRAFT = re.compile(r"https?://json-schema\.org/draft-0[467]/schema#?")
_NEW_DRAFT = re.compile(r"https?://json-schema\.org/(draft/20(19-09|20-12)/)?schema#?")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_IDS = ("$id", "id")


class SchemaLeftOutError(Exception):
    """Its text ends the sentence "The schema ..."."""


def safe_schema(text: str, *, as_draft_7: bool = False) -> bytes:
    """Written anew, so that Helm reads what we have examined.

    Helm would fetch any address or file that a schema refers to. Raises SchemaLeftOutError.
    """
    words: list[tuple[str, str]] = []

    def noted(entries: dict[str, Any]) -> dict[str, Any]:
        words.extend((key, value) for key, value in entries.items() if isinstance(value, str))
        return entries

    try:
        schema = json.loads(text)
        if isinstance(schema, dict):
            schema = {key: value for key, value in schema.items() if key not in _IDS}
            draft = str(schema.get("$schema", ""))
            if as_draft_7 and (not draft or _NEW_DRAFT.fullmatch(draft)):
                schema["$schema"] = _DRAFT_7
        written = json.dumps(schema, allow_nan=False)
        json.loads(written, object_hook=noted)
    except (ValueError, RecursionError):
        raise SchemaLeftOutError("is not valid JSON") from None
    # A reference within the schema starts from the nearest id, which may be an address.
    leading = (*_REFERENCES, *_IDS) if any(key in _REFERENCES for key, _ in words) else ()
    for key, value in words:
        is_draft = key == "$schema" and (_OLD_DRAFT.fullmatch(value) or _NEW_DRAFT.fullmatch(value))
        if (key in leading and not value.startswith("#")) or (key == "$schema" and not is_draft):
            raise SchemaLeftOutError("refers to another file or an address")
    return written.encode()
