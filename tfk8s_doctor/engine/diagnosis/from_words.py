"""Findings from an error's text alone, where the files do not show the cause."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from tfk8s_doctor.engine.diagnosis.absent_kinds import for_absent_kinds
from tfk8s_doctor.engine.diagnosis.clues import Clue
from tfk8s_doctor.engine.diagnosis.subjects import Subjects
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.kube.contents.computed import ComputedFields
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.findings import Adoption, Finding, Label
from tfk8s_doctor.model.words import listed, sentence
from tfk8s_doctor.rules import provider_unknown_at_plan, value_rewritten
from tfk8s_doctor.rules.recognition import decisive, likely
from tfk8s_doctor.rules.symptom import INCONSISTENT, NAME_IN_USE, NOT_THE_RELEASES

# It stops at a map's key, which computed_fields cannot take, and which the user may have made up.
_NEW_VALUE = re.compile(r'new value: \.object((?:\.\w++|\[\d{1,9}\]|(?!)){1,40}+)(?:\["|:)')
_MOST_FIELDS = 100
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")


def from_words(
    inventory: Inventory, subjects: Subjects, clue: Clue, beside: Sequence[Clue]
) -> list[Finding]:
    """`beside` are all the errors that have its address."""
    if clue.is_ours is False:
        return []
    if unreachable := _for_changing_cluster(inventory, subjects, clue):
        return [unreachable]
    if (culprit := subjects.culprit(clue)) is None:
        return []
    label = Label(culprit.span, f"fails at line {clue.error.line} of the log")
    match = decisive(clue.matches)
    if match is None or match.symptom.phase is None:
        return for_absent_kinds(inventory, clue, culprit, label)
    is_helms = match.words in (*NAME_IN_USE, *NOT_THE_RELEASES)
    if "object-exists" in clue.facts and is_helms != culprit.is_release:
        return []  # a hook's object, say, which no import solves
    is_import = "object-exists" in clue.facts and match.words not in NOT_THE_RELEASES
    finding = Finding(
        rule=match.rule,
        severity="error",
        phase=match.symptom.phase,
        address=culprit.address,
        message=f"{sentence(match.symptom.cause)}.",
        primary=label,
        terraform_says=match.words,
        advice=match.symptom.cure,
        adoption=Adoption(None) if is_import else None,
        cause=f"{culprit.address.node} {match.words}",
    )
    if culprit.unread:
        unread = "We could not read the module; `terraform init` downloads it."
        return [replace(finding, message=f"{finding.message} {unread}", adoption=None)]
    if match.rule == value_rewritten.RULE.id and culprit.object:
        return [_with_computed_fields(finding, beside, culprit.object)]
    return [finding]


def _for_changing_cluster(inventory: Inventory, subjects: Subjects, clue: Clue) -> Finding | None:
    """Only the refresh of what is in the state fails so, and we have taken the state as empty."""
    matches = (one for one in likely(clue.matches) if not one.symptom.is_general)
    match = next((one for one in matches if one.rule == provider_unknown_at_plan.ID), None)
    if match is None:
        return None
    if clue.is_placed:
        objects = subjects.of(clue)
    else:
        providers = inventory.providers.in_use
        objects = inventory.declared if all(one.unknown_settings for one in providers) else []
    return provider_unknown_at_plan.if_cluster_changes(objects[0], match.words) if objects else None


def _with_computed_fields(finding: Finding, clues: Sequence[Clue], obj: KubeObject) -> Finding:
    """Each field has an error of its own, and one line must cover them all."""
    computed = ComputedFields.read(obj.resource.argument("computed_fields"))
    clues = clues[:_MOST_FIELDS]
    named = [found[1] for clue in clues if (found := _NEW_VALUE.search(clue.error.text))]
    if not computed.certain or obj.config.body.sensitive:
        return finding
    paths = (tuple(name or int(index) for name, index in _STEP.findall(text)) for text in named)
    entries = computed.entries_with(paths)
    if not (new := entries[len(computed.written) :]):
        return finding
    return replace(
        finding,
        message=f"The server rewrote or dropped {listed(new)} of {obj.title}.",
        primary=replace(finding.primary, text=f"fails at line {clues[0].error.line} of the log"),
        terraform_says=INCONSISTENT,
        advice="Write the value as the server stores it, or let the server decide:",
        replacement=f"computed_fields = [{', '.join(map(quote, entries))}]",
        cause=f"{obj.resource.node} {new}",
    )
