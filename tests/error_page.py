"""docs/errors.md, from the symptoms in the rules' files."""

from tfk8s_doctor.rules.recognition import symptoms

_OPENING = """\
<!-- Generated from the rules' symptoms by `python -m tests.regenerate`. -->
# From Terraform's error to the rule

Search this page for the words that Terraform printed, or give them to `tfk8s-doctor explain`, which
also says each cause. `...` stands for what varies. Where a message has several causes,
[`tfk8s-doctor diagnose`](diagnose.md) tells you which is yours.
"""
_SECTIONS = {
    "plan": "The plan fails",
    "apply": "The plan passes, and the apply fails",
    None: "There is no error",
}


def error_page():
    return "\n".join([_OPENING, *map(_section, _SECTIONS)])


def _section(phase):
    rules = {}
    for rule, symptom in symptoms():
        for words in symptom.words if symptom.phase == phase else ():
            rules.setdefault(rule, {})[f"`{words}`" if phase else words] = None
    lines = (
        f"- [{rule}](../tfk8s_doctor/rules/pages/{rule}.md): {'; '.join(words)}"
        for rule, words in sorted(rules.items())
    )
    return "\n".join([f"## {_SECTIONS[phase]}", "", *lines]) + "\n"
