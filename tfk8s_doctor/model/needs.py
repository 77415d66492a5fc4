"""What one root needs of another, which must therefore be applied first."""

from __future__ import annotations

from typing import Literal

from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.span import Span


@fast_dataclass(kw_only=True)
class Need:
    address: Address  # in the root that has the need
    span: Span
    root: str  # the other one
    environment: str
    kind: Literal["crd", "namespace", "outputs", "object", "handover"]
    subject: str  # "the CRD of Widget (example.com/v1)"
    source: Address | None = None  # the target that provides it; None for the whole root
    source_span: Span | None = None
    is_pending: bool = False  # it is not there until the other root's next apply
    at_plan: bool = True
    arrives_late: bool = False  # some time after that apply has returned
    doubts: tuple[str, ...] = ()
