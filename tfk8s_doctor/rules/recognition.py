"""From the words of an error to the rules that may be behind it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.rules.registry import RULES
from tfk8s_doctor.rules.symptom import Symptom


class Match(NamedTuple):
    rule: str
    symptom: Symptom
    words: str  # those of the symptom's that were found


def symptoms() -> Iterator[tuple[str, Symptom]]:
    return ((rule.id, symptom) for rule in RULES.values() for symptom in rule.symptoms)


def matches_in(error: str) -> list[Match]:
    text = " ".join(error.lower().split())
    matches = [
        Match(rule, symptom, words)
        for rule, symptom in symptoms()
        if symptom.phase and (words := symptom.words_in(text))
    ]
    return [match for match in matches if match.symptom.overrules] or matches


def likely(matches: Iterable[Match]) -> list[Match]:
    """One for each rule. General words count only where no others are found."""
    matches = list(matches)
    chosen: dict[str, Match] = {}
    for match in [match for match in matches if not match.symptom.is_general] or matches:
        chosen.setdefault(match.rule, match)
    return list(chosen.values())


def decisive(matches: Iterable[Match]) -> Match | None:
    """The one that the words alone prove, unless another has those words and more."""
    found = likely(matches)
    proved = (
        match
        for match in found
        if match.symptom.cure
        and not any(match.words in other.words and match.words != other.words for other in found)
    )
    return next(proved, None)


def matches_of_part(part: str) -> list[Match]:
    """For a user who types only some of the words, in their order."""
    found = (
        Match(rule, symptom, words)
        for rule, symptom in symptoms()
        for words in symptom.words
        if _is_among(part, words)
    )
    return list(found)


def _is_among(part: str, whole: str) -> bool:
    wanted, rest = re.findall(r"\w+", part.lower()), iter(re.findall(r"\w+", whole.lower()))
    return bool(wanted) and all(any(one in (word, f"{word}s") for one in rest) for word in wanted)
