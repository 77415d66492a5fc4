"""Objects that the server takes or refuses, for the unit tests and for those with a server."""

from pathlib import Path

import yaml

from tests.differential.cases import holder, sample

HERE = Path(__file__).parent


def builtin_examples():
    """Each line, its object, and the field that is refused or None."""
    for line in (HERE / "builtin.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            yield line, *_example(line)


def _example(line):
    text, _, blamed = line.rpartition(" -> ")
    kind, _, settings = text.partition(" ")
    api_version, _, kind = kind.rpartition(":")
    header = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}}
    manifest = header if api_version else sample(kind, "x")
    for setting in settings.split(" ; "):
        place, _, written = setting.partition(" = ")
        steps = _expanded(place, "containers.0").split(".")
        path = [int(step) if step.isdigit() else step for step in steps]
        holder(manifest, path)[path[-1]] = yaml.safe_load(written)
    return manifest, None if blamed == "accepted" else _expanded(blamed, "containers[0]")


def _expanded(path, container):
    starts = {"P": "spec.template.spec", "C": f"spec.template.spec.{container}"}
    first, dot, rest = path.partition(".")
    return starts.get(first, first) + dot + rest


def custom_examples():
    """One schema with a field for each, and (field, value, whether it is refused)."""
    rows = yaml.safe_load((HERE / "custom.yaml").read_text(encoding="utf-8"))
    schema = {"type": "object", "properties": {f"f{n}": r["schema"] for n, r in enumerate(rows)}}
    values = [
        (f"f{number}", value, key == "refuses")
        for number, row in enumerate(rows)
        for key in ("takes", "refuses")
        for value in row[key]
    ]
    return schema, values
