"""Fixed values in place of credentials, ports, paths, times and ids, which differ in every run."""

import base64
import json
import re

HOME = "/scratch-home"
SERVER = "127.0.0.1:6443"
TOKEN = "placeholder-token"
AUTHORITY = "-----BEGIN CERTIFICATE-----\ncGxhY2Vob2xkZXI=\n-----END CERTIFICATE-----\n"

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BY_KEY = {
    "resource_version": "1",
    "resourceVersion": "1",
    "first_deployed": 946684800,
    "last_deployed": 946684800,
}


def scrubbed(data, scene):
    text = json.dumps(_with_fixed_keys(data))
    for real, fixed in _of_this_machine(scene).items():
        text = text.replace(json.dumps(real)[1:-1], json.dumps(fixed)[1:-1])
    # A time or an id that the case spells out must stay, or the state would seem to differ from it.
    written = _text_of(scene.case)
    text = _TIME.sub(lambda time: time[0] if time[0] in written else "2000-01-01T00:00:00Z", text)
    ids = dict.fromkeys(match[0] for match in _UUID.finditer(text) if match[0] not in written)
    for number, real in enumerate(ids, 1):
        text = text.replace(real, f"00000000-0000-0000-0000-{number:012}")
    return json.loads(text)


def _of_this_machine(scene):
    cluster, authority = scene.cluster, scene.cluster.authority.read_text()
    return {
        str(scene.workspace.home): HOME,
        str(cluster.folder): f"{HOME}/cluster",
        f"127.0.0.1:{cluster.port}": SERVER,
        authority: AUTHORITY,
        _base64(authority): _base64(AUTHORITY),
        **dict.fromkeys(cluster.tokens.values(), TOKEN),
    }


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _with_fixed_keys(data):
    if isinstance(data, list):
        return [_with_fixed_keys(item) for item in data]
    if not isinstance(data, dict):
        return data
    return {
        key: _BY_KEY[key] if _is_volatile(key, item) else _with_fixed_keys(item)
        for key, item in data.items()
    }


def _is_volatile(key, value):
    """Schemas, types and a plan's marks use the same keys, but not for numbers."""
    return key in _BY_KEY and str(value).isdigit()


def _text_of(case):
    files = [path for path in case.folder.rglob("*") if path.is_file()]
    return "".join(
        path.read_text(errors="replace")
        for path in files
        if path.relative_to(case.folder).parts[0] not in ("case.json", "recorded")
    )
