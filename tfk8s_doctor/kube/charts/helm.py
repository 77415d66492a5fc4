"""The `helm` program."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from tfk8s_doctor.model.fast_tuple import NamedTuple

PROGRAM_VARIABLE = "TFK8S_DOCTOR_HELM"
LONGEST_RENDER = 10  # seconds
LARGEST_OUTPUT = 32 * 1024 * 1024
MOST_MEMORY = 4096 * 1024 * 1024
# Go needs the second on Windows.
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT")
_HOMES = ("HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECONFIG")


class HelmUnusableError(Exception):
    """It gave no answer, which says nothing about the chart."""


class Answer(NamedTuple):
    output: str
    error: str | None = None


class TemplateCall(NamedTuple):
    """A call of `helm template`."""

    archive: bytes
    values: str
    options: tuple[str, ...]  # the release's name comes last


def find_helm(environment: Mapping[str, str]) -> str | None:
    name = environment.get(PROGRAM_VARIABLE, "helm")
    # A relative folder on the path could be one of the checked tree.
    found = shutil.which(name, path=environment.get("PATH", "")) if name else None
    return found if found and Path(found).is_absolute() else None


def template(program: str, call: TemplateCall, environment: Mapping[str, str]) -> Answer:
    """Helm sees no cluster, plugin or setting of the user's. The values never reach the disk."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="tfk8s-doctor-") as folder:
        Path(folder, "chart.tgz").write_bytes(call.archive)
        bare = {name: environment[name] for name in _KEPT_VARIABLES if name in environment}
        bare |= {name: str(Path(folder, name.lower())) for name in _HOMES}
        words = [program, "template", "--values=-", *call.options, "./chart.tgz"]
        return run(words, folder, bare, LONGEST_RENDER, call.values)


def run(
    words: Sequence[str], folder: str, environment: Mapping[str, str], limit: int, given: str = ""
) -> Answer:
    from tfk8s_doctor.system.programs import ProgramLimits, TooMuchOutputError, run_within

    limits = ProgramLimits(limit, LARGEST_OUTPUT, MOST_MEMORY)
    try:
        done = run_within(limits, words, folder, environment, given.encode(errors="replace"))
    except TimeoutError:
        raise HelmUnusableError(f"helm {words[1]} took more than {limit} s") from None
    except TooMuchOutputError:
        raise HelmUnusableError(f"it renders more than {LARGEST_OUTPUT >> 20} MiB") from None
    except (OSError, ValueError) as failure:
        reason = getattr(failure, "strerror", None) or "an argument is not valid"
        raise HelmUnusableError(f"helm cannot be run ({reason})") from None
    if done.returncode == 0:
        return Answer(done.stdout.decode(errors="replace").replace("\r\n", "\n"))
    _, found, said = ("\n" + done.stderr.decode(errors="replace")).partition("\nError: ")
    if not found and b"out of memory" in done.stderr:
        raise HelmUnusableError(f"helm {words[1]} needs more than {MOST_MEMORY >> 20:,} MiB")
    if not found:
        raise HelmUnusableError(f"helm {words[1]} ended with status {done.returncode}")
    return Answer("", said.partition("\nUse --debug flag")[0].strip())
