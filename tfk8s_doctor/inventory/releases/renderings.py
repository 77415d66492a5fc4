"""Each release's chart, rendered by the real Helm where that is installed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfk8s_doctor.config.downloads import FETCH_FAILED
from tfk8s_doctor.inventory.objects.config import or_default
from tfk8s_doctor.inventory.releases.location import locate_chart
from tfk8s_doctor.inventory.releases.values import effective_arguments, set_values
from tfk8s_doctor.kube.rendered import Rendering
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Opaque, String, Value, holds_sensitive, opaque_from
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.versions import allows_from
from tfk8s_doctor.plan.differences import is_empty
from tfk8s_doctor.plan.instance import Arguments, Instance, switch
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.provider_configs import selection_of

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts.fetch import RemoteChart
    from tfk8s_doctor.kube.charts.helm_calls import Helm

NO_HELM = "helm is not on the path"
NOT_FETCHED = "it is remote, and --fetch is not given"
NOT_IN_REPOSITORY = "its repository lacks the chart or that version"
NOT_IN_TREE = "it is not in the checked tree"
POST_RENDERED = "a post-renderer changes them"
VALUES_REUSED = "reuse_values brings in values that only the cluster has"


class ChartAtHand(NamedTuple):
    path: Path
    files: Files  # through which to read it


class Renderings:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._known: dict[Arguments, Rendering] = {}

    @cached_property
    def helm(self) -> Helm | None:
        from tfk8s_doctor.kube.charts.helm import find_helm

        environment = self._plan.world.environment
        if (program := find_helm(environment)) is None:
            return None
        from tfk8s_doctor.kube.charts.helm_calls import Helm

        return Helm(program, environment, self._plan.root.files.reader)

    @cached_property
    def _knows_only_draft_7(self) -> bool:
        """So it is with the Helm in providers before 3.1. Only 2.x takes a `kubernetes` block."""
        root = self._plan.root
        blocks = (block for node in root.tree.walk() for block in node.module.providers.values())
        is_2 = any(b.labels[0] == "helm" and b.body.blocks_of("kubernetes") for b in blocks)
        return is_2 or not allows_from(selection_of(root, "hashicorp/helm"), (3, 1, 0))

    def chart(self, argument: Arguments) -> ChartAtHand | str:
        """Or else why we do not have it."""
        source = self.source(argument)
        return source if isinstance(source, (ChartAtHand, str)) else self.fetched(source)

    def source(self, argument: Arguments) -> ChartAtHand | RemoteChart | str:
        """The same, but a chart that can be fetched is only named."""
        files = self._plan.root.files
        location = locate_chart(argument, files)
        if location is None:
            return "we cannot see which chart it is"
        # Only a folder of the root hides a repository's chart, and a module alone has no root.
        is_hidden = location.repository and not location.must_be_local
        if location.path and location.is_there and (self._plan.root.is_root or not is_hidden):
            return ChartAtHand(location.path, files)
        if location.must_be_local:
            return NOT_IN_TREE
        if self._plan.world.fetched_charts is None:
            return NOT_FETCHED
        if self.helm is None:
            return NO_HELM
        from tfk8s_doctor.kube.charts.fetch import RemoteChart

        version = argument("version")
        if holds_sensitive(argument("chart"), argument("repository"), version):
            return "its address is sensitive"
        pinned = version.text.strip() if isinstance(version, String) else None
        remote = RemoteChart(location.name, location.repository, pinned)
        return remote.obstacle or remote

    def fetched(self, remote: RemoteChart) -> ChartAtHand | str:
        from tfk8s_doctor.kube.charts.fetch import NotInRepositoryError, fetch
        from tfk8s_doctor.kube.charts.helm import HelmUnusableError

        def pull() -> ChartAtHand | str:
            assert self.helm and cache
            try:
                path = fetch(self.helm.program, remote, cache, self.helm.environment)
            except NotInRepositoryError:
                return NOT_IN_REPOSITORY
            except HelmUnusableError as error:
                return f"{FETCH_FAILED}: {error}"
            return ChartAtHand(path, Files(cache, [cache], reader))

        reader, cache = self._plan.root.files.reader, self._plan.world.fetched_charts
        return reader.decoded(("fetched chart", remote), pull)

    def metadata(self, argument: Arguments) -> Mapping[str, Any]:
        """Its Chart.yaml. Empty where we do not have that."""
        from tfk8s_doctor.kube.charts.chart import chart_source
        from tfk8s_doctor.kube.charts.source import UnreadableError

        with suppress(UnreadableError):
            if not isinstance(chart := self.chart(argument), str):
                source = chart_source(*chart)
                return source.metadata if source else {}
        return {}

    def of(self, argument: Arguments) -> Rendering:
        """`argument` reads a helm_release's block, or its entry in a state."""
        if argument not in self._known:
            self._known[argument] = self._render(argument)
        return self._known[argument]

    def of_release(self, resource: Instance) -> Rendering:
        """What the next apply of it installs."""
        if not resource.is_new and switch(resource.argument("reuse_values")) is not False:
            return Rendering(unseen=VALUES_REUSED)
        return self.of(effective_arguments(resource))

    def _render(self, argument: Arguments) -> Rendering:
        if isinstance(chart := self.chart(argument), str):
            return Rendering(unseen=chart)
        if self.helm is None:
            return Rendering(unseen=NO_HELM)
        from tfk8s_doctor.kube.charts.rendering import Request, render
        from tfk8s_doctor.kube.charts.values import release_values, set_paths

        sets = list(set_values(argument))
        request = Request(
            chart.path,
            release_values(argument("values"), sets),
            tuple(set_paths(sets)),
            _word(argument("name")),
            _word(or_default(argument("namespace"))),
            self._knows_only_draft_7,
        )
        rendering = render(self.helm, chart.files, request)
        if not is_empty(argument("postrender")) and rendering.refusal is None:
            return Rendering(unseen=POST_RENDERED)
        return rendering


def _word(value: Value) -> String | Opaque:
    return value if isinstance(value, (String, Opaque)) else opaque_from("name", value)
