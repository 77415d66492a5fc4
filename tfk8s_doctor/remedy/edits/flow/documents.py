"""The keys that lead to a place in YAML or JSON, or in a template of either."""

from __future__ import annotations

import re
from functools import lru_cache

import yaml

from tfk8s_doctor.remedy.edits.flow.routes import (
    MOST_ROUTES,
    Routes,
    RouteStep,
    UsedElsewhereError,
    below,
)

_INNER = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_UNWRITTEN = re.compile(rf"%{_INNER}|^[ \t]*\${_INNER}[ \t]*$|\t", re.MULTILINE)
_INTERPOLATION = re.compile(rf"\${_INNER}")


def routes_to(text: str, offset: int) -> Routes:
    """To the key or the value that starts there. An alias adds one. Empty if we cannot tell."""
    return {route for root in _documents(text) for route in _routes(root, offset, {})}


@lru_cache(16)
def _documents(text: str) -> list[yaml.Node]:
    """What a template computes is blanked out, and every offset stays."""
    text = _UNWRITTEN.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    text = _INTERPOLATION.sub(lambda found: "x" * len(found[0]), text)
    try:
        return list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError:
        return []


def _routes(node: yaml.Node, offset: int, known: dict[yaml.Node, Routes]) -> Routes:
    """Aliases share their nodes, so each is searched once."""
    if node in known:
        return known[node]
    known[node], found = set(), Routes()
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:  # a template's loop may shift them
            found |= below(RouteStep.ITEM, _routes(item, offset, known))
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            inner = _routes(value, offset, known)
            is_value = isinstance(value, yaml.ScalarNode) and value.start_mark.index == offset
            if is_value or key.start_mark.index == offset:
                found.add((str(key.value),))
            elif key.value == "<<":
                found |= {route[route[0] is RouteStep.ITEM :] for route in inner}
            else:
                found |= below(str(key.value), inner)
    if len(found) > MOST_ROUTES:
        raise UsedElsewhereError
    known[node] = found
    return found
