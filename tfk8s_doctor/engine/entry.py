"""The engine's entry point, for the command line and for an editor."""

from collections.abc import Sequence
from pathlib import Path

from tfk8s_doctor.config.loader import Loader
from tfk8s_doctor.engine.check.baselines import BaselineChoice
from tfk8s_doctor.engine.check.checking import check_folders
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.progress import Progress
from tfk8s_doctor.engine.result import Result
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.lang.codecs.yaml import forget_decoded
from tfk8s_doctor.system.boundary import repository_of
from tfk8s_doctor.system.cache import Cache
from tfk8s_doctor.system.memory import Memory
from tfk8s_doctor.system.reader import Overlay
from tfk8s_doctor.system.trace import Trace


def check(
    paths: Sequence[str],
    options: Options,
    overlay: Overlay | None = None,
    *,
    baseline: BaselineChoice | None = None,
    progress: Progress | None = None,
    as_commit: bool = False,
    memory: Memory | None = None,
) -> Result:
    """Checks the roots at or below `paths`, or with `as_commit` those that use these files.

    Each call reads the files anew, and `memory` spares it the work on what is the same as before.
    It is an editor's, for which `as_commit` works outside git too.
    Raises one of `failures.EXPECTED` if no root can be checked.
    """
    forget_decoded()
    baseline = baseline or BaselineChoice()
    if as_commit:
        from tfk8s_doctor.engine.check.hook import check_commit, check_outside_git  # slow to import

        checker = check_outside_git if memory and not repository_of(Path.cwd()) else check_commit
        return checker(paths, options, overlay, baseline, progress, memory)
    is_kept = options.is_of_files_alone and not (options.no_cache or overlay or memory)
    loader = Loader(Cache(), trace=Trace()) if is_kept else None
    with Run(options, progress, loader=loader, overlay=overlay, memory=memory) as run:
        folders = run.in_environments(paths)
        if len(run.found) < 2:  # an edit would leave nothing to use again
            run.reader.trace = None
        return check_folders(run, folders, baseline)
