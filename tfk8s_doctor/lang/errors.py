"""The error that Terraform would raise while it evaluates an expression."""

from typing import Literal, TypeAlias

from tfk8s_doctor.model.span import Span

FailureKind: TypeAlias = Literal[
    "missing-file",
    "bad-document",  # YAML or JSON that does not parse
    "multi-document",  # yamldecode of more than one document
    "not-utf8",
    "cycle",
    "missing-output",  # of another root
    "limit",  # one of ours, which Terraform lacks: the evaluator makes the value opaque
    "other",
]


class EvalError(Exception):
    """What `try` and `can` catch. The message never quotes a sensitive value."""

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        *,
        kind: FailureKind = "other",
        source: Span | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span  # the expression; the evaluator fills it in where it is None
        self.kind = kind
        self.source = source  # the place in the YAML file or template that is at fault
        self.is_one_document = False  # of "multi-document": all the others are empty
