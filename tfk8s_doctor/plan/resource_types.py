"""What a provider does with a resource type while Terraform plans."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from tfk8s_doctor.kube.providers import schemas as provider_schemas
from tfk8s_doctor.lang.values import Value, ValuePath
from tfk8s_doctor.plan.instance import Arguments, Instance

TRIGGERS = ("triggers", "triggers_replace", "keepers")
# Arguments that providers change in place, whatever the resource.
_UPDATED_IN_PLACE = frozenset(
    "tags tags_all labels resource_labels annotations description display_name timeouts "
    "version kubernetes_version min_master_version deletion_protection policy assume_role_policy "
    "enabled_cluster_log_types".split()
)


class ResourceType:
    """The defaults for any type. Subclasses refine them."""

    # The provider records these as they are written, and adds nothing of its own.
    verbatim_arguments: tuple[str, ...] = (*TRIGGERS, "input")

    def __init__(self, name: str) -> None:
        self.name = name

    def variable_for(self, argument: str) -> str | None:
        """The environment variable that the provider reads where an argument is not set."""
        return None

    def replaces(self, path: ValuePath, before: Arguments, after: Arguments) -> bool | None:
        """Whether a change at this path replaces the resource. None where we cannot tell."""
        argument = str(path[0])
        if argument in TRIGGERS or self.name.startswith("random_"):
            return True
        if self.name == "terraform_data":
            return False
        facts = provider_schemas.attribute(self.name, argument)
        if facts and facts.forces_replacement is not None:
            return facts.forces_replacement
        return False if argument in _UPDATED_IN_PLACE else None

    def hidden_changes(
        self, resource: Instance, before: Arguments, after: Arguments
    ) -> Iterable[ValuePath]:
        """Those that the provider finds outside the arguments."""
        return ()

    def derived(
        self, resource: Instance, name: str, computed: Callable[[ValuePath], Value]
    ) -> Value | None:
        """An attribute that the provider works out from the arguments, or else None.

        `computed` gives a part of it that only the server can tell.
        """
        return None

    def applied_id(self, argument: Arguments) -> Value | None:
        """The `id` that it has once it is applied, if its arguments decide that."""
        return None
