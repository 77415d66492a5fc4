"""A root as the commands load it, and what its expressions come to."""

from pathlib import Path

from tests.support import write
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.config.inputs import VariableOption
from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.config.root import load_root


def loaded(folder, files, *options, engine="terraform", env=None, workspace=None):
    """Each option is a `--var` if it holds "=", and otherwise a `--var-file`."""
    folder = Path(write(folder, files))
    return load_root(
        Folder(folder, engine, True, folder),
        Loader(),
        variables=[VariableOption("var" if "=" in text else "var-file", text) for text in options],
        workspace=workspace,
        environment=env or {},
    )


def namespace(name, label="it", more=""):
    """A resource whose name is an expression."""
    return (
        f'resource "kubernetes_namespace" "{label}" {{\n{more}\nmetadata {{ name = {name} }}\n}}\n'
    )


def showing(expression):
    """A root that draws one finding, which has the expression's value as its key."""
    return namespace('"kube-system"', more=f"for_each = toset([{expression}])")
