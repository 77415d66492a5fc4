"""The evaluation errors that stand behind Kubernetes objects."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.expansion import Condition


class FailedExpression(NamedTuple):
    address: Address
    error: EvalError
    used_at: Span
    conditions: tuple[Condition, ...]

    @property
    def span(self) -> Span:
        return self.error.span or self.used_at

    @property
    def related(self) -> tuple[Label, ...]:
        source = [Label(self.error.source, "the fault is here")] if self.error.source else []
        elsewhere = not self.used_at.contains(self.span)
        return (*source, *([Label(self.used_at, "its value is needed here")] if elsewhere else []))


def failed_expressions(inventory: Inventory | RootContents) -> Iterator[FailedExpression]:
    plan = inventory.plan
    in_expansions = set()
    for scope, address, _, expansion in inventory.repeated:
        if expansion.argument and expansion.value is not None:
            for error in plan.errors.behind(expansion.value):
                in_expansions.add(error)
                yield FailedExpression(address, error, expansion.argument.span, scope.conditions)
    for obj in inventory.declared:
        resource = obj.resource
        for name in obj.applier.needed_arguments:
            errors = plan.errors.behind(resource.argument(name))
            for error in errors or filter(None, [obj.config.error]):
                # A failed `for_each` leaves a stand-in instance, which would repeat the error.
                if not (resource.conditions and error in in_expansions):
                    yield FailedExpression(
                        obj.address, error, resource.span_of(name), resource.conditions
                    )
