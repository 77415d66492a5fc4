"""The errors of a log, each with the symptoms that it shows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from tfk8s_doctor.config.logs import LoggedError, errors_in
from tfk8s_doctor.engine.diagnosis.result import PossibleCause
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.rules.recognition import Match, likely, matches_in, matches_of_part
from tfk8s_doctor.rules.registry import RULES
from tfk8s_doctor.rules.shared.time_outs import NOT_DELETED
from tfk8s_doctor.rules.symptom import Fact

_FAMILIES = ("kubernetes", "helm", "kubectl")
_OUR_REFERENCE = re.compile(rf"\b(?:{'|'.join(_FAMILIES)})_\w++\.")
# What the providers print beside the error that says what went wrong.
_ASIDE = re.compile(r"^Kubernetes API Error: |Error \(see above\)|errors will follow below")
_FIELD_PATH = re.compile(r"[a-z]\S*")
_SHORTEST_PART = 5  # characters
_WHOLE_REFUSAL = "API response status"
_QUOTED = re.compile(r"""["']([\w.:/@-]+)\\?["']|\b(?:name: ?|kind: ?|Kind=)([\w.:-]+)""")


@fast_dataclass(eq=False)
class Clue:
    error: LoggedError
    matches: Sequence[Match]

    @cached_property
    def facts(self) -> set[Fact]:
        return {match.symptom.fact for match in likely(self.matches) if match.symptom.fact}

    @cached_property
    def names(self) -> set[str]:
        """What it quotes. "shop/web" counts as both parts too."""
        quoted = {one or other for one, other in _QUOTED.findall(self.error.text)}
        return quoted | {part for name in quoted for part in name.split("/")}

    @property
    def may_be_of_teardown(self) -> bool:
        rules = (RULES[match.rule] for match in self.matches)
        deletes = bool(self.error.destroyed) or self.shows(NOT_DELETED)
        return deletes and any("apply" not in rule.runs for rule in rules)

    def shows(self, *words: str) -> bool:
        return any(match.words in words for match in self.matches)

    @property
    def is_placed(self) -> bool:
        """An error of a provider's block is about all that uses the provider."""
        error = self.error
        is_shared = self.is_ours and error.subject.startswith("provider.")
        return bool(error.address or error.block or error.file) and not is_shared

    @cached_property
    def is_ours(self) -> bool | None:
        """Whether its block is one that speaks to Kubernetes. None where it has no provider."""
        error = self.error
        name = error.address.steps[-1].name if error.address else error.block
        if name is None or name.startswith("module."):
            return None
        return name.removeprefix("data.").removeprefix("provider.").startswith(_FAMILIES)

    def possible_causes(self, *, has_root: bool) -> tuple[PossibleCause, ...]:
        """Where no finding explains it. Other providers print "already exists" too."""
        concerns_us = self.is_ours or _OUR_REFERENCE.search(self.error.code)
        if self.is_ours is False and not concerns_us:
            return ()
        is_wary = has_root and not concerns_us
        return _causes(m for m in likely(self.matches) if not (is_wary and m.symptom.is_general))


def clues_in(errors: Sequence[LoggedError]) -> list[Clue]:
    """Without the errors that only follow from another."""
    asides = {error for error in errors if _ASIDE.search(error.text)}
    said = {(error.unit, error.address) for error in errors if error not in asides}
    refused = {(e.unit, e.address) for e in errors if e.summary.startswith(_WHOLE_REFUSAL)}

    def follows(error: LoggedError) -> bool:
        if _FIELD_PATH.fullmatch(error.summary):
            return (error.unit, error.address) in refused
        return error in asides and (error.unit, error.address) in said

    return [Clue(error, matches_in(error.text)) for error in errors if not follows(error)]


def causes_of_words(words: str) -> tuple[PossibleCause, ...]:
    """For errors as they are pasted, box and all, or a few words of one."""
    if clues := clues_in(errors_in(words)):
        causes = (cause for clue in clues for cause in clue.possible_causes(has_root=False))
        if found := tuple(dict.fromkeys(causes)):
            return found
    text = words.replace("│", " ").strip().removeprefix("Error:").strip()
    if any(clue.is_placed for clue in clues) or len(text) < _SHORTEST_PART:
        return ()
    whole = likely(matches_in(text))
    is_vague = all(match.symptom.is_general for match in whole)
    return _causes(likely([*whole, *matches_of_part(text)]) if is_vague else whole)


def _causes(matches: Iterable[Match]) -> tuple[PossibleCause, ...]:
    return tuple(PossibleCause(m.rule, m.words, m.symptom.cause, m.symptom.advice) for m in matches)
