"""Whether RE2 and the CEL library are installed: hatch_build.py leaves them out on some systems."""

from functools import cache
from importlib.util import find_spec

NOT_INSTALLED = "the patterns and CEL rules of its CRD need tfk8s-doctor's `cel` extra"


@cache
def is_installed() -> bool:
    return all(map(find_spec, ("re2", "celpy")))
