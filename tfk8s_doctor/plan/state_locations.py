"""Where a root keeps its state, and which state a `terraform_remote_state` reads."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from tfk8s_doctor.config.module import Module
from tfk8s_doctor.config.state import initialised_backend
from tfk8s_doctor.lang.traversal import dig
from tfk8s_doctor.lang.values import NULL, Null, String, Value
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.plan.bodies import setting
from tfk8s_doctor.plan.instance import Instance, step_into
from tfk8s_doctor.plan.plan import Plan
from tfk8s_doctor.system.reader import Reader

# By backend: what names one state, and then the store that holds it.
_SETTINGS = {
    "azurerm": ("key", "container_name", "storage_account_name"),
    "consul": ("path", "address"),
    "cos": ("prefix", "key", "bucket"),
    "gcs": ("prefix", "bucket"),
    "http": ("address",),
    "kubernetes": ("secret_suffix", "namespace"),
    "local": ("path",),
    "oci": ("key", "bucket"),
    "oss": ("prefix", "key", "bucket"),
    "pg": ("schema_name", "conn_str"),
    "remote": ("workspaces.name", "organization"),
    "s3": ("key", "bucket"),
}
_OPTIONAL = {"namespace"}
_DEFAULT_FILE = "terraform.tfstate"
_SAYS_NOTHING = {_DEFAULT_FILE, "state", "terraform", "tfstate", "terraform/state", "state.tfstate"}


class StateLocation(NamedTuple):
    backend: str
    name: str
    store: tuple[str | None, ...]  # None for what `init` is given, or we cannot see

    @property
    def is_whole(self) -> bool:
        return None not in self.store

    def may_be(self, other: StateLocation) -> bool:
        if (self.backend, self.name) != (other.backend, other.name):
            return False
        pairs = list(zip(self.store, other.store, strict=True))
        if any(None not in pair and pair[0] != pair[1] for pair in pairs):
            return False
        return self.name not in _SAYS_NOTHING or all(None not in pair for pair in pairs)


def backend_of(module: Module) -> str:
    """A `cloud` block's state is read as that of the `remote` backend."""
    return (module.backend.labels or ("remote",))[0] if module.backend else "local"


def kept_by(plan: Plan) -> StateLocation | None:
    root, block = plan.root, plan.root.tree.module.backend
    initialised = initialised_backend(root)

    def read(name: str, *path: str) -> Value:
        if initialised and isinstance(given := initialised.settings.get(name), str):
            return String(given)
        value = setting(block.body, name, {}, plan.scope.evaluate, plan.budget) if block else NULL
        return step_into(value, *path)

    return _location(backend_of(root.tree.module), read, root.directory, root.reader)


def locating_settings(module: Module) -> tuple[str, ...]:
    """The names under which `init` records where the state is."""
    return tuple(key.rpartition(".")[2] for key in _SETTINGS.get(backend_of(module), ()))


def is_left_to_init(plan: Plan) -> bool:
    """Whether the files leave it to `-backend-config` to say which state is meant."""
    module = plan.root.tree.module
    if module.backend is None or (backend := backend_of(module)) in ("local", "remote"):
        return False
    written = module.backend.body.attributes
    return any(key not in written for key in _SETTINGS.get(backend, ()) if key not in _OPTIONAL)


def read_by(source: Instance, directory: Path) -> StateLocation | None:
    """`directory` is the folder of the root that has the data source."""
    backend, config = source.argument("backend"), source.argument("config")
    if not isinstance(backend, String):
        return None
    return _location(
        backend.text,
        lambda name, *path: step_into(dig(config, name), *path),
        directory,
        source.plan.root.reader,
    )


def needs_the_state(source: Instance) -> bool:
    """Other backends may take a state that is not there for an empty one, as kubernetes does."""
    backend = source.argument("backend")
    if backend == String("s3"):  # it makes a named workspace that is not there
        workspace = source.argument("workspace")
        return isinstance(workspace, Null) or workspace == String("default")
    return isinstance(backend, String) and backend.text in ("local", "remote")


def _location(
    backend: str, read: Callable[..., Value], directory: Path, reader: Reader
) -> StateLocation | None:
    if backend not in _SETTINGS:
        return None
    name, *store = (read(*key.split(".")) for key in _SETTINGS[backend])
    if backend == "local" and isinstance(name, Null | String):
        file = name.text if isinstance(name, String) else _DEFAULT_FILE
        reader.looks_at(path := directory / file.replace("\0", ""), "links")
        name = String(os.path.realpath(path))
    if not isinstance(name, String):
        return None
    texts = tuple(value.text if isinstance(value, String) else None for value in store)
    return StateLocation(backend, name.text.strip("/"), texts)
