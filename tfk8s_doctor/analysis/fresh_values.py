"""What a value that is unknown until apply will be, and whether it will differ from the last."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.updates.manifest_update import is_same, with_value
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import (
    NULL,
    Derivation,
    Map,
    Opaque,
    Unknown,
    Value,
    ValuePath,
    gaps,
    marked,
    walk,
)
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.resources import ResourceInstance

# The attributes that a new instance of each type draws at random.
_RANDOM = {
    "random_bytes": ("base64", "hex"),
    "random_id": ("id", "hex", "dec", "b64_std", "b64_url"),
    "random_password": ("result", "bcrypt_hash"),
    "random_pet": ("id",),
    "random_string": ("id", "result"),
    "random_uuid": ("id", "result"),
    "null_resource": ("id",),
    "terraform_data": ("id",),
    "tls_private_key": ("private_key_pem", "private_key_openssh", "public_key_pem"),
    "tls_locally_signed_cert": ("cert_pem",),
    "tls_self_signed_cert": ("cert_pem",),
}
# Other inputs give these another result.
_FAITHFUL = frozenset(
    "join base64encode base64sha256 base64sha512 base64gzip jsonencode yamlencode urlencode"
    " md5 sha1 sha256 sha512 tostring trimspace chomp lower upper".split()
)
_EVERY_RUN = ("timestamp()", "uuid()", "bcrypt()")


def as_applied(obj: KubeObject) -> Value:
    """The body of an update, with each unknown value that the files decide filled in."""
    body = obj.body
    if obj.resource.action != "update" or not obj.applier.plans_with_cluster:
        return body
    for path, value in walk(body) if gaps(body) else ():
        if isinstance(value, Unknown) and not gaps(final := _final(obj, path)) and final != NULL:
            body = with_value(body, path, marked(replace(final, span=value.span), value.sensitive))
    return body


def will_change(obj: KubeObject, path: ValuePath, old: Value) -> bool | None:
    final = _final(obj, path)
    if (same := is_same(old, final)) is not None:
        return not same
    is_filled = is_same(old, dig(obj.body, *path)) is False
    return is_filled or _is_fresh(obj.resource.plan, final) or None


def _final(obj: KubeObject, path: ValuePath) -> Value:
    applied = obj.resource.plan.eventual.counterpart(obj.resource)
    body = obj.applier.read(applied.argument).body if applied else NULL
    return dig(body, *path) if isinstance(body, Map) else Opaque(object(), ())


def _is_fresh(plan: Plan, value: Value) -> bool:
    if isinstance(value, Unknown):  # the call itself, since formatdate() may give the same again
        return any(o.subject in _EVERY_RUN and o.span == value.span for o in value.origins)
    pending, seen = gaps(value), set()
    while pending:
        gap = pending.pop()
        if not isinstance(gap, Opaque) or gap in seen:
            continue
        seen.add(gap)
        match gap.identity:
            case Derivation(operation=operation, inputs=inputs) if operation in _FAITHFUL:
                pending += gaps(*(one for one in inputs if not isinstance(one, str)))
            case (Address() as address, (str(name),)) if _is_drawn(plan, address, name):
                return True
    return False


def _is_drawn(plan: Plan, address: Address, attribute: str) -> bool:
    if attribute not in _RANDOM.get(address.resource_type, ()):
        return False
    return any(
        isinstance(one, ResourceInstance) and one.action in ("create", "replace")
        for one in plan.instances_of(address.node)
        if one.address == address
    )
