"""The hook leaves out the roots on its cluster that cannot matter, and so loses no finding."""

import json
import random
from contextlib import chdir
from pathlib import Path

import pytest

from tests.builders import crd, manifest, namespace, namespace_entry, widget
from tests.repositories import Repository
from tests.support import run
from tfk8s_doctor.engine.options import Options
from tfk8s_doctor.engine.roots import neighbours
from tfk8s_doctor.engine.roots.footprints import applied_footprint, footprint_of, places
from tfk8s_doctor.engine.run import Run
from tfk8s_doctor.inventory.contents import RootContents
from tfk8s_doctor.inventory.inventory import Inventory

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*/config/main.tf"))
CLUSTER = 'provider "kubernetes" {\n  host = "https://prod.example.com"\n}\n'
PROVIDES = 'output "name" {\n  value = "shop"\n}\n'
READS = """
data "terraform_remote_state" "own" {
  backend = "local"
  config  = { path = "../own/terraform.tfstate" }
}
"""
CLASS = manifest(
    "class", "StorageClass", "storage.k8s.io/v1", '"fast"', None, 'provisioner = "example.com/a"'
)
ROLE = manifest("role", "ClusterRole", "rbac.authorization.k8s.io/v1", '"reader"', None)
ISSUER = manifest(
    "issuer", "ClusterIssuer", "cert-manager.io/v1", '"public"', None, "spec = { selfSigned = {} }"
)


def settings(space):
    return f"""
resource "kubernetes_config_map_v1" "settings" {{
  metadata {{
    name      = "settings"
    namespace = {space}
  }}
}}
"""


def lookup(space):
    return settings(space).replace("resource", "data")


def pod(space):
    containers = (
        '[{ name = "a", image = "a", envFrom = [{ configMapRef = { name = "settings" } }] }]'
    )
    wait = 'wait {\n fields = { "status.phase" = "Running" }\n}'
    body = f"spec = {{ containers = {containers} }}"
    return manifest("pod", "Pod", namespace=space, rest=body, meta=wait)


def claim(space):
    spec = 'accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } }'
    wait = 'wait {\n fields = { "status.phase" = "Bound" }\n}'
    body = f'spec = {{ storageClassName = "fast", {spec} }}'
    return manifest("claim", "PersistentVolumeClaim", namespace=space, rest=body, meta=wait)


def certificate(space):
    spec = 'spec = { secretName = "tls", issuerRef = { name = "public", kind = "ClusterIssuer" } }'
    return manifest("tls", "Certificate", "cert-manager.io/v1", namespace=space, rest=spec)


def repository_of(folder, roots, files=None):
    repository = Repository(folder)
    repository.commit({f"{n}/main.tf": CLUSTER + text for n, text in roots.items()} | (files or {}))
    return repository


def hook(folder):
    result = run(folder, "hook", "own/main.tf", "--format", "json", "--no-cache")
    return json.loads(result.stdout)


@pytest.fixture
def examined(monkeypatch):
    names, examine = set(), Run.examine

    def noting(self, folder):
        names.add(folder.directory.name)
        return examine(self, folder)

    monkeypatch.setattr(Run, "examine", noting)
    return names


@pytest.mark.parametrize(
    ("own", "other", "matters"),
    [
        (settings('"shop"'), settings('"bank"'), False),
        (certificate('"shop"'), certificate('"bank"'), False),
        (ROLE, ROLE.replace("reader", "writer"), False),
        (pod('"shop"'), pod('"bank"'), False),
        (settings('"shop"'), settings('"shop"'), True),
        (settings('"default"'), settings("null"), True),
        (settings('"shop"'), namespace(), True),
        (namespace(), lookup('"shop"'), True),
        (ROLE, ROLE, True),
        (widget(namespace='"shop"'), crd(), True),
        (crd(), widget(namespace='"bank"'), True),
        (claim('"shop"'), CLASS, True),
        (CLASS, claim('"bank"'), True),
        (certificate('"shop"'), ISSUER, True),
        (PROVIDES, READS, True),
    ],
)
def test_another_root_is_checked_only_if_they_meet(own, other, matters, tmp_path, examined):
    repository_of(tmp_path, {"own": "", "other": other}).write({"own/main.tf": CLUSTER + own})
    hook(tmp_path)
    assert examined == {"own", *["other"] * matters}


BY_FILE = namespace(name='trimspace(file("${path.module}/../name.txt"))')
BY_VARIABLE = 'variable "name" {}\n' + namespace(name="var.name")
BY_MODULE = 'module "space" {\n  source = "../space"\n}\n'
BY_LISTING = namespace(name="each.key", meta='for_each = fileset("${path.module}/../names", "*")')
STATE = json.dumps({"version": 4, "resources": [namespace_entry()]})


