"""`--fetch` for modules, from repositories and servers on this machine."""

import io
import json
import tarfile
import threading
import zipfile

import pytest

from tests.charts import packed
from tests.repositories import Repository
from tests.serving import serving
from tests.support import PROVIDER, found, report, run, write
from tfk8s_doctor.config.fetching import fetcher, package_files
from tfk8s_doctor.config.fetching.logins import Logins
from tfk8s_doctor.config.fetching.sources import parse_source
from tfk8s_doctor.system.download import DownloadError

SOUND = 'resource "kubernetes_namespace_v1" "this" {\n  metadata { name = "shop" }\n}\n'
BROKEN = SOUND.replace("shop", "Not_A_Name")
INVALID = [("error", "object-invalid", "module.m.kubernetes_namespace_v1.this")]
HOST = "registry.example.test"
MODULE = "/v1/team/shop/k8s"


def call(source, rest="", name="m"):
    return f'module "{name}" {{\n  source = "{source}"\n  {rest}\n}}\n'


@pytest.fixture
def env(tmp_path):
    return {"TFK8S_DOCTOR_CACHE_DIR": str(tmp_path / "cache"), "HOME": str(tmp_path / "home")}


@pytest.fixture
def remote(tmp_path):
    return Repository(tmp_path / "remote")


@pytest.fixture
def tree(tmp_path):
    return Repository(tmp_path / "tree")


@pytest.fixture
def check(tree, env):
    def checked(text, *options):
        tree.write({"main.tf": PROVIDER + text})
        return report(tree.path, "--fetch", *options, env=env)

    return checked


@pytest.fixture
def registry(tmp_path, env):
    """1.0.0 is sound, and the others are broken."""
    versions = ["1.0.0", "1.10.0", "1.9.0", "1.11.0-rc1", "2.0.0"]
    listing = {"modules": [{"versions": [{"version": one} for one in versions]}]}
    pages = {f"{MODULE}/versions": json.dumps(listing).encode()}
    for one in versions:
        pages[f"{MODULE}/{one}/download"] = (204, {"X-Terraform-Get": f"/{one}.tgz//*"})
        pages[f"/{one}.tgz"] = packed({"top/main.tf": SOUND if one == "1.0.0" else BROKEN})
    with serving(pages) as (url, asked):
        services = f'host "{HOST}" {{\n  services = {{ "modules.v1" = "{url}/v1/" }}\n}}\n'
        write(env["HOME"], {".terraformrc": services})
        yield pages, asked


def reasons(document):
    return " ".join(item["reason"] for item in document["unchecked"])


@pytest.mark.parametrize(
    ("written", "source", "folder"),
    [
        ("a/b/c//x", ("registry.terraform.io", "a/b/c", ""), "x"),
        ("Own.test:8443/a/b/c", ("own.test:8443", "a/b/c", ""), ""),
        ("tfr:///a/b/c//x?version=1.0.0", ("registry.terraform.io", "a/b/c", "1.0.0"), "x"),
        ("github.com/a/b//x?ref=v1", ("https://github.com/a/b.git", "v1"), "x"),
        ("github.com/a/b/x/y", ("https://github.com/a/b.git", "HEAD"), "x/y"),
        ("git@own.test:a/b.git//x?depth=1&ref=a/b", ("git@own.test:a/b.git", "a/b"), "x"),
        ("git::ssh://git@own.test:22/a.git", ("ssh://git@own.test:22/a.git", "HEAD"), ""),
        ("git::ssh://git@own.test:a/b.git", ("git@own.test:a/b.git", "HEAD"), ""),
        ("https://own.test/a//*?archive=zip&s=%2f", ("https://own.test/a?s=%2f",), "*"),
    ],
)
def test_sources(written, source, folder):
    parsed, inner = parse_source(written, None, "terraform")
    assert (tuple(parsed), inner.strip("/")) == (source, folder)


@pytest.mark.parametrize(
    "written",
    [
        "git::ext::program",
        "git::helper://own.test/a",
        "git::--upload-pack=program",
        "git::ssh://-oOption/a",
        "git::https://own.test/a?ref=--upload-pack=program",
        "git::https://own.test/a?ref=a:b",
        "git::/a/folder",
        "/a/folder",
        "file:///a.zip",
        "s3::https://own.test/a.zip",
    ],
)
def test_sources_that_are_refused(written):
    with pytest.raises(DownloadError):
        parse_source(written, None, "terraform")


@pytest.mark.parametrize("ref", ["v1.0.0", "main", "whole", "short", ""])
def test_a_module_from_git(ref, check, remote, tree, env):
    commit = remote.commit({"a/main.tf": call("../b", name="n"), "b/main.tf": BROKEN})
    remote.git("tag", "--annotate", "--message=one", "v1.0.0")
    ref = {"whole": commit, "short": commit[:8]}.get(ref, ref)
    document = check(call(f"git::{remote.url}//a?ref={ref}"))
    assert found(document) == [(*INVALID[0][:2], "module.m.module.n.kubernetes_namespace_v1.this")]
    assert tree.git("status", "--porcelain", "--ignored") == "?? main.tf"
    assert found(report(tree.path, env=env)) == []


