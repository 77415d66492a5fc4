"""`fix --format powershell`. All ASCII, since Windows PowerShell guesses a file's encoding."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable

from tfk8s_doctor.engine.fix.one_root import Apply, Fix
from tfk8s_doctor.engine.fix.roots import Fixes
from tfk8s_doctor.remedy.adoption.blocks import StateCommand
from tfk8s_doctor.remedy.backend_guard import CONFIRMATION
from tfk8s_doctor.remedy.invocation import environment_name
from tfk8s_doctor.report.fix import scripts as shared

_BASICS = """\
$ErrorActionPreference = 'Stop'
$given = @($args | ForEach-Object { "$_" })

function Write-Note([string]$text) { [Console]::Error.WriteLine("tfk8s-doctor: $text") }
function Stop-Fix([string]$text) { Write-Note $text; exit 1 }
"""

_RUN = r"""# Before 7.3, PowerShell drops the quotes in an argument, so this builds the line.
function Invoke-Program([string[]]$words, [switch]$Quietly) {
  $quoted = $words | ForEach-Object {
    '"' + ($_ -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1') + '"'
  }
  $start = New-Object Diagnostics.ProcessStartInfo $terraform, ($quoted -join ' ')
  $start.UseShellExecute = $false
  $start.WorkingDirectory = $root
  if ($workspace) { $start.EnvironmentVariables['TF_WORKSPACE'] = $workspace }
  if ($Quietly) {
    $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = [Text.Encoding]::UTF8
  }
  $process = [Diagnostics.Process]::Start($start)
  $result = @{ Output = ''; Errors = '' }
  if ($Quietly) {
    $errors = $process.StandardError.ReadToEndAsync()
    $result.Output = $process.StandardOutput.ReadToEnd()
    $result.Errors = $errors.Result
  }
  $process.WaitForExit()
  $result.Status = $process.ExitCode
  $result
}

function Invoke-Step([string[]]$words) {
  $status = (Invoke-Program $words).Status
  if ($status -ne 0) { exit $status }
}
"""

_STATE_WORDS = r"""# The words that say which state a root is set up for. They may hold a secret.
function Get-StateWord([string]$folder, [string]$settings, [string]$text) {
  $name = if ($env:TF_DATA_DIR) { $env:TF_DATA_DIR } else { '.terraform' }
  $selected, $recorded = 'environment', 'terraform.tfstate' | ForEach-Object {
    $file = [IO.Path]::Combine($top, $folder, $name, $_)
    if ([IO.File]::Exists($file)) { [IO.File]::ReadAllText($file) } else { '' }
  }
  if (-not $text) { $text = if ($env:TF_WORKSPACE) { $env:TF_WORKSPACE } else { $selected } }
  foreach ($found in [regex]::Matches($recorded, '"(?:' + $settings + ')": *"([^"]*)')) {
    $text += ' ' + $found.Groups[1].Value
  }
  " $text ".ToLowerInvariant() -creplace '[^a-z0-9]+', ' '
}
"""

_SHARED_OPTIONS = """\
# Those of the arguments that plan and import accept too.
$shared = @(for ($at = 0; $at -lt $given.Count; $at++) {
  if ($given[$at] -cmatch '^--?var(-file)?$') { $given[$at]; $given[++$at] }
  elseif ($given[$at] -cmatch '^--?((var|var-file|lock|lock-timeout)=|no-color$)') { $given[$at] }
})
"""

_WAIT = f"""\
# Plans the next apply until no CRD is missing. Any other error is left for that apply to show.
function Wait-Crd([string]$awaited, [string[]]$selection) {{
  $seconds = {shared.WAIT_SECONDS}
  if ($env:TFK8S_WAIT_SECONDS) {{ $seconds = [int]$env:TFK8S_WAIT_SECONDS }}
  $deadline = [DateTime]::UtcNow.AddSeconds($seconds)
  $missing = @(
{"".join(f"    '{words}'{chr(10)}" for words in shared.MISSING_CRD)}\
  ) -join '|'
  $plan = @('plan', '-input=false', '-no-color') + $variables + $selection + $shared
  Write-Note "Waiting for $awaited."
  while ((Invoke-Program $plan -Quietly).Errors -match $missing) {{
    if ([DateTime]::UtcNow -ge $deadline) {{
      Stop-Fix "Gave up waiting for $awaited. TFK8S_WAIT_SECONDS sets the limit."
    }}
    Start-Sleep -Seconds {shared.PAUSE_SECONDS}
  }}
}}
"""

_HELD = r"""# The state is looked at first, so that the script can be run again after a failure.
function Test-Held([string]$address, [switch]$Strictly) {
  $listing = Invoke-Program @('state', 'list') -Quietly
  if ($Strictly -and $listing.Status -ne 0) { Stop-Fix $listing.Errors }
  ($listing.Output -split '\r?\n') -ccontains $address
}
"""


def quote(text: str) -> str:
    """An expression for exactly this text. PowerShell takes typographic quotes for plain ones."""
    pieces = []
    for position, piece in enumerate(re.split(r"([^ -~])", text)):
        if position % 2:
            units = struct.iter_unpack(">H", piece.encode("utf-16-be", "surrogatepass"))
            pieces += [f"[char]0x{unit:04X}" for (unit,) in units]
        elif piece or not pieces:
            pieces.append("'" + piece.replace("'", "''") + "'")
    return pieces[0] if len(pieces) == 1 else f"({' + '.join(pieces)})"


def render(fixes: Fixes) -> str:
    introduction = "\n".join(shared.introduction(fixes)).encode("ascii", "replace").decode()
    parts = [f"{introduction}\n{_BASICS}"]
    if refusals := shared.refusals(fixes):
        said = "".join(f"Write-Note {quote(reason)}\n" for reason in refusals)
        parts.append(f"{said}Stop-Fix {quote(shared.nothing_done(fixes))}\n")
    if not fixes.all_loops:
        parts += [_checks(fixes), *_guards(fixes), *_functions(fixes)]
        for fix, steps in shared.visits(fixes):
            parts += [_setting(fixes, fix), *(_apply(fix, *one) for one in steps)]
    return "\n".join(parts)


def _array(items: Iterable[str]) -> str:
    items = list(items)
    if len(", ".join(items)) < 70:
        return f"@({', '.join(items)})"
    return "@(\n" + "".join(f"  {item}\n" for item in items) + ")"


def _checks(fixes: Fixes) -> str:
    """All that can stop it comes before the first apply."""
    lines = [
        f"$top = {quote(fixes.directory)}",
        "if ($env:TFK8S_ROOT) { $top = Convert-Path -LiteralPath $env:TFK8S_ROOT }",
    ]
    for fix in fixes.fixes.values():
        for name in map(environment_name, fix.invocation.withheld):
            stop = f"Stop-Fix 'Set {name} first: it is sensitive.'"
            lines.append(f"if ($null -eq $env:{name}) {{ {stop} }}")
        if fix.blocks:
            file = shared.below(fixes, fix, fix.file)
            present = f"[IO.File]::Exists([IO.Path]::Combine($top, {quote(file)}))"
            lines.append(f"if (-not {present}) {{\n  Stop-Fix {quote(shared.unwritten(file))}\n}}")
    lines += [f"Write-Note {quote(caution)}" for caution in shared.cautions(fixes)]
    return "\n".join([*dict.fromkeys(lines), ""])


def _guards(fixes: Fixes) -> list[str]:
    parts = []
    for fix, guard in shared.guarded(fixes):
        signs = [f"$words.Contains(' {words} ')" for words in guard.forbidden]
        signs += [] if guard.needed is None else [f"-not $words.Contains(' {guard.needed} ')"]
        given = (shared.below(fixes, fix), "|".join(guard.settings), fix.invocation.workspace or "")
        unconfirmed = f"$env:{CONFIRMATION} -cne {quote(guard.environment)}"
        parts.append(
            f"$words = Get-StateWord {' '.join(map(quote, given))}\n"
            f"if (({' -or '.join(signs) or '$false'}) -and {unconfirmed}) {{\n"
            f"  Stop-Fix {quote(shared.wrong_backend(fix, guard))}\n}}\n"
        )
    return [_STATE_WORDS, *parts] if parts else []


def _setting(fixes: Fixes, fix: Fix) -> str:
    invocation, given = fix.invocation, f"$env:{shared.program_variable(fix)}"
    root = "$top" if fixes.only else f"[IO.Path]::Combine($top, {quote(shared.below(fixes, fix))})"
    passed = (f"({quote(f'-var={n}=')} + $env:{environment_name(n)})" for n in invocation.passed_on)
    lines = [
        f"$terraform = if ({given}) {{ {given} }} else {{ '{invocation.engine}' }}",
        "$terraform = @(Get-Command $terraform -CommandType Application)[0].Path",
        f"$root = {root}",
        f"$workspace = {quote(invocation.workspace or '')}",
        f"$variables = {_array([*map(quote, invocation.arguments), *passed])}",
    ]
    return "\n".join([*lines, ""])


def _functions(fixes: Fixes) -> list[str]:
    waits = any(one.step.waits_for for one in fixes.applies)
    verbs = {command.verb for one in fixes.applies for command in one.step.commands}
    needed = {_RUN: True, _SHARED_OPTIONS: waits or "import" in verbs, _WAIT: waits, _HELD: verbs}
    return [text for text, is_needed in needed.items() if is_needed]


def _apply(fix: Fix, heading: str, step: Apply) -> str:
    selection = fix.invocation.selection(fix.sequence, step.stage)
    lines = [
        f"Write-Note {quote(heading)}",
        *map(_state_command, step.commands),
        f"$selection = {_array(map(quote, selection))}",
    ]
    if step.waits_for:
        lines.append(f"Wait-Crd {quote(shared.awaited(step))} $selection")
    run = f"Invoke-Step (@('{fix.sequence.verb}') + $variables + $selection + $given)"
    return "\n".join([*lines, run, ""])


def _state_command(command: StateCommand) -> str:
    first, operands = quote(command.operands[0]), ", ".join(map(quote, command.operands))
    if command.verb == "import":
        words = f"@('import') + $variables + $shared + @({operands})"
        return f"if (-not (Test-Held {first})) {{\n  Invoke-Step ({words})\n}}"
    verb = ", ".join(map(quote, command.verb.split()))
    return f"if (Test-Held {first} -Strictly) {{\n  Invoke-Step @({verb}, {operands})\n}}"
