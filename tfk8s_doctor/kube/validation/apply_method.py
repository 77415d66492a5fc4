"""How a provider hands an object to the server."""

from tfk8s_doctor.model.fast_tuple import NamedTuple


class ApplyMethod(NamedTuple):
    """By default the object is sent as it is written, in a plain request to create it."""

    # Strings, numbers and booleans become what the schema wants, and no stray field is sent.
    converts: bool = False
    drops_nulls: bool = False
    server_side: bool = False  # a server-side apply, which is strict about fields and list keys
    last_applied: bool = False  # a copy of the whole object goes into an annotation
    merges: bool = False  # over an object that exists, whose other fields stay
    needs_name: bool = False  # generateName does not stand in for one
    needs_namespace: bool = False  # an empty one is not taken for "default"
    manager: str = ""  # the field manager of a server-side apply
