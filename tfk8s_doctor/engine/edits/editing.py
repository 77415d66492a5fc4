"""Works out the edits for some roots, with every other root that uses the same files in view."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from tfk8s_doctor.config.affected import ChangedFiles
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.edits.trees import Bench, Tree
from tfk8s_doctor.engine.edits.trials import Edited, Trials
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.engine.selection import select
from tfk8s_doctor.hcl.verify import syntax_fault
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.remedy.edits.effects import values_of
from tfk8s_doctor.remedy.edits.source import Source
from tfk8s_doctor.system.atomic import rewrite_files
from tfk8s_doctor.system.boundary import repository_of
from tfk8s_doctor.system.reader import Reader


def edits_for(bench: Bench, wanted: Collection[Folder]) -> Edited:
    """Nothing is written."""
    edited = proven_edits(bench, wanted)
    files = edited.files.items()
    return edited._replace(files={p: (old, Source(p, old).tidied(new)) for p, (old, new) in files})


def proven_edits(bench: Bench, wanted: Collection[Folder]) -> Edited:
    """Their lines are not yet aligned, which takes long and changes no finding."""
    with ExitStack() as cleanup:
        bench = bench._replace(made=bench.checks({}, cleanup))
        first = Tree([bench], {}, cleanup)
        offered = (patch for f, _, patches in first.offers() if f in wanted for patch in patches)
        files = {path for patch in offered for path in patch.paths}
        while True:
            benches = [bench, *_bystanders(bench, files, cleanup)]
            first = Tree(benches, {}, cleanup) if benches[1:] else first
            edited = Trials(benches, wanted, first, cleanup).run()
            if edited.files.keys() <= files:
                return edited
            files |= edited.files.keys()  # an edit has uncovered a fault in another file


def _bystanders(bench: Bench, files: set[Path], cleanup: ExitStack) -> list[Bench]:
    """They are checked offline: the state and the cluster that were named are not theirs."""
    if not files:
        return []
    given, top = bench.run.options, bench.folders[0].found_under
    options = Options(engine=given.engine, no_cache=given.no_cache, first_apply=True)
    run = cleanup.enter_context(Run(options, loader=bench.run.loader))
    if repository := repository_of(top):
        found = select(ChangedFiles(files), repository, run, _evaluate_all).folders
    else:
        found = run.in_environments([str(top)])
    own = {(folder.directory, folder.environment) for folder in bench.folders}
    others = [folder for folder in found if (folder.directory, folder.environment) not in own]
    return [Bench(run, others)] if others else []


def _evaluate_all(check: RootCheck) -> object:
    """An output or a cloud resource may read the file too."""
    return check.findings, values_of(check.plan.eventual)


def write(edited: Edited) -> None:
    reader = Reader()
    for path, (_, content) in edited.files.items():
        if fault := syntax_fault(path, content, [path], reader):
            raise InputError(fault)
    rewrite_files(edited.files)
