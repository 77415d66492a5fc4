"""Whether a value that is unknown until apply will differ from the one that it follows."""

from __future__ import annotations

from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.updates.manifest_update import Planned, is_same
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Derivation, Opaque, Unknown, Value, gaps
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


def will_change(obj: KubeObject, field: Planned) -> bool | None:
    plan = obj.resource.plan
    if is_same(field.stored, field.outcome) is False:
        return True
    applied = plan.eventual.counterpart(obj.resource)
    if applied is None:
        return None
    final = dig(applied.argument("manifest"), *field.path)
    same = is_same(field.stored, final)
    return (_is_fresh(plan, final) or None) if same is None else not same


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
