"""`.tfk8s-doctor.toml`: what it may say, and what that means for one root."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, TypeAlias

from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.settings_keys import (
    ENVIRONMENT_KEYS,
    FILE_KEYS,
    LEVELS,
    PLAIN_NAME,
    PRESENT_KEYS,
    ROOT_KEYS,
    VERSION,
    Key,
)
from tfk8s_doctor.config.settings_toml import Section, suggestion
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Severity
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import Version, parse_version
from tfk8s_doctor.system.boundary import Boundary, absolute, repository_of
from tfk8s_doctor.system.reader import Reader

SETTINGS_FILE = ".tfk8s-doctor.toml"
Level: TypeAlias = Severity | Literal["off"]

# The checked tree may be a stranger's, so only whoever runs the check can grant these.
_COMMAND_LINE_ONLY = ("live", "allow-exec", "kubeconfig")


def _nothing(folder: Path) -> bool:
    return False


@fast_dataclass
class SchemaSettings:
    """Where the CRDs of a root's cluster are."""

    paths: tuple[Path, ...] = ()
    urls: Mapping[str, Span] = field(default_factory=dict, repr=False)
    chart_versions: Mapping[str, Version] = field(default_factory=dict)
    # The folders in which none are looked for.
    excludes: Callable[[Path], bool] = field(default=_nothing, repr=False, compare=False)


@fast_dataclass
class Settings:
    """The settings of one root."""

    levels: Mapping[str, Level] = field(default_factory=dict)
    var_files: tuple[Path, ...] = ()
    workspace: str | None = None
    contexts: tuple[str, ...] = ()
    kubernetes_version: str | None = None
    present_crds: tuple[str, ...] = ()
    present_namespaces: tuple[str, ...] = ()
    baseline: Path | None = None
    cluster: str | None = None  # a name: the roots that give the same one share a cluster
    environments: tuple[Environment, ...] = ()
    schemas: SchemaSettings = field(default_factory=SchemaSettings)

    def within(self, environment: Environment | None) -> Settings:
        """Lists add up, and otherwise the environment wins."""
        if environment is None:
            return self
        return replace(
            self,
            var_files=(*self.var_files, *environment.var_files),
            workspace=environment.workspace or self.workspace,
            contexts=(*self.contexts, *environment.contexts),
            kubernetes_version=environment.kubernetes_version or self.kubernetes_version,
            cluster=environment.cluster or self.cluster,
        )


class SettingsFile:
    def __init__(self, path: Path, rule_ids: Collection[str], reader: Reader) -> None:
        """Raises InputError for any mistake, whichever root it concerns."""
        self.folder, self._reader = path.parent, reader
        real = self.folder.resolve()
        self._boundary = Boundary((repository_of(real) or real,), True)
        top = Section.parse(path, reader.read_text(path, self._boundary))
        self.sections = [top, *top.tables("root")]
        self.charts = top.tables("chart")
        for section in self.sections:
            _check_section(section, FILE_KEYS if section is top else ROOT_KEYS)
            _check_levels(section.table("rules"), rule_ids)
            _check_present(section.table("present"))
            self._schemas([section])
        self.environments = [one for s in self.sections for one in _environments(s).values()]
        for section in self.environments:
            _check_section(section, ENVIRONMENT_KEYS)
        self._excluded = _patterns(top, "exclude")
        self._roots = [(_patterns(section, "path"), section) for section in self.sections[1:]]
        for patterns, section in self._roots:
            if not patterns:
                raise section.error('a [[root]] needs a "path", such as "envs/*"')
        name = top.text("baseline")
        self._baseline = self._inside(top, "baseline", name, self.folder) if name else None

    def excludes(self, directory: Path) -> bool:
        """Whether a pattern names this very folder."""
        steps = directory.relative_to(self.folder).parts
        return any(_fits(pattern, steps) for pattern in self._excluded)

    def for_root(self, directory: Path) -> Settings:
        """Lists add up, and otherwise the last `[[root]]` that fits wins."""
        steps = directory.relative_to(self.folder).parts
        sections = self.sections[:1]
        sections += [s for patterns, s in self._roots if any(_fits(p, steps) for p in patterns)]

        def present(key: str) -> tuple[str, ...]:
            return tuple(name for s in sections for name in s.table("present").texts(key))

        return Settings(
            {rule: level for s in sections for rule, level in s.table("rules").data.items()},
            tuple(self._var_file(s, n, directory) for s in sections for n in s.texts("var_files")),
            _last(sections, "workspace"),
            tuple(context for section in sections for context in section.texts("contexts")),
            _last(sections, "kubernetes_version"),
            present("crds"),
            present("namespaces"),
            self._baseline,
            _last(sections, "cluster"),
            tuple(self._environments_of(sections, directory)),
            self._schemas(sections),
        )

    def _schemas(self, sections: list[Section]) -> SchemaSettings:
        """Those of the last `[[root]]` that fits come first."""
        paths, urls, versions = [], {}, dict[str, Version]()
        for section in reversed(sections):
            for name in section.texts("schemas"):
                if name.startswith(("http://", "https://")):
                    urls[name] = section.span("schemas", name)
                    continue
                paths.append(self._inside(section, "schemas", name, self.folder))
                if not self._reader.exists(paths[-1], follow=True):
                    message = f'there is no file or folder "{name}" beside the settings'
                    raise section.error(message, "schemas", name)
            _refuse_strays(table := section.table("chart_versions"))
            for chart in table.data:
                text = table.text(chart) or ""
                if not (VERSION.fullmatch(text) and (version := parse_version(text))):
                    raise table.error(f'"{chart}" must be a version such as "1.15.0"', chart)
                versions.setdefault(chart, version)
        return SchemaSettings(tuple(paths), urls, versions, self._excludes_below)

    def _excludes_below(self, directory: Path) -> bool:
        return directory.is_relative_to(self.folder) and self.excludes(directory)

    def _environments_of(self, sections: list[Section], directory: Path) -> Iterator[Environment]:
        """One at the top is not for a root that has none of its files."""
        by_name: dict[str, list[Section]] = {}
        for section in sections:
            for name, part in _environments(section).items():
                files = part.texts("var_files")
                is_for_others = files and not any(self._located(n, directory) for n in files)
                if not (is_for_others and section is self.sections[0]):
                    by_name.setdefault(name, []).append(part)
        for name, parts in by_name.items():
            yield Environment(
                name,
                tuple(self._var_file(s, n, directory) for s in parts for n in s.texts("var_files")),
                _last(parts, "workspace"),
                tuple(context for part in parts for context in part.texts("contexts")),
                _last(parts, "kubernetes_version"),
                _last(parts, "cluster"),
            )

    def _located(self, name: str, directory: Path) -> Path | None:
        paths = (absolute(base / _slashed(name)) for base in (directory, self.folder))
        return next(filter(self._boundary.holds, filter(self._reader.is_file, paths)), None)

    def _var_file(self, section: Section, name: str, directory: Path) -> Path:
        if path := self._located(name, directory):
            return path
        self._inside(section, "var_files", name, directory)
        root = os.path.relpath(directory)
        message = f'there is no file "{name}" in the root {root}, or beside the settings'
        raise section.error(message, "var_files", name)

    def _inside(self, section: Section, key: str, name: str, base: Path) -> Path:
        path = absolute(base / _slashed(name))
        if name.startswith("~") or not self._boundary.holds(path):
            raise section.error(f'"{key}" cannot name a file outside the repository', key, name)
        return path


