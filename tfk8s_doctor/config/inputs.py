"""The values of a root's variables, in Terraform's order of precedence."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from tfk8s_doctor.config.module import Module, literal_text
from tfk8s_doctor.hcl.json_blocks import parse_json_variables
from tfk8s_doctor.hcl.native import parse_expression, parse_file
from tfk8s_doctor.hcl.syntax import Block, Expression, Name
from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.evaluate import ClosedScope, Evaluator
from tfk8s_doctor.lang.files import Files
from tfk8s_doctor.lang.values import Opaque, Origin, String, Value
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.system.boundary import Boundary, absolute, relative
from tfk8s_doctor.system.reader import EncryptedFileError, Reader

_NO_FILES = Files(Path("/"), ())


class VariableOption(NamedTuple):
    """One `--var NAME=VALUE` or `--var-file FILE`. Their order on the command line counts."""

    kind: Literal["var", "var-file"]
    text: str


def variable_files(
    directory: Path, options: Sequence[VariableOption], today: Path, reader: Reader
) -> list[Path | str]:
    """Files and `NAME=VALUE` texts, weakest first. `directory` may be an old copy of `today`."""

    def as_it_was(name: str) -> Path:
        path = locate_variable_file(name, today, reader)
        if directory == today:
            return path
        earlier = absolute(directory / os.path.relpath(path, today))
        return earlier if reader.is_file(earlier) else path

    given = (text if kind == "var" else as_it_was(text) for kind, text in options)
    return [*automatic_files(directory, reader), *given]


def read_inputs(
    module: Module,
    sources: Sequence[Path | str],
    environment: Mapping[str, str],
    reader: Reader,
    boundary: Boundary,
) -> dict[str, Value]:
    inputs: dict[str, Value] = {}
    for name, declaration in module.variables.items():
        if (text := environment.get(f"TF_VAR_{name}")) is not None:
            inputs[name] = _from_text(text, declaration, f"TF_VAR_{name}")
    for source in sources:
        if isinstance(source, Path):
            is_inside = boundary.holds(source.parent)  # any other is the user's own choice
            values = read_variable_file(source, reader, boundary if is_inside else None)
            inputs |= _hidden_by(source, module) if values is None else values
            continue
        name, equals, text = source.partition("=")
        if not equals:
            raise InputError("--var needs the form NAME=VALUE")
        if name in module.variables:
            inputs[name] = _from_text(text, module.variables[name], f"--var {name}")
    return inputs


def _hidden_by(path: Path, module: Module) -> dict[str, Value]:
    reason = f"may be set in {path.name}, which is encrypted"
    return {
        name: Opaque(f"var.{name}", (Origin("variable", f"var.{name}", reason),))
        for name in module.variables
    }


def automatic_files(directory: Path, reader: Reader) -> list[Path]:
    names = reader.listing(directory)
    first = [name for name in ("terraform.tfvars", "terraform.tfvars.json") if name in names]
    later = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [directory / name for name in first + later if reader.is_file(directory / name)]


def locate_variable_file(name: str, root: Path, reader: Reader) -> Path:
    """Relative to the working directory, or else to the root, as under `terraform -chdir`."""
    for path in (paths := (absolute(name), absolute(root / name))):
        if reader.exists(path, follow=True):
            return path
    for path in filter(reader.link_target, paths):
        target = reader.link_target(path)
        raise InputError(f"{relative(path)} is a link to {target}, which is not there")
    raise InputError(f"--var-file {name}: no such file")


def read_variable_file(
    path: Path, reader: Reader, within: Boundary | None = None
) -> dict[str, Value] | None:
    """None for a file under git-crypt, which is decrypted wherever Terraform runs."""
    reader.refuse_escape(path, within)
    values = reader.decoded(("variables", path), lambda: _variables_in(path, reader))
    return None if values is None else dict(values)


def _variables_in(path: Path, reader: Reader) -> dict[str, Value] | None:
    parse = parse_json_variables if path.suffix == ".json" else parse_file
    try:
        body = parse(reader.read_text(path), str(path)).body
    except EncryptedFileError:
        return None
    except InputError as error:
        raise InputError(error.message, error.span or Span(str(path))) from None
    if body.blocks:
        message = "a variable file holds only assignments such as name = value, and no blocks"
        raise InputError(message, body.blocks[0].header)
    return {name: constant(item.expression) for name, item in body.attributes.items()}


def constant(expression: Expression) -> Value:
    try:
        return Evaluator(ClosedScope(), _NO_FILES).evaluate(expression)
    except EvalError as error:
        # The message could quote an unquoted secret, which reads as a reference.
        message = "this must be a constant; text needs quotes"
        raise InputError(message, error.span) from None


def _from_text(text: str, declaration: Block, origin: str) -> Value:
    declared = declaration.body.expression("type")
    keyword = declared.name if isinstance(declared, Name) else literal_text(declared)
    if declared is None or keyword in ("string", "number", "bool"):
        return String(text)
    try:
        return constant(parse_expression(text, ""))
    except InputError:
        raise InputError(f"{origin} is not a valid value", declaration.header) from None
