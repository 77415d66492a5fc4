"""One instance of a module. It resolves references, lazily and once each."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.config.tree import ModuleNode
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.lang.constraints import read_constraint
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.types import DYNAMIC, STRING, Type
from tfk8s_doctor.lang.values import Null, Opaque, Origin, OriginKind, String, Value, marked
from tfk8s_doctor.model.address import Address, Key, Step
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.plan.absent import AbsentModule
from tfk8s_doctor.plan.bodies import Evaluate
from tfk8s_doctor.plan.data_sources import DataInstance
from tfk8s_doctor.plan.expansion import Condition, Expansion, Slot, expand
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.resources import ResourceInstance
from tfk8s_doctor.plan.saved import with_keys

if TYPE_CHECKING:
    from tfk8s_doctor.plan.plan import Plan

_NO_BINDINGS: Bindings = {}


class ModuleInstance:
    def __init__(
        self,
        plan: Plan,
        node: ModuleNode,
        address: Address,
        caller: ModuleInstance | None = None,
        slot: Slot | None = None,
        conditions: tuple[Condition, ...] = (),
    ) -> None:
        self.plan = plan
        self.node = node
        self.address = address
        self.caller = caller
        self.conditions = conditions
        self.exact: bool = caller is None or slot is None or (caller.exact and slot.exact_key)
        self.evaluator = Evaluator(self, plan.root.files, plan.budget)
        self.call_bindings = slot.bindings if slot else _NO_BINDINGS
        self.referenced: dict[tuple[str | int, ...], Value] = {}  # see `recalled`
        self._values: dict[str, Value] = {}
        self._in_progress: set[str] = set()
        self._expansions: dict[str, Expansion] = {}
        self._members: dict[str, list[Instance | ModuleInstance]] = {}
        self._by_key: dict[str, dict[Key, Instance | ModuleInstance | None]] = {}

    def evaluate(self, expression: Expression, bindings: Bindings = _NO_BINDINGS) -> Value:
        """Never raises: an error is kept for the rules, and its value is opaque."""
        try:
            return self.evaluator.evaluate(expression, bindings)
        except EvalError as error:
            return self.plan.errors.record(error)

    @cached_property
    def evaluate_argument(self) -> Evaluate:
        """The same, but an editor gets the value of its last check where that still holds."""
        if (memory := self.plan.root.reader.memory) is None:
            return self.evaluate
        from tfk8s_doctor.plan.recalled import recalled  # slow to import

        return partial(recalled, memory, self)

    def once(self, name: str, span: Span, compute: Callable[[], Value]) -> Value:
        if name not in self._values:
            if name in self._in_progress:
                error = EvalError(f"{name} refers to itself", span, kind="cycle")
                return self.plan.errors.record(error)
            self.plan.budget.enter_reference(span)
            self._in_progress.add(name)
            try:
                self._values[name] = compute()
                self.plan.budget.visit(span, self._values[name])
            finally:
                self.plan.budget.leave_reference()
                self._in_progress.discard(name)
        return self._values[name]

    def block(self, name: str) -> Block:
        """`name` is a step of an address: module.app, helm_release.web."""
        module = self.node.module
        return module.resources.get(name) or module.calls[name.removeprefix("module.")]

    def expansion(self, name: str) -> Expansion:
        if name not in self._expansions:
            block = self.block(name)

            def evaluate(expression: Expression) -> Value:
                compute = partial(self.evaluate, expression)
                return self.once(f"the instances of {name}", block.header, compute)

            expansion, saved = expand(block.body, evaluate), self.plan.world.saved
            if expansion.condition and saved and not saved.failed:
                expansion = with_keys(expansion, saved.keys_of(self.address.child(name)))
            self._expansions[name] = expansion
            self.plan.count_instances(len(self._expansions[name].slots), block.header)
        return self._expansions[name]

    def members(self, name: str) -> list[Instance | ModuleInstance]:
        """The instances of a resource, a data source or a module call."""
        if name not in self._members:
            expansion = self.expansion(name)
            self._members[name] = [self._member(name, expansion, s) for s in expansion.slots]
        return self._members[name]

    def member(self, step: Step) -> Instance | ModuleInstance | None:
        """None also where several stand-ins share an address."""
        if step.name not in self._by_key:
            by_key: dict[Key, Instance | ModuleInstance | None] = {}
            for member in self.members(step.name):
                key = member.address.key
                by_key[key] = None if key in by_key else member
            self._by_key[step.name] = by_key
        return self._by_key[step.name].get(step.key)

    def _member(self, name: str, expansion: Expansion, slot: Slot) -> Instance | ModuleInstance:
        block, address = self.block(name), self.address.child(name, slot.key)
        conditions = (*self.conditions, *filter(None, [expansion.condition]))
        if block.type == "module":
            child = self.node.children[block.labels[0]]
            if not child.unread:
                return ModuleInstance(self.plan, child, address, self, slot, conditions)
        kind = {"resource": ResourceInstance, "module": AbsentModule}.get(block.type, DataInstance)
        instance: Instance = kind(self, block, address, slot, conditions)
        return instance

    def resolve(self, names: Sequence[str], span: Span) -> tuple[Value, int]:
        if names[0] == "resource" and len(names) > 2:
            value, used = self.resolve(names[1:], span)
            return value, used + 1
        length = 3 if names[0] in ("data", "ephemeral") else 2
        subject = ".".join(names[:length])
        if subject in self._values:
            return self._values[subject], length
        if len(names) < length or names[0] in ("each", "count", "self"):
            if len(names) == 1 and names[0] in ("var", "local", "module"):
                return self._opaque("other", subject, "is used as a whole", span), 1
            return self.plan.errors.undeclared(self.address, subject, span), len(names[:length])
        compute = self._source_of(subject, names[0], names[1], span)
        if compute is None:
            return self.plan.errors.undeclared(self.address, subject, span), length
        return self.once(subject, span, compute), length

    def _source_of(
        self, subject: str, kind: str, name: str, span: Span
    ) -> Callable[[], Value] | None:
        module = self.node.module
        if kind == "var":
            return partial(self._variable, name) if name in module.variables else None
        if kind == "local" and name in module.locals:
            return partial(self.evaluate, module.locals[name].expression)
        if kind in ("path", "terraform", "tofu"):
            return partial(self._surrounding, subject, span)
        if subject in module.resources or (kind == "module" and name in module.calls):
            return partial(self._whole, subject)
        return None

    def _whole(self, name: str) -> Value:
        expansion = self.expansion(name)
        members = dict(zip(map(id, expansion.slots), self.members(name), strict=False))
        return expansion.assemble(
            self.address.child(name), lambda slot: members.get(id(slot), self).value()
        )

    def value(self) -> Value:
        origin = Origin("other", str(self.address), "is used as a whole")
        return Opaque(("module", self.address), (origin,), not_null=True, member=self.output)

    def output(self, name: str) -> Value | None:
        block = self.node.module.outputs.get(name)
        expression = block.body.expression("value") if block else None
        if block is None or expression is None:
            return None
        value = self.once(f"output.{name}", block.header, partial(self._output, block, expression))
        return marked(value, is_literally(block.body.expression("sensitive"), True))

    def _output(self, block: Block, expression: Expression) -> Value:
        constraint = read_constraint(block.body.expression("type"), constant)
        try:
            return constraint.apply(self.evaluate(expression))
        except EvalError as error:
            message = f"the output {block.labels[0]} does not fit its type: {error}"
            return self.plan.errors.record(EvalError(message, block.header))

    def _variable(self, name: str) -> Value:
        block = self.node.module.variables[name]
        settings = block.body
        constraint = read_constraint(settings.expression("type"), constant)
        value = self._input(name)
        required = is_literally(settings.expression("nullable"), False)
        default = settings.expression("default")
        checked_alone = self.caller is None and not self.plan.root.is_root
        unset = value is None or (required and isinstance(value, Null))
        if unset and default is not None and not checked_alone:
            value = self.evaluate(default)
        if value is None:
            reason = "is an input of the module" if checked_alone else "has no value"
            value = self._opaque("variable", f"var.{name}", reason, block.header, constraint.type)
            value = replace(value, not_null=required)
        else:
            try:
                value = constraint.apply(value)
            except EvalError as error:
                problem = EvalError(f"var.{name} does not fit its type: {error}", block.header)
                value = self.plan.errors.record(problem)
        value = marked(value, is_literally(settings.expression("sensitive"), True))
        self.plan.secrets.remember(value)
        return value

    def _input(self, name: str) -> Value | None:
        if self.caller is None or self.node.call is None:
            return self.plan.root.inputs.get(name)
        expression = self.node.call.body.expression(name)
        return None if expression is None else self.caller.evaluate(expression, self.call_bindings)

    def _surrounding(self, subject: str, span: Span) -> Value:
        root = self.plan.root
        start = root.tree.module.directory  # under Terragrunt, not the root's own folder
        if self.node.package:  # so that an earlier revision spells it as today's does
            start = root.files.absolute_base
        known = {"path.module": os.path.relpath(self.node.module.directory, start)}
        if root.is_root:
            known |= {"path.root": ".", "path.cwd": str(root.files.absolute_base)}
        if root.workspace:
            known |= dict.fromkeys(("terraform.workspace", "tofu.workspace"), root.workspace)
        if subject in known:
            return String(known[subject].replace(os.sep, "/"))
        origin = Origin("other", subject, "is not known from the files", span)
        return Opaque(subject, (origin,), STRING if "applying" not in subject else DYNAMIC, True)

    def _opaque(
        self, kind: OriginKind, subject: str, reason: str, span: Span, type: Type = DYNAMIC
    ) -> Opaque:
        return Opaque((self.address, subject), (Origin(kind, subject, reason, span),), type)
