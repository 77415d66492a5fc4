"""The formats of `check`. Each but text is a module with `render(result) -> str`."""

from importlib import import_module

from tfk8s_doctor.report.result import Result

_MODULES = {"json": "json_format"}
FORMATS = ("text", *_MODULES)


def render(name: str, result: Result) -> str:
    if name == "text":
        from tfk8s_doctor.report import text

        return text.render(result).plain()
    rendered: str = import_module(f"tfk8s_doctor.report.{_MODULES[name]}").render(result)
    return rendered
