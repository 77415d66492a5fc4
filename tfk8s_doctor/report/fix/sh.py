"""`fix --format script`: POSIX sh."""

from __future__ import annotations

from shlex import join, quote

from tfk8s_doctor.engine.fix.one_root import Apply, Fix
from tfk8s_doctor.engine.fix.roots import Fixes
from tfk8s_doctor.remedy.adoption.blocks import StateCommand
from tfk8s_doctor.remedy.backend_guard import CONFIRMATION
from tfk8s_doctor.remedy.invocation import environment_name
from tfk8s_doctor.report.fix import scripts as shared

_BASICS = """\
say() { printf 'tfk8s-doctor: %s\\n' "$1" >&2; }
stop() { say "$1"; exit 1; }
"""

_STATE_WORDS = r"""# The words that say which state a root is set up for. They may hold a secret.
state_words() (
  CDPATH='' cd -- "$1"
  data=${TF_DATA_DIR:-.terraform} workspace=${3:-${TF_WORKSPACE:-}}
  [ -n "$workspace" ] || [ ! -f "$data/environment" ] || workspace=$(cat -- "$data/environment")
  {
    printf ' %s ' "$workspace"
    [ ! -f "$data/terraform.tfstate" ] || tr ',{' '\n\n' <"$data/terraform.tfstate" |
      grep -E "^[[:space:]]*\"($2)\": *\"" | cut -d : -f 2-
  } | LC_ALL=C tr A-Z a-z | LC_ALL=C tr -cs a-z0-9 ' '
)
"""

_WITHOUT_APPLY_OPTIONS = """\
# Calls a function with only those of the arguments that plan and import accept too.
without_apply_options() {
  action=$1 is_value=
  shift
  for argument do
    shift
    case $is_value${argument#-} in
      yes*) is_value= ;;
      var | var-file | -var | -var-file) is_value=yes ;;
      var=* | var-file=* | -var=* | -var-file=*) ;;
      target=* | exclude=* | lock=* | lock-timeout=* | no-color) ;;
      *) continue ;;
    esac
    set -- "$@" "$argument"
  done
  "$action" "$@"
}
"""

_WAIT = f"""\
# Plans the next apply until no CRD is missing. Any other error is left for that apply to show.
try_plan() {{ run plan -input=false -no-color "$@"; }}
wait_for() {{
  awaited=$1 deadline=$(($(date +%s) + ${{TFK8S_WAIT_SECONDS:-{shared.WAIT_SECONDS}}}))
  shift
  say "Waiting for $awaited."
  until output=$(without_apply_options try_plan "$@" 2>&1); do
    case $output in
{"".join(f"      *{quote(words)}*) ;;{chr(10)}" for words in shared.MISSING_CRD)}\
      *) return 0 ;;
    esac
    [ "$(date +%s)" -lt "$deadline" ] ||
      stop "Gave up waiting for $awaited. TFK8S_WAIT_SECONDS sets the limit."
    sleep {shared.PAUSE_SECONDS}
  done
}}
"""

# Each looks at the state first, so that the script can be run again after a failure.
_STATE_FUNCTIONS = {
    "import": """\
try_import() { run import "$@" "$address" "$id"; }
import_once() {
  address=$1 id=$2
  shift 2
  "$terraform" state list 2>/dev/null | grep -Fqx -e "$address" ||
    without_apply_options try_import "$@"
}
""",
    "state": """\
state_once() {
  held=$("$terraform" state list)
  if printf '%s\\n' "$held" | grep -Fqx -e "$2"; then "$terraform" state "$@"; fi
}
""",
}


def render(fixes: Fixes) -> str:
    parts = ["\n".join(["#!/bin/sh", *shared.introduction(fixes), "set -eu", ""]), _BASICS]
    if refusals := shared.refusals(fixes):
        said = "".join(f"say {quote(reason)}\n" for reason in refusals)
        parts.append(f"{said}stop {quote(shared.nothing_done(fixes))}\n")
    if fixes.all_loops:
        return "\n".join(parts)
    parts += [_checks(fixes), *_guards(fixes), *_functions(fixes)]
    for fix, steps in shared.visits(fixes):
        visit = [_setting(fixes, fix), *(_apply(fix, *one) for one in steps)]
        # Old shells go on after a subshell that fails, whatever -e says.
        parts += visit if fixes.only else ["(\n" + "\n".join(visit) + ")\n[ $? = 0 ] || exit 1\n"]
    return "\n".join(parts)


