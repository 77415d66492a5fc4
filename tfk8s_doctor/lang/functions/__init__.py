"""The functions of Terraform and OpenTofu, but for `try` and `can`, which the evaluator has."""

from functools import lru_cache
from importlib import import_module

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import FUNCTIONS, CallSite, Function, uncomputed
from tfk8s_doctor.lang.values import Value, located
from tfk8s_doctor.model.patterns import lazy_pattern

__all__ = ["CallSite", "call"]

# The most used come first, since each is loaded only if those before it lack the name.
_FAMILIES = (
    "conversions",
    "mappings",
    "sequences",
    "selection",
    "filesystem",
    "documents",
    "strings",
    "formatting",
    "sets",
    "arithmetic",
    "encodings",
    "patterns",
    "networks",
    "times",
    "providers",
)
# A configuration may give the Kubernetes provider any local name.
_ANY_PROVIDER = lazy_pattern(r"^provider::.+::(?=manifest_(?:decode|decode_multi|encode)$)")


def call(name: str, arguments: list[Value], site: CallSite) -> Value:
    """Raises EvalError where Terraform would fail. What we cannot compute is opaque."""
    function = _find(name)
    if function is None:
        return uncomputed(name, "is a function that tfk8s-doctor lacks", arguments, site)
    try:
        result = function.call(arguments, site)
    except EvalError as error:
        if error.kind == "other" and error.source is None:
            error.message = f"{name}: {error.message}"
            error.args = (error.message,)
        raise
    return result if result.span else located(result, site.span)


@lru_cache(maxsize=1024)
def _find(written: str) -> Function | None:
    name = _ANY_PROVIDER.sub("provider::kubernetes::", written.removeprefix("core::"))
    for family in ("providers",) if name.startswith("provider::") else _FAMILIES:
        if name in FUNCTIONS:
            break
        import_module(f"{__name__}.{family}")
    return FUNCTIONS.get(name)
