"""What the tests of the hook, the action and the packages share."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from tests.e2e.harness.programs import HarnessError, cache
from tests.repositories import Repository, git_environment

PROJECT = Path(__file__).resolve().parents[2]
_TOOLS = ("actionlint", "fish", "shellcheck", "zsh")
_NOT_SOURCE = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", ".hypothesis")


def published(folder):
    """Today's files, committed and tagged as a release would be. What git ignores is left out."""
    shutil.copytree(PROJECT, folder, symlinks=True, ignore=_NOT_SOURCE)
    repository = Repository(folder)
    repository.commit()
    repository.git("tag", "v0.2.0")
    return repository


def execute(folder, *words, env=None, status=0):
    """Runs a program that cannot import the checkout by accident."""
    environment = {k: v for k, v in git_environment().items() if k != "PYTHONPATH"} | (env or {})
    done = subprocess.run(
        list(map(str, words)), cwd=folder, env=environment, capture_output=True, text=True
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def path_with_tools():
    """A PATH that starts with the linters and shells from conda-forge."""
    prefix = cache() / "ci-tools"
    cache().mkdir(parents=True, exist_ok=True)
    with (cache() / "ci-tools.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all((prefix / "bin" / name).exists() for name in _TOOLS):
            if shutil.which("micromamba") is None:
                raise HarnessError(f"micromamba is needed to install {', '.join(_TOOLS)}")
            shutil.rmtree(prefix, ignore_errors=True)
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            execute(cache(), "micromamba", "create", *options, "--prefix", prefix, *_TOOLS)
    return f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
