"""Names, labels, annotations and selectors."""

from __future__ import annotations

from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.validation.by_release import check_service_name
from tfk8s_doctor.kube.validation.field import Field
from tfk8s_doctor.kube.validation.names import (
    DNS_LABEL,
    DNS_SUBDOMAIN,
    LABEL_VALUE,
    PATH_SEGMENT,
    QUALIFIED_NAME,
    Syntax,
)

_NAMES = {
    **dict.fromkeys(
        """ConfigMap ControllerRevision CronJob CustomResourceDefinition DaemonSet Deployment
        Endpoints EndpointSlice FlowSchema HorizontalPodAutoscaler Ingress IngressClass Job Lease
        LimitRange MutatingWebhookConfiguration NetworkPolicy Node PersistentVolume
        PersistentVolumeClaim Pod PodTemplate PriorityClass PriorityLevelConfiguration ReplicaSet
        ReplicationController ResourceQuota RuntimeClass Secret ServiceAccount StatefulSet
        StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
        ValidatingWebhookConfiguration""".split(),
        DNS_SUBDOMAIN,
    ),
    "Namespace": DNS_LABEL,
    "CronJob": DNS_SUBDOMAIN._replace(longest=52),  # its Jobs add a suffix
}
# Groups that are served by code of their own, which has its own idea of a name.
_AGGREGATED = ("openshift.io", "projectcalico.org", "metrics.k8s.io")
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


def check_object(top: Field, gvk: GroupVersionKind, *, has_crd: bool, needs_name: bool) -> None:
    metadata = top["metadata"]
    if metadata["generateName"].empty and gvk.kind != "LimitRange":  # which gets a random one
        metadata["name"].require("Give the object a name.")
    elif needs_name and metadata["name"].empty and metadata["generateName"].text:
        advice = "Give the object a name: an apply cannot use generateName."
        metadata["name"].refuse("is missing", advice, "cannot use generate name with apply")
    if (gvk.group, gvk.kind) == ("", "Service"):
        check_service_name(metadata["name"])
    else:
        metadata["name"].expect(_name_syntax(gvk, has_crd))
    check_labels_and_annotations(metadata)
    for finalizer in metadata["finalizers"]:
        finalizer.expect(QUALIFIED_NAME)
        is_bare = finalizer.text and "/" not in finalizer.text
        if (
            is_bare
            and gvk.group in ("", "apps", "batch")
            and finalizer.text not in _STANDARD_FINALIZERS
        ):
            finalizer.refuse(
                f"is {finalizer.shown}, which lacks a domain",
                'Write it as "example.com/name".',
                "name is neither a standard finalizer name nor is it fully qualified",
            )
    for owner in metadata["ownerReferences"]:
        for name in ("apiVersion", "kind", "name", "uid"):
            owner[name].require()


def _name_syntax(gvk: GroupVersionKind, has_crd: bool) -> Syntax:
    if is_builtin_group(gvk.group):
        return _NAMES.get(gvk.kind, PATH_SEGMENT)
    return DNS_SUBDOMAIN if has_crd or not gvk.group.endswith(_AGGREGATED) else PATH_SEGMENT


def check_labels_and_annotations(metadata: Field) -> None:
    _labels(metadata["labels"])
    for annotation in metadata["annotations"].entries.values():
        annotation.expect_key(QUALIFIED_NAME, lower=True)


def _labels(labels: Field) -> None:
    for label in labels.entries.values():
        label.expect_key(QUALIFIED_NAME)
        label.expect(LABEL_VALUE)


def check_selector(selector: Field) -> None:
    _labels(selector["matchLabels"])
    for requirement in selector["matchExpressions"]:
        check_requirement(requirement)


def check_requirement(requirement: Field, *comparisons: str) -> None:
    operator, values = requirement["operator"], requirement["values"]
    requirement["key"].require()
    requirement["key"].expect(QUALIFIED_NAME)
    operator.require()
    operator.expect_one_of("In", "NotIn", "Exists", "DoesNotExist", *comparisons)
    if operator.text in ("In", "NotIn", *comparisons):
        values.require(when=f"the operator {operator.text}")
    elif operator.text in ("Exists", "DoesNotExist") and values.filled:
        values.forbid(f"with the operator {operator.text}")


def unmet_part(selector: Field, labels: Field) -> Field | None:
    """The part of a label selector that these labels surely do not meet."""
    if unmet := unmet_label(selector["matchLabels"], labels):
        return unmet
    for requirement in selector["matchExpressions"]:
        label, values = labels[requirement["key"].text], requirement["values"]
        if not requirement["key"].text or label.unseen or values.unseen:
            continue
        is_listed = label.present and any(value.data == label.data for value in values)
        fails = {
            "In": not is_listed and not any(value.unseen for value in values),
            "NotIn": is_listed,
            "Exists": label.absent,
            "DoesNotExist": label.present,
        }
        if fails.get(requirement["operator"].text):
            return requirement
    return None


def unmet_label(wanted: Field, labels: Field) -> Field | None:
    for key, value in wanted.entries.items():
        if value.text and not labels[key].unseen and labels[key].data != value.data:
            return value
        if value.data == "" and labels[key].text:
            return value
    return None


CHECKS = {
    "core.v1.PodTemplateSpec": lambda template: check_labels_and_annotations(template["metadata"])
}