@pytest.mark.parametrize(
    ("other", "before", "after"),
    [
        (namespace(), {}, {"other/main.tf": CLUSTER}),
        ("", {"other/space.tf": namespace()}, {"other/space.tf": None}),
        (BY_FILE, {"name.txt": "shop"}, {"name.txt": "bank"}),
        (BY_LISTING, {"names/shop": "", "names/bank": ""}, {"names/shop": None}),
        (BY_MODULE, {"space/main.tf": namespace()}, {"space/main.tf": ""}),
        (
            BY_VARIABLE,
            {"other/envs/prod.tfvars": 'name = "shop"'},
            {"other/envs/prod.tfvars": 'name = "bank"'},
        ),
        (
            BY_VARIABLE.replace("{}", '{\n  default = "shop"\n}', 1),
            {},
            {"other/a_override.tf": namespace(name='"bank"')},
        ),
        ("", {"other/terraform.tfstate": STATE}, {}),
    ],
)
def test_what_a_root_had_counts_though_the_hook_is_not_told_of_its_change(
    other, before, after, tmp_path, examined, monkeypatch
):
    repository = repository_of(tmp_path, {"own": "", "other": other}, before)
    repository.write({name: text for name, text in after.items() if text is not None})
    for name in (name for name, text in after.items() if text is None):
        (tmp_path / name).unlink()
    repository.write({"own/main.tf": CLUSTER + namespace()})
    report = hook(tmp_path)
    assert examined == {"own", "other"}
    monkeypatch.setattr(neighbours, "_reached", lambda roots, *_: (set(roots), set(roots)))
    assert report == hook(tmp_path)


def test_a_namespace_that_moves_here_is_seen_to_be_destroyed_there(tmp_path):
    repository = repository_of(tmp_path, {"own": "", "other": namespace()})
    repository.write({"own/main.tf": CLUSTER + namespace(), "other/main.tf": CLUSTER})
    assert [one["rule"] for one in hook(tmp_path)["findings"]] == ["rename-destroys-object"]


def test_a_change_to_a_file_that_a_root_does_not_read_leaves_it_out(tmp_path, examined):
    files = {"name.txt": "bank", "notes.txt": "a"}
    repository = repository_of(tmp_path, {"own": "", "other": BY_FILE}, files)
    repository.write({"own/main.tf": CLUSTER + namespace(), "notes.txt": "b"})
    hook(tmp_path)
    assert examined == {"own"}


def some_blocks(chance):
    def space():
        return f'"{chance.choice(["shop", "bank", "post", "mall"])}"'

    blocks = [namespace(name=space()), crd(), widget(namespace=space()), CLASS, ROLE, ISSUER]
    blocks += [make(space()) for make in (settings, lookup, pod, claim, certificate)]
    return "".join(chance.sample(blocks, chance.randint(1, 3)))


@pytest.mark.parametrize("seed", range(30))
def test_the_report_is_that_of_checking_all_roots(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    repository = repository_of(tmp_path, {n: some_blocks(chance) for n in ("own", *"abcd")})
    changed = ["own", *chance.sample("abcd", seed % 2)]
    repository.write({f"{name}/main.tf": CLUSTER + some_blocks(chance) for name in changed})
    report = hook(tmp_path)
    monkeypatch.setattr(neighbours, "_reached", lambda roots, *_: (set(roots), set(roots)))
    assert report == hook(tmp_path)


@pytest.mark.parametrize("root", CASES, ids=lambda path: path.parents[1].name)
def test_a_footprint_has_all_that_the_rules_look_for(root):
    with chdir(root.parent), Run(Options(no_cache=True)) as started:
        check = started.examine(folder := started.only_folder("."))
        inventory, asked = check.inventory, []
        find = inventory.index.find
        inventory.index.find = lambda *given: asked.append(given[1:]) or find(*given)
        assert check.findings is not None
        applied = started.known.applied(folder)
        whole = footprint_of(Inventory(RootContents(applied, check.clusters.offline)), folder)
        quick = applied_footprint(applied, folder)
    asks = footprint_of(inventory, folder).asks
    for config, namespaced in asked:
        if config.gvk and config.gvk.kind in asks:
            continue
        is_named = config.identity(namespaced) is not None
        assert not is_named or known(places(config, namespaced, folder)) <= asks
    assert (known(quick.holds), known(quick.asks)) == (known(whole.holds), known(whole.asks))


def known(found):
    """An unknown name is equal to no other."""
    return {one for one in found if not isinstance(one, tuple) or hasattr(one[-1], "text")}
