"""What the real `helm template` answered in a case, so that a replay needs no Helm."""

import gzip
import hashlib
import json
import sys
from contextlib import contextmanager
from unittest import mock

from tests.e2e.harness.programs import program
from tests.recording.case import CaseError
from tests.recording.json_text import as_text
from tfk8s_doctor.kube.charts import helm


@contextmanager
def replayed(case):
    """Yields the variables for `check`. A case with no answers is checked without Helm."""
    if not (path := _path(case)).exists():
        yield {helm.PROGRAM_VARIABLE: ""}
        return
    answers = json.loads(path.read_text())

    def answer(_, call, __):
        if (found := answers.get(_key(call))) is None:
            raise CaseError(f"Helm was not asked this: record {case.name} with --findings")
        return helm.Answer("\n".join(found["output"]), found["error"])

    with mock.patch.object(helm, "template", answer):
        yield {helm.PROGRAM_VARIABLE: sys.executable}  # it must exist, and is never run


@contextmanager
def recorded(case, *, write):
    """The same, with the real Helm."""
    answers, real = {}, helm.template

    def answer(path, call, environment):
        found = real(path, call, environment)
        answers[_key(call)] = {"output": found.output.split("\n"), "error": found.error}
        return found

    with mock.patch.object(helm, "template", answer):
        yield {helm.PROGRAM_VARIABLE: str(program("helm"))}
    if write and answers:
        _path(case).parent.mkdir(exist_ok=True)
        _path(case).write_text(as_text(dict(sorted(answers.items()))))


def _path(case):
    return case.folder / "recorded" / "helm.json"


def _key(call):
    asked = gzip.decompress(call.archive) + repr((call.values, call.options)).encode()
    return hashlib.sha256(asked).hexdigest()[:16]
