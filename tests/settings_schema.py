"""docs/settings.schema.json, made from the keys that the settings' readers accept."""

import json

from tfk8s_doctor.config import settings_keys as keys
from tfk8s_doctor.kube.catalog import charts, conditions, kinds
from tfk8s_doctor.kube.schemas.table import chart_names
from tfk8s_doctor.rules.registry import RULES

SCHEMA_FILE = "docs/settings.schema.json"
TEXT = {"type": "string", "pattern": r"\S"}
STRING, FLAG = {"type": "string"}, {"type": "boolean"}


def ref(name):
    return {"$ref": f"#/definitions/{name}"}


def matching(pattern):
    return {"type": "string", "pattern": f"^(?:{pattern.pattern})$"}


def list_of(item):
    return {"type": "array", "items": item}


def one_or_more(item):
    return {"anyOf": [item, list_of(item)]}


def table(properties, *required):
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return shape | ({"required": list(required)} if required else {})


def section(known, *required):
    return table({name: setting(name, key) for name, key in known.items()}, *required)


def setting(name, key):
    if key.form in ("table", "tables"):
        shape = list_of(ref(name)) if key.form == "tables" else {"allOf": [ref(name)]}
    else:
        text = matching(keys.PLAIN_NAME) if name == "workspace" else TEXT
        shape = text if key.form == "text" else one_or_more(text)
    return {"description": key.meaning} | shape


def catalog_definitions():
    """A key that the catalog gains fails here until it is given a shape."""
    texts, when = list_of(STRING | {"minLength": 1}), list_of(ref("condition"))
    shapes = {
        **dict.fromkeys(("name", "group", "value"), STRING | {"minLength": 1}),
        **dict.fromkeys(("publisher", "oldest", "since", "before"), STRING),
        **dict.fromkeys(("aliases", "repositories", "groups", "matches", *kinds._SCOPES), texts),
        **dict.fromkeys(("structured", "certain", "present"), FLAG),
        **dict.fromkeys(("serves_all", "when", "all", "any", "not"), when),
        "sources": list_of(table({name: {} for name in kinds.SOURCE_KEYS})),
        "crds": list_of(ref("crds")),
        "place": {"enum": list(kinds.PLACES)},
        "kept": {"anyOf": [FLAG, when]},
        "default": {"type": ["boolean", "string", "integer"]},
    }

    def entry(names, *one_needed):
        needed = {"anyOf": [{"required": [name]} for name in one_needed]}
        return table({name: shapes[name] for name in names}) | needed

    return {
        "chart": entry(charts._KEYS, "name"),
        "crds": entry(kinds._KEYS, "group", "groups"),
        "condition": entry(conditions._KEYS, "value", "all", "any", "not"),
    }


def settings_schema():
    rules = {
        name: {"description": RULES[name].summary, "enum": keys.LEVELS} for name in sorted(RULES)
    }
    present = {
        name: {"description": f"Each is {wanted}."} | one_or_more(matching(pattern))
        for name, (pattern, wanted) in keys.PRESENT_KEYS.items()
    }
    definitions = {
        "root": section(keys.ROOT_KEYS, "path"),
        "environments": {
            "type": "object",
            "propertyNames": matching(keys.PLAIN_NAME) | {"not": {"enum": list(keys.FILE_KEYS)}},
            "additionalProperties": section(keys.ENVIRONMENT_KEYS),
        },
        "rules": table(rules),
        "present": table(present),
        "chart_versions": table(dict.fromkeys(sorted(chart_names()), ref("version"))),
        "version": matching(keys.VERSION),
        **catalog_definitions(),
    }
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": ".tfk8s-doctor.toml"}
    schema = head | section(keys.FILE_KEYS) | {"definitions": definitions}
    return json.dumps(schema, indent=2) + "\n"
