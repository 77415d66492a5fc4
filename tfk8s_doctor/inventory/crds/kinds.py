"""Whether the cluster serves an object's kind when Terraform plans, and with what schema."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.crds.installers import Installer
from tfk8s_doctor.inventory.index import InOtherRoot, ObjectIndex
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.builtin.definitions import schema_of
from tfk8s_doctor.kube.builtin.kinds import builtin_kinds
from tfk8s_doctor.kube.crds import CustomKind
from tfk8s_doctor.kube.objects import HELM_RELEASE, GroupVersionKind
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.cluster import Absent, CannotTell, ServedKind
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple

if TYPE_CHECKING:
    from tfk8s_doctor.inventory.crds.schemas import RootSchemas
    from tfk8s_doctor.kube.schemas.sources import Candidates


class Upgrade(NamedTuple):
    """A change to the schema of a kind that is served."""

    installer: Installer
    before: KindSchema


@fast_dataclass
class KindStatus:
    served: bool | None  # while Terraform plans; None where we cannot tell
    answer: ServedKind | Absent | CannotTell  # what the cluster itself said
    # Those whose next apply brings the kind, or changes its schema.
    installers: tuple[Installer, ...] = ()
    other_versions: tuple[Installer, ...] = ()  # those that install the kind, but not this version
    namespaced: bool | None = None
    schema: KindSchema | None = None  # the one that a plan sees, or will once the kind is served
    coming_schema: KindSchema | None = None  # where an installer is about to change it
    structured: bool | None = None
    custom: bool = False  # its group is one that a CRD can have
    # Where another root installs it, which is then taken to be applied first.
    elsewhere: InOtherRoot[Installer] | None = None
    is_awaited: bool = False  # it is not served until then
    upgrade: Upgrade | None = None  # in this root or `elsewhere`
    stale: Installer | None = None  # has it in crds/, which its next apply leaves alone
    candidates: Candidates | None = None  # where neither the cluster nor an installer has the CRD

    @property
    def guesses(self) -> Candidates | None:
        """Set if `schema` is only the likeliest of these."""
        is_guess = self.schema and self.candidates and not self.candidates.is_exact
        return self.candidates if is_guess else None


class Kinds:
    def __init__(self, contents: RootContents, index: ObjectIndex) -> None:
        self._contents = contents
        self._index = index
        self._of_object: dict[KubeObject, KindStatus] = {}
        self._statuses: dict[tuple[Provider, GroupVersionKind, bool], KindStatus] = {}

    def namespaced(self, obj: KubeObject) -> bool | None:
        if obj.origin.source == "block" and obj.applier.namespaced is not None:
            return obj.applier.namespaced
        status = self.status(obj)
        return status.namespaced if status else None

    def status(self, obj: KubeObject) -> KindStatus | None:
        """None for a release, and where the kind cannot be seen."""
        if status := self._of_object.get(obj):  # most rules ask, and this key is the quicker
            return status
        if (gvk := obj.gvk) is None or gvk == HELM_RELEASE:
            return None
        key = (obj.provider, gvk, obj.applier.plans_with_cluster)
        if (status := self._statuses.get(key)) is None:
            status = self._statuses[key] = self._status(obj, gvk)
        self._of_object[obj] = status
        return status

    def installers_of(self, provider: Provider, gvk: GroupVersionKind) -> list[Installer]:
        """Those of this root, whether they have been applied or not."""
        return _installing(self._contents, provider, gvk, self._contents.installers.configured)

    def schema_at_apply(self, obj: KubeObject) -> KindSchema | None:
        """The one that the server has by the time that the object is sent."""
        if obj.gvk and (known := builtin_kinds().get(obj.gvk)):
            # What a server publishes of these kinds is not what it enforces.
            return schema_of(known.schema, None) if known.schema else None
        status = self.status(obj)
        return (status.coming_schema or status.schema) if status and status.custom else None

    def schema_doubts(self, obj: KubeObject) -> list[str]:
        """For a finding that follows from details of the schema, such as its defaults."""
        status = self.status(obj)
        return (
            ["the cluster may have another release of the CRD"] if status and status.guesses else []
        )

    @cached_property
    def sources(self) -> RootSchemas:
        from tfk8s_doctor.inventory.crds.schemas import RootSchemas  # few roots need it

        return RootSchemas(self._contents.plan)

    def _status(self, obj: KubeObject, gvk: GroupVersionKind) -> KindStatus:
        provider = obj.provider
        answer = provider.view.kind(gvk)
        stored = provider.view.schema(gvk) if obj.needs_schema else None
        schema = stored if isinstance(stored, KindSchema) else None
        if "." not in gvk.group or is_builtin_group(gvk.group):
            return _from_cluster(answer, schema)
        own = _within_root(self._contents, provider, gvk, answer, schema)
        others = self._index.installers_elsewhere(provider, gvk)
        installers = self.installers_of(provider, gvk)
        if others and not installers:
            own = _from_other_roots(own, others, gvk, schema)
            installers = [other.item for other in others if not other.doubts]
        return self._with_other_sources(own, gvk, installers)

    def _with_other_sources(
        self, status: KindStatus, gvk: GroupVersionKind, installers: list[Installer]
    ) -> KindStatus:
        """The settings come before the release that the files pin, and guesses come after it."""
        schemas = list(filter(None, [status.schema, status.coming_schema]))
        is_absent = status.served is False and not (status.installers or status.is_awaited)
        if is_absent or status.other_versions or not all(one.is_shipped for one in schemas):
            return status
        found = self.sources.from_settings(gvk.group, gvk.kind)
        if not found and schemas:
            return status
        pinned = None if found else _schema(installers, gvk)
        if not (found or pinned):
            found = self.sources.likely(gvk.group, gvk.kind)
        schema = found.schema(gvk.version) if found else pinned
        if schema and found and not (found.is_exact or schema.structured or schema.is_shipped):
            schema = None  # a stray file with no fields tells nothing
        namespaced, structured = status.namespaced, status.structured
        if namespaced is None:
            crds = [one.installation.custom_kind for one in installers]
            namespaced = found.namespaced if found else _agreed(crds, "namespaced")
        if schema and (schema.structured or not found or found.is_exact):
            structured = schema.structured
        return replace(
            status,
            namespaced=namespaced,
            schema=schema,
            coming_schema=None,
            structured=structured,
            upgrade=None,
            candidates=found,
        )


def _within_root(
    root: RootContents,
    provider: Provider | None,
    gvk: GroupVersionKind,
    answer: ServedKind | Absent | CannotTell,
    schema: KindSchema | None,
) -> KindStatus:
    world = root.plan.world
    own = _installing(root, provider, gvk, root.installers.configured)
    serving = [item for item in own if item.serves(gvk)]
    stale = [item for item in serving if _is_left_alone(item, gvk, answer)]
    applied = _installing(root, provider, gvk, root.installers.applied)
    before = [item for item in applied if item.serves(gvk) and item not in stale]
    pretended = [
        item for item in before if item in own and world.has_applied(item.instance.address)
    ]
    coming = [one for one in serving if one not in stale and _is_to_come(one, answer, before)]
    served: bool | None
    if pretended:
        served, schema, coming = True, _schema(pretended, gvk) or schema, []
    elif not isinstance(answer, CannotTell):
        served = isinstance(answer, ServedKind)
    elif before or any(o.config.gvk == gvk and o.applier.has_body for o in root.prior_objects):
        served, schema = True, _schema(before, gvk)
    else:
        served = None
    known = [item.installation.custom_kind for item in (*before, *serving)]
    schema = (schema if served else None) or _schema(coming, gvk)
    changed = _schema(coming, gvk) if served else None
    changed = changed if schema and changed and not changed.is_like(schema) else None
    namespaced = answer.namespaced if isinstance(answer, ServedKind) else None
    return KindStatus(
        served,
        answer,
        tuple(coming),
        () if serving else tuple(own),
        _agreed(known, "namespaced") if namespaced is None else namespaced,
        schema,
        changed,
        schema.structured if schema else _agreed(known, "structured"),
        custom=True,
        upgrade=Upgrade(coming[0], schema) if changed and schema else None,
        stale=next(iter(stale), None),
    )


def _installing(
    root: RootContents, provider: Provider | None, gvk: GroupVersionKind, all_: list[Installer]
) -> list[Installer]:
    covering = (one for one in all_ if one.covers(gvk))
    same_cluster = root.providers.same_cluster
    return [one for one in covering if provider is None or same_cluster(one.provider, provider)]


def _from_other_roots(
    own: KindStatus,
    others: list[InOtherRoot[Installer]],
    gvk: GroupVersionKind,
    stored: KindSchema | None,
) -> KindStatus:
    """The kind as it is once the root that installs it has been applied."""
    serving = [other for other in others if other.item.serves(gvk)]
    other = min(serving or others, key=_is_doubtful)
    theirs = _within_root(other.member.contents, other.item.provider, gvk, own.answer, stored)
    if not serving:
        # One that is served today is a loss, or stays since Helm never upgrades crds/.
        stays = own.served or _is_doubtful(other)
        return own if stays else replace(own, other_versions=(other.item,), elsewhere=other)
    is_awaited = bool(theirs.installers) and not theirs.served and not own.served
    found = replace(own, elsewhere=other, is_awaited=is_awaited)
    if _is_doubtful(other):
        return replace(found, served=own.served or None)
    schemas = [_schema([one.item], gvk) for one in serving]
    is_agreed = all(schema == schemas[0] for schema in schemas)
    schema = (theirs.coming_schema or theirs.schema) if is_agreed else own.schema
    return replace(
        found,
        served=True if theirs.installers else theirs.served,
        namespaced=theirs.namespaced,
        schema=schema,
        upgrade=theirs.upgrade if is_agreed else None,
        stale=None if theirs.installers else theirs.stale,
        structured=schema.structured if schema else theirs.structured if is_agreed else None,
    )


def _is_doubtful(other: InOtherRoot[Installer]) -> bool:
    installer = other.item
    return bool(other.doubts or installer.instance.conditions or not installer.installation.certain)


def _from_cluster(
    answer: ServedKind | Absent | CannotTell, schema: KindSchema | None
) -> KindStatus:
    return KindStatus(
        None if isinstance(answer, CannotTell) else isinstance(answer, ServedKind),
        answer,
        namespaced=answer.namespaced if isinstance(answer, ServedKind) else None,
        schema=schema,
        structured=schema.structured if schema else None,
    )


def _is_left_alone(
    installer: Installer, gvk: GroupVersionKind, answer: ServedKind | Absent | CannotTell
) -> bool:
    """An upgrade skips crds/, and an install skips each CRD that exists."""
    instance = installer.instance
    if installer.installation.place != "crds" or instance.type != "helm_release":
        return False
    near = answer.near if isinstance(answer, Absent) else ()
    if isinstance(answer, ServedKind) or any(
        one._replace(version=gvk.version) == gvk for one in near
    ):
        return True
    # A state alone does not tell what the folder held then.
    is_telling = isinstance(answer, Absent) or instance.plan.world.previous is not None
    is_installed = instance.address in instance.plan.prior.entries
    return is_telling and is_installed and getattr(instance, "action", None) != "replace"


def _is_to_come(
    installer: Installer, answer: ServedKind | Absent | CannotTell, before: list[Installer]
) -> bool:
    instance = installer.instance
    if instance.plan.world.has_applied(instance.address):
        return False
    if isinstance(answer, Absent) and instance.type != "helm_release":
        return True  # a refresh notices that the CRD is gone
    # A chart's files or a module's switches can change with no change that we could see.
    newly = instance.plan.world.previous is not None and installer.installation not in [
        item.installation for item in before
    ]
    return newly or instance.is_new or instance.pending is not False


def _schema(installers: list[Installer], gvk: GroupVersionKind) -> KindSchema | None:
    versions = (item.installation.custom_kind.versions or {} for item in installers)
    shipped = []
    for schema in (served.get(gvk.version) for served in versions):
        if schema and not schema.is_shipped:
            return schema
        shipped.append(schema)
    # Where they pin different releases, or one pins none, any of them may win.
    return shipped[0] if shipped and all(one == shipped[0] for one in shipped) else None


def _agreed(kinds: list[CustomKind], fact: str) -> bool | None:
    values: set[bool] = {getattr(kind, fact) for kind in kinds} - {None}
    return values.pop() if len(values) == 1 else None
