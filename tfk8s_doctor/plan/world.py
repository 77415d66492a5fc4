"""What exists before the run: a state, and simulated applies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tfk8s_doctor.config.saved_plan import SavedPlan
from tfk8s_doctor.config.state import State
from tfk8s_doctor.lang.values import Value
from tfk8s_doctor.model.address import Address
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.instance import Instance
from tfk8s_doctor.plan.targeting import Targeting

if TYPE_CHECKING:
    from tfk8s_doctor.kube.catalog import Catalog
    from tfk8s_doctor.plan.plan import Plan


@fast_dataclass
class World:
    own_catalog: Catalog | None = None  # where the settings add entries to the shipped one
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    state: State = field(default_factory=dict, repr=False)
    # A remote state that we have not seen. It most likely holds a root that is in production.
    state_unseen: bool = False
    # Where the state is only inferred from an earlier revision: that revision, taken as applied.
    previous: Plan | None = None
    applied: tuple[Targeting, ...] = ()  # applies that we pretend have happened since
    all_applied: bool = False
    adopted: frozenset[Address] = frozenset()  # those that blocks yet to be written will import
    # The `outputs` of a `terraform_remote_state`, if the root that it reads is among those checked.
    outputs: Callable[[Instance], Value | None] | None = None
    saved: SavedPlan | None = None  # Terraform's own plan of this run
    replaced: frozenset[Address] = frozenset()  # those that `-replace` options name
    destroying: bool = False  # the run is `terraform destroy`
    fetched_charts: Path | None = None  # where `--fetch` keeps them

    @property
    def catalog(self) -> Catalog:
        return self.own_catalog or _shipped_catalog()

    def has_applied(self, address: Address) -> bool:
        if self.all_applied or not self.applied:  # it is asked very often
            return self.all_applied
        return any(targeting.includes(address) for targeting in self.applied)

    def after(self, targeting: Targeting) -> World:
        return replace(self, applied=(*self.applied, targeting))


@cache
def _shipped_catalog() -> Catalog:
    """Loaded late: a root without charts, custom kinds or cloud resources never needs it."""
    from tfk8s_doctor.kube.catalog import Catalog

    return Catalog()