def test_a_branch_is_asked_again_and_a_version_is_not(check, remote):
    remote.commit({"main.tf": SOUND})
    remote.git("tag", "v1.0.0")
    branch, tag = (call(f"git::{remote.url}?ref={ref}") for ref in ("main", "v1.0.0"))
    assert found(check(branch)) == found(check(tag)) == []
    remote.commit({"main.tf": BROKEN})
    assert found(check(branch)) == INVALID
    (remote.path / ".git").rename(remote.path / "away")
    assert check(tag)["unchecked"] == []
    offline = check(branch)
    assert found(offline) == INVALID
    assert "could not be fetched again" in reasons(offline)


def test_a_tag_that_is_no_version_may_move(check, remote, monkeypatch):
    for text, seconds, expected in ((SOUND, 0, []), (BROKEN, 60, INVALID), (SOUND, 60, INVALID)):
        monkeypatch.setattr(fetcher, "SECONDS_TO_TRUST_A_TAG", seconds)
        remote.commit({"main.tf": text})
        remote.git("tag", "--force", "v1")
        assert found(check(call(f"git::{remote.url}?ref=v1"))) == expected


def test_a_bump_shows_what_it_renames(check, remote, tree):
    for tag, text in (("v1", SOUND), ("v2", SOUND.replace("this", "renamed"))):
        remote.commit({"main.tf": text})
        remote.git("tag", tag)
    tree.commit({"main.tf": PROVIDER + call(f"git::{remote.url}?ref=v1")})
    document = check(call(f"git::{remote.url}?ref=v2"), "--since=HEAD")
    assert [one[:2] for one in found(document)] == [("error", "rename-destroys-object")]
    document = check(call(f"git::{remote.url}?ref=v3"), "--since=HEAD")
    assert (found(document), document["unchecked"][0]["changed"]) == ([], True)


def test_the_base_revision_sees_a_modules_files_at_the_same_path(check, remote, tree):
    text = """
        resource "kubernetes_manifest" "a" {
          manifest = {
            apiVersion = "own.test/v1", kind = "Own", metadata = { name = "a" }
            spec       = { path = path.module, text = file("${path.module}/a.txt") }
          }
        }"""
    remote.commit({"main.tf": text, "a.txt": "a"})
    tree.commit({"main.tf": PROVIDER + call(f"git::{remote.url}")})
    document = check(call(f"git::{remote.url}"), "--since=HEAD")
    assert (found(document), [one["changed"] for one in document["unchecked"]]) == ([], [False])


def test_a_terragrunt_unit(remote, tree, env):
    def unit(ref):
        return {"terragrunt.hcl": f'terraform {{\n source = "git::{remote.url}//a?ref={ref}"\n}}'}

    for tag, text in (("v1", SOUND), ("v2", SOUND.replace("this", "renamed"))):
        remote.commit({"a/main.tf": PROVIDER + text})
        remote.git("tag", tag)
    for old, new, rules in (
        ("v1", "v2", ["rename-destroys-object"]),
        ("v1", "gone", []),
        ("gone", "v2", []),
    ):
        tree.commit(unit(old))
        tree.write(unit(new))
        document = report(tree.path, "--fetch", "--since=HEAD", env=env)
        assert [rule for _, rule, _ in found(document)] == rules


@pytest.mark.parametrize(
    ("constraint", "version"),
    [("1.0.0", "1.0.0"), ("~> 1.0", "1.10.0"), ("1.11.0-rc1", "1.11.0-rc1"), ("", "2.0.0")],
)
def test_a_registry(constraint, version, check, registry, env):
    env["TF_TOKEN_registry_example_test"] = "t0ken"
    _, asked = registry
    document = check(call(f"{HOST}/team/shop/k8s", constraint and f'version = "{constraint}"'))
    assert (found(document), reasons(document)) == ([] if version == "1.0.0" else INVALID, "")
    assert asked == [
        (f"{MODULE}/versions", "Bearer t0ken"),
        (f"{MODULE}/{version}/download", "Bearer t0ken"),
        (f"/{version}.tgz", None),
    ]


def test_a_warm_cache_needs_no_registry(check, registry, env):
    env["TF_TOKEN_other_example_test"] = "t0ken"
    pages, asked = registry
    exact, loose = (call(f"{HOST}/team/shop/k8s", f'version = "{v}"') for v in ("2.0.0", ">= 2"))
    assert found(check(exact)) == found(check(loose)) == INVALID
    assert {token for _, token in asked} == {None}
    pages.clear()
    asked.clear()
    assert (found(check(exact)), asked) == (INVALID, [])
    document = check(loose)
    assert (found(document), "the copy of" in reasons(document)) == (INVALID, True)


