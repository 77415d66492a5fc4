"""The formats of `check`. Each is loaded only when it is asked for."""

from importlib import import_module

from tfk8s_doctor.engine.result import FailOn, Result
from tfk8s_doctor.report.check.published import published

FORMATS = ("text", "json", "github", "sarif", "gitlab", "junit", "markdown")
_JSON_FORMATS = ("json", "sarif", "gitlab")


def render(name: str, result: Result, *, verbose: bool = False, fail_on: FailOn = "error") -> str:
    module = import_module(f"tfk8s_doctor.report.check.{name}")
    if name == "text":
        return str(module.render(result, verbose=verbose).plain())
    result = published(result, exact_addresses=name == "json")
    if name == "github":
        return str(module.render(result, verbose=verbose, fail_on=fail_on))
    if name == "junit":
        return str(module.render(result, fail_on))
    rendered = str(module.render(result))
    if name in _JSON_FORMATS:
        # CI runners obey these anywhere in a line. Spelt so, the string is still the same.
        return rendered.replace("##[", r"#\u0023[").replace("##vso[", r"#\u0023vso[")
    return rendered
