"""The keys of `.tfk8s-doctor.toml`. Its reader and its JSON Schema are both made from these."""

from __future__ import annotations

import re
from typing import Literal

from tfk8s_doctor.model.fast_tuple import NamedTuple
from tfk8s_doctor.model.findings import SEVERITIES


class Key(NamedTuple):
    # "texts" is a list of strings, or a lone one. "tables" is written as [[name]].
    form: Literal["text", "texts", "table", "tables"]
    meaning: str


LEVELS = (*SEVERITIES, "off")
PLAIN_NAME = re.compile(r"\w[\w.-]*")
VERSION = re.compile(r"v?\d+\.\d+(\.\d+)?")
_NAME = r"[a-z0-9*][a-z0-9*.-]*"
PRESENT_KEYS = {
    "crds": (
        re.compile(rf"(?=[^/]*[.*]){_NAME}(/[A-Z*][A-Za-z0-9*]*)?"),
        'a group ("cert-manager.io"), a kind ("cert-manager.io/Certificate") or the name of a CRD',
    ),
    "namespaces": (re.compile(_NAME), "the name of a namespace"),
}

ENVIRONMENT_KEYS = {
    "var_files": Key("texts", "As --var-file; looked for in the root, then beside this file."),
    "workspace": Key("text", "As --workspace; TF_WORKSPACE wins over it."),
    "contexts": Key("texts", "As --context: NAME, or ALIAS=NAME for one provider."),
    "kubernetes_version": Key("text", 'As --kubernetes-version, such as "1.33".'),
    "cluster": Key("text", "Any name: roots with the same one share a cluster."),
}
_OF_ANY_ROOT = ENVIRONMENT_KEYS | {
    "rules": Key("table", "The severity of each rule."),
    "present": Key("table", "CRDs and namespaces that come from elsewhere."),
    "environments": Key("table", "The environments of a root, by name."),
    "schemas": Key("texts", "Files, folders or addresses that hold the cluster's CRDs."),
    "chart_versions": Key("table", "By chart, the version whose shipped schemas the cluster has."),
}
ROOT_KEYS = _OF_ANY_ROOT | {"path": Key("texts", 'The roots that this is for, such as "envs/*".')}
FILE_KEYS = _OF_ANY_ROOT | {
    "exclude": Key("texts", "Folders that are neither searched for roots nor parsed."),
    "baseline": Key("text", "As --baseline, relative to this file."),
    "root": Key("tables", "Settings for the roots that fit a path."),
    "chart": Key("tables", "Catalog entries for private charts."),
}
