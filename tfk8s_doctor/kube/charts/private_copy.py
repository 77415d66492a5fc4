"""The archive that Helm renders in place of a chart, so that it reads nothing else."""

from __future__ import annotations

import gzip
import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

from tfk8s_doctor.kube.charts.dependencies import DEEPEST_SUBCHART
from tfk8s_doctor.kube.charts.source import ChartSource, UnreadableError, member_name
from tfk8s_doctor.kube.charts.values_schema import SCHEMA, SchemaLeftOutError, safe_schema

Schemas: TypeAlias = Literal["as written", "as draft 7", "none"]
_KUBE_VERSION = re.compile(rb"^kubeVersion(?=\s*:)", re.MULTILINE)


def pack(source: ChartSource, *, schemas: Schemas = "as written") -> bytes:
    """Equal charts give equal bytes. `kubeVersion` is left out, to be asked for each cluster."""
    return archive(_files(source, schemas, 0))


def archive(files: Iterator[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in files:
            # Helm would read it under another name, and so as something that we have not examined.
            if member_name(path) != path:
                raise UnreadableError
            member = tarfile.TarInfo(f"chart/{path}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)


def _files(source: ChartSource, schemas: Schemas, depth: int) -> Iterator[tuple[str, bytes]]:
    if depth > DEEPEST_SUBCHART:
        raise UnreadableError
    for path, file in source.files.items():
        if path == "Chart.yaml":
            yield path, _KUBE_VERSION.sub(b"askedApart", file.read())
        elif path == SCHEMA:
            if schemas != "none":
                with suppress(SchemaLeftOutError):
                    yield path, safe_schema(file.text, as_draft_7=schemas == "as draft 7")
        elif not path.startswith("charts/"):
            yield path, file.read()
    for position, subchart in enumerate(source.subcharts):
        if subchart is None:
            raise UnreadableError
        for path, content in _files(subchart, schemas, depth + 1):
            yield f"charts/{position}/{path}", content
