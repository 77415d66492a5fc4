"""Helm provider 3 plans a release only if its `version` is the chart's own, to the letter."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.release_files import release_files
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, shown
from tfk8s_doctor.lang.values import String, Unknown
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.plan.lifecycle import ignored_paths
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import has_manifest_experiment, on_provider_3
from tfk8s_doctor.rules.shared.unknowns import caused_by, unknown_origins
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-version-not-exact"
_DIFFERENT = "Planned version is different from configured version"
_RANGE = re.compile(r"[\s^~<>=*|,]|^v?(?:\d+\.){0,2}[xX](?:\.|$)")
_SHORT = re.compile(r"v?\d+(?:\.\d+)?")
_PIN = "Name one version in full; `helm show chart` with the same --version tells which it is now."
_NULL = "Give null for the newest version, or name one."


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj, doubts in on_provider_3(inventory):
        resource = obj.resource
        # Terraform hands the provider the state's value for an argument that it ignores.
        is_ignored = bool({(), ("version",)} & set(ignored_paths(resource.block)))
        if is_ignored and not resource.is_new:
            continue
        if has_manifest_experiment(obj.provider) and resource.is_new:
            doubts = [*doubts, "the manifest experiment skips this check in a release's first plan"]
        if finding := _of_release(inventory, obj):
            finding = replace(finding, first_apply_only=finding.first_apply_only or is_ignored)
            yield finding.doubted(*resource.conditions, *doubts)


def _of_release(inventory: Inventory, obj: KubeObject) -> Finding | None:
    resource = obj.resource
    version = resource.argument("version")
    if isinstance(version, Unknown):
        message = "Helm provider 3 needs the chart's version to plan"
        finding = _finding(obj, message, "Take it from a variable or a local.")
        return caused_by(finding, unknown_origins(version), inventory.plan.graph, resource.node)
    if not isinstance(version, String):
        return None
    if not version.text:
        finding = _finding(obj, "Helm provider 3 cannot plan a version that is empty.", _NULL)
        return finding.doubted(*empty_defaults(resource, "version"))
    if release_files(inventory)[resource].version is not None:
        return None  # helm-chart-missing compares it with the local chart's
    message = f"The version {shown(version)} is a range, which Helm provider 3 cannot plan."
    if _SHORT.fullmatch(version.text):
        return _finding(obj, message, _PIN).doubted("the chart's own version may be as short")
    return _finding(obj, message, _PIN) if _RANGE.search(version.text) else None


def _finding(obj: KubeObject, message: str, advice: str) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="plan",
        address=obj.address,
        message=message,
        primary=Label(obj.resource.span_of("version"), "must equal the chart's version"),
        terraform_says=_DIFFERENT,
        advice=advice,
        cause=f"{obj.resource.node} {message}",
    )


RULE = Rule(
    id=ID,
    summary="A release's version is a range, empty or unknown, which provider 3 cannot plan",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the version is a range, empty or unknown",
            _DIFFERENT,
            if_so="Name the one version that the error gives as planned.",
        ),
    ),
)
