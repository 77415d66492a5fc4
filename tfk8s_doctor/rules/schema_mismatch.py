"""A field has the wrong type, or is not in the kind's schema."""

from collections.abc import Iterator

from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.rules.rule import DRY_RUN_ERROR, Outcome, Rule
from tfk8s_doctor.rules.shared.contents import content_finding, faults_in
from tfk8s_doctor.rules.shared.refusals import refusal_findings
from tfk8s_doctor.rules.symptom import NOT_IN_SCHEMA, Symptom

_INCOMPATIBLE = "Manifest configuration incompatible with resource schema"
_NO_TYPE = "Provider encountered an error when trying to determine the Terraform type information"
_NO_TUPLE = "Failed to transform {Type} value into Tuple of different length"
_CORRECT = (
    "Correct the name, the type or the nesting of the field that the error names; `kubectl explain`"
    " shows the schema. If the field is new, upgrade the CRD first."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    yield from (content_finding(obj, fault, RULE) for obj, fault in faults_in(inventory, RULE))
    refused = refusal_findings(inventory, RULE.id, "wrong-type", "stray-field", "dropped-field")
    yield from (finding for _, finding in refused)


RULE = Rule(
    id="schema-mismatch",
    summary="A field has the wrong type, or is not in the kind's schema",
    check=check,
    needs="schema",
    outcomes={
        "wrong-type": Outcome("error", "plan", _INCOMPATIBLE),
        "no-terraform-type": Outcome("error", "plan", _NO_TYPE),
        "list-for-tuple": Outcome("error", "plan", _NO_TUPLE),
        "crashes-provider": Outcome("error", "plan", "Plugin did not respond"),
        "refused-in-dry-run": Outcome("error", "plan", DRY_RUN_ERROR),
        "stray-field": Outcome("error", "plan", _INCOMPATIBLE),
        "stray-computed-field": Outcome("error", "apply", _INCOMPATIBLE),
        "dropped-field": Outcome("warning", "plan"),
        "not-a-quantity": Outcome("error", "apply", "quantities must match the regular expression"),
        "not-base64": Outcome("error", "apply", "illegal base64 data"),
    },
    symptoms=(
        Symptom(
            "plan", "the manifest has a field that the schema lacks", NOT_IN_SCHEMA, cure=_CORRECT
        ),
        Symptom(
            "plan",
            "a value has the wrong type",
            "Value incompatible with expected type",
            "Failed to transform ... into",
            "error when trying to determine the Terraform type",
            "Failed to morph manifest to OAPI type",
            cure=_CORRECT,
        ),
        Symptom(
            "plan",
            "a list stands for a tuple",
            "Failed to transform ... value into Tuple of different length",
            overrules=True,
            if_so="Write the list as [for item in LIST : item].",
        ),
        Symptom(
            "plan",
            "a list with free-form parts lies in the only item of another",
            "Plugin did not respond ... PlanResourceChange",
            "Request cancelled ... PlanResourceChange",
            "panic: ElementKeyInt(0): can't use tftypes.",
            if_so="Apply that object with kubectl_manifest, or give the outer list a second item.",
        ),
        Symptom(
            "plan",
            "the server refuses an object of a kind with no schema",
            "Dry-run failed for non-structured resource",
            if_so="Correct what the rest of the error names.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "a value is no quantity, or is not in base64",
            "quantities must match the regular expression",
            "illegal base64 data",
            if_so="Correct the value.",
            is_general=True,
        ),
        Symptom(
            "apply",
            "a value has the wrong type",
            "cannot be handled as a ... cannot unmarshal",
            cure="Give the field that the error names a value of its type: quote a number that"
            " must be text.",
        ),
        Symptom(
            "apply",
            "a template writes a number or a bool where text belongs",
            "cannot unmarshal ... into Go struct field ... of type string",
            if_so="Quote the value in the template, or give it as a string.",
        ),
        Symptom(
            "apply",
            "the object has a field that the schema lacks, or one of another type",
            "error validating data: ... unknown field",
            "error validating data: ... invalid type for",
            "field not declared in schema",
            "strict decoding error: unknown field",
            cure=_CORRECT,
        ),
        Symptom(
            None, "a field in a list element is misspelt", "a container's setting has no effect"
        ),
    ),
)
