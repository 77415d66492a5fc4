"""`helm_release`: a release, and the objects that its chart brings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.inventory.object_config import ObjectConfig, ObjectOrigin, or_default
from tfk8s_doctor.inventory.releases import ReleaseContents, Releases
from tfk8s_doctor.inventory.styles.style import Style
from tfk8s_doctor.kube.cluster import ExistingObject
from tfk8s_doctor.kube.objects import HELM_RELEASE, NAMESPACE
from tfk8s_doctor.kube.releases import ExistingRelease
from tfk8s_doctor.lang.values import NULL, String
from tfk8s_doctor.plan.instance import Arguments, Instance, switch


class HelmStyle(Style):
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

    def chart(self, argument: Arguments, releases: Releases) -> ReleaseContents:
        return releases.contents(argument)

    def further_objects(
        self, resource: Instance, releases: Releases
    ) -> Iterator[tuple[ObjectConfig, ObjectOrigin]]:
        creates = switch(resource.argument("create_namespace"))
        if creates is not False:
            config = ObjectConfig(NAMESPACE, self.read(resource.argument).namespace, NULL)
            yield config, ObjectOrigin("create_namespace", certain=bool(creates))
        for name in releases.contents(resource.eventual_argument).namespaces:
            yield ObjectConfig(NAMESPACE, String(name), NULL), ObjectOrigin("chart")

    def takes_over(self, argument: Arguments) -> bool:
        return switch(argument("upgrade_install")) is not False

    def adopts(self, argument: Arguments, origin: ObjectOrigin) -> bool | None:
        return switch(argument("upgrade_install" if origin.source == "block" else "take_ownership"))

    def may_reuse(self, existing: ExistingObject, argument: Arguments) -> bool:
        is_over = isinstance(existing, ExistingRelease) and existing.replaceable
        return is_over and switch(argument("replace")) is not False
