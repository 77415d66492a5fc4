"""The values of each layer's variables. A sensitive one is never copied."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfk8s_doctor.config.inputs import VariableOption, read_variable_file, variable_files
from tfk8s_doctor.config.module import is_literally, literal_text
from tfk8s_doctor.hcl.editor import Editor
from tfk8s_doctor.hcl.parse import parse_file
from tfk8s_doctor.hcl.syntax import Block, Name
from tfk8s_doctor.lang.values import String, walk
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.remedy.split.paths import Site
from tfk8s_doctor.remedy.split.uses import Uses

_SHORTEST_SECRET = 6  # a shorter one is too likely to be an innocent value too


@dataclass
class Values:
    """Of one layer."""

    files: dict[str, bytes] = field(default_factory=dict)
    links: dict[str, Path] = field(default_factory=dict)
    linked: dict[str, Path] = field(default_factory=dict)  # sensitive variables, with their file
    from_environment: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Source:
    name: str  # in a layer, where it is loaded without any option and in the same order
    origin: Path | str  # a file, or NAME=VALUE
    variables: frozenset[str]
    encrypted: bool = False


class Variables:
    def __init__(
        self, plan: Plan, options: Sequence[VariableOption], uses: Uses, secrets: set[str]
    ) -> None:
        self._reader = plan.root.reader
        root = plan.root
        self._declared = root.tree.module.variables
        self.sensitive = _sensitive(uses) | _holding_secrets(plan, secrets)
        origins = variable_files(root.directory, options, root.directory)
        self.files = [origin for origin in origins if isinstance(origin, Path)]
        automatic = len(origins) - len(options)
        last = max((Path(origin).name for origin in origins[:automatic]), default="")
        self._prefix = prefix = "zz" if last < "zz" else f"{last}~"
        self._sources = [
            self._source(origin, f"{prefix}-{at - automatic + 1:02}-" if at >= automatic else "")
            for at, origin in enumerate(origins)
        ]
        # What `--var` gave has to come from TF_VAR_name, which any file would override.
        self._winners = winners = {
            name: source for source in self._sources for name in source.variables
        }
        self.withheld = {n for n in self.sensitive if n in winners and _is_text(winners[n])}

    def _source(self, origin: Path | str, prefix: str) -> _Source:
        if isinstance(origin, str):
            name = origin.partition("=")[0]
            return _Source(f"{prefix}{name}.auto.tfvars", origin, frozenset([name]))
        values = read_variable_file(origin, self._reader)
        stem = origin.name.removesuffix(".json").removesuffix(".tfvars").removesuffix(".auto")
        suffix = ".json" if origin.suffix == ".json" else ""
        name = f"{prefix}{stem}.auto.tfvars{suffix}" if prefix else origin.name
        return _Source(
            name,
            origin,
            frozenset(self._declared if values is None else values),
            values is None,
        )

    def to_declare(self, needed: set[str]) -> set[str]:
        """Terraform warns of each variable that a linked file sets and the layer lacks."""
        linked = (s for s in self._sources if self._is_linked(s, needed) and not s.encrypted)
        return {name for source in linked for name in source.variables if name in self._declared}

    def of(self, needed: set[str], site: Site) -> Values:
        values = Values(from_environment=sorted(needed & self.withheld))
        for source in self._sources:
            kept = source.variables & (needed - self.withheld)
            if isinstance(source.origin, Path) and self._is_linked(source, needed):
                values.links[source.name] = source.origin
                values.linked |= dict.fromkeys(sorted(kept & self.sensitive), source.origin)
                values.files |= self._repointed(source, kept, site)
            elif kept := kept - self.sensitive:
                values.files[source.name] = site.repointed(self._text(source, kept)).encode()
        return values

    def _repointed(self, source: _Source, kept: frozenset[str], site: Site) -> dict[str, bytes]:
        """A linked file cannot be edited, so a later one overrides its paths out of the root."""
        own = frozenset(name for name in kept - self.sensitive if self._winners[name] is source)
        text = "" if source.encrypted else self._text(source, own)
        if site.repointed(text) == text:
            return {}
        stem, _, suffix = source.name.replace(".auto.", ".").rpartition(".tfvars")
        return {f"{self._prefix}-paths-{stem}.auto.tfvars{suffix}": site.repointed(text).encode()}

    def _is_linked(self, source: _Source, needed: set[str]) -> bool:
        secrets = source.variables & needed & (self.sensitive - self.withheld)
        return not _is_text(source) and (source.encrypted or bool(secrets))

    def _text(self, source: _Source, kept: frozenset[str]) -> str:
        if isinstance(source.origin, str):
            name, _, text = source.origin.partition("=")
            return f"{name} = {quote(text) if _takes_text(self._declared[name]) else text}\n"
        text = self._reader.read_text(source.origin)
        if source.origin.suffix == ".json":
            given = json.loads(text)
            return json.dumps({n: v for n, v in given.items() if n in kept}, indent=2) + "\n"
        editor = Editor(parse_file(text, str(source.origin)), self._reader)
        for name, attribute in editor.file.body.attributes.items():
            if name not in kept:
                editor.remove(attribute.span)
        for comment in editor.file.comments:  # such as an old password, commented out
            if any(name in comment.text for name in self.sensitive):
                editor.remove(comment.span)
        return editor.result()


def _is_text(source: _Source) -> bool:
    return isinstance(source.origin, str)


def _takes_text(variable: Block) -> bool:
    declared = variable.body.expression("type")
    keyword = declared.name if isinstance(declared, Name) else literal_text(declared)
    return declared is None or keyword in ("string", "number", "bool")


def _sensitive(uses: Uses) -> set[str]:
    """The root's variables that are, or that are handed to a module's variable that is."""
    nodes = uses.graph.nodes
    pending = [
        name
        for name, node in nodes.items()
        if node.kind == "variable" and _is_secret(node.owner.module.variables[node.name])
    ]
    reached: set[str] = set()
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            given = (use.target for use in uses.of(name) if use.module is not nodes[name].owner)
            pending += (target for target in given if nodes[target].kind == "variable")
    return {nodes[name].name for name in reached if nodes[name].owner.parent is None}


def _holding_secrets(plan: Plan, texts: set[str]) -> set[str]:
    """The variables whose value ends up in a secret, such as a Secret's data."""
    secrets = {text for text in texts if len(text) >= _SHORTEST_SECRET}
    return {
        name
        for name, given in plan.root.inputs.items()
        if any(isinstance(value, String) and value.text in secrets for _, value in walk(given))
    }


def _is_secret(variable: Block) -> bool:
    marks = (variable.body.expression(mark) for mark in ("sensitive", "ephemeral"))
    return looks_secret(variable.labels[0]) or any(is_literally(mark, True) for mark in marks)