def _checks(fixes: Fixes) -> str:
    """All that can stop it comes before the first apply."""
    lines = [f"root={quote(fixes.directory)}", "root=${TFK8S_ROOT:-$root}"]
    for fix in fixes.fixes.values():
        for name in map(environment_name, fix.invocation.withheld):
            lines.append(f"[ -n \"${{{name}+set}}\" ] || stop 'Set {name} first: it is sensitive.'")
        if fix.blocks:
            file = shared.below(fixes, fix, fix.file)
            lines.append(f'[ -f "$root"/{quote(file)} ] ||\n  stop {quote(shared.unwritten(file))}')
    lines += [f"say {quote(caution)}" for caution in shared.cautions(fixes)]
    return "\n".join([*dict.fromkeys(lines), ""])


def _guards(fixes: Fixes) -> list[str]:
    parts = []
    for fix, guard in shared.guarded(fixes):
        cases = [f"*' {words} '*) wrong=yes ;;" for words in guard.forbidden]
        cases += [f"*' {guard.needed} '*) wrong= ;;"] if guard.needed else []
        cases.append(f"*) wrong={'' if guard.needed is None else 'yes'} ;;")
        given = (shared.below(fixes, fix), "|".join(guard.settings), fix.invocation.workspace or "")
        confirmed = f'[ "${{{CONFIRMATION}:-}}" = {quote(guard.environment)} ]'
        parts.append(
            f'case $(state_words "$root"/{join(given)}) in\n'
            + "".join(f"  {case}\n" for case in cases)
            + f'esac\n[ -z "$wrong" ] || {confirmed} ||\n'
            f"  stop {quote(shared.wrong_backend(fix, guard))}\n"
        )
    return [_STATE_WORDS, *parts] if parts else []


def _setting(fixes: Fixes, fix: Fix) -> str:
    invocation = fix.invocation
    folder = "" if fixes.only else f"/{quote(shared.below(fixes, fix))}"
    lines = [
        f'terraform="${{{shared.program_variable(fix)}:-{invocation.engine}}}"',
        "case $terraform in /* | ?:*) ;; */*) terraform=$PWD/$terraform ;; esac",
        f"CDPATH='' cd -- \"$root\"{folder}",
    ]
    if invocation.workspace:
        lines.append(f"export TF_WORKSPACE={quote(invocation.workspace)}")
    call = _command(['"$terraform" "$verb"', *invocation.variable_words()], "  ")
    return "\n".join([*lines, f"run() {{\n  verb=$1\n  shift\n  {call}\n}}", ""])


def _functions(fixes: Fixes) -> list[str]:
    steps = [one.step for one in fixes.applies]
    verbs = dict.fromkeys(command.verb.split()[0] for step in steps for command in step.commands)
    waits = any(step.waits_for for step in steps)
    functions = [_WITHOUT_APPLY_OPTIONS] if waits or "import" in verbs else []
    return [*functions, *([_WAIT] if waits else []), *(_STATE_FUNCTIONS[verb] for verb in verbs)]


def _apply(fix: Fix, heading: str, step: Apply) -> str:
    selection = list(map(quote, fix.invocation.selection(fix.sequence, step.stage)))
    lines = [f"say {quote(heading)}", *map(_state_command, step.commands)]
    if step.waits_for:
        lines.append(_command([f"wait_for {quote(shared.awaited(step))}", *selection]))
    return "\n".join([*lines, _command([f"run {fix.sequence.verb}", *selection]), ""])


def _state_command(command: StateCommand) -> str:
    operands = " ".join(map(quote, command.operands))
    if command.verb == "import":
        return f'import_once {operands} "$@"'
    return f"state_once {command.verb.removeprefix('state ')} {operands}"


def _command(words: list[str], indent: str = "") -> str:
    """With the arguments of the script or function, which come last and so have the last word."""
    words = [*words, '"$@"']
    return (" " if len(" ".join(words)) < 96 else f" \\\n  {indent}").join(words)
