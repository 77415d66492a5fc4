"""Terragrunt's own functions. Those that would run a program or reach a cloud stay opaque."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.terragrunt import UNIT_FILE
from tfk8s_doctor.hcl.syntax import Call, Expression
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.functions.registry import Uncomputable
from tfk8s_doctor.lang.loops import Bindings
from tfk8s_doctor.lang.values import Opaque, Origin, String, Value, from_python, opaque_from
from tfk8s_doctor.model.secrecy import looks_secret
from tfk8s_doctor.system.boundary import absolute

if TYPE_CHECKING:
    from tfk8s_doctor.config.terragrunt.configuration import Configuration

# Terraform would leave these unknown, but Terragrunt hands it their results.
_VOLATILE = ("timestamp", "uuid", "bcrypt")
_NOT_RUN = (*_VOLATILE, "run_cmd", "sops_decrypt_file", "get_working_dir", "get_terraform_command")
# A pull request may name any variable of a CI job, and have its value shown in a finding.
_HARMLESS_VALUE = re.compile(r"[a-z0-9._-]{1,30}|[~./][\w./-]{0,255}")
_COMMAND_LISTS = {
    "get_terraform_commands_that_need_vars": "apply console destroy import plan push refresh",
    "get_terraform_commands_that_need_input": "apply import init plan refresh",
    "get_terraform_commands_that_need_locking": "apply destroy import plan refresh taint untaint",
    "get_terraform_commands_that_need_parallelism": "apply plan destroy",
}
_NO_BINDINGS: Bindings = {}


class TerragruntEvaluator(Evaluator):
    def __init__(self, configuration: Configuration, files: Files) -> None:
        super().__init__(configuration, files)
        self._configuration = configuration

    def evaluate(self, expression: Expression, bindings: Bindings = _NO_BINDINGS) -> Value:
        if not isinstance(expression, Call) or expression.name not in _NAMES:
            return super().evaluate(expression, bindings)
        name = expression.name
        arguments = [self.evaluate(argument, bindings) for argument in expression.arguments]
        try:
            if name in _COMMAND_LISTS:
                return from_python(_COMMAND_LISTS[name].split())
            if name in _NOT_RUN:
                raise Uncomputable("is not run")
            if arguments and isinstance(arguments[0], Opaque):
                return opaque_from(name, *arguments)
            result = _FUNCTIONS[name](self._configuration, arguments)
        except Uncomputable as reason:
            origin = Origin("function", f"{name}()", str(reason), expression.span)
            return replace(opaque_from(name, *arguments), origins=(origin,))
        except EvalError as error:
            raise EvalError(f"{name}: {error.message}", expression.span) from None
        if isinstance(result, (Path, str)):
            return String(str(result).replace(os.sep, "/"), span=expression.span)
        return result


def _text(arguments: list[Value], default: str | None = None) -> str:
    first = arguments[0] if arguments else None
    if isinstance(first, String) and "\0" not in first.text:
        return first.text
    if first is None and default is not None:
        return default
    raise EvalError("its first argument must be a string")


def _find_in_parent_folders(config: Configuration, arguments: list[Value]) -> Path | Value:
    name, top = _text(arguments, UNIT_FILE), config.unit_files.repository
    for folder in config.directory.parents:
        if top and not folder.is_relative_to(top):
            break
        if config.files.reader.exists(path := absolute(f"{folder}/{name}")):
            return path
    if arguments[1:]:
        return arguments[1]
    raise EvalError("no folder above has that file")


def _get_env(config: Configuration, arguments: list[Value]) -> Value:
    name = _text(arguments)
    if (text := config.unit_files.environment.get(name)) is not None:
        if text and (looks_secret(name) or not _HARMLESS_VALUE.fullmatch(text)):
            raise Uncomputable("may give a secret, so it is not read")
        return String(text)
    if arguments[1:] and arguments[1] != String(""):  # an empty default only stands in
        return arguments[1]
    raise Uncomputable("has no value")


def _repository(config: Configuration) -> Path:
    if config.unit_files.repository is None:
        raise Uncomputable("needs a git repository")
    return config.unit_files.repository


def _included_folder(config: Configuration, arguments: list[Value]) -> Path:
    if config.path.parent != config.directory or not config.includes:
        return config.path.parent
    name = _text(arguments, next(iter(config.includes)))
    if name not in config.includes:
        raise EvalError("no include has that name")
    if (included := config.included(name)) is None:
        raise Uncomputable("needs an include that cannot be read")
    return included.path.parent


def _read_config(config: Configuration, arguments: list[Value]) -> Value:
    path = absolute(config.directory / _text(arguments))
    path = path / UNIT_FILE if config.files.reader.is_folder(path) else path
    if not config.unit_files.may_read(path):
        raise Uncomputable("reads outside the repository")
    if not config.files.reader.exists(path):
        if arguments[1:]:
            return arguments[1]
        raise EvalError("there is no such file")
    if path.suffix == ".json":
        raise Uncomputable("reads JSON, which is not understood")
    return config.unit_files.configuration(path, path.parent).as_value()


_FUNCTIONS: dict[str, Callable[[Configuration, list[Value]], Value | Path | str]] = {
    "find_in_parent_folders": _find_in_parent_folders,
    "get_env": _get_env,
    "read_terragrunt_config": _read_config,
    "get_terragrunt_dir": lambda config, _: config.directory,
    "get_original_terragrunt_dir": lambda config, _: config.unit_files.directory,
    "get_parent_terragrunt_dir": _included_folder,
    "get_repo_root": lambda config, _: _repository(config),
    "get_path_from_repo_root": lambda c, _: os.path.relpath(c.directory, _repository(c)),
    "get_path_to_repo_root": lambda c, _: os.path.relpath(_repository(c), c.directory),
    "path_relative_to_include": lambda c, a: os.path.relpath(c.directory, _included_folder(c, a)),
    "path_relative_from_include": lambda c, a: os.path.relpath(_included_folder(c, a), c.directory),
    "mark_as_read": lambda _, arguments: _text(arguments),
}
_NAMES = frozenset((*_FUNCTIONS, *_COMMAND_LISTS, *_NOT_RUN))
