"""docs/errors.md, from the symptoms in the rules' files."""

from tfk8s_doctor.rules.recognition import symptoms

_OPENING = """\
<!-- Generated from the rules' symptoms by `python -m tests.regenerate`. -->
# From Terraform's error to the rule

Search this page for the words that Terraform printed, or give them to `tfk8s-doctor explain`.
Any one line of a cell is enough, and `...` stands for what varies. One message can have several
causes; [`tfk8s-doctor diagnose`](diagnose.md) tells you which is yours.
"""
_SECTIONS = {
    "plan": ("The plan fails", "Terraform says"),
    "apply": ("The plan passes, and the apply fails", "Terraform says"),
    None: ("There is no error", "What you see"),
}


def error_page():
    return "\n".join([_OPENING, *map(_section, _SECTIONS)])


def _section(phase):
    rows = {}
    for rule, symptom in symptoms():
        if symptom.phase == phase:
            rows.setdefault(symptom.words, []).append((symptom.cause, rule))
    title, heading = _SECTIONS[phase]
    lines = [f"## {title}", "", f"| {heading} | Cause | Rule |", "|---|---|---|"]
    for words, causes in rows.items():
        says = "<br>".join(f"`{one}`" if phase else one for one in words)
        for at, (cause, rule) in enumerate(causes):
            link = f"[{rule}](../tfk8s_doctor/rules/pages/{rule}.md)"
            lines.append(f"| {'the same' if at else says} | {cause} | {link} |")
    return "\n".join(lines) + "\n"
