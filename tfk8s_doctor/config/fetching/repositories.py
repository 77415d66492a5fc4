"""A module's files from git, with the user's own logins. Nothing is checked out."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from tfk8s_doctor.config.fetching.package_files import LARGEST_PACKAGE, Member, refuse_too_much
from tfk8s_doctor.config.fetching.sources import GitSource
from tfk8s_doctor.config.git import REPOSITORY_VARIABLES, Git
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.system.download import LONGEST_DOWNLOAD, DownloadError
from tfk8s_doctor.system.programs import ProgramLimits, TooMuchOutputError, run_within

_LIMITS = ProgramLimits(LONGEST_DOWNLOAD, 32 << 20, 8192 << 20)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
# Another protocol would run a helper program. Nobody is there to answer a prompt.
_SETTINGS = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "force",
    "LC_ALL": "C",
}


class Checkout(NamedTuple):
    members: list[Member]
    ref_kind: Literal["commit", "tag", "branch"]


def check_out(source: GitSource, environment: Mapping[str, str]) -> Checkout:
    """Raises DownloadError."""
    inherited = {k: v for k, v in environment.items() if k not in REPOSITORY_VARIABLES}
    with tempfile.TemporaryDirectory(prefix="tfk8s-doctor-") as folder:

        def git(*words: str) -> str:
            return _run(words, folder, {"SSH_ASKPASS": "false"} | inherited | _SETTINGS)

        git("init", "--quiet", "--template=")
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        wanted = "FETCH_HEAD"
        try:
            git(*fetch, "--depth=1", "--", source.url, source.ref)
        except DownloadError as error:
            if "shallow" in str(error):  # a server of plain files
                git(*fetch, "--", source.url, source.ref)
            elif _COMMIT.fullmatch(source.ref):  # not every server gives a commit by its id
                both = (f"refs/{kind}/*:refs/all/{kind}/*" for kind in ("heads", "tags"))
                git(*fetch, "--", source.url, *both)
                wanted = source.ref
            else:
                raise
        try:
            if (commit := Git(Path(folder)).commit(wanted)) is None:
                raise DownloadError("the repository has no such commit")
            sizes = git("ls-tree", "-r", "--long", commit).splitlines()
            refuse_too_much(int(line.split()[3].replace("-", "0")) for line in sizes)
            members = _members(Git(Path(folder)), commit)
        except (InputError, ValueError):
            raise DownloadError("git cannot read what it has fetched") from None
        if _COMMIT.fullmatch(source.ref) and commit.startswith(source.ref):
            return Checkout(members, "commit")
        is_tag = b"\ttag '" in Path(folder, ".git", "FETCH_HEAD").read_bytes()
        return Checkout(members, "tag" if is_tag else "branch")


def _members(git: Git, commit: str) -> list[Member]:
    """A submodule is an empty folder, as one that is not checked out."""
    entries = git.entries(commit)
    blobs = git.blobs([one.id for one in entries if not one.is_submodule], LARGEST_PACKAGE)
    if blobs is None:
        raise DownloadError("the repository lacks some of its files")
    return [
        Member(one.name, "folder")
        if one.is_submodule
        else Member(one.name, "link" if one.is_link else "file", blobs[one.id])
        for one in entries
    ]


def _run(words: tuple[str, ...], folder: str, environment: Mapping[str, str]) -> str:
    try:
        done = run_within(_LIMITS, ["git", *words], folder, environment, b"")
    except (TimeoutError, TooMuchOutputError):
        raise DownloadError(f"git {words[0]} takes too long, or says too much") from None
    except (OSError, ValueError):
        raise DownloadError("git cannot be run") from None
    if done.returncode:
        said = re.search(r"^(?:fatal|ssh): (.*)", done.stderr.decode(errors="replace"), re.M)
        reason = re.sub(r"\S+://\S+", "its address", said[1].strip())[:200] if said else "no reason"
        raise DownloadError(f"git {words[0]} fails: {reason}")
    return done.stdout.decode(errors="replace")
