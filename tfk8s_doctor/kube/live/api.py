"""The API server interface for look-ups, and its limits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

from tfk8s_doctor.kube.live.errors import RequestFailed
from tfk8s_doctor.model.fast_dataclass import fast_dataclass

Document: TypeAlias = dict[str, Any]

JSON = "application/json"


@fast_dataclass
class Limits:
    """Times are in seconds."""

    workers: int = 8
    silence: float = 10  # to connect, and between two bytes
    transfer: float = 60  # for one answer, from the request to its last byte
    answer_bytes: int = 256 << 20
    attempts: int = 4
    first_wait: float = 0.25
    longest_wait: float = 5
    topic_failures: int = 8  # requests in a row, after which one resource is given up
    all_failures: int = 48  # the same for the whole server
    page_size: int = 500
    names_per_page: int = 25  # a page of a LIST costs about as much as this many GETs
    release_pages: int = 100


class Api(Protocol):
    def get(
        self,
        path: str,
        *,
        accept: str = JSON,
        query: Mapping[str, str] | None = None,
        topic: str | None = None,
    ) -> Document | RequestFailed:
        """Requests of one `topic` are given up together if they keep failing."""

    def dry_run(
        self,
        method: str,
        path: str,
        body: str,
        *,
        content_type: str,
        accept: str = JSON,
        query: Mapping[str, str] | None = None,
        topic: str | None = None,
    ) -> Document | RequestFailed:
        """The only way to send a body, and it always asks the server to store nothing."""


def mapping_at(data: object, *keys: str) -> Document:
    """Answers are read through these, so that no shape of answer can raise."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def mappings_at(data: Document, key: str) -> list[Document]:
    items = data.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text_at(data: Document, *keys: str) -> str:
    value = mapping_at(data, *keys[:-1]).get(keys[-1])
    return value if isinstance(value, str) else ""
