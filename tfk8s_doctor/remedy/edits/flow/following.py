"""Follows an edited value through a root, to the arguments of resources in which it ends."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from tfk8s_doctor.config.root import Root
from tfk8s_doctor.hcl.syntax import Block, Call, Expression, Literal, Name, ObjectOf, Template
from tfk8s_doctor.hcl.walk import entry_of, references
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.remedy.edits.flow.carrying import ValueTracer, can_be_in_set
from tfk8s_doctor.remedy.edits.flow.file_reads import FileRead, reads_at
from tfk8s_doctor.remedy.edits.flow.routes import (
    MOST_ROUTES,
    Route,
    Routes,
    RouteStep,
    UsedElsewhereError,
    below,
)
from tfk8s_doctor.remedy.edits.flow.sites import ExprSite, sites_in
from tfk8s_doctor.remedy.edits.flow.written import EditedValue

End = tuple[Span, Route]  # a resource's header, and a route that starts with an argument's name


class Flows:
    """One root's expressions, by what they read."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.real = cache(lambda name: Path(os.path.realpath(name)))
        self.reads_of = cache(lambda real: [one for one in self._reads if one.may_be_of(real)])
        self._sites = [site for owner in root.tree.walk() for site in sites_in(owner)]
        self.in_file: dict[Path, list[ExprSite]] = defaultdict(list)
        self.readers: dict[str, dict[ExprSite, None]] = defaultdict(dict)
        for site in self._sites:
            self.in_file[self.real(site.expression.span.path)].append(site)
            for reference in references(site.expression):
                self.readers[site.node_for(reference.steps)[0]][site] = None

    @cached_property
    def _reads(self) -> list[FileRead]:
        return [read for site in self._sites for read in reads_at(site, self.root)]

    def ends(self, written: EditedValue) -> set[End]:
        """Raises UsedElsewhereError if it goes anywhere but into arguments of resources."""
        return _FlowSearch(self, written).ends()


class _FlowSearch:
    def __init__(self, flows: Flows, written: EditedValue) -> None:
        self._flows, self._written = flows, written
        self._held: dict[str, Routes] = defaultdict(set)
        self._ends: set[End] = set()
        reads = [] if written.source.is_hcl else flows.reads_of(written.source.path)
        self._calls = {read.call for read in reads}
        holders = (s for s in flows.in_file[written.source.path] if written.is_in(s.expression))
        self._pending = dict.fromkeys([*holders, *(read.site for read in reads)])

    def ends(self) -> set[End]:
        tree = self._flows.root.tree
        for name, *route in self._inputs():
            if declared := tree.module.variables.get(str(name)):
                self._assign(f"var.{name}", declared, {tuple(route)})
        while self._pending:
            site, _ = self._pending.popitem()
            if routes := self._routes(site):
                self._deliver(site, routes)
        return self._ends

    def _inputs(self) -> Iterator[Route]:
        """Those from a variable file or from Terragrunt. Each starts with the variable's name."""
        root, real, path = self._flows.root, self._flows.real, self._written.source.path
        if any(value.span and real(value.span.path) == path for value in root.inputs.values()):
            for name, expression in self._written.assignments():
                carrier = ValueTracer(self._here, lambda _: (set(), ()), self._written.is_dropped)
                routes = carrier.routes(expression, {})
                if path.suffix != ".hcl":
                    yield from below(name, routes)
                elif name == "inputs":
                    yield from filter(None, routes)

    def _routes(self, site: ExprSite) -> Routes:
        def referred(steps: tuple[str | int, ...]) -> tuple[Routes, tuple[str | int, ...]]:
            name, rest = site.node_for(steps)
            return self._held[name], rest

        tracer = ValueTracer(self._here, referred, self._written.is_dropped)
        return tracer.routes(site.expression, {})

    def _here(self, node: Expression) -> Routes:
        if isinstance(node, Call) and node.span in self._calls:
            if node.name not in ("file", "templatefile"):
                raise UsedElsewhereError
            return self._written.in_text()
        is_leaf = isinstance(node, (Literal, Template, ObjectOf))
        if is_leaf and self._flows.real(node.span.path or ".") == self._written.source.path:
            return self._written.in_node(node)
        return set()

    def _deliver(self, site: ExprSite, routes: Routes) -> None:
        owner, block, argument = site.owner, site.block, site.argument
        own = owner.prefix + site.name
        if block is None:
            self._hold(own, routes)
        elif argument is None or argument == "count":
            raise UsedElsewhereError
        elif argument == "for_each" and block.type in ("resource", "module"):
            self._hold(f"{own}(each)", {("value", *route[1:]) for route in routes})
        elif (block.type, argument) == ("variable", "default"):
            self._assign(own, block, routes)
        elif (block.type, argument) == ("output", "value") and owner.call:
            self._hold(owner.name, _by_instance(owner.call, below(block.labels[0], routes)))
        elif block.type == "module":
            child = owner.children[block.labels[0]]
            if argument not in child.module.variables:
                raise UsedElsewhereError
            self._assign(f"{child.prefix}var.{argument}", child.module.variables[argument], routes)
        elif block.type == "resource":
            routes = below(argument, routes)
            self._ends |= {(block.header, route) for route in routes}
            self._hold(f"{own}(self)", routes)
            self._hold(own, _by_instance(block, routes))
        else:
            raise UsedElsewhereError

    def _assign(self, name: str, variable: Block, routes: Routes) -> None:
        declared = variable.body.expression("type")
        if not all(_takes(declared, route, self._written.is_dropped) for route in routes):
            raise UsedElsewhereError
        self._hold(name, routes)

    def _hold(self, name: str, routes: Routes) -> None:
        if not routes <= self._held[name]:
            self._held[name] = self._held[name] | routes
            self._pending |= self._flows.readers[name]
        if len(self._held[name]) > MOST_ROUTES:
            raise UsedElsewhereError


def _by_instance(block: Block, routes: Routes) -> Routes:
    is_repeated = block.body.attributes.keys() & {"count", "for_each"}
    return below(RouteStep.ANY, routes) if is_repeated else routes


def _takes(declared: Expression | None, route: Route, is_dropped: bool) -> bool:
    """Whether a variable's type allows text there, or lets that key go."""
    if not isinstance(declared, Call) or not declared.arguments:
        return not (isinstance(declared, Name) and declared.name in ("number", "bool"))
    inner = declared.arguments[0]
    if declared.name == "optional":
        return _takes(inner, route, is_dropped)
    if (
        not route
        or declared.name == "tuple"
        or (declared.name == "set" and not can_be_in_set(route))
    ):
        return False
    if declared.name != "object":
        return (is_dropped and not route[1:]) or _takes(inner, route[1:], is_dropped)
    if isinstance(route[0], RouteStep) or (is_dropped and not route[1:]):
        return False
    return _takes(entry_of(inner, route[0]), route[1:], is_dropped)
