"""A wheel and a git URL, each installed far from the checkout."""

import json
import os
import shutil
import sys
import tarfile
import tomllib
import venv
import zipfile
from email import message_from_string
from pathlib import Path

import pytest
from packaging import tags

from hatch_build import dependencies
from tests.e2e.shipping import PROJECT, execute, path_with_tools, published
from tests.support import PROVIDER, write
from tfk8s_doctor import __version__

METADATA = f"tfk8s_doctor-{__version__}.dist-info/METADATA"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return published(tmp_path_factory.mktemp("release") / "tfk8s-doctor")


@pytest.fixture(scope="module")
def sdist(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    execute(release.path, sys.executable, "-m", "hatchling", "build", "-d", folder)
    [built] = folder.glob("*.tar.gz")
    return built


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    execute(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", sdist)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Shared, so that the dependencies are installed once."""
    venv.create(folder := tmp_path_factory.mktemp("installed"))
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, release, environment):
    source = (
        request.getfixturevalue("wheel")
        if request.param == "wheel"
        else f"git+{release.url}@v0.2.0"
    )
    pip = (sys.executable, "-m", "pip", "--python", environment / "bin/python")
    execute(environment, *pip, "install", "--no-compile", source)
    yield environment / "bin"
    execute(environment, *pip, "uninstall", "--yes", "tfk8s-doctor")


def test_the_wheel_holds_every_file_of_the_package_and_the_licence(wheel):
    files = (path for path in (PROJECT / "tfk8s_doctor").rglob("*") if path.is_file())
    names = {path.relative_to(PROJECT).as_posix() for path in files if path.suffix != ".pyc"}
    with zipfile.ZipFile(wheel) as archive:
        held = set(archive.namelist())
    assert {name for name in held if ".dist-info/" not in name} == names
    for notice in ("/LICENSE", "/THIRD-PARTY-NOTICES.md"):
        assert any(name.endswith(notice) for name in held)


def requirements_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        text = archive.read(METADATA).decode()
    return " ".join(
        one for one in message_from_string(text).get_all("Requires-Dist") if ";" not in one
    )


def test_the_machine_that_installs_the_sdist_chooses_the_dependencies(sdist, wheel, tmp_path):
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path, filter="data")
    [source] = tmp_path.iterdir()
    assert "Dynamic: Requires-Dist" in (source / "PKG-INFO").read_text()
    on_alpine = (
        "import hatchling.build, packaging.tags as tags\n"
        "tags.sys_tags = lambda: tags.cpython_tags((3, 12), ['cp312'], ['musllinux_1_2_x86_64'])\n"
        "hatchling.build.build_wheel('..')"
    )
    execute(source, sys.executable, "-c", on_alpine)
    [other] = tmp_path.glob("*-py3-none-any.whl")
    assert "click" in requirements_of(other) and "google-re2" not in requirements_of(other)
    with zipfile.ZipFile(other) as archive:
        assert b"Provides-Extra: cel" in archive.read(METADATA)
    # pip on Alpine passes over the wheel that needs it.
    assert "google-re2" in requirements_of(wheel)
    assert requirements_of(sdist.with_name(wheel.name)) == requirements_of(wheel)
    assert "manylinux" in wheel.name and not wheel.name.endswith("-any.whl")


def test_it_checks_a_certificate_with_no_network(programs, tmp_path):
    certificate = """
        resource "kubernetes_manifest" "tls" {
          manifest = {
            apiVersion = "cert-manager.io/v1"
            kind       = "Certificate"
            metadata   = { name = "tls", namespace = "default" }
            spec       = { secretName = "tls", issuerRef = { name = "a" }, dnsName = ["a.test"] }
          }
        }
    """
    write(tmp_path, {"infra/main.tf": certificate, "infra/provider.tf": PROVIDER})
    offline = ("unshare", "--net", "--map-root-user")
    words = (*offline, programs / "tfk8s-doctor", "check", "--format=json", "--fail-on=warning")
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    report = json.loads(execute(tmp_path, *words, env=env, status=1).stdout)
    [finding] = [one for one in report["findings"] if one["rule"] == "schema-mismatch"]
    assert "dnsNames" in json.dumps(finding)


