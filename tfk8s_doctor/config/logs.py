"""The errors in the output of Terraform, OpenTofu or Terragrunt, as a CI system keeps it.

A log holds secrets, so nothing here quotes it.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Hashable, Iterator, Set
from contextlib import suppress
from dataclasses import field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tfk8s_doctor.model.address import Address, parse_address
from tfk8s_doctor.model.errors import InputError
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

LARGEST_LOG = 64 * 1024 * 1024
LONGEST_ERROR = 8000  # characters of one error that are searched
MOST_LINES = 1_000_000
MOST_ERRORS = 10_000
_TELLING = 300  # characters of its detail that tell one error from another
_LINES_WITHOUT_BOX = 40  # -no-color shows no end, so this many are taken at most

# Also the notes that Jenkins hides in its raw log, and Buildkite's time stamps.
_COLOUR = re.compile(
    r"\x1b\[8mha:[\w+/=]*+|\x1b_bk;t=\d*+\x07|(?:\x1b|\^\[|␛|\ufffd)\[[0-9;?]*+[A-Za-z]"
)
_STAMP = r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?"
_CI_PREFIX = re.compile(
    r"(?:[^\t]{1,200}\t[^\t]{1,200}\t\ufeff?(?=\d{4}-))?"  # the job and step of `gh run view`
    rf"(?:{_STAMP}(?: \d\d[OE]\+?)?(?: |$)){{0,3}}"
    r"(?:##\[error\]|::error::)?"
)
_TERRAGRUNT_PREFIX = re.compile(
    r"time=\S++ level=\w++ (?:prefix=(?P<key>\S{1,300}) )?(?:tf-path=\S++ )?msg=|"
    r"(?:(?:STDERR|STDOUT|ERROR|INFO|WARN) +)?(?:\[(?P<unit>[^\]\s\"]{1,300})\]:? ?)?"
    r"(?:(?:terraform|tofu)(?:\.exe)?: ?)?"
)
# The box, and what it becomes when UTF-8 is read as Windows-1252 or, by PowerShell, as CP437.
_BOX_CHARACTER = "[│╷╵]|â”\u201a|â•[·µ]|Γöé|Γò[╖╡]"
_LOST_BOX = r"(?:\||[?\ufffd]{1,3})"  # where the encoding has no such character
_BOX = re.compile(rf"(?:.{{0,200}}?(?:{_BOX_CHARACTER})| {{0,8}}{_LOST_BOX}(?= |$)) ?")
_BOX_START = re.compile("(?:╷|â•·|Γò╖) ?$")
_BOX_END = re.compile("(?:╵|â•µ|Γò╡) ?$")
_PROGRESS = re.compile(r"\S++(?<=:) (?:Still \w+|\w+ing|\w+ complete)\b|##\[|Releasing state lock")
_HEADING = re.compile(r" {0,7}(Error|Warning):(?: |$)(.*)")
_WITH = re.compile(r" *+with (\S.*),$")
_ON = re.compile(r" *+on (?>(.+?) line (\d{1,9}))(?:, in (.*))?:$")
_STEP = r"""[\w-]++\.[\w-]++(?:\[(?:\d++|\\?".*?")\]|(?!))?+"""
_ADDRESS = re.compile(rf"(?:(?=module\.){_STEP}\.|(?!))*+(?:data\.)?{_STEP}")
_BEFORE_ADDRESS = re.compile(
    "When applying changes to |When expanding the plan for |an invalid value for "
    '|an existing object to "|^Resource '
)
_PROVIDERS_OWN = "...at attribute:"  # follows an "Error:" that only starts a detail
_SNIPPET = re.compile(r" *(?:\d+:|[├│]|â”|Γö)")
_DESTROYED = ": Destruction complete after "
_WRAPPERS_SAY = ("Process completed with", "Terraform exited with", "OpenTofu exited with")


@fast_dataclass
class LoggedError:
    line: int  # of the log
    summary: str = field(repr=False)
    text: str = field(repr=False)  # the summary and the detail, on one line
    address: Address | None = None
    block: str | None = None  # kubernetes_manifest.web, module.app or provider.helm
    file: str | None = None
    file_line: int = 0
    unit: str = ""  # Terragrunt's
    code: str = field(default="", repr=False)  # the source that it quotes
    # The blocks of which its unit's run has destroyed something.
    destroyed: Set[str] = field(default=frozenset(), compare=False, repr=False)

    @property
    def subject(self) -> str:
        """The block that it is about, if it says so. Keys are left out: one may hold a secret."""
        return self.address.node if self.address else self.block or ""


def read_log(name: str) -> list[LoggedError]:
    try:
        if name == "-":
            content = sys.stdin.buffer.read(LARGEST_LOG + 1)
        else:
            with Path(name).open("rb") as file:
                content = file.read(LARGEST_LOG + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "its name is not valid"
        raise InputError(f"--log {name}: {reason}") from None
    if len(content) > LARGEST_LOG:
        raise InputError(f"--log {name}: it is larger than {LARGEST_LOG >> 20} MiB; give its end")
    if content.startswith((b"PK\3\4", b"\x1f\x8b")):
        raise InputError(f"--log {name}: it is an archive; give the text in it")
    log = content.decode("utf-8-sig", errors="replace")
    if "\0" in log[:LONGEST_ERROR]:
        hint = "PowerShell's > writes UTF-16, so use Out-File -Encoding utf8"
        raise InputError(f"--log {name}: it is not text in UTF-8; {hint}")
    if not log.strip():
        raise InputError(f"--log {name}: it is empty; keep standard error too, with 2>&1")
    try:
        return errors_in(log)
    except InputError as error:
        raise InputError(f"--log {name}: {error}") from None


def errors_in(log: str) -> list[LoggedError]:
    """Each once, although Terragrunt and some actions print them twice."""
    destroyed: dict[str, set[str]] = {}
    errors = list(islice(_all_errors(log, destroyed), MOST_ERRORS + 1))
    if len(errors) > MOST_ERRORS:
        raise InputError(f"it holds more than {MOST_ERRORS:,} errors; give a part")
    distinct: dict[Hashable, dict[str, LoggedError]] = {}
    for one in sorted(errors, key=lambda one: one.line):
        # Without a box, the end of the text is whatever came next in the log.
        key = (one.text[: len(one.summary) + _TELLING], one.address, one.file, one.file_line)
        distinct.setdefault(key, {}).setdefault(one.unit, one)
    kept = (e for same in distinct.values() for e in same.values() if e.unit or len(same) == 1)
    ordered = sorted(kept, key=lambda one: one.line)
    return [replace(one, destroyed=destroyed.get(one.unit, frozenset())) for one in ordered]


def _all_errors(log: str, destroyed: dict[str, set[str]]) -> Iterator[LoggedError]:
    """It adds to `destroyed`, by unit, as it goes."""
    line_end = "\n" if "\n" in log else "\r"
    too_long = InputError(f"it has more than {MOST_LINES:,} lines; give its end")
    if log.count(line_end) > MOST_LINES:
        raise too_long
    readers: dict[str, _TextReader] = {}
    inner_lines = 0
    for number, raw in enumerate(log.split(line_end), 1):
        line = _COLOUR.sub("", raw.rstrip("\r").rpartition("\r")[2])  # as a terminal shows it
        for at, (unit, content) in enumerate(_unwrapped(line)):
            if (inner_lines := inner_lines + bool(at)) > MOST_LINES:
                raise too_long
            if not isinstance(content, str):
                yield from filter(None, [_of_event(number, unit, content)])
            elif _DESTROYED in content and (address := _destroyed_in(content)):
                destroyed.setdefault(unit, set()).add(address.node)
            elif unit in readers or "Error" in content or _BOX_START.search(content[-4:]):
                reader = readers.get(unit) or readers.setdefault(unit, _TextReader(unit))
                yield from reader.read(number, content)
                if reader.is_idle:
                    del readers[unit]
    for reader in readers.values():
        yield from reader.close()


def _unwrapped(line: str, unit: str = "") -> Iterator[tuple[str, str | dict[str, Any]]]:
    """What Terraform printed, as text or as an event of `-json`, and Terragrunt's unit."""
    if stamps := _CI_PREFIX.match(line):
        line = line[stamps.end() :]
    if prefix := _TERRAGRUNT_PREFIX.match(line):
        line, unit = line[prefix.end() :], prefix["unit"] or prefix["key"] or unit
    event = None
    if line.startswith('{"') and ('"diagnostic"' in line or '"msg"' in line):
        with suppress(ValueError, RecursionError):
            event = json.loads(line)
    if isinstance(event, dict) and isinstance(message := event.get("msg"), str):
        unit = str(event.get("working-dir") or event.get("prefix") or unit)
        for inner in _COLOUR.sub("", message).split("\n"):
            yield from [(unit, inner)] if '"msg"' in inner else _unwrapped(inner, unit)
    else:
        yield unit, event if isinstance(event, dict) else _cut(line.rstrip())


