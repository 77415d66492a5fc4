"""The check of one root. Paths in it are absolute, and no secret is masked yet."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from tfk8s_doctor.analysis.preparation import prepare
from tfk8s_doctor.config.environments import Environment
from tfk8s_doctor.config.settings import Settings
from tfk8s_doctor.engine.check.severity import SeverityPolicy
from tfk8s_doctor.engine.inputs.clusters import Clusters
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory, Surroundings
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.findings import Finding, Unchecked
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.plan.world import World
from tfk8s_doctor.remedy.invocation import Invocation
from tfk8s_doctor.remedy.stages.planner import Staging, plan_stages
from tfk8s_doctor.rules.registry import run_rules
from tfk8s_doctor.rules.shared.unchecked import unchecked
from tfk8s_doctor.system.boundary import relative


@fast_dataclass(frozen=False)
class RootCheck:
    contents: RootContents
    clusters: Clusters
    invocation: Invocation
    state: str  # for the report: "an empty state"
    unread: list[Unchecked]  # the files and the state that we lack
    policy: SeverityPolicy
    settings: Settings
    environment: Environment | None = None
    surroundings: Surroundings | None = None

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.contents, self.surroundings)

    @property
    def plan(self) -> Plan:
        return self.contents.plan

    @property
    def name(self) -> str:
        return relative(self.plan.root.directory)

    @cached_property
    def _sifted(self) -> tuple[list[Finding], int]:
        return self.policy.sift(map(self.with_options, run_rules(self.inventory)))

    def with_options(self, finding: Finding) -> Finding:
        """A rule's commands know nothing of the root's folder, workspace and variables."""
        if not finding.commands:
            return finding
        invocation = self.invocation.hiding(self.inventory.secrets.texts)
        lines = (" ".join(invocation.words(verb, operands)) for verb, operands in finding.commands)
        return replace(finding, replacement="\n".join(lines))

    @property
    def findings(self) -> list[Finding]:
        """As if the state held only what we have seen of it."""
        return self._sifted[0]

    @property
    def suppressed(self) -> int:
        return self._sifted[1]

    @cached_property
    def unchecked(self) -> list[Unchecked]:
        prepare(self.inventory)
        return [*self.unread, *unchecked(self.inventory)]

    @cached_property
    def staging(self) -> Staging:
        if self.plan.world.destroying:
            from tfk8s_doctor.remedy.stages.teardown import plan_teardown  # slow to import

            return plan_teardown(self.inventory, self.findings)
        return plan_stages(self.inventory, self.findings, self.check)

    def check(self, inventory: Inventory) -> list[Finding]:
        """The findings of this root in another world."""
        return self.policy.sift(map(self.with_options, run_rules(inventory)))[0]

    def from_files_alone(self) -> Inventory:
        """The root with an empty state and a cluster of which nothing is known."""
        now = self.plan.world
        # Helm is found through the environment, which must not lead to a cluster.
        bare = {name: text for name, text in now.environment.items() if not name.startswith("KUBE")}
        world = World(now.own_catalog, bare, outputs=now.outputs, fetched_charts=now.fetched_charts)
        return self.inventory.in_world(world, self.clusters.offline)

    def rehearse_first_apply(self) -> None:
        """Lets each ignore comment meet the findings of a new cluster and an empty state."""
        inventory = self.from_files_alone()
        plan_stages(inventory, self.check(inventory), self.check)
