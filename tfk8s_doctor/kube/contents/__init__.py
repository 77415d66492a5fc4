"""What the provider and the server do with the fields of a manifest. Nothing here does I/O."""

from importlib import import_module
from typing import Any

from tfk8s_doctor.kube.contents.problem import Problem, path_text

__all__ = ["Problem", "field_problems", "path_text", "scope_problems", "shape_problems"]


def __getattr__(name: str) -> Any:
    """The three functions are part of the stable interface, and give the verdicts of the rules."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("tfk8s_doctor.rules.problems"), name)
