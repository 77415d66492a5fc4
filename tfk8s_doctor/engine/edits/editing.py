"""Works out the edits for some roots, minding other roots that use the same files."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from tfk8s_doctor.config.affected import ChangedFiles, Usage
from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.edits.trees import EditSandbox, Tree, key_of
from tfk8s_doctor.engine.edits.trials import Edited, Trials
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.selection import select
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.hcl.source import Source
from tfk8s_doctor.hcl.verify import syntax_fault
from tfk8s_doctor.model.edits import Replacement
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.findings import Finding
from tfk8s_doctor.remedy.edits.addresses import held_by
from tfk8s_doctor.remedy.edits.effects import values_of
from tfk8s_doctor.remedy.edits.flow.following import Flows
from tfk8s_doctor.system.atomic import rewrite_files
from tfk8s_doctor.system.boundary import repository_of
from tfk8s_doctor.system.reader import Reader


def edits_for(
    sandbox: EditSandbox,
    wanted: Collection[Folder],
    is_wanted: Callable[[Folder, Finding], bool] = lambda *_: True,
) -> Edited:
    """Nothing is written."""
    with ExitStack() as cleanup:
        sandbox, own, files = _examined(sandbox, wanted, cleanup)
        left_alone = [key_of(*pair) for pair in own.findings if not is_wanted(*pair)]
        while True:
            sandboxes = with_bystanders(sandbox, own, files, cleanup)
            first = Tree(sandboxes, {}, cleanup)
            edited = Trials(sandboxes, wanted, first, cleanup, left_alone).run()
            if edited.files.keys() <= files:
                break
            files |= edited.files.keys()  # an edit has uncovered a fault in another file
    pairs = edited.files.items()
    return edited._replace(files={p: (old, Source(p, old).tidied(new)) for p, (old, new) in pairs})


def offered_edits(
    sandbox: EditSandbox, wanted: Collection[Folder]
) -> dict[Hashable, tuple[Replacement, ...]]:
    """By `key_of` their findings, untried. Empty where only a trial gives the `moved` block."""
    offered = {}
    with ExitStack() as cleanup:
        sandbox, own, files = _examined(sandbox, wanted, cleanup)
        tree = Tree(with_bystanders(sandbox, own, files, cleanup), {}, cleanup)
        for folder, finding, (patch, *_) in tree.offers(wanted):
            users = tree.vetting.users(folder, finding) if finding.adds_keys else {}
            moves = any(any(held_by(tree.checks[one].plan, users[one])) for one in users)
            offered[key_of(folder, finding)] = () if moves else tree.sources.replacements(patch)
    return offered


def _examined(
    sandbox: EditSandbox, wanted: Collection[Folder], cleanup: ExitStack
) -> tuple[EditSandbox, Tree, set[Path]]:
    """With its checks, and the files that might be edited."""
    sandbox = sandbox._replace(made=sandbox.checks({}, cleanup))
    tree = Tree([sandbox], {}, cleanup)
    patches = (patch for one, _, patches in tree.candidates if one in wanted for patch in patches)
    return sandbox, tree, {path for patch in patches for path in patch.paths}


def with_bystanders(
    sandbox: EditSandbox, own: Tree, files: set[Path], cleanup: ExitStack
) -> list[EditSandbox]:
    """They are checked offline: the state and the cluster that were named are not theirs."""
    if not files:
        return [sandbox]
    given, top = sandbox.run.options, sandbox.folders[0].found_under
    options = Options(engine=given.engine, no_cache=given.no_cache, since=given.since)
    run = cleanup.enter_context(Run(options, loader=sandbox.run.loader))
    if repository := repository_of(top):
        change = ChangedFiles(files, run.reader)
        found = select(change, repository, run, partial(_read_all, files)).folders
    else:
        top = Path(os.path.commonpath([top.resolve(), *files]))
        found = run.in_environments([str(top)])
    named = {(folder.directory, folder.environment) for folder in sandbox.folders}
    others = EditSandbox(run, [f for f in found if (f.directory, f.environment) not in named])
    others = others._replace(made=others.checks({}, cleanup))
    checked = own.checks.keys() | Tree([others], {}, cleanup).checks.keys()
    unread = [folder for folder in (*sandbox.folders, *others.folders) if folder not in checked]
    usage = Usage(ChangedFiles((), run.reader), repository or top)

    @cache
    def is_understood(path: Path) -> bool:
        """We cannot tell what an edit does to a root that we cannot read."""
        uses = usage.of(ChangedFiles([path], run.reader)).uses
        return all(uses(folder.directory, run.given_to(folder)) is False for folder in unread)

    return [sandbox, others._replace(may_edit=is_understood)]


def _read_all(files: set[Path], check: RootCheck) -> object:
    """An output, a cloud resource or a block that is switched off may read a file too."""
    root = check.plan.root
    flows = Flows(root)
    root.files.touched.update(filter(flows.reads_of, files))
    return check.findings, values_of(check.plan.eventual)


def write(edited: Edited, created: Mapping[Path, bytes] = {}) -> None:
    reader = Reader()
    for path, (_, content) in edited.files.items():
        if fault := syntax_fault(path, content, [path], reader):
            raise InputError(fault)
    for path, content in created.items():
        if fault := syntax_fault(path, content, (), reader):
            raise InputError(fault)
    rewrite_files(edited.files, created)
