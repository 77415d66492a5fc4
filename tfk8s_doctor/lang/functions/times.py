"""Functions on times, and those whose result differs from run to run."""

import re
from datetime import datetime, timedelta
from fractions import Fraction
from functools import partial

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import CallSite, Uncomputable, function, plain
from tfk8s_doctor.lang.types import NUMBER, STRING
from tfk8s_doctor.lang.values import Origin, Unknown, Value

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)", re.ASCII)
_TERM = r"([0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(ns|us|\xb5s|\u03bcs|ms|s|m|h)"
_NANOSECONDS = {"ns": 1, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_DATE_PIECE = re.compile(r"''|'((?:[^']|''|(?!))*+)'|([a-zA-Z])\2*|.", re.DOTALL)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _at_apply(name: str, site: CallSite, *arguments: Value) -> Value:
    origin = Origin("function", f"{name}()", "is known only after apply", site.span)
    return Unknown((origin,), STRING, not_null=True)


for _name in ("timestamp", "uuid"):
    function(_name, wants_site=True)(partial(_at_apply, _name))
function("bcrypt", STRING, rest=NUMBER, copes="all", wants_site=True)(partial(_at_apply, "bcrypt"))


@plain("plantimestamp", returns=STRING)
def plantimestamp() -> str:
    raise Uncomputable("is the time at which the plan is made")


def _moment(text: str) -> datetime:
    try:
        if _TIMESTAMP.fullmatch(text):
            return datetime.fromisoformat(text)
    except ValueError:
        if text.startswith("0000"):
            raise Uncomputable("has a time before the year 1") from None
    raise EvalError("this is not an RFC 3339 timestamp")


@plain("timeadd", STRING, STRING, returns=STRING)
def timeadd(timestamp: str, duration: str) -> str:
    moment = _moment(timestamp)
    terms = re.findall(_TERM, duration)
    total = sum(Fraction(amount) * _NANOSECONDS.get(unit, 1000) for amount, unit in terms)
    if not re.fullmatch(f"[-+]?(?:0|(?:{_TERM})+)", duration) or total >= 2**63:
        raise EvalError('this is not a duration such as "1h30m"')
    try:
        moment += timedelta(microseconds=(-total if duration[0] == "-" else total) // 1000)
    except OverflowError:
        raise Uncomputable("gives a time outside the years 1 to 9999") from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


@plain("timecmp", STRING, STRING, returns=NUMBER)
def timecmp(one: str, other: str) -> int:
    left, right = _moment(one), _moment(other)
    return (left > right) - (left < right)


@plain("formatdate", STRING, STRING, returns=STRING)
def formatdate(layout: str, timestamp: str) -> str:
    fields = _date_fields(_moment(timestamp))

    def spelt(piece: re.Match[str]) -> str:
        if piece[0] == "'" or (piece[2] and piece[0] not in fields):
            raise EvalError("the date format is not valid")
        return fields[piece[0]] if piece[2] else (piece[1] or piece[0]).replace("''", "'")

    return _DATE_PIECE.sub(spelt, layout)


def _date_fields(moment: datetime) -> dict[str, str]:
    month, day, zone = _MONTHS[moment.month - 1], _DAYS[moment.weekday()], moment.isoformat()[-6:]
    half = "AM" if moment.hour < 12 else "PM"
    fields = {
        "YYYY": f"{moment.year:04}",
        "YY": f"{moment.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": day,
        "EEE": day[:3],
        "AA": half,
        "aa": half.lower(),
        "ZZZZZ": zone,
        "ZZZZ": zone.replace(":", ""),
        "ZZZ": "UTC" if zone == "+00:00" else zone.replace(":", ""),
        "Z": "Z" if zone == "+00:00" else zone,
    }
    counts = (moment.month, moment.day, moment.hour, moment.hour % 12 or 12)
    for letter, count in zip("MDhHms", (*counts, moment.minute, moment.second), strict=True):
        fields |= {letter: str(count), letter * 2: f"{count:02}"}
    return fields
