"""`--format junit`: a suite for each root, and a case for each finding."""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tfk8s_doctor.engine.result import FailOn, Result, RootResult
from tfk8s_doctor.model.findings import Label
from tfk8s_doctor.report.check.places import Places
from tfk8s_doctor.report.check.wording import CANNOT_CHECK, explanation, failure_text, with_cure
from tfk8s_doctor.report.page import printable

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_IN_XML = str.maketrans(dict.fromkeys("\ufffe\uffff", "?"))


def render(result: Result, fail_on: FailOn = "error") -> str:
    """A case fails only if its finding fails the run. Lesser ones pass, with their text."""
    places = Places()
    suites = Element("testsuites", name="tfk8s-doctor")
    suites.extend([_Suite(root, places, fail_on).element for root in result.roots])
    for element in (suites, *suites):
        for name, tag in _COUNTS.items():
            element.set(name, str(len(list(element.iter(tag)))))
    indent(suites)
    document = tostring(suites, encoding="unicode").translate(_NOT_IN_XML)
    # Character references keep it well-formed whatever the encoding of standard output.
    document = document.encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


class _Suite:
    def __init__(self, root: RootResult, places: Places, fail_on: FailOn) -> None:
        self._places = places
        self._name = printable(places.path(root.root))
        self._names: Counter[str] = Counter()
        self.element = Element("testsuite", name=self._name)
        if root.failure:
            message = failure_text(root.root, root.failure, places)
            SubElement(self._case(CANNOT_CHECK, root.failure.where), "error", message=message)
        for finding in root.findings:
            case = self._case(f"{finding.rule}: {finding.address}", finding.primary)
            if finding.severity in ("error", fail_on):
                message = printable(finding.message)
                detail = SubElement(case, "failure", message=message, type=finding.severity)
            else:
                detail = SubElement(case, "system-out")
            place = f"{case.get('file')}:{case.get('line')}"
            detail.text = f"{finding.severity} at {place}\n{explanation([finding], places)}"
        for item in root.unchecked:
            case = self._case(f"not checked: {item.address}")
            if item.changed and fail_on == "unchecked":
                SubElement(case, "failure", message=printable(with_cure(item)), type="unchecked")
            else:
                SubElement(case, "skipped", message=printable(item.reason))
        if not root.failure and not root.findings:
            self._case("no findings")

    def _case(self, name: str, where: Label | None = None) -> Element:
        # Readers keep only one of the cases that share a name.
        self._names[name] += 1
        unique = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        case = SubElement(self.element, "testcase", classname=self._name, name=printable(unique))
        if where:
            case.set("file", printable(self._places.path(where.span.path)))
            case.set("line", str(where.span.line))
        return case
