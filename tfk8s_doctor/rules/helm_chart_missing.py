"""The provider does not find the chart that a release means."""

from collections.abc import Iterator

from tfk8s_doctor.analysis.release_files import ReleaseFiles, release_files
from tfk8s_doctor.config.terragrunt import CACHE_FOLDER
from tfk8s_doctor.inventory.clusters.provider import FILE_WRITERS
from tfk8s_doctor.inventory.inventory import Inventory
from tfk8s_doctor.inventory.objects.kube_object import KubeObject
from tfk8s_doctor.lang.values import Null, String
from tfk8s_doctor.model.address import quote
from tfk8s_doctor.model.edits import Edit
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import Finding, Label
from tfk8s_doctor.model.words import listed
from tfk8s_doctor.plan.empty_defaults import empty_defaults
from tfk8s_doctor.plan.instance import switch
from tfk8s_doctor.rules.rule import Rule
from tfk8s_doctor.rules.shared.charts import is_editable, is_provider_3, releases
from tfk8s_doctor.rules.symptom import Symptom

ID = "helm-chart-missing"
_RENAME = (
    "Rename the folder. Helm looks for a chart's name in the root before it asks a repository."
)
_NOT_COPIED = (
    "Terragrunt runs Terraform in a copy of what stands before // in the source. Put // after a"
    " folder that holds both the module and the chart."
)


class _Fault(NamedTuple):
    message: str
    terraform_says: str
    advice: str
    argument: str = "chart"
    always_at_plan: bool = False  # provider 2 finds the others only when it applies
    may_be_supplied: bool = False  # by a step that runs before Terraform
    edits: tuple[Edit, ...] = ()


_NOT_FETCHED = "the chart or its version is not found, or its repository cannot be reached"
_LOOK_UP = (
    "Check repository, chart and version with `helm show chart`. Beside a repository's URL, the"
    " chart's name takes no prefix."
)


def check(inventory: Inventory) -> Iterator[Finding]:
    for obj in releases(inventory):
        resource, files = obj.resource, release_files(inventory)[obj.resource]
        if fault := _fault(obj, files):
            at_plan = fault.always_at_plan or is_provider_3(obj.provider)
            at_plan = at_plan and not files.is_library
            finding = Finding(
                rule=ID,
                severity="error" if fault.terraform_says else "warning",
                phase="plan" if at_plan else "apply",
                address=obj.address,
                message=fault.message,
                primary=Label(resource.span_of(fault.argument), "names the chart"),
                terraform_says=fault.terraform_says,
                advice=fault.advice,
                edits=fault.edits,
                cause=f"{resource.node} {fault.message}",
            )
            doubts = _doubts(inventory, obj, files) if fault.may_be_supplied else []
            if fault.may_be_supplied and (writer := _writer(inventory, obj, at_plan)):
                doubts.append(f"{writer} may write the files first")
            if files.chart == "not-in-repository":
                doubts += _doubts_of_repository(inventory, obj, at_plan)
            if at_plan or resource.pending:
                blanks = empty_defaults(resource, "chart", "repository")
                yield finding.doubted(*resource.conditions, *doubts, *blanks)


def _fault(obj: KubeObject, files: ReleaseFiles) -> _Fault | None:
    if (location := files.location) is None or obj.resource.argument("chart").sensitive:
        return None
    name, hides = quote(location.name), location.repository and not location.must_be_local
    if files.chart == "not-in-repository":
        version = obj.resource.argument("version")
        which = f" at version {quote(version.text)}" if isinstance(version, String) else ""
        says = "Error locating chart" if is_provider_3(obj.provider) else "could not download chart"
        return _Fault(f"The repository has no chart {name}{which}.", says, _LOOK_UP)
    if hides and not obj.resource.plan.root.is_root:
        return None  # Helm looks in the folder of the root that calls this module
    if files.chart == "absent":
        is_left_behind = location.path and CACHE_FOLDER in location.path.parts
        return _Fault(
            f"There is no chart at {name}.",
            f"Error locating chart: Unable to locate chart {location.name}",
            _NOT_COPIED
            if is_left_behind
            else "Correct the path. It is relative to the root module, unless it starts with"
            " path.module.",
            may_be_supplied=True,
        )
    if files.chart == "no-chart":
        says = "Error loading chart: Chart.yaml file is missing"
        if hides:
            return _Fault(f"The folder {name} hides the repository's chart.", says, _RENAME)
        advice = "Name the folder that holds Chart.yaml."
        return _Fault(f"The folder {name} has no Chart.yaml.", says, advice, may_be_supplied=True)
    if files.is_library:
        says, advice = "library charts are not installable", "Install a chart that depends on it."
        return _Fault(f"{name} is a library chart.", says, advice)
    if files.missing_subcharts and switch(obj.resource.argument("dependency_update")) is False:
        return _Fault(
            f"The chart needs {listed(files.missing_subcharts)}, which its charts folder lacks.",
            "Found in Chart.yaml, but missing in charts/ directory",
            "Run `helm dependency build` on the chart, or set dependency_update = true.",
            always_at_plan=True,
            may_be_supplied=True,
        )
    if fault := _other_version(obj, files, _RENAME if hides else ""):
        return fault
    if files.chart == "there" and hides and "/" not in location.name:
        message = f"Helm installs the chart in the folder {name}, and not the repository's."
        return _Fault(message, "", f"If that is meant, delete `repository`. If not: {_RENAME}")
    return None


