"""What a check finds. All of it is plain data, so that it can cross between processes."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, TypeAlias

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.edits import Edit, FieldEdit, Replacement, SeparatorEdit
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.words import listed

Severity: TypeAlias = Literal["error", "warning", "note"]
Phase: TypeAlias = Literal["plan", "apply"]
Prerequisite: TypeAlias = Literal["cluster", "crd", "namespace", "webhook", "instances", "values"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@fast_dataclass
class Label:
    span: Span
    text: str
    source: str | None = None  # the line, without secrets; filled in once the rules have run
    is_gone: bool = False  # of a deleted block: what stands at the span today is unrelated


@fast_dataclass
class Adoption:
    """An object that exists, and that the finding's address should take over."""

    import_id: str | None  # None where we cannot spell it
    owner: str | None = None  # who else manages it
    from_address: Address | None = None  # where the state holds it now
    from_root: str | None = None  # if that is the state of another root


@fast_dataclass(kw_only=True)
class Finding:
    """As a rule makes it: its paths are absolute, and it may hold secrets."""

    rule: str
    severity: Severity
    phase: Phase
    address: Address
    message: str
    primary: Label
    related: tuple[Label, ...] = ()
    doubts: tuple[str, ...] = ()  # each completes "This is not certain: ..."
    terraform_says: str = ""
    advice: str = ""
    replacement: str | None = None  # HCL or YAML, for the user to put in the right place
    # Terraform's verbs and their operands, which the engine spells out as the replacement.
    commands: tuple[tuple[str, tuple[str, ...]], ...] = ()
    edits: tuple[Edit, ...] = ()  # only those that keep what the author meant
    value_edit: FieldEdit | SeparatorEdit | None = None  # tried before them
    adds_keys: bool = False  # the edits give the block's instances other keys
    fixed_by: tuple[Replacement, ...] | None = None  # set if `fix --edit` has an edit for it
    apply_first: tuple[Address, ...] = ()
    prerequisite: Prerequisite = "values"  # what applying those provides
    # What must be waited for after `apply_first` has returned, such as "the Issuer CRD".
    arrives_late: str | None = None
    adoption: Adoption | None = None
    replace: bool = False  # `-replace` of its address solves it, and loses no data
    must_precede: Address | None = None  # in a teardown, what has to stay until it is gone
    # Findings of one rule with the same cause are one entry in the text report.
    cause: str = ""
    is_final: bool = False  # the settings gave it its severity, which no doubt changes
    first_apply_only: bool = False
    rebuild_only: bool = False  # that, in a root which has most likely been applied
    environments: tuple[str, ...] = ()  # those in which it holds, if the root has any

    def doubted(self, *doubts: object) -> Finding:
        """An error means that Terraform will fail, so any doubt makes it a warning."""
        if not doubts:
            return self
        reasons = tuple(dict.fromkeys([*self.doubts, *map(str, doubts)]))
        return replace(self, severity=self.severity_in_doubt, doubts=reasons)

    @property
    def severity_in_doubt(self) -> Severity:
        return "warning" if self.severity == "error" and not self.is_final else self.severity

    @property
    def has_edits(self) -> bool:
        return bool(self.edits or self.value_edit)

    @property
    def full_message(self) -> str:
        doubts = f" This is not certain: {'; '.join(self.doubts[:3])}." if self.doubts else ""
        rebuild = " This holds only on a first apply or a rebuild." if self.rebuild_only else ""
        noun = "environments" if self.environments[1:] else "environment"
        where = f" In the {noun} {listed(self.environments, 6)}." if self.environments else ""
        return self.message + doubts + rebuild + where


@fast_dataclass
class Unchecked:
    address: str
    reason: str
    # A cluster or a state was asked and gave no answer, which `--strict` does not accept.
    unanswered: bool = False
    # The custom kind that nothing in this root installs, as group and kind.
    wanted_kind: tuple[str, str] | None = None
    lacks_schema: bool = False  # all was checked but its fields
    partial: bool = False  # it lacks only its CEL rules, and counts as checked
    is_chart: bool = False  # the release itself was checked, and not all that its chart renders
    root: str = ""
    cure: str = ""  # where the reason does not give it
    changed: bool = False  # the run would apply it, and we could not check that
    is_own_text: bool = False  # its reason quotes nothing, so it needs no masking
    unrelated: bool = False  # a module of a root that has nothing to do with Kubernetes
