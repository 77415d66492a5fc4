"""The words by which a rule's failure shows in Terraform's output."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from tfk8s_doctor.model.findings import Phase

# What the words prove about the cluster, and so about the object that they name.
Fact: TypeAlias = Literal[
    "kind-absent", "old-kind-absent", "schemaless", "object-exists", "object-absent",
    "namespace-absent", "field-conflict",
]  # fmt: skip

# Words that have several causes.
NOT_VALID_FOR_CLUSTER = "isn't valid for cluster, check the APIVersion and Kind"
NO_SUCH_KIND = (
    "API did not recognize GroupVersionKind from manifest (CRD may not be installed)"
    " ... no matches",
    "Failed to determine GroupVersionResource for manifest ... no matches",
    "no matches for kind",
    "cannot select exact GV from REST mapper",
    NOT_VALID_FOR_CLUSTER,
)
NO_SUCH_NAMESPACE = 'namespaces "..." not found'
NO_CONFIG = "Failed to construct REST client ... cannot create REST client: no client config"
NO_CLUSTER = (
    "dial tcp 127.0.0.1:80: ... connection ... refused",
    "dial tcp [::1]:80: ... connection ... refused",
    "Kubernetes cluster unreachable ... no configuration has been provided",
    "invalid configuration: no configuration has been provided",
)
NAME_IN_USE = (
    "cannot re-use a name that is still in use",
    "cannot reuse a name that is still in use",  # Helm 4
)
ALREADY_EXISTS = (
    '"..." already exists',
    "Cannot create resource that already exists",
    *NAME_IN_USE,
)
NOT_THE_RELEASES = (
    "exists and cannot be imported into the current release",
    "rendered manifests contain a ... resource that already exists",  # all that Helm 3.1 says
)
INCONSISTENT = "Provider produced inconsistent result after apply"
NOT_IN_SCHEMA = "Manifest configuration incompatible with resource schema"
OLD_TYPE_GONE = (
    "UpgradeResourceState ... failed to determine resource GVK",
    "UpgradeResourceState ... failed to determine resource type ID",
)
NOTHING_READ = ("Attempt to index null value", "Provider produced null object")


class Symptom:
    """Any one of `words` shows it. They are as Terraform prints them, with "..." for what varies.

    `cause` is a clause: "the same run installs the CRD". A `phase` of None is for what a user sees
    where nothing fails. Give a `cure` only if the words alone make this the cause to report,
    and otherwise `if_so`: what to do if it is the one, for a reader who has given us no files.
    `is_general` is for words that much else prints too: they give way to any others.
    One that `overrules` shows that the other words in the error do not mean what they mostly do.
    `only_if` tests the whole error, in lower case, where the words cannot tell.
    """

    def __init__(
        self,
        phase: Phase | None,
        cause: str,
        *words: str,
        fact: Fact | None = None,
        cure: str = "",
        if_so: str = "",
        is_general: bool = False,
        overrules: bool = False,
        only_if: Callable[[str], bool] | None = None,
    ) -> None:
        self.phase = phase
        self.cause = cause
        self.words = words
        self.fact = fact
        self.cure = cure
        self.advice = cure or if_so
        self.is_general = is_general
        self.overrules = overrules
        self.only_if = only_if

    def words_in(self, text: str) -> str | None:
        """`text` is on one line, and in lower case, since providers change the case."""
        found = next((words for words in self.words if _is_in(words, text)), None)
        return found if found and (self.only_if is None or self.only_if(text)) else None


def _is_in(words: str, text: str) -> bool:
    at = 0
    for piece in map(str.strip, words.lower().split("...")):
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True
