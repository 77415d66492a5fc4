"""What the recorder can do with one case. Each returns the problems that it sees."""

from tests.recording import helm_answers, storage
from tests.recording.agreement import blamed, disagreements
from tests.recording.capture import capture, live_report
from tests.recording.case import CaseError
from tests.recording.expectations import differences, drafted
from tests.recording.replay import check, report_of
from tests.recording.scene import set_scene
from tests.recording.truth import observe


def record(case):
    """The truth is saved first, so a case can be recorded before `check` can pass it."""
    with set_scene(case) as scene:
        if "snapshot" in case.runs:
            storage.store(case, capture(scene))
        live = _ask_live(scene)
        case.facts["truth"] = observe(scene)
    case.save()
    reports = _reports(case, live)
    if "findings" not in case.facts:
        _draft(case, reports)
    return _problems(case, reports)


def snapshots(case):
    """The states go with the snapshot, whose answers may rest on a random value in one."""
    with set_scene(case) as scene:
        storage.store(case, capture(scene))
        live = _ask_live(scene)
    return _problems(case, _reports(case, live))


def findings(case):
    live = None
    if "live" in case.runs:
        with set_scene(case) as scene:
            live = _ask_live(scene)
    reports = _reports(case, live)
    _draft(case, reports)
    return _problems(case, reports)


def verify(case):
    with set_scene(case) as scene:
        if case.needs == "plan":
            capture(scene)
        live = _ask_live(scene)
        truth = observe(scene)
    problems = _problems(case, _reports(case, live, write=False))
    if _essence(case, truth) != _essence(case, case.facts["truth"]):
        problems.append(f"the truth is now {truth}")
    return problems


def problems_with(case, run, report):
    if "truth" not in case.facts or "findings" not in case.facts:
        raise CaseError(f"it is not recorded: run `python -m tests.recording {case.name}`")
    return differences(case.expected(run), report["findings"]) + disagreements(case.facts, report)


def _ask_live(scene):
    return None if scene.case.needs == "config" else live_report(scene)


def _reports(case, live, *, write=True):
    with helm_answers.recorded(case, write=write) as helm:
        reports = {run: check(case, run, helm) for run in case.runs if run != "live"}
    if live:
        reports["live"] = report_of(live.returncode, live.stdout, live.stderr)
    return reports


def _problems(case, reports):
    problems = [
        f"{run}: {problem}"
        for run, report in reports.items()
        for problem in problems_with(case, run, report)
    ]
    # A quiet case would pass just as well with a snapshot that answers nothing.
    if reports.keys() >= {"live", "snapshot"}:
        live, replayed = (_unchecked(reports[run]) for run in ("live", "snapshot"))
        if live != replayed:
            problems.append(f"live leaves {live} unchecked, but the replay {replayed}")
    return problems


def _unchecked(report):
    return sorted({f"{one['root']}:{one['address']}" for one in report["unchecked"]})


def _draft(case, reports):
    first, last = case.runs[0], case.runs[-1]
    earlier = case.expected(last) + case.expected(first)
    case.facts["findings"] = drafted(reports[first]["findings"], case.expected(first))
    case.facts.pop("findings_with_cluster", None)
    if differences(case.facts["findings"], reports[last]["findings"]):
        case.facts["findings_with_cluster"] = drafted(reports[last]["findings"], earlier)
    case.save()


def _essence(case, truth):
    """Where two resources race, Terraform blames either, and in that one's words."""
    if "blame_any" in case.facts:
        return truth["outcome"], truth.get("root")
    summaries = {error["summary"] for error in truth.get("errors", [])}
    return truth["outcome"], truth.get("root"), blamed(truth), summaries