def _last(sections: Sequence[Section], key: str) -> str | None:
    return next(filter(None, (section.text(key) for section in sections[::-1])), None)


def _environments(section: Section) -> dict[str, Section]:
    table = section.table("environments")
    _refuse_strays(table)
    for name in table.data:
        if not PLAIN_NAME.fullmatch(name):
            raise table.error("an environment's name holds only letters, digits, - _ and .", name)
    return {name: table.table(name) for name in table.data}


def _check_section(section: Section, keys: Mapping[str, Key]) -> None:
    for key in section.data:
        if (option := key.replace("_", "-")) in _COMMAND_LINE_ONLY:
            message = f'"{key}" cannot be a setting: give --{option} on the command line'
            raise section.error(message, key)
        if key in FILE_KEYS and key not in keys:
            raise section.error(f'"{key}" belongs at the top, above the first table', key)
    section.allow(keys)
    for key in section.data:
        getattr(section, keys[key].form)(key)  # each form is a method that refuses any other
    if not PLAIN_NAME.fullmatch(section.text("workspace") or "default"):
        raise section.error("a workspace's name holds only letters, digits, - _ and .", "workspace")


def _refuse_strays(section: Section) -> None:
    """In TOML, a key that is written below a table's header is part of that table."""
    for key in section.data:
        if key in FILE_KEYS:
            message = f'"{key}" is not part of [{section.at[-1]}]: move it above that line'
            raise section.error(message, key)


def _check_levels(rules: Section, rule_ids: Collection[str]) -> None:
    _refuse_strays(rules)
    rules.allow(rule_ids, "rule")
    for rule, level in rules.data.items():
        if level not in LEVELS:
            word = level if isinstance(level, str) else None
            advice = suggestion(word or "", LEVELS)
            raise rules.error(f'this is not a severity for "{rule}". {advice}', rule, word)


def _check_present(present: Section) -> None:
    _refuse_strays(present)
    present.allow(PRESENT_KEYS)
    for key, (shape, wanted) in PRESENT_KEYS.items():
        for name in present.texts(key):
            if not shape.fullmatch(name):
                raise present.error(f'"{name}" is not {wanted}', key, name)


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _patterns(section: Section, key: str) -> list[tuple[str, ...]]:
    patterns = []
    for text in section.texts(key):
        steps = tuple(step for step in _slashed(text).split("/") if step not in ("", "."))
        if ".." in steps:
            raise section.error("a path must lie below the settings file's folder", key, text)
        if text.startswith("!"):
            raise section.error("a path cannot be negated with !", key, text)
        patterns.append(steps)
    return patterns


def _fits(pattern: Sequence[str], steps: Sequence[str]) -> bool:
    reached = {0}  # how many of the steps the pattern so far can stand for
    for piece in pattern:
        if piece == "**" and reached:
            reached = set(range(min(reached), len(steps) + 1))
        else:
            reached = {at + 1 for at in reached if steps[at:] and fnmatchcase(steps[at], piece)}
    return len(steps) in reached
