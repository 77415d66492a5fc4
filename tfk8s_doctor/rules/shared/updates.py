"""The way out of an update that the provider plans wrongly."""

from __future__ import annotations

from dataclasses import replace

from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents import path_text
from tfk8s_doctor.kube.contents.computed import ComputedFields
from tfk8s_doctor.lang.values import ValuePath
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Finding

PLAN_AFRESH = (
    "List the part that changes in computed_fields for this one apply, beside metadata.labels and"
    " metadata.annotations: the provider then sends it as it is written."
)


def planned_afresh(finding: Finding, obj: KubeObject, part: ValuePath) -> Finding:
    """A computed field that has changed is sent without anything of the stored object."""
    if not part:
        return finding
    entries = ComputedFields.read(obj.resource.argument("computed_fields")).entries_with([part])
    return replace(
        finding,
        advice=f"List {path_text(part)} in computed_fields for this one apply, so that the provider"
        " sends it as it is written. While it is listed, its drift goes unnoticed.",
        replacement=f"computed_fields = [{', '.join(map(quote, entries))}]",
    )
