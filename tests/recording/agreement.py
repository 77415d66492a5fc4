"""Holding a report against what Terraform did, whatever the case expects of it."""

import re

# Where the harm is done. A plan that destroys, or that never settles, succeeds as a plan.
_PHASES = {
    "plan fails": "plan",
    "second plan fails": "plan",
    "apply fails": "apply",
    "destroy fails": "apply",
    "plan destroys": "apply",
    "never settles": "apply",
}


def disagreements(facts, report):
    findings = report["findings"]
    errors = [one for one in findings if one["severity"] == "error"]
    loud = [one for one in findings if one["severity"] != "note"]
    if facts["truth"]["outcome"] == "works":
        wrong = errors if facts.get("may_warn") else loud
        return [f"false alarm: {one['rule']} on {one['address']}" for one in wrong]
    problems = _missed(facts, loud if facts.get("may_warn") else errors)
    for error in errors:
        if reason := _why_no_error(facts, error):
            problems.append(f"{error['rule']} is an error on {error['address']}, but {reason}")
    applies = sum(len(root["stages"]) + 1 for root in report["roots"])
    if applies > facts.get("applies", applies):
        problems.append(f"{applies} applies, where {facts['applies']} are enough")
    return problems


def blamed(truth):
    """The resources that Terraform names, without their last instance key."""
    errors = truth.get("errors", [])
    named = [error["address"] for error in errors if not error["address"].startswith("provider[")]
    named += re.findall(r"changes to (\S+), provider", " ".join(e["detail"] for e in errors))
    named += [change.split(" ", 1)[1] for change in truth.get("changes", [])]
    return {_without_key(address) for address in named if address}


def _missed(facts, alarms):
    phase = _phase(facts)
    named = {_without_key(one["address"]) for one in alarms if one["phase"] == phase}
    if "blame_any" in facts:
        either = facts["blame_any"]
        missed = [] if named & set(either) else [" or ".join(either)]
    else:
        missed = sorted(blamed(facts["truth"]) - named) or ([] if named else ["anything"])
    outcome = facts["truth"]["outcome"]
    return [f"{outcome}, but no alarm of the {phase} names {address}" for address in missed]


def _why_no_error(facts, error):
    if facts.get("only_warn"):
        return "the loss may be meant"
    if _without_key(error["address"]) in facts.get("innocent", []):
        return "that resource is sound"
    # The reverse is fine: a plan that fails hides what the apply would do. So does an earlier root.
    planned = error["root"] == facts["truth"].get("root", ".") and _phase(facts) == "apply"
    return "the plan succeeds" if planned and error["phase"] == "plan" else None


def _phase(facts):
    usual = _PHASES[facts["truth"]["outcome"]]
    return {"plan": "apply", "apply": "plan"}[usual] if facts.get("other_phase") else usual


def _without_key(address):
    return address[: address.rindex("[")] if address and address.endswith("]") else address
