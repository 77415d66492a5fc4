"""How to run Terraform on a root with the options that we were given."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tfk8s_doctor.config.inputs import (
    VariableOption,
    automatic_files,
    locate_variable_file,
    read_variable_file,
)
from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.config.root import TERRAGRUNT, Root
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.remedy.abilities import abilities_of
from tfk8s_doctor.remedy.stages import planner
from tfk8s_doctor.system.boundary import real_path

_SHORTEST_SECRET = 6  # a shorter one is too likely to be part of an innocent value


@fast_dataclass
class Invocation:
    engine: str = "terraform"
    directory: str = "."  # relative to the working directory
    arguments: tuple[str, ...] = ()  # -var and -var-file, in order; files relative to the root
    workspace: str | None = None
    withheld: tuple[str, ...] = ()  # sensitive variables, which must come from TF_VAR_name
    set_by_files: frozenset[str] = frozenset()  # variables for which TF_VAR_name would lose
    can_exclude: bool = False
    typed: tuple[tuple[str, ...], ...] = ()  # our own options, for a command that repeats them

    @property
    def repeated(self) -> list[tuple[str, ...]]:
        """Without a `--var` that is withheld, or is for another root."""
        return [o for o in self.typed if o[0] != "--var" or f"-var={o[1]}" in self.arguments]

    @property
    def passed_on(self) -> list[str]:
        """The withheld variables that have to go from the environment into a `-var`."""
        return [
            name
            for name in self.withheld
            if name in self.set_by_files or environment_name(name) != f"TF_VAR_{name}"
        ]

    def hiding(self, secrets: Iterable[str]) -> Invocation:
        """Also withholds each variable that holds one of these, such as a Secret's data."""
        telling = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        return self.without_values(lambda value: any(secret in value for secret in telling))

    def without_values(self, chosen: Callable[[str], bool] = lambda _: True) -> Invocation:
        hidden = {
            argument: argument.split("=")[1]
            for argument in self.arguments
            if argument.startswith("-var=") and chosen(argument.split("=", 2)[2])
        }
        shown = tuple(argument for argument in self.arguments if argument not in hidden)
        less = replace(self, arguments=shown, withheld=(*self.withheld, *hidden.values()))
        return replace(less, typed=tuple(less.repeated))

    def selection(self, sequence: planner.Sequence, stage: planner.Stage | None) -> list[str]:
        """The options that make an apply that stage. None stands for the last apply."""
        chosen = [f"-target={address}" for address in stage.targets] if stage else []
        if stage and stage.excludes and self.can_exclude:
            chosen = [f"-exclude={address}" for address in stage.excludes]
        return [*chosen, *(f"-replace={address}" for address in (stage or sequence).replaces)]

    def variable_words(self) -> list[str]:
        """For a POSIX shell."""
        passed = [f'{shlex.quote(f"-var={n}=")}"${environment_name(n)}"' for n in self.passed_on]
        return [*map(shlex.quote, self.arguments), *passed]

    def words(self, verb: str, options: Sequence[str]) -> list[str]:
        """For a POSIX shell. The first is the program and its verb; each other is one option."""
        program = [f"TF_WORKSPACE={shlex.quote(self.workspace)}"] if self.workspace else []
        program.append(self.engine)
        if self.directory != "." and self.engine == "terragrunt":
            options = [f"--working-dir={self.directory}", *options]
        elif self.directory != ".":
            program.append(shlex.quote(f"-chdir={self.directory}"))
        variables = [] if verb.startswith("state ") else self.variable_words()
        return [" ".join([*program, verb]), *variables, *map(shlex.quote, options)]

    def stage_words(self, sequence: planner.Sequence, stage: planner.Stage | None) -> list[str]:
        return self.words(sequence.verb, self.selection(sequence, stage))


def fix_command(path: str, options: Iterable[tuple[str, ...]], *more: str) -> str:
    """Our own command, on one line, so that it can be copied from any log."""
    where = f"./{path}" if path.startswith("-") else path
    return shlex.join(["tfk8s-doctor", "fix", where, *(w for o in options for w in o), *more])


def environment_name(variable: str) -> str:
    """A variable's name may hold hyphens, which a shell's may not."""
    return "TF_VAR_" + re.sub(r"\W", "_", variable, flags=re.ASCII)


def invocation_for(
    root: Root, options: Sequence[VariableOption], workspace: str | None
) -> Invocation:
    has_values = any(option.kind == "var" for option in options)
    is_unit = root.backend == TERRAGRUNT
    arguments: list[str] = []
    withheld: list[str] = []
    settled: set[str] = set()  # by a later option, so that an earlier value counts for nothing
    files = automatic_files(root.directory, root.reader) if has_values else []
    for kind, text in reversed(options):
        name = text.partition("=")[0]
        if kind == "var-file":
            files.append(locate_variable_file(text, root.directory, root.reader))
            settled |= _names_in(files[-1], root) if has_values else set()
            # From the real folder, which is where a link's `..` leads.
            real = real_path(files[-1], follow=False)
            # Terragrunt runs Terraform in a copy of the folder, so it needs the whole path.
            spelt = real if is_unit else os.path.relpath(real, real_path(root.directory))
            arguments.insert(0, f"-var-file={spelt}")
        # A variable that is not declared is meant for another root, and Terraform would refuse it.
        elif name in root.tree.module.variables and name not in settled:
            settled.add(name)
            if is_sensitive(root, name):
                withheld.insert(0, name)
            else:
                arguments.insert(0, f"-var={text}")
    return Invocation(
        "terragrunt" if is_unit else root.engine,
        os.path.relpath(root.directory),
        tuple(arguments),
        workspace,
        tuple(withheld),
        frozenset(name for file in files if has_values for name in _names_in(file, root)),
        abilities_of(root).exclude,
    )


def _names_in(file: Path, root: Root) -> set[str]:
    return set(read_variable_file(file, root.reader) or ())


def is_sensitive(root: Root, name: str) -> bool:
    body = root.tree.module.variables[name].body
    marks = (body.expression(mark) for mark in ("sensitive", "ephemeral"))
    return looks_secret(name) or any(is_literally(mark, True) for mark in marks)
