"""How large an object may be."""

from __future__ import annotations

from tfk8s_doctor.kube.objects import GroupVersionKind
from tfk8s_doctor.kube.validation.apply_method import ApplyMethod
from tfk8s_doctor.kube.validation.field import Field
from tfk8s_doctor.lang.values import Map, Seq, String, Value

ANNOTATION_BYTES = 256 << 10
DATA_BYTES = 1 << 20
REQUEST_BYTES = 3 << 20
_ESCAPED = {"<": 5, ">": 5, "&": 5, '"': 1, "\\": 1, "\n": 1, "\t": 1, "\r": 1}


def check(top: Field, gvk: GroupVersionKind, apply_method: ApplyMethod) -> None:
    annotations = top["metadata"]["annotations"]
    size = sum(_bytes(key) + _bytes(item.text) for key, item in annotations.entries.items())
    says = f"Too long: may not be more than {ANNOTATION_BYTES} bytes"
    if size > ANNOTATION_BYTES:
        problem = f"holds {size:,} bytes, of at most {ANNOTATION_BYTES:,}"
        annotations.refuse(problem, "Move the text into a ConfigMap.", says, kind="too-large")
    elif gvk.group == "" and (size := _data_size(top, gvk.kind)) > DATA_BYTES:
        top["data"].refuse(
            f"holds {size:,} bytes, of at most {DATA_BYTES:,}",
            f"Split the {gvk.kind}, or keep the data elsewhere.",
            f"Too long: may not be more than {DATA_BYTES} bytes",
            kind="too-large",
        )
    elif (size := _json_size(top.verdict.written)) > REQUEST_BYTES:
        problem = f"has {size:,} bytes or more as JSON, of at most {REQUEST_BYTES:,}"
        top.refuse(problem, "Make it smaller.", "Request entity too large", kind="too-large")
    elif apply_method.last_applied and size > ANNOTATION_BYTES:
        top.refuse(
            f"has {size:,} bytes or more as JSON, and the annotation into which a client-side"
            f" apply copies it holds {ANNOTATION_BYTES:,}",
            "Apply it on the server's side, which needs no copy.",
            f"metadata.annotations: {says}",
            kind="too-large-to-copy",
        )


def _data_size(top: Field, kind: str) -> int:
    if kind not in ("ConfigMap", "Secret"):
        return 0
    encoded, plain = ("data", "stringData") if kind == "Secret" else ("binaryData", "data")
    sizes = {
        k: len("".join(v.text.split()).rstrip("=")) * 3 // 4
        for k, v in top[encoded].entries.items()
    }
    sizes |= {key: _bytes(item.text) for key, item in top[plain].entries.items()}
    return sum(sizes.values())


def _json_size(value: Value) -> int:
    """No more than Go would write."""
    if isinstance(value, String):
        text = value.text
        extra = sum(text.count(c) * n for c, n in _ESCAPED.items()) if len(text) > 40 else 0
        return (len(text) if text.isascii() else _bytes(text)) + extra + 2
    if isinstance(value, Map):
        total = 1
        for key, item in value.entries.items():
            if size := _json_size(item):
                total += len(key) + 4 + size
        return total
    if isinstance(value, Seq):
        return 1 + sum(_json_size(item) + 1 for item in value.items)
    return {"bool": 4, "number": 1}.get(value.type.kind, 0)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
