"""Writing a configuration, and running the command line on it in this process."""

import json
import os
import textwrap
from contextlib import chdir
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from tfk8s_doctor.cli.main import cli

PROVIDER = 'provider "kubernetes" {\n  config_path = "~/.kube/config"\n}\n'
_AMBIENT = ("KUBE", "TF_", "TERRAFORM", "GITHUB_", "GIT_", "HELM_", "FORCE_COLOR")


def write(folder, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
    return Path(folder)


def run(folder, *arguments, env=None, stdin=None):
    """The result of `tfk8s-doctor ARGUMENTS` in a folder, whatever this machine's variables are."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(_AMBIENT)}
    with chdir(folder), mock.patch.dict(os.environ, clean | (env or {}), clear=True):
        result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert "a fault in tfk8s-doctor" not in result.output, result.output
    return result


def report(folder, *arguments, **options):
    """The JSON report of `check`."""
    result = run(folder, "check", *arguments, "--format", "json", **options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def found(document):
    """Each finding of a report as (severity, rule, address)."""
    assert not document["failures"], document["failures"]
    return [(item["severity"], item["rule"], item["address"]) for item in document["findings"]]