def _other_version(obj: KubeObject, files: ReleaseFiles, advice: str) -> _Fault | None:
    wanted = obj.resource.argument("version")
    if not isinstance(wanted, String) or not wanted.text or files.version is None:
        return None
    is_same = wanted.text.removeprefix("v") == files.version.removeprefix("v")
    if is_same or not is_provider_3(obj.provider, surely=True):
        return None
    span = obj.resource.span_of("version")
    is_alone = not advice and is_editable(span) and obj.resource.scope.caller is None
    return _Fault(
        f"The local chart's version is {quote(files.version)}, and not {quote(wanted.text)}.",
        "Planned version is different from configured version",
        advice or "Delete `version`: a local chart has only the one in its Chart.yaml.",
        "version",
        edits=(Edit(span, ()),) if is_alone and obj.resource.address.steps[-1].key is None else (),
    )


def _doubts_of_repository(inventory: Inventory, obj: KubeObject, at_plan: bool) -> Iterator[str]:
    """We asked it with the user's logins, and before the apply."""
    block = obj.provider.config.block
    has_login = block and (
        "registries" in block.body.attributes or block.body.blocks_of("registry")
    )
    logins = map(obj.resource.argument, ("repository_password", "repository_cert_file"))
    if has_login or not all(isinstance(login, Null) for login in logins):
        yield "it may show more to the login that Terraform uses"
    if writer := _writer(inventory, obj, at_plan):
        yield f"{writer} may publish the chart first"


def _writer(inventory: Inventory, obj: KubeObject, at_plan: bool) -> str | None:
    """What the release waits for, and may write files before the provider looks for the chart."""
    plan = inventory.plan
    for node in sorted(plan.graph.upstream(obj.resource.node)):
        kind = plan.graph.nodes[node].kind
        if kind == "data" or (kind == "resource" and not at_plan):
            for one in plan.instances_of(node):
                is_writer = one.type in (FILE_WRITERS if kind == "resource" else ("external",))
                if is_writer or one.block.body.blocks_of("provisioner"):
                    return str(one.address)
    return None


def _doubts(inventory: Inventory, obj: KubeObject, files: ReleaseFiles) -> list[str]:
    root, previous = inventory.plan.root, inventory.previous
    if files.may_be_submodule:
        return ["it may be in a git submodule that is not checked out"]
    if not root.is_root and not files.missing_subcharts:
        return ["the path may be relative to the root that calls this module"]
    is_in_use = inventory.plan.world.state_unseen or not root.is_root
    if previous and (earlier := previous.plan.counterpart(obj.resource)):
        old = release_files(inventory)[earlier]
        is_in_use = (old.chart, old.missing_subcharts) == (files.chart, files.missing_subcharts)
    return ["the files may be supplied only where Terraform runs"] if is_in_use else []


RULE = Rule(
    id=ID,
    summary="A release's chart or subchart is not there, or a folder hides it",
    check=check,
    symptoms=(
        Symptom(
            "plan",
            "the chart or a subchart is not there, or a folder hides it",
            "Error locating chart ... path ... not found",
            "Chart.yaml file is missing",
            "missing in charts/ directory",
            cure="Correct the path or the name, or rename a folder that has the chart's name. For"
            " subcharts, run `helm dependency build`, or set dependency_update = true.",
        ),
        Symptom(
            "apply",
            _NOT_FETCHED,
            'chart "..." ... not found in ... repository',
            'failed to download "..."',
            "could not download chart",
            cure=_LOOK_UP,
        ),
        Symptom("plan", _NOT_FETCHED, "Error locating chart", cure=_LOOK_UP),
        Symptom(
            "plan",
            "the chart cannot be installed, or has another version",
            "library charts are not installable",
            "Planned version is different from configured version",
            if_so="Name a chart that is no library, and the version that it has.",
        ),
    ),
)