def test_a_registry_that_names_another_host_gets_no_token_for_it(monkeypatch):
    from tfk8s_doctor.config.fetching import registries

    def get(url, token):
        asked.append((url.split("/")[2], token))
        return b'{"modules.v1": "https://other.test/v1/"}', {}

    asked = []
    monkeypatch.setattr(registries, "get", get)
    logins = Logins({"TF_TOKEN_own_test": "own", "TF_TOKEN_other_test": "other"})
    with pytest.raises(DownloadError, match="does not answer as a module registry"):
        registries.locate(parse_source("own.test/a/b/c", None, "tofu")[0], logins)
    assert asked == [("own.test", "own"), ("other.test", None)]


def test_where_tokens_come_from(tmp_path):
    stored = {"credentials": {"b.test": {"token": "json"}, "c-d.test": {"token": "json"}}}
    files = {".terraformrc": 'credentials "A.test" {\n  token = "rc"\n}\n'}
    write(tmp_path, files | {".terraform.d/credentials.tfrc.json": json.dumps(stored)})
    logins = Logins({"HOME": str(tmp_path), "TF_TOKEN_c__d_test": "variable"})
    assert logins.tokens == {"a.test": "rc", "b.test": "json", "c-d.test": "variable"}


def test_no_answer_is_no_finding_and_shows_no_token(tree, env):
    with serving({}) as (url, _):
        address = url.replace("//", "//me:hunter2hunter2@")
        text = call(f"git::{address}/a.git") + call(f"{url}/a.zip?key=hunter2hunter2", name="n")
        tree.write({"main.tf": text})
        result = run(tree.path, "check", "--fetch", "--strict", env=env)
    assert (result.exit_code, result.output.count("it was not fetched")) == (2, 2)
    assert "hunter2" not in result.output


def test_modules_are_fetched_side_by_side_and_once(check, monkeypatch):
    def get(url):
        asked.append(url)
        both.wait()
        return packed({"main.tf": ""}), {}

    asked, both = [], threading.Barrier(2, timeout=20)
    monkeypatch.setattr(fetcher, "get", get)
    calls = (call(f"http://127.0.0.1/{at % 2}.tgz", name=f"m{at}") for at in range(4))
    assert check("".join(calls))["unchecked"] == []
    assert len(asked) == 2


def test_a_module_reads_nothing_outside_its_package(check, remote, tmp_path):
    other = Repository(tmp_path / "other")
    other.commit({"main.tf": BROKEN})
    remote.commit({"main.tf": call("../../../other") + call(f"git::{other.url}", name="n")})
    document = check(call(f"git::{remote.url}") + call(f"git::{remote.url}//../..", name="o"))
    assert found(document) == []
    for words in ("outside the package", "may not name a repository", "leads outside"):
        assert words in reasons(document)


def test_a_link_must_stay_in_its_package(check, remote, tmp_path):
    write(tmp_path, {"outside.tf": BROKEN})
    for target, expected in (("a/b.txt", INVALID), (tmp_path / "outside.tf", [])):
        (remote.path / "main.tf").unlink(missing_ok=True)
        (remote.path / "main.tf").symlink_to(target)
        remote.commit({"a/b.txt": BROKEN})
        assert found(check(call(f"git::{remote.url}", name="m"), "--no-cache")) == expected


def test_git_never_opens_a_repository_that_the_tree_holds(check, remote, tree):
    remote.commit({"main.tf": BROKEN})
    remote.git("clone", "--bare", remote.url, tree.path / "held.git")
    for name in ("held.git", "held"):
        assert "no git repository outside" in reasons(check(call(f"git::{tree.url}/{name}")))


def test_an_archive_writes_nothing_outside_its_folder(tmp_path):
    through = io.BytesIO()
    with tarfile.open(fileobj=through, mode="w") as tar:
        link = tarfile.TarInfo("a")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        for member in (link, tarfile.TarInfo("a/escaped")):
            tar.addfile(member)
    (cache := tmp_path / "cache").mkdir()
    for archive in (packed({"../../escaped": ""}), through.getvalue(), b"<html>"):
        with pytest.raises(DownloadError):
            package_files.store(package_files.unpack(archive), cache, "a")
    assert list(tmp_path.rglob("*")) == [cache]


def test_a_zip_is_read_within_limits(monkeypatch):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("main.tf", "four")
    assert package_files.unpack(buffer.getvalue()) == [("main.tf", "file", b"four")]
    monkeypatch.setattr(package_files, "LARGEST_PACKAGE", 3)
    with pytest.raises(DownloadError, match="it has over"):
        package_files.unpack(buffer.getvalue())


def test_neither_the_settings_nor_fetch_charts_fetch_a_module(tree, env, registry):
    tree.write({"main.tf": call(f"{HOST}/team/shop/k8s")})
    run(tree.path, "check", "--fetch-charts", env=env | {"TFK8S_DOCTOR_HELM": "true"})
    tree.write({".tfk8s-doctor.toml": "fetch = true"})
    assert run(tree.path, "check", env=env).exit_code == 2
    assert registry[1] == []
