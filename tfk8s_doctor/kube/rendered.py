"""What `helm template` makes of a release."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import Map, String, Value
from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span

if TYPE_CHECKING:
    from tfk8s_doctor.kube.charts.refusals import HelmRefusal


class RenderedObject(NamedTuple):
    body: Value  # opaque wherever it depends on what we cannot see
    template: Span | None  # None for one in an archive
    in_crds_folder: bool

    @property
    def is_named(self) -> bool:
        """Whether we see its kind, and whether it is a hook."""
        annotations = dig(self.body, "metadata", "annotations")
        hook = annotations.entries.get("helm.sh/hook") if isinstance(annotations, Map) else None
        words = (dig(self.body, "apiVersion"), dig(self.body, "kind"), hook or String(""))
        return all(isinstance(word, String) for word in words)

    def annotation(self, name: str) -> tuple[str, ...]:
        """The words of one of Helm's own."""
        value = dig(self.body, "metadata", "annotations", f"helm.sh/{name}")
        words = value.text.lower().split(",") if isinstance(value, String) else ()
        return tuple(word.strip() for word in words)


@fast_dataclass
class Rendering:
    objects: tuple[RenderedObject, ...] = ()  # each is there whatever we could not see
    refusal: HelmRefusal | None = None  # likewise
    unseen: str | None = None  # why there may be more objects
    doubt: str | None = None  # why the provider's Helm may not refuse it
    unjudged: str | None = None  # why the values were not checked against each of its schemas
    # By Helm's name for each template, the texts that may hold a CRD or a namespace. None unless
    # Helm had all that it will have in the apply.
    exact_texts: tuple[tuple[str, str], ...] | None = None
