"""JSON that is short, and still reads well in a diff."""

import json

WIDTH = 200  # enough for a finding


def as_text(data):
    return _text(data, "", room=0) + "\n"


def _text(data, indent, room):
    """What fits on one line stays on one."""
    line = json.dumps(data)
    if len(line) <= room or not data or not isinstance(data, dict | list):
        return line
    inner = indent + "  "
    if isinstance(data, dict):
        brackets, items = "{}", [(f"{inner}{json.dumps(key)}: ", data[key]) for key in data]
    else:
        brackets, items = "[]", [(inner, item) for item in data]
    lines = [lead + _text(item, inner, WIDTH - len(lead)) for lead, item in items]
    return brackets[0] + "\n" + ",\n".join(lines) + "\n" + indent + brackets[1]
