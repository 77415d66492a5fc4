"""The graph of a root, or of a folder of roots, with secrets masked."""

from tfk8s_doctor.engine.fix.one_root import FIRST_APPLY_ONLY
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.roots.groups import checks_of
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.remedy.diagram import Diagram, diagram_of
from tfk8s_doctor.remedy.roots_diagram import diagram_of_roots


def graph_path(run: Run, path: str, whole: bool) -> tuple[Diagram, list[str]]:
    """The diagram, and the warnings that go with it."""
    checks = checks_of(run, run.folders_at(path))
    stagings = {check.name: check.staging for check in checks}
    show = Redactor(secret for staging in stagings.values() for secret in staging.secrets).address
    diagrams = {name: diagram_of(staging, whole, show) for name, staging in stagings.items()}
    cautions = [caution for check in checks for caution in run.left_out(check)]
    if any(check.plan.world.state_unseen and check.staging.sequence.stages for check in checks):
        cautions.append(FIRST_APPLY_ONLY)
    diagram = diagram_of_roots(stagings, diagrams) if checks[1:] else diagrams[checks[0].name]
    return diagram, list(dict.fromkeys(cautions))
