"""Which chart a release names, and what it installs at a version with some values."""

import subprocess
import sys

import pytest

from tfk8s_doctor.kube.catalog import Catalog
from tfk8s_doctor.kube.catalog.versions import LATEST, newest_allowed
from tfk8s_doctor.lang.values import TRUE, Map, Opaque, Unknown, from_python
from tfk8s_doctor.model.errors import InputError

JETSTACK = "https://charts.jetstack.io"
OPAQUE = Opaque("var.values", ())


def kinds(chart, version=None, values=None, repository=None, own=(), **options):
    """Each installed kind, by name. None for a chart that is not known."""
    if values is None or isinstance(values, dict):
        values = from_python(values or {})
    found = Catalog(own).chart(chart, repository, version, values, **options)
    return None if found is None else {item.custom_kind.kind: item for item in found}


@pytest.mark.parametrize(
    ("version", "values", "installed"),
    [
        (None, {}, False),
        (None, {"installCRDs": True}, True),
        (None, {"installCRDs": "true"}, True),
        (None, {"installCRDs": "false"}, False),
        (None, {"installCRDs": None}, False),
        (None, {"crds": {"enabled": True}}, True),
        ("v1.15.0", {"crds": {"enabled": True}}, True),
        ("v1.14.7", {"crds": {"enabled": True}}, False),
        ("~> 1.14", {"crds": {"enabled": True}}, False),
        ("^1.14", {"crds": {"enabled": True}}, True),
        ("v1.14.7", {"installCRDs": True}, True),
    ],
)
def test_cert_manager_switches_by_version(version, values, installed):
    found = kinds("cert-manager", version, values, JETSTACK)
    assert ("Issuer" in found) == installed
    assert all(item.certain and not item.delayed for item in found.values())


@pytest.mark.parametrize(
    ("chart", "group", "kind", "namespaced"),
    [
        ("external-secrets", "external-secrets.io", "ClusterSecretStore", False),
        ("kube-prometheus-stack", "monitoring.coreos.com", "ServiceMonitor", True),
        ("argo-cd", "argoproj.io", "Application", True),
        ("karpenter", "karpenter.sh", "NodePool", False),
        ("istio/base", "networking.istio.io", "VirtualService", True),
        ("traefik", "traefik.io", "Middleware", True),
        ("metallb", "metallb.io", "IPAddressPool", True),
    ],
)
def test_what_a_chart_installs_by_default(chart, group, kind, namespaced):
    found = kinds(chart)[kind]
    described = found.custom_kind
    assert (described.group, described.namespaced, described.structured) == (
        group,
        namespaced,
        True,
    )
    assert found.certain


def test_kinds_come_and_go():
    assert "NodePool" not in kinds("karpenter", "v0.31.0")
    assert "Provisioner" in kinds("karpenter", "v0.31.0")
    assert "Provisioner" not in kinds("karpenter", "1.0.0")


def test_one_kind_can_be_switched_off():
    found = kinds("external-secrets", values={"crds": {"createClusterSecretStore": False}})
    assert "ExternalSecret" in found
    assert "ClusterSecretStore" not in found


def test_skip_crds_skips_only_the_crds_folder():
    assert kinds("istio/base", "1.23.0", skip_crds=True) == {}
    assert "Gateway" in kinds("istio/base", "1.24.0", skip_crds=True)


def test_a_chart_without_crds_differs_from_an_unknown_one():
    assert kinds("ingress-nginx") == {}
    assert kinds("our-own-app") is None


def test_crds_that_an_operator_registers_are_delayed():
    assert kinds("cilium")["CiliumNetworkPolicy"].delayed


@pytest.mark.parametrize(
    "values",
    [
        OPAQUE,
        Map({"installCRDs": OPAQUE}),
        Map({"crds": OPAQUE}),
        Map({"installCRDs": Unknown(())}),
    ],
)
def test_an_unreadable_switch_is_uncertain_and_named(values):
    issuer = kinds("cert-manager", values=values)["Issuer"]
    assert not issuer.certain
    assert "depending on" in issuer.how


