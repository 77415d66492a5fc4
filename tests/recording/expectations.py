"""The findings that a case expects: comparing them with a report, and drafting them from one."""

import re

_EXACT = ("severity", "rule", "phase", "root", "address")
# An address or a field path, else a quoted name.
_NAME = re.compile(r'[a-zA-Z_][\w-]*(?:\.[\w-]+|\[[^\]]+\])+|(?<=")[^"\s]+(?=")')


def differences(expected, findings):
    """Each finding must be expected, and each expectation met by a finding of its own."""
    left, problems = list(findings), []
    for wanted in expected:
        if not wanted.get("mentions") or not all(wanted["mentions"]):
            problems.append(f"says nothing of the message: {_label(wanted)}")
        elif finding := next((one for one in left if _meets(one, wanted)), None):
            left.remove(finding)
        else:
            problems.append(f"missing: {_label(wanted)}, which mentions {wanted['mentions']}")
    return problems + [f"not expected: {_label(one)}: {one['message']}" for one in left]


def drafted(findings, earlier):
    """Keeps the mentions that an author chose, where they still hold."""
    left, drafts = list(earlier), []
    for finding in findings:
        draft = {key: finding[key] for key in _EXACT if (key, finding[key]) != ("root", ".")}
        kept = next((one for one in left if _still_holds(one, finding)), None)
        if kept:
            left.remove(kept)
        drafts.append(draft | {"mentions": kept["mentions"] if kept else _guess(finding)})
    return sorted(drafts, key=lambda one: (one.get("root", ""), one["address"] or "", one["rule"]))


def _meets(finding, wanted):
    return _label(finding) == _label(wanted) and _mentions(finding, wanted["mentions"])


def _still_holds(wanted, finding):
    pieces = wanted.get("mentions")
    return pieces and wanted["address"] == finding["address"] and _mentions(finding, pieces)


def _mentions(finding, pieces):
    """As whole words, or `helm_release.app` would pass for `helm_release.apple`."""
    return all(re.search(rf"(?<!\w){re.escape(one)}(?!\w)", finding["message"]) for one in pieces)


def _label(finding):
    return " ".join(str(finding.get(key)) for key in _EXACT if finding.get(key, ".") != ".")


def _guess(finding):
    names = dict.fromkeys(_NAME.findall(finding["message"]))
    return [name for name in names if name != finding["address"]] or [finding["message"]]
