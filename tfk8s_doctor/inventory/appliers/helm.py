"""`helm_release`: a release, and the objects that its chart brings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.inventory.appliers.applier import Applier
from tfk8s_doctor.inventory.objects.config import ObjectConfig, ObjectOrigin, or_default
from tfk8s_doctor.inventory.releases.location import locate_chart
from tfk8s_doctor.inventory.releases.releases import ReleaseContents, Releases
from tfk8s_doctor.inventory.releases.renderings import Renderings
from tfk8s_doctor.inventory.releases.values import effective_arguments
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.kube.rendered import Rendering
from tfk8s_doctor.kube.views.cluster import ExistingObject
from tfk8s_doctor.lang.values import NULL, Null, String, ValuePath
from tfk8s_doctor.plan.instance import Arguments, Instance, switch
from tfk8s_doctor.plan.lifecycle import ignored_paths

_APPLY_HOOKS = frozenset({"pre-install", "post-install", "pre-upgrade", "post-upgrade"})


class HelmApplier(Applier):
    defining_argument = "name"
    needed_arguments = ("chart", "values", "name")
    already_exists = "cannot re-use a name that is still in use"
    is_release = namespaced = True

    def read(self, argument: Arguments) -> ObjectConfig:
        return ObjectConfig(HELM_RELEASE, argument("name"), or_default(argument("namespace")))

    def expression_of(self, body: Body, field: Literal["name", "namespace"]) -> Expression | None:
        return body.expression(field)

    def variable_for(self, argument: str) -> str | None:
        return "HELM_NAMESPACE" if argument == "namespace" else None

    def hidden_changes(
        self, resource: Instance, before: Arguments, after: Arguments
    ) -> Iterator[ValuePath]:
        """The provider takes a local chart's version from the chart, where none is given.

        With `upgrade_install` it plans the version that is installed.
        """
        is_pinned = {(), ("version",)} & set(ignored_paths(resource.block))
        location = locate_chart(after, resource.plan.root.files)
        if (
            is_pinned
            or self.takes_over(after)
            or not isinstance(after("version"), Null)
            or not (location and location.is_there)
        ):
            return
        now = Renderings(resource.plan).metadata(after).get("version")
        earlier, recorded = resource.plan.world.previous, before("version")
        was = recorded.text if isinstance(recorded, String) else None
        if now and earlier:
            was = Renderings(earlier).metadata(before).get("version")
        if now and was and str(now).removeprefix("v") != str(was).removeprefix("v"):
            yield ("version",)

    def chart(self, argument: Arguments, releases: Releases) -> ReleaseContents:
        return releases.contents(argument)

    def further_objects(
        self, resource: Instance, releases: Releases
    ) -> Iterator[tuple[ObjectConfig, ObjectOrigin]]:
        creates = switch(resource.argument("create_namespace"))
        if creates is not False:
            config = ObjectConfig(NAMESPACE, self.read(resource.argument).namespace, NULL)
            yield config, ObjectOrigin("create_namespace", certain=bool(creates))
        argument = effective_arguments(resource)
        rendered = list(rendered_objects(argument, releases.renderings.of_release(resource)))
        yield from rendered
        seen = {config.name for config, _ in rendered if config.gvk == NAMESPACE}
        for name in map(String, releases.contents(argument).namespaces):
            if name not in seen:
                yield ObjectConfig(NAMESPACE, name, NULL), ObjectOrigin("chart")

    def takes_over(self, argument: Arguments) -> bool:
        return switch(argument("upgrade_install")) is not False

    def adopts(self, argument: Arguments, origin: ObjectOrigin) -> bool | None:
        return switch(argument("upgrade_install" if origin.source == "block" else "take_ownership"))

    def may_reuse(self, existing: ExistingObject, argument: Arguments) -> bool:
        is_over = isinstance(existing, ExistingRelease) and existing.replaceable
        return is_over and switch(argument("replace")) is not False


def rendered_objects(
    argument: Arguments, rendering: Rendering
) -> Iterator[tuple[ObjectConfig, ObjectOrigin]]:
    """Those that an install or an upgrade sends to the cluster."""
    for one in rendering.objects:
        hooks = () if one.in_crds_folder else one.annotation("hook")
        if one.in_crds_folder and switch(argument("skip_crds")) is not False:
            continue
        if hooks and (
            _APPLY_HOOKS.isdisjoint(hooks) or switch(argument("disable_webhooks")) is not False
        ):
            continue
        config = ObjectConfig.of(one.body)
        if config.namespace in (NULL, String("")):
            config = config._replace(namespace=or_default(argument("namespace")))
        kept = one.in_crds_folder or bool(hooks) or "keep" in one.annotation("resource-policy")
        yield config, ObjectOrigin("chart", True, one.template, one.in_crds_folder, hooks, kept)