def test_opaque_values_matter_only_at_a_switch():
    partly = Opaque("merged", (), member={"installCRDs": TRUE}.get)
    assert kinds("cert-manager", values=partly)["Issuer"].certain
    assert kinds("karpenter", values=OPAQUE)["NodePool"].certain
    assert kinds("cert-manager", values=Map({"image": OPAQUE})) == {}


def test_a_null_that_drops_a_true_default_is_uncertain():
    found = kinds("kube-prometheus-stack", values={"crds": {"enabled": None}})
    assert not found["ServiceMonitor"].certain


def test_an_opaque_version_is_certain_only_if_every_version_agrees():
    assert kinds("cert-manager", values={"installCRDs": True}, version_opaque=True)[
        "Issuer"
    ].certain
    newer = kinds("cert-manager", values={"crds": {"enabled": True}}, version_opaque=True)
    assert not newer["Issuer"].certain
    assert kinds("cert-manager", version_opaque=True) == {}


@pytest.mark.parametrize("version", ["0.1.1", "no such version"])
def test_a_version_that_was_not_read_is_uncertain(version):
    assert not kinds("karpenter", version)["Provisioner"].certain


@pytest.mark.parametrize(
    ("chart", "repository"),
    [
        ("karpenter", "oci://public.ecr.aws/karpenter/"),
        ("karpenter/karpenter", "oci://public.ecr.aws"),
        ("oci://public.ecr.aws/karpenter/karpenter", None),
        ("oci://mirror.example.com:5000/karpenter:1.0.0@sha256:abc", None),
        ("https://mirror.example.com/karpenter-v1.0.0-rc.1.tgz?token=a/b", None),
        ("karpenter", "https://mirror.example.com/helm"),
        ("aws/karpenter", None),
    ],
)
def test_ways_to_name_a_chart(chart, repository):
    assert kinds(chart, repository=repository)["NodePool"].certain


def test_an_address_carries_its_version():
    assert "NodePool" not in kinds("https://example.com/karpenter-v0.31.0.tgz", version_opaque=True)


@pytest.mark.parametrize(
    ("chart", "repository"),
    [
        ("./charts/karpenter", None),
        ("karpenter", "../charts"),
        ("karpenter", "file://../karpenter"),
        ("base", None),
        ("base", "https://charts.example.com"),
        ("argo-cd", "https://charts.bitnami.com/bitnami"),
        ("", None),
    ],
)
def test_a_namesake_is_not_matched(chart, repository):
    assert kinds(chart, repository=repository) is None


def test_the_publisher_tells_namesakes_apart():
    assert "Gateway" in kinds("base", repository="https://mirror.example.com/istio")
    assert "DNSEndpoint" in kinds("external-dns")
    assert kinds("bitnami/external-dns") == {}


@pytest.mark.parametrize(
    ("constraint", "allowed", "too_new"),
    [
        ("v1.2.3", (1, 2, 3), (1, 2, 4)),
        ("1.2.3-rc.1+build", (1, 2, 3), (1, 2, 4)),
        ("1.2", (1, 2, 99), (1, 3, 0)),
        ("1.x", (1, 99, 0), (2, 0, 0)),
        ("~1.2.3", (1, 2, 99), (1, 3, 0)),
        ("^0.2.3", (0, 2, 99), (0, 3, 0)),
        (">= 1.0, < 2.0.0", (1, 99, 0), (2, 0, 0)),
        ("<1.2.3", (1, 2, 2), (1, 2, 3)),
        ("1.0 - 1.4.5", (1, 4, 5), (1, 4, 6)),
        ("1.2.x || 3.1.0", (3, 1, 0), (3, 1, 1)),
    ],
)
def test_a_constraint_picks_its_ceiling(constraint, allowed, too_new):
    assert allowed <= newest_allowed(constraint) < too_new


