"""The result of `migrate`: Helm's new syntax, the new types, and the blocks that hand over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from tfk8s_doctor.config.discovery import Folder
from tfk8s_doctor.engine.edits import editing
from tfk8s_doctor.engine.edits.summary import EditSummary, summary_of
from tfk8s_doctor.engine.edits.trees import EditSandbox, Tree
from tfk8s_doctor.engine.edits.trials import MOST_TRIALS, Edited
from tfk8s_doctor.engine.failures import EXPECTED, Failure, failure_of
from tfk8s_doctor.engine.fix.one_root import refuse_foreign_state
from tfk8s_doctor.engine.masking.redaction import Redactor
from tfk8s_doctor.engine.migrate.cautions import cautions
from tfk8s_doctor.engine.migrate.deployments import sandboxes_for
from tfk8s_doctor.engine.migrate.renames import Rename, Renames, blocks_by_root, deprecated_in
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span
from tfk8s_doctor.model.versions import lowest_allowed
from tfk8s_doctor.plan.provider_configs import constraint_on
from tfk8s_doctor.remedy.adoption import blocks_file
from tfk8s_doctor.remedy.edits.patches import Patch
from tfk8s_doctor.remedy.migration.successors import renamed
from tfk8s_doctor.rules.import_unworkable import ID as IMPORT_RULE
from tfk8s_doctor.rules.provider_syntax_mismatch import ID as SYNTAX_RULE
from tfk8s_doctor.system.boundary import relative

_HELM = "hashicorp/helm"


class Item(NamedTuple):
    place: str  # main.tf:5
    address: str
    detail: str  # its new name, or why it is left


@fast_dataclass
class Migration:
    edits: EditSummary  # its `fixed` holds the old syntax that was converted
    created: Mapping[str, str]  # the files of blocks
    renamed: tuple[Item, ...]
    left: tuple[Item, ...]
    cautions: tuple[str, ...]
    failures: Mapping[str, Failure]
    written: bool


def migrate(run: Run, path: str, *, write: bool) -> Migration:
    named = run.folders_at(path)
    is_one = run.options.state or run.options.assume_applied
    chosen = [one for one in run.found if not is_one or one.directory == named[0].directory]
    run.adopt(chosen)
    run.found = chosen
    with ExitStack() as cleanup:
        own, others = sandboxes_for(run, chosen, cleanup)
        failures = _failures(own, others)
        first = Tree([own], {}, cleanup)
        for check in first.checks.values() if len(own.folders) == 1 else ():
            refuse_foreign_state(run, check)
        locks = _stale_locks(first)
        helm = _converted(own, first, locks, cleanup)
        base = {**locks, **{name: new for name, (_, new) in helm.files.items()}}
        beside = editing.with_bystanders(own, first, _files(first), cleanup)[-1]
        ours = {one.directory for one in chosen}
        outside = [one for one in beside.folders if one.directory not in ours]
        sandboxes = [own, others, EditSandbox(beside.run, outside)]
        before = Tree(sandboxes, base, cleanup)
        renames = Renames(before, own, beside.may_edit)
        for one in renames.all:
            if unread := failures.keys() & {relative(f.directory) for f, _ in one.nodes}:
                one.leave(f"an environment of {min(unread)} cannot be read")
        changed, created = _tried(renames, before, sandboxes, cleanup)
        files = dict(helm.files)
        for name, new in changed.items():
            files[name] = first.sources[name].content, before.sources[name].tidied(new)
        secrets = {text for one in before.checks.values() for text in one.inventory.secrets.texts}
        edited = helm._replace(files=files, secrets=helm.secrets | secrets)
        redactor = Redactor(edited.secrets, run.reader)
        left = [_item(one.header, one.name, one.left) for one in renames.all if one.left]
        left += _not_converted(before, ours)
        result = Migration(
            summary_of(edited),
            {relative(name): text.decode() for name, text in created.items()},
            tuple(_item(one.header, one.name, renamed(one.name)) for one in renames.going()),
            tuple(one._replace(detail=redactor.prose(one.detail)) for one in dict.fromkeys(left)),
            tuple(dict.fromkeys(cautions(renames, before, ours, locks))),
            failures,
            write,
        )
    if write:
        editing.write(edited, created)
    return result


def _item(span: Span, address: str, detail: str) -> Item:
    return Item(f"{relative(Path(span.path))}:{span.line}", address, detail)


def _failures(own: EditSandbox, others: EditSandbox) -> dict[str, Failure]:
    """Raises what stops the first root, if none can be checked."""
    errors = {}
    made = {**(own.made or {}), **(others.made or {})}
    for folder, check in made.items():
        try:
            if isinstance(check, Exception):
                raise check
            _ = check.findings
        except EXPECTED as error:
            errors[folder] = error
    if errors and len(errors) == len(made):
        raise next(iter(errors.values()))
    return {relative(folder.directory): failure_of(error) for folder, error in errors.items()}


def _stale_locks(tree: Tree) -> dict[Path, bytes]:
    """Emptied, where the files ask for Helm provider 3 and `init -upgrade` is still to come."""
    return {
        (root.directory / ".terraform.lock.hcl").resolve(): b""
        for root in (check.plan.root for check in tree.checks.values())
        if (lock := root.locks.get(_HELM))
        and lowest_allowed(lock.version or "") < (3, 0, 0)
        and lowest_allowed(constraint_on(root.tree, _HELM)) >= (3, 0, 0)
    }


def _converted(
    own: EditSandbox, first: Tree, locks: Mapping[Path, bytes], cleanup: ExitStack
) -> Edited:
    if locks:
        own = EditSandbox(cleanup.enter_context(own.run.with_files(locks)), own.folders)
    elif all(finding.rule != SYNTAX_RULE for _, finding in first.findings):
        return Edited({}, ())
    return editing.edits_for(own, set(own.folders), lambda _, found: found.rule == SYNTAX_RULE)


def _not_converted(tree: Tree, ours: set[Path]) -> Iterator[Item]:
    for folder, found in tree.findings:
        if found.rule == SYNTAX_RULE and found.severity == "error" and folder.directory in ours:
            yield _item(found.primary.span, found.address.node, f"{found.message} {found.advice}")


def _files(tree: Tree) -> set[Path]:
    """Those that may be edited."""
    nodes = {node for check in tree.checks.values() for node, _ in deprecated_in(check)}
    return {Path(file.path).resolve() for node in nodes for file in node.module.files}


def _tried(
    renames: Renames, before: Tree, sandboxes: Sequence[EditSandbox], cleanup: ExitStack
) -> tuple[dict[Path, bytes], dict[Path, bytes]]:
    """The edited and the new files, without the renames that would bring an error or a warning."""
    for trial in range(1, MOST_TRIALS + 1):
        if not (going := renames.going()):
            break
        changed = before.sources.edited(Patch(tuple(one.splices), False) for one in going)
        created = {
            root / blocks_file.free_name(root, sandboxes[0].run.reader): blocks_file.text_of(
                blocks, "migrate"
            ).encode()
            for root, blocks in blocks_by_root(going).items()
        }
        added = {name.resolve(): text for name, text in created.items()}
        after = Tree(sandboxes, {**before.files, **changed, **added}, cleanup)
        by_node = {
            (folder, spelling): one
            for one in going
            for folder, node in one.nodes
            for spelling in (node, node.removesuffix(one.name) + renamed(one.name))
        }
        harm = [*(_alarms(after, by_node) - _alarms(before, by_node))]
        harm += (
            (folder, None, "an error") for folder in before.checks.keys() - after.checks.keys()
        )
        if not harm:
            return changed, created
        blamed = {one: rule for _, one, rule in harm if isinstance(one, Rename)}
        if not blamed or trial == MOST_TRIALS:
            roots = {folder: rule for folder, _, rule in harm}
            blamed = {one: roots[f] for one in going for f, _ in one.nodes if f in roots}
        for one, rule in (blamed or dict.fromkeys(going, harm[0][2])).items():
            one.leave(f"the check of the edited files finds {rule}")
    for one in renames.going():
        one.leave("too many checks of the edited files have failed")
    return {}, {}


def _alarms(
    tree: Tree, by_node: Mapping[tuple[Folder, str], Rename]
) -> Counter[tuple[Folder, Rename | str | None, str]]:
    """Alike for a block's old and new address."""
    return Counter(
        (folder, by_node.get((folder, found.address.node), found.address.node), found.rule)
        for folder, found in tree.findings
        # That warning is of a StatefulSet that no typed resource has made.
        if found.severity != "note" and (found.severity, found.rule) != ("warning", IMPORT_RULE)
    )
