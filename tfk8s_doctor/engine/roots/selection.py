"""The roots that a change concerns, found without parsing the others."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tfk8s_doctor.analysis.losses import losses_of
from tfk8s_doctor.config.affected import ChangedFiles, Usage, configured_folders
from tfk8s_doctor.config.crd_files import YAML_FILES, groups_in_file
from tfk8s_doctor.config.discovery import Folder, discover, find_units
from tfk8s_doctor.config.environment_layouts import layouts_of
from tfk8s_doctor.config.git import Git
from tfk8s_doctor.config.inputs import locate_variable_file
from tfk8s_doctor.config.layers import is_layer
from tfk8s_doctor.config.terragrunt import has_terragrunt
from tfk8s_doctor.engine.failures import EXPECTED
from tfk8s_doctor.engine.root_check import RootCheck
from tfk8s_doctor.engine.roots.sharing import names_cluster
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.kube.objects import CRD
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.data_sources import REMOTE_STATE
from tfk8s_doctor.system.boundary import Boundary

# Each starts with its word, for which `re` searches much faster than for a boundary.
_MAY_NAME_CLUSTER = re.compile(r'(?:config_context(?:_cluster)?|host(?<!\whost))\\?"?\s*[=:]')
_PROVIDER = re.compile(r'provider(?:\W+(?:kubernetes|helm|kubectl)|"\s*:)')
_OUTPUT = re.compile(r'output(?<!\woutput)(?:\s+"?\w|"\s*:)')
Evaluate = Callable[[RootCheck], object]


class Selection(NamedTuple):
    """Each root is in it once for each environment."""

    folders: list[Folder]
    around: list[Folder]  # those that may share a cluster with them, or be linked by outputs


def select(
    change: ChangedFiles,
    repository: Path,
    run: Run,
    evaluate: Evaluate = lambda check: check.findings,
) -> Selection:
    """The roots that read a changed file under `evaluate`. Hidden folders in git count too."""
    search = _RootSearch(change, repository, run, evaluate)
    folders = search.using(change)
    own = {
        path.resolve()
        for folder in folders
        for environment in run.environments.of(folder)
        for path in environment.var_files
    }
    # A root that only its variable files concern is checked in their environments alone.
    wholly = folders
    if own & change.paths:
        wholly = search.using(ChangedFiles(change.paths - own, run.reader))
    chosen = [
        folder
        for folder in run.environments.each(folders)
        if any(folder.directory == other.directory for other in wholly)
        or not folder.environment
        or any(path.resolve() in change.paths for path in folder.environment.var_files)
    ]
    selection = Selection(chosen, run.environments.each(search.around(chosen)))
    if chosen:
        run.adopt(*selection)
    return selection


class _RootSearch:
    def __init__(
        self, change: ChangedFiles, repository: Path, run: Run, evaluate: Evaluate
    ) -> None:
        self._repository = repository
        self._evaluate = evaluate
        self._run = run
        tracked = list(change.paths)
        run.reader.looks_at(repository / ".git" / "index")
        with suppress(InputError):  # `check` comes here too, and needs no git
            tracked += map(Path, Git(repository).hidden_configuration())
        above = (folder for path in tracked for folder in (repository / path).parents)
        self._hidden = {folder for folder in above if folder.name.startswith(".")}
        self._usage = Usage(change, repository)
        found = dict.fromkeys(configured_folders(repository, self._hidden, run.reader), repository)
        with_layouts = any(".tfvars" in path.name for path in change.paths)
        self._given = dict(self._all_given(found, with_layouts))

    def using(self, change: ChangedFiles) -> list[Folder]:
        usage = self._usage.of(change)
        verdicts = {folder: usage.uses(folder, paths) for folder, paths in self._given.items()}
        # A CRD anywhere in the repository may be the schema of a root's objects.
        documents = (path for path in change.others if path.suffix in (*YAML_FILES, ".json"))
        groups = {group for path in documents for group in groups_in_file(path, change.reader)}
        for folder, paths in self._given.items() if groups else ():
            if verdicts[folder] is False and usage.mentions(folder, paths, groups):
                verdicts[folder] = None
        found = self._roots({folder for folder in verdicts if verdicts[folder] is not False})
        if found:
            self._run.adopt(found)
        return [
            f
            for f in found
            if verdicts[f.directory] or _reads(f, change, self._run, self._evaluate)
        ]

    def around(self, chosen: Sequence[Folder]) -> list[Folder]:
        """The other roots that may share a cluster or outputs with them, judged by text alone."""
        own = {folder.directory for folder in chosen if folder.is_root}
        if not own or len(self._given) < 2 or self._run.options.state:  # a state is one root's
            return []
        called = {m for d in own for m in self._usage.modules(d, self._given.get(d, ()))}
        if called.issuperset(self._given) and not any(f.is_root for f in self._roots(called - own)):
            return []  # what follows evaluates the chosen roots
        texts = {d: self._usage.text_of(d, paths) for d, paths in self._given.items()}
        readers = {directory for directory, text in texts.items() if REMOTE_STATE in text}
        dependents = (directory for directory, text in texts.items() if "dependenc" in text)
        units = {d for d in dependents if has_terragrunt(d, self._run.reader)}
        near = {d for d in units if any(mine.name in texts[d] for mine in own)}
        near |= {d for d in texts if any(d.name in texts[mine] for mine in own & units)}
        if readers and (own & readers or any(_OUTPUT.search(texts[mine]) for mine in own)):
            near |= readers | {directory for directory in texts if _OUTPUT.search(texts[directory])}
        if self._run.options.asks_clusters or any(names_cluster(self._run, f) for f in chosen):
            near |= {directory for directory in texts if self._may_share(directory, texts)}
        if groups := {group for folder in chosen for group in _changed_groups(folder, self._run)}:
            near |= {d for d in texts if self._usage.mentions(d, self._given[d], groups)}
        return [folder for folder in self._roots(near - own) if folder.is_root]

    def _may_share(self, directory: Path, texts: dict[Path, str]) -> bool:
        if is_layer(directory, self._run.reader):
            return True
        with suppress(InputError):
            settings, _ = self._run.settings.of(directory)
            if settings.cluster or settings.contexts or settings.environments:
                return True
        is_named = self._run.options.asks_clusters or _MAY_NAME_CLUSTER.search(texts[directory])
        return bool(is_named and _PROVIDER.search(texts[directory]))

    def _roots(self, concerned: Collection[Path]) -> list[Folder]:
        if not concerned:
            return []
        run, modules = self._run, self._usage.modules
        # Without its callers, a module would pass for a root.
        wanted = {
            d for d, paths in self._given.items() if modules(d, paths).intersection(concerned)
        }
        entered = {folder for directory in wanted for folder in (directory, *directory.parents)}
        found = discover(
            [str(self._repository)],
            run.loader,
            run.engine_of,
            lambda directory: directory not in entered or run.settings.excludes(directory),
            run.environment,
            self._hidden,
        )
        return [folder for folder in found if folder.directory in concerned]

    def _all_given(
        self, found: dict[Path, Path], with_layouts: bool
    ) -> Iterator[tuple[Path, list[Path]]]:
        """Each folder, with what it takes from the options, the settings and Terragrunt."""
        run, repository = self._run, self._repository
        units = find_units(found, run.loader, run.environment)
        borrowed = {directory: outline.borrowed for directory, outline in units.items()}
        boundary = Boundary.around(repository)
        for directory in found:
            folder = Folder(directory, "terraform", True, repository, borrowed.get(directory, ()))
            paths = run.given_to(folder)
            for name in run.options.given("var-file"):
                with suppress(InputError):
                    paths.append(locate_variable_file(name, directory, run.reader))
            for layout in layouts_of(directory, boundary, run.reader) if with_layouts else ():
                paths += layout.files if layout.is_outside else ()
            yield directory, paths


def _reads(folder: Folder, change: ChangedFiles, run: Run, evaluate: Evaluate) -> bool:
    for one in run.environments.each([folder]):
        try:
            evaluate(check := run.examine(one))
        except EXPECTED:
            return True  # the change may be what broke it
        if change.was_read(check.plan.root.files):
            return True
    return False


def _changed_groups(folder: Folder, run: Run) -> set[str]:
    """The API groups of the CRDs that its change deletes or upgrades."""
    with suppress(*EXPECTED):
        check = run.examine(folder)
        applied = check.contents.prior_objects
        if not any(old.applier.is_release or old.config.gvk == CRD for old in applied):
            return set()
        losses = losses_of(check.inventory)
        kinds = [*(loss.kind for loss in losses.all), *(one.after for one in losses.crd_updates)]
        return {kind.group for kind in kinds if kind}
    return set()
