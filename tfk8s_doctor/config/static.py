"""What `init` works out before any plan: a module's source and version."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.config.module import Module, literal_text
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.lang.budget import Budget
from tfk8s_doctor.lang.constraints import read_constraint
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Opaque, String, Value
from tfk8s_doctor.model.span import Span


class StaticScope:
    """It has variables and locals. Anything else is opaque."""

    def __init__(
        self, module: Module, given: Callable[[str], Value | None], files: Files, budget: Budget
    ) -> None:
        self._module = module
        self._given = given
        self._files = files
        self._budget = budget
        self._values: dict[tuple[str, ...], Value] = {}

    @classmethod
    def of_root(cls, module: Module, inputs: Mapping[str, Value], files: Files) -> StaticScope:
        return cls(module, inputs.get, files, Budget())

    def called(self, call: Block, module: Module) -> StaticScope:
        return StaticScope(module, partial(self._argument, call), self._files, self._budget)

    def text(self, call: Block, name: str) -> str | None:
        if (written := literal_text(call.body.expression(name))) is not None:
            return written
        value = self._argument(call, name)
        return value.text if isinstance(value, String) and not value.sensitive else None

    def resolve(self, names: Sequence[str], span: Span) -> tuple[Value, int]:
        key = tuple(names[:2])
        if key not in self._values:
            self._values[key] = _unseen()  # what a cycle sees
            self._budget.enter_reference(span)
            try:
                self._values[key] = self._named(*key) or _unseen()
            finally:
                self._budget.leave_reference()
        return self._values[key], len(key)

    def _named(self, kind: str, name: str = "") -> Value | None:
        module = self._module
        if kind == "local" and name in module.locals:
            return self._evaluate(module.locals[name].expression)
        if kind == "var" and name in module.variables:
            body = module.variables[name].body
            value = self._given(name) or self._argument(module.variables[name], "default")
            return value and read_constraint(body.expression("type"), constant).apply(value)
        if (kind, name) == ("path", "module"):
            return String(os.path.relpath(module.directory, self._files.absolute_base))
        return None

    def _argument(self, block: Block, name: str) -> Value | None:
        expression = block.body.expression(name)
        return None if expression is None else self._evaluate(expression)

    def _evaluate(self, expression: Expression) -> Value:
        try:
            return Evaluator(self, self._files, self._budget).evaluate(expression)
        except EvalError:
            return _unseen()


def _unseen() -> Opaque:
    return Opaque(object(), ())