def _of_event(number: int, unit: str, event: dict[str, Any]) -> LoggedError | None:
    try:
        item = event["diagnostic"]
        place, snippet = item.get("range") or {}, item.get("snippet") or {}
        if item["severity"] != "error":
            return None
        return LoggedError(
            number,
            _one_line(item["summary"]),
            _one_line(item["summary"], item.get("detail") or ""),
            _address(item.get("address") or "") or _address_in(item.get("detail") or ""),
            _block(snippet.get("context") or ""),
            str(place["filename"]) if place else None,
            int(place["start"]["line"]) if place else 0,
            unit,
            _one_line(snippet.get("code") or ""),
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        return None


class _TextReader:
    """Gathers the lines of one error after another, for one of Terragrunt's units."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._start = 0
        self._body: list[str] = []
        self._is_boxed = False
        self._is_in_frame = False  # between the corners of a box, which a paste may lack
        self._held: tuple[int, list[str]] | None = None  # until the next shows that it is one

    @property
    def is_idle(self) -> bool:
        return not (self._body or self._is_in_frame)

    def read(self, number: int, line: str) -> Iterator[LoggedError]:
        box = _BOX.match(line)
        inside = line[box.end() :] if box else line
        heading = _HEADING.match(inside)
        if box and ((opens := bool(_BOX_START.search(box[0]))) or _BOX_END.search(box[0])):
            self._is_in_frame = opens
            yield from self.close()
        elif self._body and self._is_boxed and self._is_in_frame:
            # A provider's words may start with "Error:" too, and standard output may cut in.
            self._body += [inside] if box else []
        elif heading and not heading[2].startswith(_WRAPPERS_SAY):
            yield from self._release()
            self._held = (self._start, self._body) if self._body else None
            self._start, self._body, self._is_boxed = number, [heading[2]], bool(box)
            if heading[1] != "Error":
                self._body = []
                yield from self.close()
        elif self._body and (heading or self._is_over(line, bool(box))):
            yield from self.close()
        elif self._held and inside.strip().startswith(_PROVIDERS_OWN):
            self._start, earlier = self._held
            self._body, self._held = [*earlier, *self._body, inside], None
        elif self._body:
            # A paste that starts at "Error:" has lost only the bar of its first line.
            self._is_boxed |= len(self._body) == 1 and bool(box) and not inside.strip()
            self._body.append(inside if self._is_boxed else line)

    def close(self) -> Iterator[LoggedError]:
        yield from self._release()
        if self._body:
            yield _of_lines(self._start, self._unit, self._body)
        self._body = []

    def _release(self) -> Iterator[LoggedError]:
        if self._held:
            yield _of_lines(self._held[0], self._unit, self._held[1])
        self._held = None

    def _is_over(self, line: str, has_box: bool) -> bool:
        if self._is_boxed:
            return not has_box and bool(line)
        return len(self._body) > _LINES_WITHOUT_BOX or bool(_PROGRESS.match(line))


def _of_lines(start: int, unit: str, body: list[str]) -> LoggedError:
    """Some systems drop empty lines, so the place ends the summary as well."""
    ends = (not line.strip() or _WITH.match(line) or _ON.match(line) for line in body)
    end = next((at for at, is_end in enumerate(ends) if is_end), len(body))
    address, place, detail, code = None, None, list[str](), list[str]()
    for line in body[end:]:
        if not detail and (named := _WITH.match(line)):
            address = _address(named[1])
        elif not detail and (found := _ON.match(line)):
            place = found
        elif place and _SNIPPET.match(line):
            code.append(line)
        elif line.strip():
            detail.append(line)
    return LoggedError(
        start,
        _one_line(*body[:end]),
        _one_line(*body[:end], *detail),
        address or _address_in(" ".join(detail)),
        _block(place[3] or "") if place else None,
        place[1] if place else None,
        int(place[2]) if place else 0,
        unit,
        _one_line(*code),
    )


def _one_line(*texts: str) -> str:
    return _cut(" ".join(" ".join(texts).split()))


def _cut(text: str) -> str:
    """The server puts a whole value between a field's name and what is wrong with it."""
    half = LONGEST_ERROR // 2
    return text if len(text) <= LONGEST_ERROR else text[:half] + text[-half:]


def _address(text: str) -> Address | None:
    try:
        return parse_address(text) if text and "provider[" not in text else None
    except InputError:
        return None


def _address_in(detail: str) -> Address | None:
    """Terraform names a provider's faults, and a few of its own, only in its sentences."""
    lead = _BEFORE_ADDRESS.search(text := _one_line(detail))
    found = lead and _ADDRESS.match(text, lead.end())
    return (_address(found[0]) or _address(found[0].replace('\\"', '"'))) if found else None


def _destroyed_in(line: str) -> Address | None:
    """`-json` has the same words, as its message."""
    text = line.partition(_DESTROYED)[0].rpartition('"@message":"')[2].strip()
    return _address(text) or _address(text.replace('\\"', '"'))


def _block(context: str) -> str | None:
    found = re.match(r'(resource|data|module|provider) "([\w-]+)"(?: "([\w-]+)")?', context)
    return found and ".".join(filter(None, found.groups())).removeprefix("resource.")
