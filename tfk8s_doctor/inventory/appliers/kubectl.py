"""`kubectl_manifest`: YAML text that is applied as kubectl would, over whatever exists."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from tfk8s_doctor.hcl.syntax import Body, Expression
from tfk8s_doctor.inventory.appliers.applier import Applier, ImportedObject
from tfk8s_doctor.inventory.objects.config import ObjectConfig
from tfk8s_doctor.kube.objects import ObjectRef
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.lang.codecs.yaml import Dialect, decode_documents
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import (
    NULL,
    Null,
    Opaque,
    String,
    Unknown,
    Value,
    ValuePath,
    marked,
    unknown_from,
)
from tfk8s_doctor.plan.instance import Arguments, Instance, switch

_FIELDS = {"api_version": ("apiVersion",), "kind": ("kind",), "name": ("metadata", "name")}


class KubectlApplier(Applier):
    defining_argument = "yaml_body"
    needed_arguments = ("yaml_body",)
    already_exists = ""
    has_body = reads_at_apply = True

    def read(self, argument: Arguments) -> ObjectConfig:
        text, override = argument("yaml_body"), argument("override_namespace")
        if not isinstance(text, (String, Opaque)):
            return ObjectConfig.of(text)
        try:
            decoded = decode_documents(text, Dialect.KUBERNETES)
        except EvalError as error:
            return ObjectConfig(None, NULL, NULL, error=error)
        if decoded is None:
            origins = text.origins if isinstance(text, Opaque) else ()
            return ObjectConfig.of(Opaque(object(), origins))
        documents = [item for item in decoded if not isinstance(item, Null)]
        config = ObjectConfig.of(marked(documents[0], text.sensitive) if documents else NULL)
        namespace = config.namespace if override in (NULL, String("")) else override
        return config._replace(namespace=namespace, extra_documents=tuple(documents[1:]))

    def expression_of(self, body: Body, field: Literal["name", "namespace"]) -> Expression | None:
        return body.expression(f"override_{field}")

    def replaces(self, path: ValuePath, before: Arguments, after: Arguments) -> bool | None:
        if path[0] not in ("yaml_body", "override_namespace"):
            return super().replaces(path, before, after)
        if path[0] == "yaml_body" and (forced := switch(after("force_new"))) is not False:
            return forced
        old, new = self.read(before), self.read(after)
        if new.gvk is None:  # the provider cannot tell either, and plans an update
            return False
        if old.gvk and old.gvk._replace(version=new.gvk.version) == new.gvk != old.gvk:
            return switch(after("upgrade_api_version")) is False
        return self.is_renamed(before, after)

    def derived(
        self, resource: Instance, name: str, computed: Callable[[ValuePath], Value]
    ) -> Value | None:
        if name not in (*_FIELDS, "namespace"):
            return None
        config = self.read(resource.argument)
        if isinstance(config.body, Unknown):
            value = computed((name,))
            is_unknown = isinstance(value, Unknown) and name != "namespace"  # that may be null
            return unknown_from(value, type=STRING) if is_unknown else value
        value = config.namespace if name == "namespace" else dig(config.body, *_FIELDS[name])
        return String(value.text) if isinstance(value, String) else None

    def apply_method(self, argument: Arguments) -> ApplyMethod:
        """Where we cannot see which kind of apply it is, only what both refuse counts."""
        server_side, name = switch(argument("server_side_apply")), argument("field_manager")
        return ApplyMethod(
            drops_nulls=server_side is False,
            server_side=server_side is True,
            last_applied=server_side is False,
            merges=True,
            needs_name=True,
            manager=name.text if isinstance(name, String) else "kubectl",
        )

    def field_manager(self, argument: Arguments) -> str | None:
        apply_method, forces = self.apply_method(argument), switch(argument("force_conflicts"))
        is_named = isinstance(argument("field_manager"), (String, Null))
        return (
            apply_method.manager
            if apply_method.server_side and is_named and forces is False
            else None
        )

    def takes_over(self, argument: Arguments) -> bool:
        return True

    def deletes(self, argument: Arguments) -> bool | None:
        keeps = switch(argument("apply_only"))
        return None if keeps is None else not keeps

    def _import_id(self, ref: ObjectRef) -> str:
        return "//".join(filter(None, [ref.gvk.api_version, ref.gvk.kind, ref.name, ref.namespace]))

    def parse_import_id(self, text: str) -> ImportedObject | None:
        parts = text.split("//")
        if len(parts) not in (3, 4) or not all(parts[:3]):
            return None
        namespace = parts[3] if len(parts) == 4 else ""
        return ImportedObject(parts[0], parts[1], namespace or None, parts[2])
