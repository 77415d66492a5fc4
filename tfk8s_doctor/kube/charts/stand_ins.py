"""The values that Helm is given, with a word in place of each that is opaque or secret."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from tfk8s_doctor.kube.charts.values import NO_VALUES, child
from tfk8s_doctor.lang.codecs.yaml_writer import encode
from tfk8s_doctor.lang.types import STRING
from tfk8s_doctor.lang.values import (
    NULL,
    Bool,
    Map,
    Number,
    Opaque,
    Origin,
    Seq,
    String,
    Unknown,
    Value,
    ValuePath,
    joined,
    opaque_from,
    walk,
)

# It is a valid name, label and host, and no format reads it as a number.
_WORD = re.compile(r"(tfkhidden[0-9]+x)")
_SECRET = Origin("other", "a value", "is sensitive")


class StandIns:
    def __init__(self, values: Value, defaults: Value) -> None:
        self._words: dict[Opaque, str] = {}
        self._hidden: dict[str, Opaque] = {}
        self.hidden_paths: list[ValuePath] = []
        # Helm is given a secret that is a whole document, since the rest of it decides much.
        self.holds_secret = False
        self.seen = self._seen(values, (), False)  # as our own engine must take them
        self.shown = self._shown(self.seen, defaults) if isinstance(self.seen, Map) else NO_VALUES

    @property
    def text(self) -> str:
        encoded = encode(self.shown or NO_VALUES)
        assert isinstance(encoded, String)
        return encoded.text

    def integers(self, paths: Iterable[ValuePath]) -> list[str]:
        """Options for those that `set` gave: from a file they would be floats to a template."""
        wanted = set(paths)
        return [
            f"--set={_name(path)}={value.number}"
            for path, value in (walk(self.shown or NULL) if wanted else ())
            if path in wanted and isinstance(value, Number) and not value.sensitive
        ]

    def word_for(self, value: String | Opaque) -> str:
        if isinstance(value, String):
            return value.text
        parts = value.parts or (value,)
        return "".join(part if isinstance(part, str) else self._word(part) for part in parts)

    def reveal(self, text: str) -> String | Opaque:
        return joined(self._hidden.get(piece, piece) for piece in _WORD.split(text))

    def found_in(self, text: str) -> bool:
        return bool(self._hidden and _WORD.search(text))

    def _word(self, part: Opaque) -> str:
        word = self._words.setdefault(part, f"tfkhidden{len(self._words)}x")
        self._hidden[word] = part
        return word

    def _seen(self, value: Value, path: ValuePath, in_secret: bool) -> Value:
        if isinstance(value, Unknown):
            value = opaque_from("unknown", value)
        if isinstance(value, String) and value.sensitive and not in_secret:
            value = Opaque(("secret", value.text), (_SECRET,), STRING, sensitive=True)
        if isinstance(value, Opaque):
            self.hidden_paths.append(path)
            return replace(value, member=None)  # its keys cannot be listed for Helm
        in_secret = in_secret or value.sensitive
        self.holds_secret |= in_secret and not isinstance(value, Bool)
        if isinstance(value, Map):
            entries = value.entries.items()
            return Map({key: self._seen(item, (*path, key), in_secret) for key, item in entries})
        if isinstance(value, Seq):
            items = enumerate(value.items)
            return Seq(tuple(self._seen(item, (*path, at), in_secret) for at, item in items))
        return value

    def _shown(self, value: Value, default: Value | None) -> Value | None:
        """None where the chart's default stands in, since a word would have the wrong type."""
        if isinstance(value, Opaque):
            is_other = isinstance(default, (Map, Seq, Bool, Number)) and not value.parts
            return None if is_other else String(self.word_for(value))
        if isinstance(value, Map):
            below = default if isinstance(default, Map) else NO_VALUES
            shown = {k: self._shown(item, child(below, k)) for k, item in value.entries.items()}
            return Map({key: item for key, item in shown.items() if item is not None})
        if isinstance(value, Seq):
            return Seq(tuple(self._shown(item, None) or NULL for item in value.items))
        return value


def _name(path: ValuePath) -> str:
    steps = (
        f"[{step}]" if isinstance(step, int) else "." + re.sub(r"[\\.,=\[]", r"\\\g<0>", step)
        for step in path
    )
    return "".join(steps).removeprefix(".")
