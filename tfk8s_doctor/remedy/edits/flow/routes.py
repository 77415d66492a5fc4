"""Paths to the edited value inside a larger one."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias

MOST_ROUTES = 256  # of one value in another; with more, or in a loop, it is not edited


class RouteStep(Enum):
    ANY = "a key that is computed"
    ITEM = "some position in a list"
    TEXT = "YAML or JSON that is yet to be decoded"
    SEPARATOR = "the `---` after a document"


Route: TypeAlias = tuple[str | int | RouteStep, ...]
Routes: TypeAlias = set[Route]


class UsedElsewhereError(Exception):
    """Something reads the value that might not take the edited one."""


def may_be(step: str | int | RouteStep, key: str | int | RouteStep) -> bool:
    if RouteStep.ANY in (step, key) or str(step) == str(key):
        return True
    return RouteStep.ITEM in (step, key) and (str(step).isdigit() or str(key).isdigit())


def is_same_route(route: Route, other: Route) -> bool:
    return len(route) == len(other) and all(map(may_be, route, other))


def below(step: str | int | RouteStep, routes: Routes) -> Routes:
    return {(step, *route) for route in routes}


def is_text(route: Route) -> bool:
    return route[:1] == (RouteStep.TEXT,)


def is_in_collection(route: Route) -> bool:
    return bool(route) and not is_text(route)
