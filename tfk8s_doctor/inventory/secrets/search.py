"""The secret strings of a root, so that reports can mask them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from tfk8s_doctor.config.inputs import constant
from tfk8s_doctor.config.module import nested_type
from tfk8s_doctor.hcl import syntax
from tfk8s_doctor.hcl.syntax import Block, Expression
from tfk8s_doctor.hcl.walk import children, entry_of
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.inventory.secrets.sources import SecretSources, is_marked, secret_expressions
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.lang.secrecy import placed
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Map, Seq, String, Value, once_for
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.secrecy import is_document
from tfk8s_doctor.model.secret_text import is_common, says_nothing, secrets_in_string
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.secrets import Secrets

_DATA_FIELDS = ("data", "stringData")
_DATA_ARGUMENTS = ("data", "binary_data", "data_wo", "binary_data_wo")
_SECRET_SETTINGS = ("set_sensitive", "set_wo")
_NAME_OR_FILE = r"[a-z]+(?:[-._][a-z]+|-v?[0-9]+)+|[~.]*/[\w./-]*\.\w+|~/.*"
_WRAPPERS = frozenset(
    "base64encode coalesce format join jsonencode merge nonsensitive sensitive tomap tostring"
    " trimspace try urlencode yamlencode".split()
)


class RootSecrets:
    def __init__(self, plan: Plan, declared: list[KubeObject]) -> None:
        self._plan = plan
        self._declared = declared
        self._met = plan.secrets
        self._public: set[str] | None = None

    @property
    def texts(self) -> set[str]:
        """To be asked after the rules have run, since it evaluates what they have no use for."""
        if self._public is None:
            self._search()
            self._public = set(self._names()) if self._met.texts else set()
        return self._met.texts - self._public

    def _search(self) -> None:
        """A secret that no rule needs may still share a line with something that is quoted."""
        plan, sources = self._plan, SecretSources()
        for module in {id(node.module): node.module for node in plan.root.tree.walk()}.values():
            for name, block in filter(lambda item: is_marked(item[1]), module.variables.items()):
                if module is plan.root.tree.module and name in plan.root.inputs:
                    self._met.remember(plan.root.inputs[name], secret=True)
                if (default := block.body.expression("default")) is not None:
                    with suppress(InputError):
                        self._met.remember(constant(default), secret=True)
        for instance in plan.instances(_may_hold_secrets):
            evaluate = partial(instance.scope.evaluate, bindings=instance.bindings)
            for expression in _secret_expressions(instance.block):
                self._gather(expression, evaluate)
                sources.follow(instance.scope.node, expression, instance.block)
        for obj in self._declared:
            self._met.remember(_written(obj))
        for node in plan.root.tree.walk():
            for expression, holder in secret_expressions(node):
                sources.follow(node, expression, holder)
        self._search_by_place(sources.literals)
        if plan.root.inputs:
            self._search_inputs(sources)

    def _search_inputs(self, sources: SecretSources) -> None:
        """The values of the root's variables that end in a secret, although nothing marks them."""
        root = self._plan.root
        for obj in self._declared:
            resource = obj.resource
            written = resource.block.body.expression(obj.applier.defining_argument)
            is_secret = obj.applier.has_body and obj.gvk and obj.gvk.kind == "Secret"
            if is_secret and written and not isinstance(written, syntax.ObjectOf):
                sources.follow(resource.scope.node, written, resource.block)
        for name, path in sources.variables:
            value = root.inputs.get(name, NULL)
            self._met.remember(
                dig(value, *path) if isinstance(value, (Map, Seq)) else value, secret=True
            )

    def _search_by_place(self, literals: set[str]) -> None:
        """What ends under a telling name may be written under one that tells nothing."""
        found = [once_for(body, _guessed_and_names) for body in self._bodies()]
        guessed = {text for texts, _ in found for text in texts}
        names = {text for _, texts in found for text in texts}
        # A guess must not garble a report: `secret` often holds only the name of one.
        self._met.texts.update(
            text
            for text in (guessed | literals) - names
            if not (is_common(text) or says_nothing(text) or re.fullmatch(_NAME_OR_FILE, text))
        )

    def _bodies(self) -> Iterator[Value]:
        for obj in self._declared:
            if obj.applier.is_release:
                from tfk8s_doctor.kube.charts import release_values

                argument = obj.resource.argument
                yield release_values(argument("values"), [])
                yield from map(argument, ("set", "repository", "repository_password"))
            elif obj.gvk != CRD:  # a schema names secrets, and holds none
                yield _written(obj)

    def _gather(self, node: Expression, evaluate: Callable[[Expression], Value]) -> None:
        """Piece by piece as well as whole: one unknown piece hides the others from the result."""
        if isinstance(node, syntax.ObjectOf):
            pieces = [item for _, item in node.items]
        elif isinstance(node, syntax.Conditional):
            pieces = [node.if_true, node.if_false]
        elif isinstance(node, (syntax.TupleOf, syntax.Template)) or (
            isinstance(node, syntax.Call) and node.name in _WRAPPERS
        ):
            pieces = list(children(node))
        else:
            pieces = []
        for piece in pieces:
            if isinstance(node, syntax.Template) and isinstance(piece, syntax.Literal):
                self._met.remember_fragment(str(piece.value))
            else:
                self._gather(piece, evaluate)
        self._met.remember(evaluate(node), secret=True)

    def _names(self) -> Iterator[str]:
        """What reports show anyway. A Secret often repeats its namespace, or a release's name."""
        for name in self._plan.graph.nodes:
            yield from name.split(".")
        for obj in self._declared:
            gvk, config = obj.config.gvk, obj.config
            # All of a decoded text is sensitive if one word in it is.
            if gvk and (config.body.sensitive or not dig(config.body, "kind").sensitive):
                yield from (gvk.group, gvk.version, f"{gvk.group}/{gvk.version}", gvk.kind)
            names = (config.name, config.namespace)
            yield from (one.text for one in names if isinstance(one, String) and not one.sensitive)
            keys = (step.key for step in obj.resource.address.steps)
            yield from (key for key in keys if isinstance(key, str) and not is_document(key))


