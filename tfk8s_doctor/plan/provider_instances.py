"""OpenTofu's `for_each` on a provider block: which of its instances serves a resource."""

from __future__ import annotations

from tfk8s_doctor.lang.convert import to_text
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Number, Seq, String, Value, opaque_from
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.provider_configs import ProviderConfig


def provider_key(user: Instance, config: ProviderConfig) -> Value | None:
    if config.key is None:
        return None
    scope, bindings = user.scope, user.bindings
    while scope.node is not config.owner and scope.caller:
        scope, bindings = scope.caller, scope.call_bindings
    key = scope.evaluate(config.key, bindings)
    return String(to_text(key)) if isinstance(key, Number) else key


def key_suffix(key: Value | None) -> str:
    """What follows the alias in a state. Empty for a key that we cannot see."""
    return f"[{quote(key.text)}]" if isinstance(key, String) and not key.sensitive else ""


def each_of(instances: Value, key: Value | None) -> Value:
    """`each`, within the provider block."""
    if key is None:
        return opaque_from("each", instances)
    if isinstance(instances, Seq):
        return Map({"key": key, "value": key})
    if isinstance(instances, Map) and isinstance(key, String):
        return Map({"key": key, "value": dig(instances, key.text)})
    return Map({"key": key, "value": opaque_from("each.value", instances, key)})
