"""The graph of one root, as it may be shown."""

from tfk8s_doctor.engine.fixing import FIRST_APPLY_ONLY
from tfk8s_doctor.engine.redaction import Redactor
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.remedy.diagram import Diagram, diagram_of


def graph_root(run: Run, path: str, whole: bool) -> tuple[Diagram, str | None]:
    """The diagram, and a warning that goes with it."""
    check = run.examine(run.only_folder(path))
    staging = check.staging
    diagram = diagram_of(staging, whole, Redactor(staging.secrets).address)
    may_be_needless = check.plan.world.state_unseen and staging.sequence.stages
    return diagram, FIRST_APPLY_ONLY if may_be_needless else None
