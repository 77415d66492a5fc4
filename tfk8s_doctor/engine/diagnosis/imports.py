"""The import block for an object that an error says exists. `fix` does not know of it."""

from __future__ import annotations

import re
from dataclasses import replace

from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.lang.values import Opaque, String, Unknown, Value
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.abilities import IMPORT, abilities_of
from tfk8s_doctor.remedy.adoption.blocks import NewBlock, import_block, steps_for
from tfk8s_doctor.remedy.stages.planner import Staging

_EXISTING = re.compile(r'"(?:([a-z0-9-]{0,63})/)?([\w.:-]{1,253})" already exists')
_WITHOUT_BLOCK = (
    "Import it, or choose another name. Given the run's --var and --var-file, `diagnose` can name"
    " the object and write the import block."
)


class ImportAdvice:
    def __init__(self, check: RootCheck, stagings: list[Staging]) -> None:
        self._check = check
        self._subjects = Subjects(check.inventory)
        self._abilities = abilities_of(check.plan.root)
        self._staged: dict[str, str] = {}  # by address: the block, or an old Terraform's command
        for staging in stagings:
            for step in steps_for(staging, self._abilities) if staging.takeovers else ():
                if isinstance(step, NewBlock) and step.kind == "import":
                    self._staged[step.address] = step.text
                elif not isinstance(step, NewBlock) and step.verb == "import":
                    self._staged[step.operands[0]] = self._command(step.operands)

    def added_to(self, finding: Finding, clue: Clue) -> Finding:
        plan = self._check.plan
        if finding.adoption is None or finding.adoption.from_address:
            return finding
        finding = replace(finding, adoption=None)
        if not plan.world.state and plan.creates_first(finding.address.node):
            caveat = "If the state does hold it, the cause is create_before_destroy: take that out."
            finding = replace(finding, message=f"{finding.message} {caveat}")
        if text := self._staged.get(str(finding.address)) or self._from_log(clue):
            advice = "Choose another name, or import it in the root module:"
            return replace(finding, advice=advice, replacement=text, cause=text)
        return replace(finding, advice=_WITHOUT_BLOCK)

    def _from_log(self, clue: Clue) -> str | None:
        """The error has the key, the name or the namespace that we cannot see in the files."""
        culprit = self._subjects.culprit(clue)
        if culprit is None or (obj := culprit.object) is None or not culprit.is_exact:
            return None
        if obj.applier.import_obstacle(obj.resource):
            return None
        config = obj.config
        if logged := _EXISTING.search(clue.error.text):
            name, namespace = _filled(config.name, logged[2]), _filled(config.namespace, logged[1])
            config = config._replace(name=name, namespace=namespace)
        ref = config.ref(self._check.inventory.kinds.namespaced(obj))
        if ref is None or not (identifier := obj.applier.import_id(ref)):
            return None
        if logged and (logged[2] != ref.name or logged[1] not in (None, ref.namespace or "")):
            return None  # the run had other variables
        if self._abilities.may_have(IMPORT):
            return import_block(culprit.address, identifier)
        return self._command((str(culprit.address), identifier))

    def _command(self, operands: tuple[str, ...]) -> str:
        return " ".join(self._check.invocation.words("import", operands))


def _filled(value: Value, logged: str | None) -> Value:
    is_unseen = isinstance(value, (Opaque, Unknown)) and not value.sensitive
    return String(logged) if is_unseen and logged else value
