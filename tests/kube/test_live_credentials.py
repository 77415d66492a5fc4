import json
import os
import sys
from dataclasses import replace

import pytest

from tests.kube.stand_in import serving
from tfk8s_doctor.kube.live import ClusterUnreachable, LiveCluster, NotContacted, plugins
from tfk8s_doctor.kube.live.kubeconfig import find_endpoint
from tfk8s_doctor.kube.views.cluster import Questions
from tfk8s_doctor.kube.views.connection import Connection, ExecPlugin

LOGIN = "open('ran', 'w'); print('{\"status\": {\"token\": \"fresh\"}}')"


def kubeconfig(path, name="prod", user=None, cluster=None):
    document = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [
            {"name": name, "cluster": {"server": f"https://{name}.test", **(cluster or {})}}
        ],
        "users": [{"name": name, "user": user or {"token": f"{name}-token"}}],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document, indent="\t"))
    return path


def with_plugin(folder, code=LOGIN, host="https://a.test"):
    return Connection(host=host, plugin=ExecPlugin("v1", sys.executable, ("-c", code), (), folder))


def test_the_first_file_wins_and_missing_ones_are_skipped(tmp_path):
    files = (tmp_path / "gone", kubeconfig(tmp_path / "a"), kubeconfig(tmp_path / "b", "stage"))
    assert find_endpoint(Connection(files)).name == 'context "prod" at https://prod.test'
    mixed = find_endpoint(Connection(files, context="stage", context_user="prod"))
    assert (mixed.url, mixed.authorization) == ("https://stage.test", "Bearer prod-token")


def test_the_block_is_laid_over_the_kubeconfig(tmp_path):
    cluster = {"certificate-authority": "ca", "proxy-url": "http://file.test"}
    (tmp_path / "ca").write_text("PEM")
    files = (kubeconfig(tmp_path / "k", cluster=cluster),)
    found = find_endpoint(Connection(files, host="b.test", token="t", proxy_url="http://p.test"))
    assert (found.url, found.authorization) == ("https://b.test", "Bearer t")
    assert (found.authority, found.proxy_url) == ("PEM", "http://file.test")


@pytest.mark.parametrize(
    ("user", "authorization"),
    [
        ({"tokenFile": "token"}, "Bearer filed"),
        ({"token": "stale", "tokenFile": "token"}, "Bearer filed"),
        ({"token": "at-hand", "tokenFile": "gone"}, "Bearer at-hand"),
        ({"username": "me", "password": "word"}, "Basic bWU6d29yZA=="),
        ({"auth-provider": {"name": "oidc", "config": {"id-token": "jwt"}}}, "Bearer jwt"),
        ({"token": "at-hand", "exec": {"command": "login"}}, "Bearer at-hand"),
    ],
)
def test_ways_to_log_in(tmp_path, user, authorization):
    (tmp_path / "token").write_text("filed\n")
    found = find_endpoint(Connection((kubeconfig(tmp_path / "k", user=user),)))
    assert (found.authorization, found.plugin) == (authorization, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read the kubeconfig"),
        (b"", "selects no cluster"),
        (b"\xff", "not UTF-8"),
        (b"a: b\ntoken: hunter2: [", r"not valid YAML \(line 2\)"),
        (b"- hunter2", "is not a kubeconfig"),
        (b"current-context: gone\ncontexts: [1, {name: [2]}]", 'no context "gone"'),
        (b"current-context: a\ncontexts: [{name: a, context: {cluster: b}}]", 'no cluster "b"'),
    ],
)
def test_broken_kubeconfigs(tmp_path, content, message):
    if content is not None:
        (tmp_path / "k").write_bytes(content)
    with pytest.raises(ClusterUnreachable, match=message) as raised:
        LiveCluster(Connection((tmp_path / "k",)), allow_exec=False)
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "ftp://127.0.0.1"}, "not an HTTP or HTTPS address"),
        ({"host": "https://127.0.0.1:hunter2"}, "not an HTTP or HTTPS address"),
        ({"token": "hunter2\nX: y"}, "characters that HTTP cannot carry"),
        ({"authority": "hunter2"}, "certificate authority .* not valid PEM"),
        ({"client_certificate": "hunter2"}, "certificate or key .* not valid PEM"),
        ({"proxy_url": "ftp://me:hunter2@127.0.0.1"}, "the proxy"),
    ],
)
def test_broken_settings(settings, message):
    with serving() as server, pytest.raises(ClusterUnreachable, match=message) as raised:
        connection = Connection(**{"host": server.url.replace("http", "https"), **settings})
        LiveCluster(connection, allow_exec=False).prefetch(Questions())
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize("name", ["pipe", "nul\0"])
def test_a_configuration_must_name_a_real_file(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ClusterUnreachable, match="the kubeconfig"):
        find_endpoint(Connection((tmp_path / name,), kubeconfigs_from_block=True))


