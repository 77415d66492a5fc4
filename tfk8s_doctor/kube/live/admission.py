"""Access reviews and server-side dry runs. Neither stores anything."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from tfk8s_doctor.kube.echoes import without_echoes
from tfk8s_doctor.kube.live.api import JSON, Api, mapping_at
from tfk8s_doctor.kube.live.discovery import Resource
from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.kube.live.lookups import unaddressable
from tfk8s_doctor.kube.live.schemas import CRDS
from tfk8s_doctor.kube.objects import NAMESPACE, SECRET, GroupVersionKind
from tfk8s_doctor.kube.views.admission import (
    AccessRequest,
    Admission,
    AdmissionQuestions,
    Denied,
    DryRunCall,
    Rejected,
    Unanswered,
)
from tfk8s_doctor.lang.values import from_python

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
# The answer to a patch is the whole object, and so would hold a Secret's data.
_METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_CONTENT_TYPES = {
    "create": JSON,
    "apply": "application/apply-patch+yaml",
    "merge": "application/merge-patch+json",
}
_LONGEST_MESSAGE = 600
_BY_ADMISSION = re.compile(r"admission webhook .* denied|denied request|is forbidden: ")
_BY_AUTHORIZER = re.compile(r'User ".*" cannot \w+ resource|attempting to grant RBAC permissions')


class LiveAdmission:
    def __init__(
        self,
        answers: Admission,
        each: Callable[..., Any],
        resource: Callable[[GroupVersionKind], object],
    ) -> None:
        self._answers = answers
        self._each = each
        self._resource = resource
        self._has_listed = False

    def fetch(self, api: Api, questions: AdmissionQuestions) -> None:
        answers = self._answers
        if questions.lists_crds and not self._has_listed:
            self._has_listed, answers.lists_crds = True, _may_list_crds(api)
        if not answers.sends:
            return
        # Most roles name no objects, so one review settles all of a kind in a namespace.
        self._review(api, {access._replace(name=None) for access in questions.access})
        for access in questions.access:
            if not isinstance(broad := answers.access[access._replace(name=None)], Denied):
                answers.access[access] = broad
        self._review(api, questions.access)
        new = questions.trials - answers.trials.keys()
        answers.trials |= self._each(new, lambda t: _try(api, self._resource(t.ref.gvk), t))

    def _review(self, api: Api, wanted: set[AccessRequest]) -> None:
        new = wanted - self._answers.access.keys()
        self._answers.access |= self._each(new, lambda a: _review(api, self._resource(a.gvk), a))


def _may_list_crds(api: Api) -> bool | None:
    answer = api.get(CRDS.path(None), accept=_METADATA_LIST, query={"limit": "1"})
    if isinstance(answer, RequestFailed):
        return False if answer.status == 403 else None
    return True


def _review(api: Api, resource: object, access: AccessRequest) -> Denied | Unanswered | None:
    if not isinstance(resource, Resource):
        return Unanswered("the cluster does not serve its kind yet", failed=False)
    namespace = access.namespace if resource.namespaced else None
    # The server takes a request for one Namespace to be inside it, so a Role there can grant it.
    is_inside_itself = access.gvk == NAMESPACE and access.verb != "create"
    attributes = {
        "verb": access.verb,
        "group": access.gvk.group,
        "version": access.gvk.version,
        "resource": resource.plural,
        "namespace": (access.name if is_inside_itself else namespace) or "",
        "name": access.name or "",
    }
    review = {"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": attributes}}
    answer = api.dry_run("POST", _REVIEWS, json.dumps(review), content_type=JSON)
    permission = resource.permission(access.verb, namespace)
    if isinstance(answer, RequestFailed):
        return Unanswered(f"could not ask whether the user may {permission}: {answer.cause}")
    status = mapping_at(answer, "status")
    if status.get("allowed") is False and not status.get("evaluationError"):
        return Denied(permission)
    is_allowed = status.get("allowed") is True
    return (
        None if is_allowed else Unanswered(f"the server cannot tell if the user may {permission}")
    )


def _try(api: Api, resource: object, trial: DryRunCall) -> Rejected | Unanswered | None:
    ref = trial.ref
    if not isinstance(resource, Resource) or unaddressable(ref, resource.namespaced):
        return Unanswered("no dry run can be made of it yet", failed=False)
    is_new = trial.method == "create"
    answer = api.dry_run(
        "POST" if is_new else "PATCH",
        resource.path(ref.namespace, None if is_new else ref.name),
        trial.body,
        content_type=_CONTENT_TYPES[trial.method],
        accept=_METADATA,
        # Conflicts are foreseen apart, and would hide what admission has to say.
        query={"fieldManager": trial.manager, "force": "true"} if trial.method == "apply" else None,
        topic=f"dry run of {resource.name}",
    )
    return _outcome(answer, trial) if isinstance(answer, RequestFailed) else None


def _brief(said: str) -> str:
    message = "".join(filter(str.isprintable, " ".join(said.split())))
    return f"{message[:_LONGEST_MESSAGE]}..." if len(message) > _LONGEST_MESSAGE else message


def _outcome(failure: RequestFailed, trial: DryRunCall) -> Rejected | Unanswered | None:
    status = failure.status or 0
    message = _brief(failure.message)
    shown = _brief(without_echoes(failure.message, from_python(json.loads(trial.body))))
    if trial.ref.gvk == SECRET:  # a policy's own words may quote the data that is stored
        shown = re.sub(r"(denied (?:the )?request).*", r"\1", shown)
    if "does not support dry run" in message:
        return Unanswered("an admission webhook does not allow dry runs", failed=False)
    if "failed calling webhook" in message:
        return Rejected("broken webhook", shown)
    if status == 403 and _BY_AUTHORIZER.search(message):
        return Rejected("authorization", shown)
    if status >= 400 and _BY_ADMISSION.search(message):
        return Rejected("admission", shown, message)
    if status == 409 and "already exists" in message:
        return None  # only the storage says so, and all else comes before that
    if (
        status in (400, 422)
        or "failed to create typed patch" in message
        or "to proper version" in message
    ):
        return Rejected("validation", "" if trial.ref.gvk == SECRET else shown)
    if status == 404:
        return Unanswered("its dry run needs something that does not exist yet", failed=False)
    return Unanswered(f"its dry run got no answer: {failure.cause}")
