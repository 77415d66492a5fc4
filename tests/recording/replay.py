"""Running `check` on a case with no Terraform and no server."""

import json
import shutil
import tempfile
from pathlib import Path

from tests import support
from tests.e2e.harness import cluster_variables
from tests.recording import helm_answers, scrubbing, storage
from tests.recording.case import CaseError
from tests.repositories import Repository


class NoReport(Exception):
    """`check` could not be made."""


def replay(case, run):
    """The JSON report of one of the case's runs."""
    with helm_answers.replayed(case) as helm:
        return check(case, run, helm)


def check(case, run, helm):
    with tempfile.TemporaryDirectory(prefix="tfk8s-replay-") as name:
        home = Path(name).resolve()
        config = home / "root" / "config"  # as when it was recorded
        options, variables = _PREPARE[run](case, config, home)
        env = {"HOME": str(home), "TERRAFORM": case.engine} | variables | case.facts.get("env", {})
        done = support.run(config, "check", ".", *options, "--format", "json", env=env | helm)
    return report_of(done.exit_code, done.stdout, done.stderr)


def report_of(status, stdout, stderr):
    if not stdout:
        raise NoReport(f"check exits {status}: {' '.join(stderr.split())}")
    report = json.loads(stdout)
    errors = sum(finding["severity"] == "error" for finding in report["findings"])
    if report["failures"] or status != (1 if errors else 0):
        raise NoReport(f"check exits {status} with {errors} errors: {report['failures']}")
    return report


def _files(case, config, home):
    _copy(case.folder / "config", config)
    return ["--destroy"] if case.facts.get("destroy") else [], {}


def _since(case, config, home):
    repository = Repository(config.parent)
    _copy(case.folder / "previous", config)
    repository.commit()
    shutil.rmtree(config)
    _copy(case.folder / "config", config)
    repository.git("add", "--all")
    return ["--since", "HEAD"], {}


def _snapshot(case, config, home):
    if not (files := storage.load(case)):
        raise CaseError(f"nothing is recorded: run `python -m tests.recording {case.name}`")
    _copy(case.folder / "config", config)
    for file in case.folder.glob("*.tfvars*"):  # a var_file may lie beside config/
        shutil.copyfile(file, config.parent / file.name)

    def put(path, data):
        path.write_text(json.dumps(data).replace(scrubbing.HOME, str(home)))
        return path

    for root, state in files.get("states", {}).items():
        put(config / root / "terraform.tfstate", state)
    options = case.var_file("--var-file")
    for name, flag in {
        "remote-state": "--state",
        "plan": "--plan",
        "snapshot": "--snapshot",
    }.items():
        if files.get(name):
            options += [flag, put(home / f"{name}.json", files[name])]
    url = f"https://{scrubbing.SERVER}"
    return options, cluster_variables(url, scrubbing.TOKEN, scrubbing.AUTHORITY)


def _copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)


_PREPARE = {"files": _files, "since": _since, "snapshot": _snapshot}