def test_the_name_holds_no_secret():
    connection = Connection(host="https://me:hunter2@a.test/?key=hunter2")
    assert find_endpoint(connection).name == "https://a.test"
    assert "a.test" not in find_endpoint(replace(connection, sensitive=True)).name


def test_an_exec_block_runs_only_when_allowed(tmp_path):
    with serving() as server:
        connection = with_plugin(tmp_path, host=server.url)
        with pytest.raises(NotContacted, match="--allow-exec"):
            LiveCluster(connection, allow_exec=False)
        assert not (tmp_path / "ran").exists() and not server.requests
        LiveCluster(connection, allow_exec=True).prefetch(Questions())
    assert (tmp_path / "ran").exists()


def test_only_the_users_own_kubeconfig_may_run_a_plugin(tmp_path):
    user, tree = {"exec": {"command": "login"}}, tmp_path / "tree"
    own, inside = kubeconfig(tmp_path / "own", user=user), kubeconfig(tree / "k", user=user)
    (tree / "out").symlink_to(own)
    (tmp_path / "in").symlink_to(inside)

    def allowed(path, from_block=True):
        try:
            LiveCluster(Connection((path,), from_block), allow_exec=False, untrusted=[tree])
        except NotContacted:
            return False
        return True

    assert allowed(own) and allowed(tree / "../own")
    assert not allowed(inside, from_block=False)
    assert not any(map(allowed, [inside, tree / "../tree/k", tree / "out", tmp_path / "in"]))


def test_a_kubeconfigs_plugin_is_found_beside_it_and_runs_in_the_root(tmp_path):
    path = kubeconfig(tmp_path / "home/k", user={"exec": {"command": "./login"}})
    (tmp_path / "home/login").write_text(f"#!{sys.executable}\n{LOGIN}")
    (tmp_path / "home/login").chmod(0o700)
    plugins.log_in(find_endpoint(Connection((path,), folder=tmp_path)))
    assert (tmp_path / "ran").exists()


def test_a_plugin_gives_the_token(tmp_path):
    assert plugins.log_in(find_endpoint(with_plugin(tmp_path))).authorization == "Bearer fresh"


@pytest.mark.parametrize(
    ("code", "message"),
    [("raise SystemExit('hunter2')", "exited 1"), ("print('hunter2')", "printed no credentials")],
)
def test_a_failed_plugin_is_reported_without_its_output(tmp_path, capfd, code, message):
    with pytest.raises(ClusterUnreachable, match=message) as raised:
        plugins.log_in(find_endpoint(with_plugin(tmp_path, code)))
    assert "hunter2" not in raised.value.message + "".join(capfd.readouterr())


def test_a_plugin_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "PLUGIN_SECONDS", 0.05)
    with pytest.raises(ClusterUnreachable, match="did not finish"):
        plugins.log_in(find_endpoint(with_plugin(tmp_path, "import time; time.sleep(600)")))
