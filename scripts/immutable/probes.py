"""Sets, changes and removes one field of a stored object, and notes what the server says."""

from __future__ import annotations

import copy
import json
import re
import ssl
import time
from dataclasses import dataclass, field
from http.client import HTTPSConnection
from itertools import count
from typing import Any

from scripts.immutable.candidates import Candidates, Field, Json, value_at, with_value, without
from tests.e2e.harness import Cluster
from tests.e2e.harness.cluster import ADMIN

# Other refusals of an update hang on the two values, as when a default no longer fits.
_IMMUTABLE = re.compile(
    r"immutable|may not change|cannot change|may not be changed|updates to "
    r"|can not be less|existing toleration|only deletion|must not update|previous value",
    re.DOTALL,
)


@dataclass
class Verdict:
    field: Field
    # By "add", "change" and "remove": the server's words, or "" where it agrees.
    said: dict[str, str] = field(default_factory=dict)
    defaults: list[Any] = field(default_factory=list)  # what it holds when it is not set


class Server:
    """One connection, since there are tens of thousands of requests."""

    def __init__(self, cluster: Cluster) -> None:
        context = ssl.create_default_context(cafile=cluster.authority)
        self._connection = HTTPSConnection("127.0.0.1", cluster.port, context=context, timeout=60)
        self._token = cluster.tokens[ADMIN]

    def call(self, method: str, path: str, body: object = None) -> tuple[bool, Json]:
        form = "apply-patch+yaml" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{form}"}
        self._connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = self._connection.getresponse()
        return response.status < 300, json.loads(response.read())


class Prober:
    def __init__(self, server: Server, candidates: Candidates, collection: str) -> None:
        self._server = server
        self._candidates = candidates
        self._collection = collection
        self._numbers = count()

    def probe(self, sample: Json, target: Field) -> Verdict | None:
        """None where no value was found that the server takes and keeps."""
        for holder in self._candidates.holders(sample, target):
            valid = []
            for value in target.values:
                stored = self._tried(with_value(holder, target, value))
                if stored and value_at(stored, target) in (value, str(value)):
                    valid.append(value)
                if len(valid) == 2:
                    break
            if valid:
                return self._verdict(holder, target, valid)
        return None

    def _verdict(self, holder: Json, target: Field, valid: list[Any]) -> Verdict:
        verdict, unset = Verdict(target), []
        # A part may be free to come as a whole, though nothing can be added to it afterwards.
        for depth in dict.fromkeys((len(target.steps), *range(2, len(target.steps)))):
            if len(unset) < 2 and (stored := self._tried(body := without(holder, target, depth))):
                unset.append(body)
                if depth == len(target.steps):
                    verdict.defaults.append(value_at(stored, target))
        bodies = [with_value(holder, target, value) for value in valid]
        telling = [b for b, v in zip(bodies, valid, strict=True) if v not in verdict.defaults]
        trials = [("change", bodies[0], bodies[1])] if len(bodies) == 2 else []
        for body in unset if telling else ():
            trials += [("add", body, telling[0]), ("remove", telling[0], body)]
        for transition, before, after in trials:
            if verdict.said.get(transition) != "":
                said = self._refusal(before, after)
                if not said or _IMMUTABLE.search(said):
                    verdict.said[transition] = said
        return verdict

    def _tried(self, body: Json) -> Json | None:
        accepted, answer = self._apply(self._new_name(body), body, dry=True)
        return answer if accepted else None

    def _refusal(self, before: Json, after: Json) -> str:
        name = self._new_name(before)
        created, answer = self._apply(name, before, dry=False)
        if not created:
            return str(answer["message"])
        while answer["kind"] == "CustomResourceDefinition" and not _is_established(answer):
            time.sleep(0.05)
            answer = self._server.call("GET", f"{self._collection}/{name}")[1]
        accepted, answer = self._apply(name, after, dry=True)
        self._server.call("DELETE", f"{self._collection}/{name}")
        if accepted:
            return ""
        causes = (answer.get("details") or {}).get("causes") or [answer]
        words = [_without_values(cause) for cause in causes]
        return next((text for text in words if _IMMUTABLE.search(text)), words[0])

    def _new_name(self, body: Json) -> str:
        name = f"probe-{next(self._numbers)}-{id(self):x}"
        is_crd = body["kind"] == "CustomResourceDefinition"
        return f"things.{name}.example.com" if is_crd else name

    def _apply(self, name: str, body: Json, *, dry: bool) -> tuple[bool, Json]:
        query = "?fieldManager=probe&force=true" + ("&dryRun=All" if dry else "")
        return self._server.call("PATCH", f"{self._collection}/{name}{query}", _whole(name, body))


def _whole(name: str, body: Json) -> Json:
    """With what must follow from the name or from the selector."""
    made = {**copy.deepcopy(body), "metadata": {"name": name}}
    spec = made.get("spec", {})
    if made["kind"] == "CustomResourceDefinition":
        spec.setdefault("group", name.partition(".")[2])
    selector = spec.get("selector")
    if "template" in spec and isinstance(selector, dict):
        labels = spec["template"].setdefault("metadata", {}).setdefault("labels", {})
        labels.update(selector.get("matchLabels", {} if "/" in made["apiVersion"] else selector))
    return made


def _is_established(crd: Json) -> bool:
    conditions = crd.get("status", {}).get("conditions") or []
    return any((c["type"], c["status"]) == ("Established", "True") for c in conditions)


def _without_values(cause: Json) -> str:
    message = cause["message"].partition("\n")[0]
    if message.startswith("Invalid value: "):
        message = message.rpartition(": ")[2]
    place = re.sub(r"\[.*?\]", "", cause.get("field", ""))
    return re.split(r" \(| (?:for fields )?other than|, but ", f"{place}: {message}")[0]
