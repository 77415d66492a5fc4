from dataclasses import replace
from pathlib import Path

import pytest

from tfk8s_doctor.kube.views import connection as settings
from tfk8s_doctor.kube.views.connection import (
    Connection,
    ExecPlugin,
    Override,
    Unconfigured,
    resolve_connection,
)
from tfk8s_doctor.lang.values import Map, Opaque, Origin, Seq, String, Unknown, from_python

BASE = Path("/repo/root")
OPAQUE = Opaque("x", (Origin("data", "data.aws_eks_cluster.this", "is read at plan"),))
UNKNOWN = Unknown((Origin("resource", "aws_eks_cluster.this", "is known only after apply"),))
EXEC = {"api_version": "v1", "command": "login", "args": ["--key", "hunter2"], "env": {"A": 1}}


def value(data):
    if isinstance(data, dict):
        return Map({key: value(item) for key, item in data.items()})
    if isinstance(data, list):
        return Seq(tuple(map(value, data)))
    return data if isinstance(data, Opaque | Unknown | String) else from_python(data)


def resolve(block, provider="kubernetes", env=None, **options):
    environment = {"HOME": "/no/home", **(env or {})}
    return resolve_connection(provider, value(block), base=BASE, environment=environment, **options)


def files(*arguments, **options):
    return [str(path) for path in resolve(*arguments, **options).kubeconfigs]


@pytest.mark.parametrize("provider", ["kubernetes", "helm"])
def test_kubectls_own_settings_are_not_a_fallback(provider):
    assert resolve({}, provider, {"KUBECONFIG": "/k", "KUBE_CTX": "prod"}) == Unconfigured()


def test_paths_start_at_home_or_at_the_root():
    block = {"config_paths": ["~/.kube/config", "local", "/etc/k"]}
    assert files(block) == ["/no/home/.kube/config", "/repo/root/local", "/etc/k"]


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ({}, "/block"),
        ({"version": "3.0.1"}, "/block"),
        ({"version": "2.38.0"}, "/variable"),
        ({"version": "2.38.0", "manifests": False}, "/block"),
    ],
)
def test_variables_beat_the_block_only_for_manifests_before_3(options, winner):
    env = {"KUBE_CONFIG_PATH": "/variable"}
    assert files({"config_path": "/block"}, env=env, **options) == [winner]


def test_variables_fill_what_the_block_leaves_unset():
    env = {"KUBE_HOST": "https://a.test", "KUBE_TOKEN": "t", "KUBE_INSECURE": "1"}
    assert resolve({"host": None}, env=env) == Connection(
        host="https://a.test", token="t", insecure=True
    )


def test_helm_2_prefers_its_block_and_helm_3_the_list_variable():
    block, env = {"config_path": "/a", "config_paths": ["/b"]}, {"KUBE_CONFIG_PATHS": "/c"}
    assert files({"kubernetes": [block]}, "helm", env) == ["/a"]
    assert files({"kubernetes": block}, "helm", env) == ["/c"]
    assert files({"kubernetes": block}, "helm") == ["/a", "/b"]


@pytest.mark.parametrize(
    ("written", "driver"), [(None, "secret"), ("ConfigMaps", "configmap"), (OPAQUE, "")]
)
def test_helm_driver(written, driver):
    block = {"helm_driver": written, "kubernetes": {"host": "a.test"}}
    assert resolve(block, "helm").helm_driver == driver


def test_equal_settings_are_one_connection_whatever_the_provider():
    block = {"config_path": "/k", "config_context": "prod"}
    found = {resolve(block), resolve(block, "kubectl"), resolve({"kubernetes": block}, "helm")}
    assert len(found) == 1


def test_the_kubectl_provider_looks_where_kubectl_does(tmp_path):
    home = {"HOME": str(tmp_path)}
    assert resolve({}, "kubectl", home) == Unconfigured()
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").touch()
    assert files({}, "kubectl", home) == [str(tmp_path / ".kube/config")]
    assert files({}, "kubectl", {"KUBECONFIG": "/a", "KUBE_CONFIG_PATH": "/b"}) == ["/a"]
    assert files({"host": "a.test", "load_config_file": False}, "kubectl", home) == []
    assert files({"host": "a.test", "exec": [EXEC]}, "kubectl", home) == []


def test_exec_as_a_block_or_an_attribute():
    plugin = ExecPlugin("v1", "login", ("--key", "hunter2"), (("A", "1"),), BASE)
    assert resolve({"host": "a.test", "exec": [EXEC]}).plugin == plugin
    assert resolve({"kubernetes": {"host": "a.test", "exec": EXEC}}, "helm").plugin == plugin


def test_opaque_settings_are_named():
    block = {"host": OPAQUE, "token": OPAQUE, "exec": [EXEC | {"args": [OPAQUE]}]}
    assert resolve(block).reason == (
        "its host, token and exec are not in the files;"
        " name the cluster with --kubeconfig or --context"
    )
    assert "its kubernetes is" in resolve({"kubernetes": OPAQUE}, "helm").reason


def test_settings_that_do_not_matter_may_be_opaque():
    block = {"host": "a.test", "ignore_labels": OPAQUE, "config_context": OPAQUE}
    assert resolve(block) == Connection(host="a.test")


def test_a_cluster_that_is_yet_to_be_made_is_not_overridden():
    assert resolve({"host": UNKNOWN}, override=Override(context="prod")).unknown


def test_an_override_drops_the_blocks_host_and_credentials():
    block = {"host": "a.test", "token": OPAQUE, "exec": [EXEC], "proxy_url": "http://p.test"}
    assert resolve(block, override=Override("/mine", "prod")) == Connection(
        (Path("/mine"),), context="prod", overridden=True
    )


def test_half_an_override_is_completed():
    context = Override(context="prod")
    assert files({"config_path": "/block"}, override=context) == ["/block"]
    assert files({"host": OPAQUE}, env={"KUBECONFIG": "/a:/b"}, override=context) == ["/a", "/b"]
    assert files({}, "kubectl", {"KUBECONFIG": "/a:/b"}, override=context) == ["/a", "/b"]
    assert files({"config_path": OPAQUE}, override=context) == ["/no/home/.kube/config"]
    block = {"config_path": OPAQUE, "config_context": "stage"}
    assert resolve(block, override=Override("/mine")).context == "stage"
    assert resolve({}, override=Override()) == Unconfigured()


def test_who_chose_the_kubeconfig_is_kept():
    block = {"config_path": "local"}
    assert resolve(block).kubeconfigs_from_block
    assert resolve(block, override=Override(context="prod")).kubeconfigs_from_block
    assert not resolve(block, override=Override("local")).kubeconfigs_from_block


def test_a_pod_uses_its_own_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path)
    env = {"KUBERNETES_SERVICE_HOST": "::1", "KUBERNETES_SERVICE_PORT": "443"}
    assert resolve({}, env=env) == Unconfigured()
    (tmp_path / "token").touch()
    assert resolve({}, env=env) == Connection(host="https://[::1]:443", service_account=tmp_path)


def test_no_secret_in_the_repr():
    names = ("host", "token", "password", "client_key", "proxy_url")
    connection = resolve(dict.fromkeys(names, "hunter2") | {"exec": [EXEC]})
    assert connection.token == "hunter2" and "hunter2" not in repr(connection)


def test_a_sensitive_host_is_marked():
    connection = resolve({"host": String("a.test", sensitive=True)})
    assert connection == replace(resolve({"host": "a.test"}), sensitive=True)