def test_open_and_unreadable_constraints():
    assert {newest_allowed(text) for text in ("", "*", ">= 1.2", ">0.0.0-0")} == {LATEST}
    assert {newest_allowed(text) for text in ("latest", "1..2", "9" * 5000)} == {None}


WIDGETS = {
    "name": "widgets",
    "aliases": ["acme-widgets"],
    "crds": [
        {
            "group": "acme.example.com",
            "namespaced": ["Widget"],
            "when": [{"value": "crds.mode", "matches": ["all", "core*"], "default": "all"}],
        }
    ],
}


def test_own_entries():
    assert kinds("acme/acme-widgets", own=[WIDGETS])["Widget"].certain
    assert kinds("widgets", values={"crds": {"mode": "none"}}, own=[WIDGETS]) == {}
    assert Catalog([WIDGETS]).charts_for("acme.example.com", "Widget") == ["widgets"]


def test_own_entries_win_except_in_a_repository_that_they_do_not_list():
    assert kinds("argo-cd", own=[{"name": "argo-cd"}]) == {}
    fork = [{"name": "argo-cd", "repositories": ["https://charts.example.com"]}]
    assert kinds("argo-cd", repository="https://charts.example.com", own=fork) == {}
    assert kinds("argo-cd", repository="https://argoproj.github.io/argo-helm", own=fork)


def with_crds(**keys):
    return {"name": "a", "crds": [{"group": "a.io", **keys}]}


def nested(depth):
    return {"not": [nested(depth - 1)]} if depth else {"value": "a"}


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("widgets", "chart entry 1: expected a table"),
        ({}, '"name" is required'),
        ({"name": "a", "repository": "b"}, 'Did you mean "repositories"?'),
        ({"name": "a", "crds": {"group": "a.io"}}, '"crds" must be a list'),
        (
            with_crds(kind=["A"]),
            'chart entry "a", crds 1: unknown key "kind". Did you mean "kinds"',
        ),
        (with_crds(kinds=[1]), "a list of strings"),
        (with_crds(group="a.io/v1"), "not an API group"),
        (with_crds(place="template"), 'Did you mean "templates"?'),
        (with_crds(since=">=1"), "must be a version"),
        (with_crds(structured="yes"), "true or false"),
        (with_crds(when=[{"value": "a", "default": []}]), '"default" must be'),
        (with_crds(when=[{"value": "a", "any": []}]), "the only key"),
        (with_crds(when=[nested(40)]), "nested more than"),
    ],
)
def test_a_bad_entry_says_what_is_wrong(entry, complaint):
    with pytest.raises(InputError) as caught:
        Catalog([entry])
    assert complaint in caught.value.message


def test_advice_names_a_kinds_own_chart_first():
    catalog = Catalog()
    assert catalog.charts_for("argoproj.io", "Rollout") == ["argo-rollouts"]
    assert catalog.charts_for("cert-manager.io", "Issuer")[0] == "cert-manager"
    assert catalog.charts_for("monitoring.coreos.com")[0] == "kube-prometheus-stack"
    assert catalog.charts_for("example.com") == []


def test_known_kinds():
    catalog = Catalog()
    assert catalog.known_kind("cert-manager.io", "ClusterIssuer").namespaced is False
    assert catalog.known_kind("cloud.google.com", "BackendConfig").namespaced
    assert catalog.known_kind("install.istio.io", "IstioOperator").structured is False
    assert catalog.known_kind("cert-manager.io", "Isuer") is None


def test_a_release_opens_one_file_and_no_release_opens_none():
    script = """
import sys
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
from tfk8s_doctor.kube.catalog import Catalog
from tfk8s_doctor.lang.values import NULL
catalog = Catalog()
assert "aws_eks_addon" in catalog.installing_resource_types
print(sum(name.endswith(".toml") for name in opened))
catalog.chart("karpenter", None, None, NULL)
print(sum(name.endswith(".toml") for name in opened))
"""
    run = subprocess.run(
        [sys.executable, "-Bc", script], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["0", "1"]
