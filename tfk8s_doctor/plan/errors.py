"""Errors met during evaluation. Each leaves an opaque value, by which a rule finds it again."""

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.values import Opaque, Origin, Value, gaps, origins_of
from tfk8s_doctor.model.address import Address, Step
from tfk8s_doctor.model.span import Span


class EvaluationErrors:
    def __init__(self) -> None:
        self._errors: dict[Origin, EvalError] = {}
        # The first use of each name that nothing declares, by its address.
        self.undeclared_names: dict[Address, Span] = {}

    def record(self, error: EvalError) -> Opaque:
        origin = Origin("failure", "an expression", f"fails: {error.message}", error.span)
        self._errors[origin] = error
        return Opaque(object(), (origin,))

    def undeclared(self, module: Address, subject: str, span: Span) -> Opaque:
        name = Address(tuple(Step(step.name) for step in module.steps)).child(subject)
        self.undeclared_names[name] = min(span, self.undeclared_names.get(name, span))
        return Opaque((module, subject), (Origin("other", subject, "is not declared", span),))

    def behind(self, *values: Value) -> list[EvalError]:
        if not self._errors:
            return []
        origins = origins_of(gaps(*values))
        return [self._errors[origin] for origin in origins if origin in self._errors]
