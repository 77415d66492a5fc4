"""The dry runs that --dry-run sends for each object, and how far to trust them."""

from __future__ import annotations

import json
import re
from dataclasses import field
from functools import cached_property
from typing import Any, Literal

from tfk8s_doctor.analysis.updates import body_sent
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.inventory.objects.kube_object import KubeObject, PriorObject
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.validation.field import has_gaps
from tfk8s_doctor.kube.validation.request import as_sent, merge_patch, without_secret_data
from tfk8s_doctor.kube.views.admission import (
    AccessRequest,
    Denied,
    DryRunCall,
    Rejected,
    Unanswered,
)
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell, ExistingObject, ServedKind
from tfk8s_doctor.lang.values import Map, String, Value, holds_sensitive
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.patterns import lazy_pattern

_NOT_SENT = Unanswered("its dry run was not sent")
_NOT_FOUND = lazy_pattern(r"not found|was found|not exist", re.IGNORECASE)
_NAME = lazy_pattern(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
# Any one of the verbs will do: some typed resources patch, and others update.
Permission = tuple[AccessRequest, ...]


@fast_dataclass(frozen=False)
class DryRun:
    needs: list[Permission] = field(default_factory=list)
    trial: DryRunCall | None = None
    # False where the request only stands for the real one, so that validation may differ.
    exact: bool = True
    counts_twice: bool = False  # against a quota: it is created while its like exists
    skipped: str | None = None  # why there is no trial


class DryRuns:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    @cached_property
    def planned(self) -> dict[KubeObject, DryRun]:
        """Empty without --dry-run. It needs the cluster's answers about kinds and objects."""
        inventory = self._inventory
        return {
            obj: self._plan(obj, obj.gvk)
            for obj in inventory.objects
            if obj.provider.view.admission.sends and obj.gvk
            if not inventory.plan.world.has_applied(obj.address)
        }

    @cached_property
    def deletions(self) -> list[tuple[PriorObject, Provider, Permission]]:
        """For each object whose resource is gone from the files."""
        found: list[tuple[PriorObject, Provider, Permission]] = []
        for old in self._inventory.prior_objects:
            provider = self._inventory.providers.of_prior(old) if old.is_deleted else None
            if provider is None or not provider.view.admission.sends:
                continue
            if not old.applier.is_release and (ref := old.config.ref(old.applier.namespaced)):
                found.append((old, provider, (_access("delete", ref),)))
        return found

    def denied(self, provider: Provider, need: Permission) -> Denied | None:
        answers = [provider.view.admission.access.get(access) for access in need]
        denials = [answer for answer in answers if isinstance(answer, Denied)]
        return denials[0] if len(denials) == len(need) else None

    def outcome(self, obj: KubeObject) -> Rejected | Unanswered | Literal["accepted"] | None:
        """None where nothing was to be sent."""
        run = self.planned.get(obj)
        if run is None or run.trial is None:
            return Unanswered(run.skipped, failed=False) if run and run.skipped else None
        answer = obj.provider.view.admission.trials.get(run.trial, _NOT_SENT)
        if isinstance(answer, Rejected) and answer.by == "validation" and not run.exact:
            return Unanswered("its dry run ended before admission", failed=False)
        if isinstance(answer, Rejected) and (awaited := self._awaited(obj, answer)):
            return Unanswered(f"its dry run needs {awaited.title}, which is new", failed=False)
        return answer or "accepted"

    def unanswered(self, obj: KubeObject) -> Unanswered | None:
        needs = self.planned[obj].needs if obj in self.planned else ()
        reviews = (obj.provider.view.admission.access.get(a) for need in needs for a in need)
        answers = (*reviews, self.outcome(obj))
        return next((answer for answer in answers if isinstance(answer, Unanswered)), None)

    def _plan(self, obj: KubeObject, gvk: GroupVersionKind) -> DryRun:
        inventory = self._inventory
        placement = inventory.namespace_of(obj) if obj.resource.pending else None
        if placement and isinstance(placement.answer, Absent):
            return DryRun(skipped="no dry run can be made until its namespace exists")
        if gvk != HELM_RELEASE and not isinstance(obj.provider.view.kind(gvk), ServedKind):
            return DryRun(skipped="no dry run can be made until its kind is served")
        if (ref := inventory.ref(obj)) is None:
            return DryRun(skipped="no dry run can be made without its name")
        answer = obj.provider.view.object(ref)
        is_recorded = isinstance(answer, CannotTell) and obj.resource.action != "create"
        exists = isinstance(answer, ExistingObject) or is_recorded
        if gvk == HELM_RELEASE:
            return DryRun(self._release_needs(obj, ref))
        run = DryRun(_needs(obj, ref, exists))
        if obj.resource.pending and not (obj.origin.in_crds_folder and exists):
            self._add_trial(run, obj, ref, exists)
        return run

    def _release_needs(self, release: KubeObject, ref: ObjectRef) -> list[Permission]:
        """Helm keeps a record of each revision beside the release."""
        if (store := release.provider.view.admission.release_store) is None:
            return []
        verbs = ("list", "create", "update") if release.resource.pending else ("list",)
        return [(AccessRequest(verb, store, ref.namespace, None),) for verb in verbs]

    def _add_trial(self, run: DryRun, obj: KubeObject, ref: ObjectRef, exists: bool) -> None:
        if (obj.origin.source != "block" and not obj.is_rendered) or obj.is_passed_over:
            return
        status, schema = (
            self._inventory.kinds.status(obj),
            self._inventory.kinds.schema_at_apply(obj),
        )
        if status and status.coming_schema:
            run.skipped = "no dry run can be made until its CRD has changed"
            return
        if not is_builtin_group(ref.gvk.group) and (schema is None or schema.types_only):
            # An aggregated API is free to ignore the request for a dry run.
            run.skipped = "no dry run is made of a kind whose CRD we have not seen"
            return
        body = self._body(obj, body_sent(self._inventory, obj), ref)
        if isinstance(body, str):
            run.skipped = f"no dry run was made, since {body}"
            return
        apply_method, is_replaced = (
            obj.apply_method,
            self._inventory.is_replaced(obj) or obj.origin.hooks,
        )
        method: Literal["create", "apply", "merge"] = "create"
        if apply_method.server_side and not (exists and is_replaced):
            method = "apply"
        elif exists and not is_replaced and (obj.takes_over or not obj.resource.is_new):
            before = self._body(obj, obj.body_before, ref)
            method, body = "merge", merge_patch(before, body)
        run.exact = ref.gvk != SECRET and (method == "apply" or not exists)
        run.counts_twice = exists and method == "create"
        run.trial = DryRunCall(ref, method, json.dumps(body, sort_keys=True), apply_method.manager)

    def _body(self, obj: KubeObject, body: Value, ref: ObjectRef) -> dict[str, Any] | str:
        """Or why it cannot be sent."""
        if ref.gvk == SECRET and isinstance(body, Map):
            body = without_secret_data(body)
        if holds_sensitive(body):
            return "it holds a sensitive value"
        data = as_sent(body, self._inventory.kinds.schema_at_apply(obj), obj.apply_method)
        if (
            has_gaps(data)
            or not isinstance(data, dict)
            or not isinstance(data.get("metadata"), dict)
        ):
            return "not all of its values are known"
        metadata = data["metadata"]
        metadata.pop("namespace", None)  # the request's path has the one that counts
        if obj.is_templated:
            _mark_as_helms(metadata, obj.applier.read(obj.resource.argument))
        return data

    @cached_property
    def _new_by_name(self) -> dict[str, KubeObject]:
        return {
            obj.config.name.text: obj
            for obj in self._inventory.objects
            if obj.resource.pending
            and isinstance(obj.config.name, String)
            and obj.gvk != HELM_RELEASE
            if (ref := self._inventory.ref(obj))
            and isinstance(obj.provider.view.object(ref), Absent)
        }

    def _awaited(self, obj: KubeObject, answer: Rejected) -> KubeObject | None:
        """An object of this run that the server looked for in vain, such as a ServiceAccount."""
        said = answer.in_full or answer.message
        if answer.by != "admission" or not _NOT_FOUND.search(said):
            return None
        named = (self._new_by_name.get(word) for word in _NAME.findall(said))
        return next((other for other in named if other not in (None, obj)), None)


dry_runs_of = per_inventory(DryRuns)


def _needs(obj: KubeObject, ref: ObjectRef, exists: bool) -> list[Permission]:
    resource, server_side = obj.resource, obj.apply_method.server_side
    is_replaced = resource.action == "replace" and obj.origin.source == "block"
    verbs: list[tuple[str, ...]] = []
    if obj.origin.source == "block" or (resource.pending and obj.is_rendered):
        verbs.append(("get",))
    # With create_namespace, Helm tries to create it whether or not it is there.
    is_tried = obj.origin.source == "create_namespace" and resource.is_new
    if resource.pending and (is_replaced or is_tried or not exists):
        verbs += [("create",), *[("patch",)] * server_side, *[("delete",)] * is_replaced]
    elif resource.action == "update" and obj.origin.source == "block":
        verbs.append(("patch",) if obj.apply_method.merges else ("patch", "update"))
    return [tuple(_access(verb, ref) for verb in choices) for choices in verbs]


def _access(verb: str, ref: ObjectRef) -> AccessRequest:
    return AccessRequest(verb, ref.gvk, ref.namespace, ref.name)


def _mark_as_helms(metadata: dict[str, Any], release: ObjectConfig) -> None:
    names = {"name": release.name, "namespace": release.namespace}
    marks = {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {
            f"meta.helm.sh/release-{key}": value.text
            for key, value in names.items()
            if isinstance(value, String) and not value.sensitive
        },
    }
    for key, added in marks.items():
        if isinstance(metadata.get(key) or {}, dict):
            metadata[key] = (metadata.get(key) or {}) | added
