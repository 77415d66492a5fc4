"""A case's recorded/ folder, and the built-in schemas that the cases share.

A shared file is named by its contents, so recording one case never changes what another sees.
"""

import copy
import hashlib
import json
import shutil

from tests.recording.json_text import as_text


def store(case, files):
    files, folder = copy.deepcopy(files), case.folder / "recorded"
    for schema in _schemas(files):
        if schema.get("definitions"):
            schema["definitions"] = _share(case, schema["kind"], schema["definitions"])
    shutil.rmtree(folder, ignore_errors=True)
    for name, data in files.items():
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.json").write_text(as_text(data))
    for path in unused_schemas(case.folder.parent):
        path.unlink()


def load(case):
    files = {
        path.stem: json.loads(path.read_text()) for path in case.folder.glob("recorded/*.json")
    }
    for schema in _schemas(files):
        if isinstance(name := schema.get("definitions"), str):
            schema["definitions"] = json.loads((case.folder.parent / name).read_text())
    return files


def unused_schemas(cases):
    snapshots = "".join(path.read_text() for path in cases.glob("*/recorded/snapshot.json"))
    return [path for path in cases.glob("_schemas/*.json") if path.name not in snapshots]


def _schemas(files):
    clusters = (files.get("snapshot") or {}).get("clusters", {})
    return [schema for cluster in clusters.values() for schema in cluster["schemas"]]


def _share(case, kind, definitions):
    text = json.dumps(definitions, sort_keys=True, separators=(",", ":")) + "\n"
    name = f"_schemas/{kind}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
    path = case.folder.parent / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return name
