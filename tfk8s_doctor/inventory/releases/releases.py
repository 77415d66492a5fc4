"""What a Helm release brings with it, from its local chart or from the catalog."""

from __future__ import annotations

from dataclasses import field, replace
from typing import TYPE_CHECKING

from tfk8s_doctor.inventory.releases.renderings import Renderings
from tfk8s_doctor.inventory.releases.values import set_values
from tfk8s_doctor.kube.crds import Installation
from tfk8s_doctor.lang.values import Null, String, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.plan.instance import Arguments, switch
from tfk8s_doctor.plan.plan import Plan

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts import LocalChart


@fast_dataclass
class ReleaseContents:
    installations: list[Installation] = field(default_factory=list)
    namespaces: list[str] = field(default_factory=list)
    all_crds_seen: bool = False
    all_objects_seen: bool = False


class Releases:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.renderings = Renderings(plan)
        self._read: dict[Arguments, ReleaseContents] = {}

    def contents(self, argument: Arguments) -> ReleaseContents:
        """`argument` reads a helm_release's block, or its entry in a state."""
        if argument not in self._read:
            skip = switch(argument("skip_crds"))
            contents = self._contents(argument, bool(skip))
            if skip is None:
                doubtful = [replace(item, certain=False) for item in contents.installations]
                contents = replace(contents, installations=doubtful)
            self._read[argument] = contents
        return self._read[argument]

    def _contents(self, argument: Arguments, skip_crds: bool) -> ReleaseContents:
        from tfk8s_doctor.kube.charts import read_chart, release_values

        chart, repository, version = map(argument, ("chart", "repository", "version"))
        if not isinstance(chart, String):
            return ReleaseContents()
        self._plan.secrets.remember(argument("set_sensitive"), secret=True)
        values = release_values(argument("values"), list(set_values(argument)))
        catalog, at_hand = self._plan.world.catalog, self.renderings.chart(argument)
        local = None
        if not isinstance(at_hand, str):
            name, namespace = _text(argument("name")), _text(argument("namespace"))
            reuses = switch(argument("reuse_values")) is not False  # Helm would lack those values
            exact = None if reuses else self.renderings.of(argument).exact_texts
            local = read_chart(
                *at_hand,
                values,
                skip_crds=skip_crds,
                release=name,
                namespace=namespace,
                exact_texts=exact,
            )
        is_fetched = not isinstance(at_hand, str) and at_hand.files is not self._plan.root.files
        listed = None
        if is_fetched or not (local or chart.text.startswith((".", "/"))):
            hidden = not isinstance(version, (String, Null))
            listed = catalog.chart(
                chart.text,
                _text(repository),
                _text(version),
                values,
                skip_crds,
                version_opaque=hidden,
            )
        if not local:
            return ReleaseContents(listed or [], all_crds_seen=listed is not None)
        if is_fetched:
            local = _with_catalog(local, listed)
        installations, complete = list(local.installations), local.complete
        for name, source, wanted, own_values in local.missing_dependencies:
            listed = catalog.chart(name, source, wanted, own_values, skip_crds)
            installations += listed or []
            complete = complete and listed is not None
        whole = local.complete and not local.missing_dependencies
        return ReleaseContents(installations, list(local.namespaces), complete, whole)


def _with_catalog(fetched: LocalChart, listed: list[Installation] | None) -> LocalChart:
    """The catalog also knows the CRDs that a chart's controller registers."""
    own = {(one.custom_kind.group, one.custom_kind.kind) for one in fetched.installations}
    more = [
        one
        for one in listed or ()
        if (one.custom_kind.group, one.custom_kind.kind) not in own
        and (one.delayed or not fetched.complete)
    ]
    placeless = [replace(one, span=None) for one in fetched.installations]  # it is in the cache
    return replace(fetched, installations=[*placeless, *more])


def _text(value: Value) -> str | None:
    return (value.text or None) if isinstance(value, String) else None
