"""The archive that Helm renders in place of a chart, so that it reads nothing else."""

from __future__ import annotations

import gzip
import io
import json
import re
import tarfile
from collections.abc import Iterator

from tfk8s_doctor.kube.charts.dependencies import DEEPEST_SUBCHART
from tfk8s_doctor.kube.charts.source import ChartSource, UnreadableError

SCHEMA = "values.schema.json"
_KUBE_VERSION = re.compile(rb"^kubeVersion(?=\s*:)", re.MULTILINE)
_BUILT_IN_DRAFT = re.compile(
    r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?"
)


def pack(source: ChartSource, *, schemas: bool = True) -> bytes:
    """Equal charts give equal bytes. `kubeVersion` is left out, to be asked for each cluster."""
    return archive(_files(source, schemas, 0))


def archive(files: Iterator[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in files:
            member = tarfile.TarInfo(f"chart/{path}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)


def _files(source: ChartSource, schemas: bool, depth: int) -> Iterator[tuple[str, bytes]]:
    if depth > DEEPEST_SUBCHART:
        raise UnreadableError
    for path, file in source.files.items():
        if path.startswith("charts/"):
            continue
        if path == "Chart.yaml":
            yield path, _KUBE_VERSION.sub(b"askedApart", file.read())
        elif path != SCHEMA or (schemas and _is_self_contained(file.text)):
            yield path, file.read()
    for position, subchart in enumerate(source.subcharts):
        if subchart is None:
            raise UnreadableError
        for path, content in _files(subchart, schemas, depth + 1):
            yield f"charts/{position}/{path}", content


def _is_self_contained(schema: str) -> bool:
    """Helm would fetch any address or file that a schema refers to."""
    addresses: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        for key, value in pairs:
            if isinstance(value, str) and key in ("$ref", "$dynamicRef", "$recursiveRef"):
                addresses.extend([] if value.startswith("#") else [value])
            elif isinstance(value, str) and key == "$schema":
                addresses.extend([] if _BUILT_IN_DRAFT.fullmatch(value) else [value])

    try:
        json.loads(schema, object_pairs_hook=note)
    except ValueError:
        return False
    return not addresses
