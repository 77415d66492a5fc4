"""`fix --format script`: POSIX sh."""

from __future__ import annotations

from shlex import quote

from tfk8s_doctor.engine.fixing import Fix
from tfk8s_doctor.remedy.adoption.blocks import StateCommand
from tfk8s_doctor.remedy.invocation import environment_name
from tfk8s_doctor.report.fix import scripts as shared
from tfk8s_doctor.report.page import printable

_BASICS = """\
say() { printf 'tfk8s-doctor: %s\\n' "$1" >&2; }
stop() { say "$1"; exit 1; }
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


def render(fix: Fix) -> str:
    parts = ["\n".join(["#!/bin/sh", *shared.introduction(fix), "set -eu", ""]), _BASICS]
    if refusals := shared.refusals(fix):
        said = "".join(f"say {quote(reason)}\n" for reason in refusals)
        parts.append(f"{said}stop 'Nothing was applied.'\n")
    if not fix.sequence.loops:
        parts += [_setting(fix), *_functions(fix), *_applies(fix)]
    return "\n".join(parts)


def _setting(fix: Fix) -> str:
    invocation = fix.invocation
    lines = [
        f'terraform="${{{shared.program_variable(fix)}:-{invocation.engine}}}"',
        "case $terraform in /* | ?:*) ;; */*) terraform=$PWD/$terraform ;; esac",
        f"root={quote(fix.directory)}",
        "CDPATH='' cd -- \"${TFK8S_ROOT:-$root}\"",
    ]
    if invocation.workspace:
        lines.append(f"export TF_WORKSPACE={quote(invocation.workspace)}")
    for name in map(environment_name, invocation.withheld):
        lines.append(f"[ -n \"${{{name}+set}}\" ] || stop 'Set {name} first: it is sensitive.'")
    if fix.blocks:
        lines.append(f"[ -f {quote(fix.file)} ] ||\n  stop {quote(shared.unwritten(fix))}")
    lines += [f"say {quote(printable(f'warning: {caution}'))}" for caution in fix.cautions]
    return "\n".join([*lines, ""])


def _functions(fix: Fix) -> list[str]:
    call = _command(['"$terraform" "$verb"', *fix.invocation.variable_words()], "  ")
    functions = [f"run() {{\n  verb=$1\n  shift\n  {call}\n}}\n"]
    verbs = dict.fromkeys(command.verb.split()[0] for command in fix.commands)
    waits = any(step.waits_for for step in fix.steps)
    if waits or "import" in verbs:
        functions.append(_WITHOUT_APPLY_OPTIONS)
    return [*functions, *([_WAIT] if waits else []), *(_STATE_FUNCTIONS[verb] for verb in verbs)]


def _applies(fix: Fix) -> list[str]:
    parts = []
    for number, step in enumerate(fix.steps, 1):
        selection = list(map(quote, fix.invocation.selection(fix.sequence, step.stage)))
        lines = [f"say {quote(shared.heading(fix, step, number))}"]
        lines += map(_state_command, step.commands)
        if step.waits_for:
            lines.append(_command([f"wait_for {quote(shared.awaited(step))}", *selection]))
        parts.append("\n".join([*lines, _command(["run apply", *selection]), ""]))
    return parts


def _state_command(command: StateCommand) -> str:
    operands = " ".join(map(quote, command.operands))
    if command.verb == "import":
        return f'import_once {operands} "$@"'
    return f"state_once {command.verb.removeprefix('state ')} {operands}"


def _command(words: list[str], indent: str = "") -> str:
    """With the arguments of the script or function, which come last and so have the last word."""
    words = [*words, '"$@"']
    return (" " if len(" ".join(words)) < 96 else f" \\\n  {indent}").join(words)
