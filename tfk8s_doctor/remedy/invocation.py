"""How to run Terraform on a root with the options that we were given."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tfk8s_doctor.config.inputs import VariableOption, locate_variable_file
from tfk8s_doctor.config.module import is_literally
from tfk8s_doctor.config.root import Root
from tfk8s_doctor.model.secrecy import looks_secret


@dataclass(frozen=True)
class Invocation:
    engine: str = "terraform"
    directory: str = "."  # relative to the working directory
    arguments: tuple[str, ...] = ()  # -var and -var-file, in order; files relative to the root
    workspace: str | None = None
    withheld: tuple[str, ...] = ()  # sensitive variables, which must come from TF_VAR_name

    def apply_words(self, targets: Sequence[str]) -> list[str]:
        """For a POSIX shell. The first is the program and its verb; each other is one option."""
        program = [f"TF_WORKSPACE={shlex.quote(self.workspace)}"] if self.workspace else []
        program.append(self.engine)
        if self.directory != ".":
            program.append(shlex.quote(f"-chdir={self.directory}"))
        options = [*self.arguments, *(f"-target={target}" for target in targets)]
        return [" ".join([*program, "apply"]), *map(shlex.quote, options)]


def invocation_for(
    root: Root, options: Sequence[VariableOption], workspace: str | None
) -> Invocation:
    arguments, withheld = [], []
    for kind, text in options:
        name = text.partition("=")[0]
        declared = root.tree.module.variables.get(name)
        if kind == "var-file":
            path = locate_variable_file(text, root.directory)
            arguments.append(f"-var-file={os.path.relpath(path, root.directory)}")
        elif declared is None:
            continue  # it is meant for another root, and Terraform would refuse it
        elif looks_secret(name) or any(
            is_literally(declared.body.expression(mark), True)
            for mark in ("sensitive", "ephemeral")
        ):
            withheld.append(name)
        else:
            arguments.append(f"-var={text}")
    directory = os.path.relpath(root.directory)
    return Invocation(
        root.engine, directory, tuple(arguments), workspace, tuple(dict.fromkeys(withheld))
    )
