"""What the server's validation will say of each object that is sent to it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property

from tfk8s_doctor.analysis.clean_cache import CleanCache
from tfk8s_doctor.analysis.dry_runs import dry_runs_of
from tfk8s_doctor.analysis.fresh_values import as_applied
from tfk8s_doctor.analysis.kube_versions import is_mostly_accepted, release_doubts
from tfk8s_doctor.analysis.schema_changes import crds_folder_solves, upgrade_brings, upgrade_paths
from tfk8s_doctor.analysis.updates import manifest_updates
from tfk8s_doctor.inventory.inventory import Inventory, per_inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.contents.fault import Fault
from tfk8s_doctor.kube.contents.fields import field_faults
from tfk8s_doctor.kube.validation.field import TOO_COSTLY, Refusal, Verdict
from tfk8s_doctor.kube.validation.validate import validate
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, Null, Seq, String, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.empty_defaults import empty_defaults, has_a_hole

# What the rules about a manifest's fields report, and the server would refuse too.
MISFITS = ("stray-field", "not-a-quantity", "not-base64", "refused-in-dry-run")
MOST_CEL_SECONDS = 300  # for the whole run


@fast_dataclass
class Refused:
    obj: KubeObject
    refusal: Refusal
    written: list[Value]  # from the whole object down to the field, as far as it is written
    doubts: tuple[str, ...]
    is_from_upgrade: bool  # of its CRD
    awaits_crds: bool  # the newer CRD in a chart's crds folder would take it

    @property
    def is_certain(self) -> bool:
        return not self.doubts and self.refusal.kind != "dropped-field"


@per_inventory
def _clean_cache(inventory: Inventory) -> CleanCache:
    return CleanCache(inventory.plan.root, len(inventory.objects))


@per_inventory
def manifest_faults(inventory: Inventory) -> list[tuple[KubeObject, Fault]]:
    """What the provider and the server make of the fields of each manifest."""
    faults = []
    for obj in inventory.manifests:
        if obj.gvk and (status := inventory.kinds.status(obj)):
            schema = status.coming_schema or status.schema
            given = obj.config.body, obj.gvk, schema, obj.resource.argument("computed_fields")
            if found := _clean_cache(inventory).faults(field_faults, bool, *given):
                of_crd = upgrade_paths(inventory.kinds, obj)
                if guesses := status.guesses:
                    from tfk8s_doctor.analysis.likely_schemas import weighed_fault

                    found = list(filter(None, (weighed_fault(obj, one, guesses) for one in found)))
                faults += [(obj, fault) for fault in found if fault.path not in of_crd]
    return faults


class Validation:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._in_cel = inventory.plan.root.reader.in_cel
        self.schema = inventory.kinds.schema_at_apply
        # None stands for a misspelt field of a manifest, which explains whatever is missing.
        self._faults = {
            (obj, None if fault.kind == "stray-field" else fault.path)
            for obj, fault in manifest_faults(inventory)
            if fault.kind in MISFITS
        }
        self.verdicts: dict[KubeObject, Verdict] = {}
        cache = _clean_cache(inventory)
        costly = set()  # kinds whose CEL rules have passed their limit once, and are not run again
        for obj in inventory.objects:
            if obj.gvk and obj.gvk.kind != "List" and isinstance(obj.body, Map):
                why_no_cel = TOO_COSTLY if obj.gvk in costly else self._why_no_cel()
                body, given = as_applied(obj), (obj.gvk, self.schema(obj), obj.apply_method)
                with nullcontext() if is_builtin_group(obj.gvk.group) else self._in_cel.running():
                    found = cache.faults(validate, _has_faults, body, *given, why_no_cel)
                self.verdicts[obj] = found or Verdict(obj.body)
                if TOO_COSTLY in self.verdicts[obj].unchecked:
                    costly.add(obj.gvk)
        cache.store()

    def _why_no_cel(self) -> str | None:
        if self._in_cel.seconds < MOST_CEL_SECONDS:
            return None
        self._inventory.plan.root.reader.spoil_trace()
        return f"this run has used its {MOST_CEL_SECONDS} s for CEL rules; check less at a time"

    def unchecked(self, obj: KubeObject) -> str | None:
        verdict = self.verdicts.get(obj)
        if verdict and dry_runs_of(self._inventory).outcome(obj) == "accepted":
            return None
        if verdict and (schema := self.schema(obj)) and schema.types_only:
            return f"we have only the field types of {obj.gvk}, and not what its server validates"
        return next(iter(verdict.unchecked), None) if verdict else None

    @cached_property
    def refused(self) -> list[Refused]:
        return [one for obj, verdict in self.verdicts.items() for one in self._of(obj, verdict)]

    @cached_property
    def refused_leftovers(self) -> dict[KubeObject, list[Refusal]]:
        """What is refused only because an update also sends values of the stored object."""
        found = {}
        for obj, update in manifest_updates(self._inventory).items():
            if not update.leftovers or obj not in self.verdicts or not obj.gvk:
                continue
            assert isinstance(update.stored, Map)
            given = obj.gvk, self.schema(obj), obj.apply_method, self._why_no_cel()
            with self._in_cel.running():
                sent = validate(update.sent, *given)
            new = [
                refusal
                for path, refusal in sent.refusals.items()
                if path not in self.verdicts[obj].refusals and not self._is_overruled(obj, refusal)
            ]
            accepted = validate(update.stored, *given).refusals if new else {}
            if new := [refusal for refusal in new if accepted.get(refusal.path) != refusal]:
                found[obj] = new
        return found

    def _of(self, obj: KubeObject, verdict: Verdict) -> Iterator[Refused]:
        if not verdict.refusals or not obj.gvk:
            return
        status = self._inventory.kinds.status(obj)
        if status and status.served is False and not status.installers:
            return
        earlier, view = self._earlier(obj), obj.provider.view
        upgraded = upgrade_paths(self._inventory.kinds, obj)
        for refusal in verdict.refusals.values():
            if refusal.path in upgraded or self._is_overruled(obj, refusal):
                continue
            if is_mostly_accepted(refusal, view):
                continue
            if (of_schema := self._of_schema(obj, refusal)) is None:
                continue
            is_new = upgrade_brings(self._inventory.kinds, obj, refusal)
            is_lost = is_new and refusal.kind == "dropped-field"
            doubts = [*release_doubts(refusal, view), *self._of_completion(obj, refusal)]
            doubts += of_schema
            value = verdict.along(refusal.path)[-1]
            # In a YAML template, an empty value reads as null.
            if isinstance(value, Null) or (isinstance(value, String) and has_a_hole(value.text)):
                doubts += empty_defaults(obj.resource)
            if obj.resource.pending is False and not obj.resource.plan.world.has_applied(
                obj.address
            ):
                if is_builtin_group(obj.gvk.group) and not obj.resource.conditions:
                    continue  # it was applied like this
                doubts.append("it fails only when the object is next applied")
            elif earlier and not is_lost and _was_accepted(obj, refusal, verdict, earlier):
                continue
            elif earlier and obj.apply_method.merges and _is_merged_away(obj, refusal):
                doubts.append("an update merges the two into one")
            if obj.is_passed_over:
                doubts.append("Helm does not send it in this apply")
            if status and status.installers and not _is_settled(obj, self._inventory):
                doubts.append("the server may have another schema of this kind by then")
            awaits = crds_folder_solves(self._inventory.kinds, obj, refusal)
            yield Refused(obj, refusal, verdict.along(refusal.path), tuple(doubts), is_new, awaits)

    def _of_schema(self, obj: KubeObject, refusal: Refusal) -> list[str] | None:
        """None if the refusal is only due to our choice among the likely schemas."""
        status = self._inventory.kinds.status(obj)
        if not (status and status.guesses):
            return []
        from tfk8s_doctor.analysis.likely_schemas import refusal_doubts

        return refusal_doubts(obj, refusal, status.guesses)

    def _is_overruled(self, obj: KubeObject, refusal: Refusal) -> bool:
        """By a dry run, or by another rule that has the cause."""
        runs = dry_runs_of(self._inventory)
        is_tried = refusal.kind not in ("dropped-field", "too-large-to-copy")
        if is_tried and runs.outcome(obj) == "accepted" and runs.planned[obj].exact:
            return True
        is_nameless = refusal.path == ("metadata", "name") and refusal.says == "Required value"
        if (is_nameless and obj.applier.plans_with_cluster) or (obj, refusal.path) in self._faults:
            return True
        if refusal.kind == "missing" and refusal.path == ("spec", "ports") and _stays_headless(obj):
            return True
        is_explained = (obj, None) in self._faults
        return refusal.kind == "missing" and (is_explained or self._is_completed(obj))

    def _earlier(self, obj: KubeObject) -> Verdict | None:
        """Of the object as it was last applied, if this is an update of it."""
        if obj.resource.action != "update" or not obj.gvk or not isinstance(obj.body_before, Map):
            return None
        return validate(obj.body_before, obj.gvk, self.schema(obj), obj.apply_method)

    def _is_completed(self, obj: KubeObject) -> bool:
        """Whether it is merged into an object that others have made."""
        if not obj.apply_method.merges:
            return False
        if obj.resource.action == "import":
            return True
        ref = self._inventory.ref(obj) if obj.resource.is_new and obj.takes_over else None
        return isinstance(ref and obj.provider.view.object(ref), ExistingObject)

    def _of_completion(self, obj: KubeObject, refusal: Refusal) -> Iterator[str]:
        if refusal.kind != "missing" or not obj.gvk:
            return
        if not is_builtin_group(obj.gvk.group) and obj.gvk.group in self._mutated_groups:
            yield "a mutating webhook of this root may fill it in"
        is_patch = obj.apply_method.server_side or obj.config.namespace == String("kube-system")
        was_asked = obj.provider.view.identity and self._inventory.ref(obj)
        if obj.apply_method.merges and obj.takes_over and is_patch and not was_asked:
            yield "it may be meant to patch an object that exists"

    @cached_property
    def _mutated_groups(self) -> set[str]:
        return {
            group.text
            for obj in self.verdicts
            if obj.gvk and obj.gvk.kind == "MutatingWebhookConfiguration"
            for webhook in _items(obj.body, "webhooks")
            for rule in _items(webhook, "rules")
            for group in _items(rule, "apiGroups")
            if isinstance(group, String)
        }


validation_of = per_inventory(Validation)


def _has_faults(verdict: Verdict) -> bool:
    return bool(verdict.refusals or verdict.unchecked)


def _was_accepted(obj: KubeObject, refusal: Refusal, now: Verdict, earlier: Verdict) -> bool:
    """The server lets a custom resource keep a part that has not changed."""
    if earlier.refusals.get(refusal.path) != refusal:
        return False
    if obj.gvk and is_builtin_group(obj.gvk.group):
        return True
    path = refusal.path[:-1] if refusal.kind == "missing" else refusal.path
    return now.along(path)[-1] == earlier.along(path)[-1]


def _stays_headless(obj: KubeObject) -> bool:
    """An update that leaves a Service's clusterIP out keeps it, and with "None" needs no ports."""
    is_service = obj.gvk and obj.gvk.kind == "Service" and is_builtin_group(obj.gvk.group)
    was_headless = dig(obj.body_before, "spec", "clusterIP") == String("None")
    return bool(is_service) and was_headless and obj.resource.action == "update"


def _is_merged_away(obj: KubeObject, refusal: Refusal) -> bool:
    """A patch from the client's side merges the items of a list that have one key."""
    return not obj.apply_method.server_side and refusal.says.lower().startswith("duplicate")


def _is_settled(obj: KubeObject, inventory: Inventory) -> bool:
    """Whether the schema that we have is surely the one that the object will meet."""
    status = inventory.kinds.status(obj)
    if status and status.candidates:
        return True  # it is not from the installers
    if status is None or not all(one.installation.certain for one in status.installers):
        return False
    if status.coming_schema is None or status.schema is None or status.schema.types_only:
        return True
    needs = inventory.plan.graph.needs
    return any(
        one.instance is obj.resource or needs(obj.resource.node, one.instance.node)
        for one in status.installers
    )


def _items(value: Value, name: str) -> tuple[Value, ...]:
    listed = dig(value, name)
    return listed.items if isinstance(listed, Seq) else ()