def test_it_runs_a_check_with_its_data(programs, tmp_path):
    shutil.copytree(PROJECT / "fixtures/cert-manager-issuer", tmp_path / "infra")
    (tmp_path / "infra/typo.tf").write_text(
        'resource "kubernetes_manifest" "typo" {\n  manifest = { apiVersion = "v1", dta = {},\n'
        '    kind = "ConfigMap", metadata = { name = "a", namespace = "default" } }\n}\n'
    )
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    words = (programs / "tfk8s-doctor", "check", "--format=sarif")
    [run] = json.loads(execute(tmp_path, *words, env=env, status=1).stdout)["runs"]
    # One needs the catalog and the other the schemas; SARIF itself needs the rule pages.
    rules = {result["ruleId"] for result in run["results"]}
    assert rules >= {"crd-created-in-same-plan", "schema-mismatch"}
    where = execute(tmp_path, programs / "python", "-c", "import tfk8s_doctor as t; print(t)")
    assert str(programs.parent) in where.stdout


def test_each_entry_point_tells_its_version(programs, tmp_path):
    for words in ([programs / "tfk8s-doctor"], [programs / "python", "-m", "tfk8s_doctor"]):
        told = execute(tmp_path, *words, "--version").stdout
        assert told == f"tfk8s-doctor, version {__version__}\n"


def test_every_command_loads_with_only_the_declared_dependencies(programs, tmp_path):
    code = (
        "import importlib, pkgutil, tfk8s_doctor as top\n"
        "for module in pkgutil.walk_packages(top.__path__, 'tfk8s_doctor.'):\n"
        "    if not module.name.endswith('__main__'):\n"
        "        print(importlib.import_module(module.name).__name__)\n"
    )
    assert "tfk8s_doctor.cli.hook" in execute(tmp_path, programs / "python", "-c", code).stdout


@pytest.mark.parametrize(
    ("platforms", "has_cel"),
    [
        (["musllinux_1_2_x86_64", "musllinux_1_1_x86_64"], False),
        (list(tags.mac_platforms((14, 0), "arm64")), True),
        (["win_amd64"], True),
    ],
    ids=["alpine", "macos-14", "windows"],
)
def test_no_dependency_needs_a_compiler(platforms, has_cel, tmp_path):
    settings = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    wanted = dependencies(
        settings["tool"]["hatch"]["metadata"]["hooks"]["custom"],
        settings["project"]["optional-dependencies"]["cel"],
        tags.cpython_tags((3, 12), ["cp312"], platforms),
    )
    # The newest release that is allowed must have a wheel, since pip would take no other.
    newest = [requirement.replace("<=", "==") for requirement in wanted]
    system = ["--python-version=3.12", *(f"--platform={name}" for name in platforms)]
    pip = (sys.executable, "-m", "pip", "download", "--only-binary=:all:")
    execute(tmp_path, *pip, *system, *newest)
    assert any(tmp_path.glob("cel_python-*.whl")) == has_cel


def test_it_checks_all_else_without_the_cel_extra(tmp_path):
    code = (
        "import sys; sys.modules.update(re2=None, celpy=None)\n"
        "from tfk8s_doctor.cli.main import main; main()"
    )
    root = PROJECT / "tests/cases/accepted-cel-absent-field-and-transition/config"
    words = (sys.executable, "-c", code, "check", "--format=json", "--no-cache", root)
    report = json.loads(execute(tmp_path, *words).stdout)
    assert any("`cel` extra" in item["reason"] for item in report["unchecked"])


_COMPLETIONS = {
    "bash": """
        eval "$(_TFK8S_DOCTOR_COMPLETE=bash_source tfk8s-doctor)"
        COMP_WORDS=(LINE) COMP_CWORD=$(( ${#COMP_WORDS[@]} - 1 ))
        _tfk8s_doctor_completion tfk8s-doctor
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "zsh": """
        compdef() { :; }; compadd() { print -l -- ${(P)@[-1]}; }; _describe() { compadd $3; }
        eval "$(_TFK8S_DOCTOR_COMPLETE=zsh_source tfk8s-doctor)"
        words=(LINE); CURRENT=$#words
        _tfk8s_doctor_completion || true
    """,
    "fish": "_TFK8S_DOCTOR_COMPLETE=fish_source tfk8s-doctor | source; complete -C 'LINE'",
}


@pytest.mark.parametrize("shell", _COMPLETIONS)
def test_shell_completion(shell, tmp_path):
    folder = Path(sys.executable).parent
    env = {"PATH": f"{folder}{os.pathsep}{path_with_tools()}", "HOME": str(tmp_path)}
    for line, expected in (
        ("ch", "check"),
        ("check --sin", "--since"),
        ("check --format sa", "sarif"),
    ):
        script = _COMPLETIONS[shell].replace("LINE", f"tfk8s-doctor {line}")
        offered = execute(tmp_path, shell, "-c", script, env=env).stdout.splitlines()
        assert [item.replace(":", "\t").partition("\t")[0] for item in offered] == [expected]
