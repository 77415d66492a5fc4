"""Validation of CRDs (names, versions and schemas) and of APIServices."""

from __future__ import annotations

from tfk8s_doctor.kube.validation.decoding import OPEN
from tfk8s_doctor.kube.validation.field import Field, unique
from tfk8s_doctor.kube.validation.names import DNS_1035_LABEL

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_APPROVAL = "api-approved.kubernetes.io"
_UNTYPED = (OPEN, "x-kubernetes-int-or-string")


def _definition(crd: Field) -> None:
    spec, name = crd["spec"], crd["metadata"]["name"]
    names, group = spec["names"], spec["group"]
    for needed in (group, spec["scope"], spec["versions"], names["plural"], names["kind"]):
        needed.require()
    for lower in (names["plural"], names["singular"], *names["shortNames"], *names["categories"]):
        lower.expect(DNS_1035_LABEL)
    if not DNS_1035_LABEL.fits(names["kind"].text.lower()):
        names["kind"].expect(
            DNS_1035_LABEL._replace(noun="a kind", advice="Use letters and digits.")
        )
    if group.text and "." not in group.text:
        says = "should be a domain with at least one dot"
        group.refuse(f"is {group.shown}, which has no dot", "Use a domain of yours.", says)
    elif f".{group.text}".endswith((".k8s.io", ".kubernetes.io")):
        crd["metadata"]["annotations"][_APPROVAL].require(when="a group of Kubernetes' own")
    _named_after(name, names["plural"], group)
    if spec["preserveUnknownFields"].data is True:
        advice = f"Delete it, and use {OPEN} in the schema."
        spec["preserveUnknownFields"].refuse("may not be true", advice, "cannot set to true")
    _versions(spec["versions"])


def _versions(versions: Field) -> None:
    unique(version["name"] for version in versions)
    stored = [version["storage"] for version in versions if not version["storage"].empty]
    if versions.filled and (not stored or sum(flag.filled for flag in stored) > 1):
        says = "must have exactly one version marked as storage version"
        versions.refuse("must have exactly one storage version", "Set storage on one.", says)
    for version in versions:
        version["name"].expect(DNS_1035_LABEL)
        root = version["schema"]["openAPIV3Schema"]
        if root.absent:
            root.lacks(
                f'Give it a schema. One that takes anything has the type "object" and {OPEN}.'
            )
        root["type"].expect_one_of("object")
        pending = [root]
        for node in pending:
            pending += _node(node)


def _node(node: Field) -> list[Field]:
    """Checks that it is structural, and returns the nodes below it."""
    if not isinstance(node.data, dict):
        return []
    if all(node[key].empty for key in _UNTYPED):
        node["type"].require(when="a structural schema")
    node["type"].expect_one_of(*_TYPES)
    if node["type"].text == "array" and node["items"].absent:
        node["items"].lacks(when="the type array")
    if node["$ref"].filled:
        node["$ref"].forbid("in a CRD", "Write out what it refers to.")
    if node["uniqueItems"].data is True:
        node["uniqueItems"].forbid("in a CRD", 'Use x-kubernetes-list-type "set".')
    other = node["additionalProperties"]
    if node["properties"].filled and other.present and other.data is not True:
        other.forbid("beside properties")
    return [*node["properties"].entries.values(), node["items"], other]


def _api_service(service: Field) -> None:
    spec = service["spec"]
    _named_after(service["metadata"]["name"], spec["version"], spec["group"])


def _named_after(name: Field, first: Field, second: Field) -> None:
    wanted = f"{first.text}.{second.text}"
    if name.text and first.text and second.text and name.text != wanted:
        is_secret = any(name.verdict.is_secret(part.path) for part in (first, second))
        name.refuse(
            f"is {name.shown}, and must be {first.name}, a dot and {second.name}",
            "Rename it." if is_secret else f'Name it "{wanted}".',
            f'must be {first.name}+"."+{second.name}',
        )


CHECKS = {
    "apiextensions.v1.CustomResourceDefinition": _definition,
    "apiregistration.v1.APIService": _api_service,
}
