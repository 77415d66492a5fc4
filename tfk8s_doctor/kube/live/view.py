"""Asks a cluster the rules' questions, in parallel, and remembers the answers."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from tfk8s_doctor.kube.builtin import is_builtin_group
from tfk8s_doctor.kube.live import discovery, lookups, schemas
from tfk8s_doctor.kube.live.admission import LiveAdmission
from tfk8s_doctor.kube.live.api import Api, Document, Limits, text_at
from tfk8s_doctor.kube.live.conflicts import added_fields, predict
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import ClusterUnreachable, RequestFailed
from tfk8s_doctor.kube.live.health import LiveHealth
from tfk8s_doctor.kube.live.impact import LiveImpact
from tfk8s_doctor.kube.live.kubeconfig import find_endpoint
from tfk8s_doctor.kube.live.owners import owner_of
from tfk8s_doctor.kube.live.plugins import log_in, require_trust
from tfk8s_doctor.kube.objects import HELM_RELEASE, SECRET, GroupVersionKind, ObjectRef
from tfk8s_doctor.kube.schema import KindSchema
from tfk8s_doctor.kube.views.admission import Admission
from tfk8s_doctor.kube.views.cluster import (
    Absent,
    Applying,
    CannotTell,
    ExistingObject,
    FieldConflict,
    Questions,
    ServedKind,
)
from tfk8s_doctor.kube.views.connection import Connection

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")

_NOT_ASKED = CannotTell("the cluster was not asked about it", asked=False)


class LiveCluster:
    """`untrusted` are the checked folders. `progress` hears how many look-ups are done, and how
    many there are so far."""

    def __init__(
        self,
        connection: Connection,
        *,
        allow_exec: bool,
        untrusted: Sequence[Path] = (),
        progress: Callable[[int, int], None] | None = None,
        limits: Limits | None = None,
        dry_run: bool = False,
    ) -> None:
        self._endpoint = find_endpoint(connection)
        if not allow_exec:
            require_trust(self._endpoint, untrusted)
        self.name = self._endpoint.name
        self.identity = _identity(self._endpoint.url)
        self.version: str | None = None
        self.full_version: str | None = None
        self._helm_driver = connection.helm_driver
        self._progress = progress or (lambda done, total: None)
        self._done = self._total = 0
        self._limits = limits or Limits()
        self._api: Api | ClusterUnreachable | None = None
        self._resources: dict[str, dict[str, Resource] | CannotTell] = {}
        self._served: set[GroupVersionKind] | None = None
        self._openapi: dict[str, Document | CannotTell] = {}
        self._schemas: dict[GroupVersionKind, KindSchema | CannotTell] = {}
        self._metadata: dict[ObjectRef, lookups.Metadata] = {}
        self._contents: dict[ObjectRef, Document | CannotTell] = {}
        self._releases: dict[ObjectRef, ExistingObject | Absent | CannotTell] = {}
        self._impact = LiveImpact(self._limits, self._each, self._resource)
        self.impact = self._impact.answers
        self._health = LiveHealth(self.impact.health, self._limits, self._each, self._resource)
        store = lookups.RELEASE_STORES.get(connection.helm_driver)
        self.admission = Admission(
            other_login=connection.overridden,
            sends=dry_run,
            release_store=store.gvk if store else None,
        )
        self._admission = LiveAdmission(self.admission, self._each, self._resource)

    def prefetch(self, questions: Questions) -> None:
        api = self._connect()
        refs = {*questions.objects, *(applying.ref for applying in questions.applies)}
        kinds = {*questions.kinds, *questions.schemas, *(ref.gvk for ref in refs)}
        kinds.update(access.gvk for access in questions.admission.access)
        self._fetch_kinds(api, kinds - {HELM_RELEASE})
        self._fetch_schemas(api, questions.schemas)
        self._fetch_metadata(api, refs)
        self._fetch_releases(api, refs)
        self._fetch_contents(api, questions.applies)
        self._impact.fetch(api, questions.impact)
        self._health.fetch(api, questions.impact.health)
        self._admission.fetch(api, questions.admission)

    def custom_kinds(self) -> set[GroupVersionKind]:
        """Each served version of each kind that may have a CRD."""
        served = self._all_served(self._connect())
        return {gvk for gvk in served if "." in gvk.group and not is_builtin_group(gvk.group)}

    def kind(self, gvk: GroupVersionKind) -> ServedKind | Absent | CannotTell:
        if gvk == HELM_RELEASE:
            return ServedKind(namespaced=True)
        resource = self._resource(gvk)
        if resource is None:
            return Absent(discovery.near_kinds(gvk, self._served or ()))
        return resource if isinstance(resource, CannotTell) else ServedKind(resource.namespaced)

    def schema(self, gvk: GroupVersionKind) -> KindSchema | CannotTell:
        resource = self._resource(gvk)
        if resource is None:
            return CannotTell(f"the cluster does not serve {gvk}", asked=False)
        return resource if isinstance(resource, CannotTell) else self._schemas.get(gvk, _NOT_ASKED)

    def object(self, ref: ObjectRef) -> ExistingObject | Absent | CannotTell:
        if ref.gvk == HELM_RELEASE:
            return lookups.unaddressable(ref, True) or self._releases.get(ref, _NOT_ASKED)
        metadata = self._find(ref)
        if not isinstance(metadata, dict):
            return metadata
        terminating = bool(metadata.get("deletionTimestamp"))
        return ExistingObject(owner_of(metadata), terminating, fields=added_fields(metadata))

    def conflicts(self, applying: Applying) -> tuple[FieldConflict, ...] | CannotTell:
        metadata = self._find(applying.ref)
        if not isinstance(metadata, dict):
            return () if isinstance(metadata, Absent) else metadata
        whole = self._contents.get(self._scoped(applying.ref), _NOT_ASKED)
        prediction = predict(applying, metadata, whole if isinstance(whole, dict) else None)
        if prediction.conflicts:
            return tuple(prediction.conflicts)
        if prediction.needs_values and applying.ref.gvk == SECRET:
            reason = "another manager owns some of its data, and a Secret's data is never read"
            return CannotTell(reason, asked=False)
        if prediction.needs_values and isinstance(whole, CannotTell):
            return whole
        if prediction.undecided:
            reason = "another manager owns a field whose new value is not in the files"
            return CannotTell(reason, asked=False)
        return ()

    def _resource(self, gvk: GroupVersionKind) -> Resource | CannotTell | None:
        resources = self._resources.get(gvk.api_version, _NOT_ASKED)
        return resources if isinstance(resources, CannotTell) else resources.get(gvk.kind)

    def _served_as(self, gvk: GroupVersionKind) -> Resource:
        resource = self._resource(gvk)
        assert isinstance(resource, Resource)
        return resource

    def _scoped(self, ref: ObjectRef) -> ObjectRef:
        resource = self._resource(ref.gvk)
        is_global = isinstance(resource, Resource) and not resource.namespaced
        return ref._replace(namespace=None) if is_global else ref

    def _find(self, ref: ObjectRef) -> lookups.Metadata:
        resource = self._resource(ref.gvk)
        if not isinstance(resource, Resource):
            return resource or Absent()
        ref = self._scoped(ref)
        refusal = lookups.unaddressable(ref, resource.namespaced)
        return refusal or self._metadata.get(ref, _NOT_ASKED)

    def _connect(self) -> Api:
        if self._api is None:
            from tfk8s_doctor.kube.live.transport import Transport

            try:
                api = Transport(log_in(self._endpoint), self._limits)
                greeting = api.get("/version")
                self.full_version = _version_in(greeting, api, self.name)
                self.version = self.full_version and ".".join(self.full_version.split(".")[:2])
                is_refused = isinstance(greeting, RequestFailed) and greeting.status == 401
                self.admission.refuses_login = is_refused
                self._api = api
            except ClusterUnreachable as error:
                self._api = error  # so that each root that shares it does not wait again
        if isinstance(self._api, ClusterUnreachable):
            raise self._api
        return self._api

    def _fetch_kinds(self, api: Api, kinds: set[GroupVersionKind]) -> None:
        self._discover(api, {gvk.api_version for gvk in kinds})
        if any(self._resource(gvk) is None for gvk in kinds):
            self._all_served(api)

    def _discover(self, api: Api, api_versions: set[str]) -> None:
        new = api_versions - self._resources.keys()
        self._resources |= self._each(new, lambda name: discovery.discover(api, name))

    def _all_served(self, api: Api) -> set[GroupVersionKind]:
        if self._served is None:
            self._served, unlisted = discovery.inventory(api)
            self._discover(api, unlisted)
            for resources in self._resources.values():
                if isinstance(resources, dict):
                    self._served.update(resource.gvk for resource in resources.values())
        return self._served

    def _fetch_schemas(self, api: Api, kinds: set[GroupVersionKind]) -> None:
        new = [g for g in kinds - self._schemas.keys() if isinstance(self._resource(g), Resource)]
        crds = self._each(new, lambda gvk: schemas.schema_from_crd(api, self._served_as(gvk)))
        wanted = {gvk.api_version for gvk, crd in crds.items() if not isinstance(crd, KindSchema)}
        self._openapi |= self._each(
            wanted - self._openapi.keys(), lambda name: schemas.get_openapi(api, name)
        )
        for gvk, crd in crds.items():
            if isinstance(crd, KindSchema):
                self._schemas[gvk] = crd
            else:
                document = self._openapi[gvk.api_version]
                self._schemas[gvk] = schemas.schema_from_openapi(document, gvk, crd)

    def _fetch_metadata(self, api: Api, refs: set[ObjectRef]) -> None:
        new = {self._scoped(ref) for ref in refs if self._find(ref) is _NOT_ASKED}
        new = {ref for ref in new if ref.gvk != HELM_RELEASE}
        names: dict[tuple[GroupVersionKind, str | None], set[str]] = defaultdict(set)
        for ref in new:
            # The metadata of other people's Secrets may repeat their data.
            if ref.gvk != SECRET:
                names[ref.gvk, ref.namespace].add(ref.name)
        crowded = [place for place in names if len(names[place]) >= self._limits.names_per_page]
        listed = self._each(
            crowded,
            lambda place: lookups.list_metadata(
                api, self._served_as(place[0]), place[1], names[place], self._limits
            ),
        )
        for place, found in listed.items():
            self._metadata |= {ObjectRef(*place, name): item for name, item in found.items()}
        self._metadata |= self._each(
            new - self._metadata.keys(),
            lambda ref: lookups.get_metadata(api, self._served_as(ref.gvk), ref),
        )

    def _fetch_releases(self, api: Api, refs: set[ObjectRef]) -> None:
        new = [ref for ref in refs if ref.gvk == HELM_RELEASE and self.object(ref) is _NOT_ASKED]
        self._releases |= self._each(
            new, lambda ref: lookups.find_release(api, ref, self._helm_driver, self._limits)
        )

    def _fetch_contents(self, api: Api, applies: list[Applying]) -> None:
        contested = {
            self._scoped(applying.ref)
            for applying in applies
            if applying.ref.gvk != SECRET
            and isinstance(metadata := self._find(applying.ref), dict)
            and predict(applying, metadata, None).needs_values
        }
        self._contents |= self._each(
            contested - self._contents.keys(),
            lambda ref: lookups.get_object(api, self._served_as(ref.gvk), ref),
        )

    def _each(self, keys: Iterable[Key], fetch: Callable[[Key], Answer]) -> dict[Key, Answer]:
        from concurrent.futures import ThreadPoolExecutor, as_completed

        pool = ThreadPoolExecutor(self._limits.workers)
        try:
            pending = {pool.submit(fetch, key): key for key in keys}
            self._total += len(pending)
            answers = {}
            for future in as_completed(pending):
                answers[pending[future]] = future.result()
                self._done += 1
                self._progress(self._done, self._total)
            return answers
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _version_in(answer: Document | RequestFailed, api: Api, name: str) -> str | None:
    """The server's version. Another kind of server would call everything absent."""
    if not isinstance(answer, RequestFailed):
        if match := re.match(r"v(\d+\.\d+(?:\.[\w.+-]{1,64})?)", text_at(answer, "gitVersion")):
            return match[1]
    elif answer.status is None:
        raise ClusterUnreachable(f"{name} does not answer: {answer.cause}")
    elif answer.status >= 401 and answer.status != 404:
        return None
    if not isinstance(core := discovery.discover(api, "v1"), dict) or not core:
        raise ClusterUnreachable(f"{name} is not a Kubernetes API server")
    return None


def _identity(url: str) -> str:
    """A digest, since the address may be sensitive."""
    parts = urlsplit(url)
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return hashlib.sha256(f"{host}:{port}{parts.path}".encode()).hexdigest()[:16]
