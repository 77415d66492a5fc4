"""Gives each provider its view of a cluster: assumed, live, or from a snapshot."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.analysis.provider_faults import setting_faults
from tfk8s_doctor.config.settings import Settings
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.inventory.clusters.provider import Provider
from tfk8s_doctor.inventory.clusters.versions import pinned_release
from tfk8s_doctor.kube.views.assumed import AssumedCluster
from tfk8s_doctor.kube.views.cluster import ClusterView, Questions, WrappedView
from tfk8s_doctor.kube.views.overrides import UnaskedCluster, WithPresent
from tfk8s_doctor.lang.values import Map, String
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

if TYPE_CHECKING:
    from tfk8s_doctor.kube.views.connection import Connection


class _Recording(WrappedView):
    """A live view that remembers what it was asked, for a snapshot."""

    def __init__(self, view: ClusterView, provider: Provider) -> None:
        super().__init__(view)
        self.questions = Questions()
        self._provider = provider

    def prefetch(self, questions: Questions) -> None:
        from tfk8s_doctor.kube.live import ClusterUnreachable

        self.questions.kinds |= questions.kinds
        self.questions.schemas |= questions.schemas
        self.questions.objects |= questions.objects
        self.questions.applies += questions.applies
        self.questions.admission.lists_crds |= questions.admission.lists_crds
        self.questions.impact.add(questions.impact)
        try:
            self.view.prefetch(questions)
        except ClusterUnreachable as error:
            raise _unreachable(self._provider, error.message) from None


@fast_dataclass(frozen=False)
class Clusters:
    """The clusters of one root."""

    options: Options
    assumed: AssumedCluster
    snapshot: Mapping[str, ClusterView] | None = None
    progress: Callable[[int, int], None] | None = None
    settings: Settings = field(default_factory=Settings)  # the command line wins over these
    live_views: dict[Connection, ClusterView] = field(default_factory=dict)
    top: Path | None = None  # the folder above all of the run's roots
    environment: str = ""
    asked: dict[str, ClusterView] = field(default_factory=dict)  # by the key of a snapshot
    _known: dict[str, ClusterView] = field(default_factory=dict)
    _pinned: dict[str, AssumedCluster] = field(default_factory=dict)

    def connect(self, provider: Provider) -> ClusterView:
        """A provider keeps its first view through the applies that we only pretend."""
        key = _snapshot_key(provider, self.top)
        # A snapshot that was taken with --var-file, or of the defaults, names no environment.
        if self.environment and not (self.snapshot and key in self.snapshot):
            key = f"{key}:{self.environment}"
        if key not in self._known:
            view = self._first_view(provider, key)
            crds, namespaces = self.settings.present_crds, self.settings.present_namespaces
            if crds or namespaces:
                view = WithPresent(view, crds, namespaces, provider.scope.plan.world.catalog)
            self._known[key] = view
        return self._known[key]

    def offline(self, provider: Provider) -> ClusterView:
        """A version that the user states wins over the one in the files."""
        pinned = None if self.assumed.version else pinned_release(provider)
        if pinned is None:
            return self.assumed
        if pinned.version not in self._pinned:
            self._pinned[pinned.version] = AssumedCluster(pinned.version)
        return self._pinned[pinned.version]

    @property
    def assumed_name(self) -> str:
        names = (view.name for key, view in self._known.items() if key not in self.asked)
        return " and ".join(dict.fromkeys(names)) or self.assumed.name

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(view.name for view in self.asked.values()))

    def recordings(self) -> dict[str, tuple[ClusterView, Questions]]:
        live = {key: view for key, view in self.asked.items() if isinstance(view, _Recording)}
        return {key: (view.view, view.questions) for key, view in live.items()}

    def _first_view(self, provider: Provider, key: str) -> ClusterView:
        if self.snapshot is not None and key in self.snapshot:
            self.asked[key] = self.snapshot[key]
            return self.asked[key]
        if self.snapshot is not None and provider.can_connect:
            return self._unasked(provider, "the snapshot does not cover it")
        if not self.options.live:
            return self.offline(provider)
        view = self._live(provider)
        if isinstance(view, _Recording):
            self.asked[key] = view
        return view

    def _live(self, provider: Provider) -> ClusterView:
        from tfk8s_doctor.kube.live import ClusterUnreachable, LiveCluster, NotContacted
        from tfk8s_doctor.kube.views.connection import (
            Override,
            Unconfigured,
            Unresolved,
            resolve_connection,
        )

        plan = provider.scope.plan
        override = Override(
            chosen_for(self.options.kubeconfig, provider),
            chosen_for(self.options.context, provider)
            or chosen_for(self.settings.contexts, provider),
        )
        settings = provider.settings
        for fault in setting_faults(provider) if override == Override() else ():
            if fault.doubt is None:  # Terraform cannot connect either, and a finding says why
                return self.offline(provider)
            if fault.kind == "no-kubeconfig" and not plan.world.state_unseen:
                return self._unasked(provider, "its kubeconfig is not there")
        if not provider.can_connect:
            # With a state that we have not seen, the cluster is most likely there all the same.
            if provider.unconfigured or not plan.world.state_unseen:
                return self.offline(provider)
            if override == Override():
                reason = (
                    "its settings are in the state; name the cluster with --kubeconfig or --context"
                )
                return self._unasked(provider, reason)
            settings = Map({})
        connection = resolve_connection(
            provider.family,
            settings,
            base=plan.root.directory,
            environment=plan.world.environment,
            version=provider.series,
            override=override,
            manifests=provider.has_manifests,
        )
        if isinstance(connection, (Unconfigured, Unresolved)):
            return self._unasked(
                provider, getattr(connection, "reason", "its block names no cluster")
            )
        try:
            if connection not in self.live_views:
                self.live_views[connection] = LiveCluster(
                    connection,
                    allow_exec=self.options.allow_exec,
                    untrusted=plan.root.boundary.folders,
                    progress=self.progress,
                    dry_run=self.options.dry_run,
                )
        except NotContacted as error:
            return self._unasked(provider, error.reason)
        except ClusterUnreachable as error:
            raise _unreachable(provider, error.message) from None
        return _Recording(self.live_views[connection], provider)

    def _unasked(self, provider: Provider, reason: str) -> ClusterView:
        return UnaskedCluster(
            self.offline(provider), f"the cluster of {provider.label} was not asked: {reason}"
        )


def _snapshot_key(provider: Provider, top: Path | None) -> str:
    """The same wherever the repository is checked out, and from any working directory."""
    root = provider.scope.plan.root
    top = (
        root.boundary.folders[0] if root.boundary.is_repository else top or root.directory.resolve()
    )
    return f"{Path(os.path.relpath(root.directory.resolve(), top)).as_posix()}:{provider.label}"


def chosen_for(values: Sequence[str], provider: Provider) -> str | None:
    """The value for this provider: by its full name, then its alias, then one without a name."""
    config = provider.config
    named: dict[str, str] = {}
    for value in values:
        name, equals, rest = value.partition("=")
        is_name = equals and name.replace("-", "_").replace(".", "_").isidentifier()
        named[name if is_name else ""] = rest if is_name else value
    keyed = provider.key.text if isinstance(provider.key, String) else config.label
    names = (keyed, config.label, config.name, config.alias or "default", "")
    return next((named[name] for name in names if name in named), None)


def _unreachable(provider: Provider, message: str) -> InputError:
    block = provider.config.block
    return InputError(
        f"the cluster of the provider {provider.label}: {message}", block and block.header
    )
