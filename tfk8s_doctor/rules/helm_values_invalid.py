"""An item of a release's `values` is not a YAML mapping."""

from collections.abc import Iterator
from dataclasses import replace

from tfk8s_doctor.analysis.release_files import release_files
from tfk8s_doctor.hcl.syntax import Expression, TupleOf
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Map, Seq, String, Value
from tfk8s_doctor.model.edits import Edit, Kept
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import is_editable, releases
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-values-invalid"
_WRONG_TYPE = 'Inappropriate value for attribute "values"'


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases(inventory):
        for finding in _of_release(inventory, obj):
            if finding.phase == "plan" or obj.resource.pending:
                blanks = empty_defaults(obj.resource, "values") if finding.phase == "apply" else []
                yield finding.doubted(*obj.resource.conditions, *blanks)


def _of_release(inventory: Inventory, obj: KubeObject) -> Iterator[Finding]:
    values = obj.resource.eventual_argument("values")
    written = obj.resource.block.body.expression("values")
    if written and isinstance(values, (String, Map)):
        before, after = ("[", "]") if isinstance(values, String) else ("[yamlencode(", ")]")
        finding = _finding(obj, written, "`values` must be a list of YAML texts.", "Make it one.")
        edits = _wrapped(written, before, after)
        yield replace(finding, phase="plan", terraform_says=_WRONG_TYPE, edits=edits)
    elif written and isinstance(values, Seq):
        spelt_out = written.items if isinstance(written, TupleOf) else ()
        for position, item in enumerate(values.items):
            expression = spelt_out[position] if spelt_out else None
            if found := _of_item(inventory, obj, item, expression or written):
                yield found if expression else replace(found, edits=())


def _of_item(
    inventory: Inventory, obj: KubeObject, item: Value, written: Expression
) -> Finding | None:
    from tfk8s_doctor.kube.charts.values_file import values_fault

    if isinstance(item, Map):
        finding = _finding(obj, written, "This item of `values` is not text.", "Encode it.")
        edits = _wrapped(written, "yamlencode(", ")")
        return replace(finding, phase="plan", terraform_says=_WRONG_TYPE, edits=edits)
    if not isinstance(item, String) or (fault := values_fault(item)) is None:
        return None
    is_file = item.text in release_files(inventory)[obj.resource].values_files
    if is_file or ("\n" not in item.text and item.text.endswith((".yaml", ".yml", ".json"))):
        message = "This item of `values` is the name of a file, and Helm needs the file's text."
        finding = _finding(obj, written, message, "Read it with file().")
        return replace(finding, edits=_wrapped(written, "file(", ")") if is_file else ())
    message = f"Helm cannot read this item of `values`: {fault.reason}."
    related = (Label(fault.span, "the fault is here"),) if fault.span else ()
    return replace(_finding(obj, written, message, "Correct the YAML."), related=related)


def _wrapped(written: Expression, before: str, after: str) -> tuple[Edit, ...]:
    edit = Edit(written.span, (before, Kept(written.span, "VALUES"), after))
    return (edit,) if is_editable(written.span, written) else ()


def _finding(obj: KubeObject, written: Expression, message: str, advice: str) -> Finding:
    return Finding(
        rule=ID,
        severity="error",
        phase="apply",
        address=obj.address,
        message=message,
        primary=Label(written.span, "is given to Helm as YAML"),
        terraform_says="Error unmarshaling values",
        advice=advice,
        cause=f"{written.span} {message}",
    )


RULE = Rule(
    id=ID,
    summary="A release's values are not YAML, or are a file's name",
    check=check,
    symptoms=(
        Symptom(
            "apply",
            "`values` holds broken YAML, or a file's name",
            "Error unmarshaling values",
            cure="Give each item the text of a YAML map, as file() and yamlencode() do.",
        ),
        Symptom(
            "plan",
            "`values` is no list of strings",
            'Inappropriate value for attribute "values"',
            if_so="Give it a list of YAML texts, as from yamlencode() or file().",
            is_general=True,
        ),
    ),
)
