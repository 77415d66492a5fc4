"""Changes to a file of the user's."""

from tfk8s_doctor.model.fast_dataclass import fast_dataclass
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.span import Span


class Kept(NamedTuple):
    """The user's own text, which an edit keeps as a part of its new text."""

    span: Span
    placeholder: str  # what a report shows where that text is long or holds a secret


class Edit(NamedTuple):
    """Later lines of the text are indented as the span's first. An empty span inserts."""

    span: Span
    text: tuple[str | Kept, ...]


class FieldEdit(NamedTuple):
    """Changes a field of an object where it is written, be that HCL, YAML or a template."""

    path: tuple[str | int, ...]  # it starts with the argument's name
    value: Span | None
    text: str | None = None  # None drops the key
    holder: Span | None = None  # if given, the key is dropped whatever expression it has

    @property
    def key(self) -> str:
        return str(self.path[-1])


class SeparatorEdit(NamedTuple):
    """Drops the `---` above a YAML document."""

    path: tuple[str | int, ...]
    value: Span


@fast_dataclass
class Replacement:
    """A part of an edit, as other programs can make it."""

    span: Span
    text: str