def _guessed_and_names(body: Value) -> tuple[tuple[str, ...], tuple[str, ...]]:
    guessed, names = Secrets(), set()
    for place, value in placed(body):
        text = value.text if isinstance(value, String) else ""
        if place.is_secret:
            guessed.remember(value, secret=True)
        elif place.is_plain:
            names.add(text)
        guessed.texts.update(text[start:end] for start, end in secrets_in_string(text))
    return tuple(guessed.texts), tuple(names)


def _written(obj: KubeObject) -> Value:
    return obj.config.body if obj.applier.has_body else obj.body


def _may_hold_secrets(resource_type: str) -> bool:
    return resource_type.startswith(("kubernetes_secret", "kubernetes_manifest", "helm_release"))


def _secret_expressions(block: Block) -> Iterator[Expression]:
    body = block.body
    found: list[Expression | None] = []
    if block.labels[0] == "helm_release":
        settings = [inner for inner in body.blocks if nested_type(inner) in _SECRET_SETTINGS]
        found += [inner.body.expression("value") for inner in settings]
        for listed in map(body.expression, _SECRET_SETTINGS):
            if isinstance(listed, syntax.TupleOf):
                found += [entry_of(item, "value") for item in listed.items]
    elif block.labels[0] == "kubernetes_manifest":
        manifest = body.expression("manifest")
        kind = entry_of(manifest, "kind")
        if isinstance(kind, syntax.Literal) and kind.value == "Secret":
            found += [entry_of(manifest, field) for field in _DATA_FIELDS]
    else:
        found += map(body.expression, _DATA_ARGUMENTS)
    return (expression for expression in found if expression is not None)
