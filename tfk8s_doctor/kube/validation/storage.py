"""Volumes and their claims, and what a Secret must hold."""

from __future__ import annotations

import base64
import json

from tfk8s_doctor.kube.validation.field import NEWER, Field
from tfk8s_doctor.kube.validation.names import DNS_SUBDOMAIN, QUALIFIED_NAME

_SECRET_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}
_VOLUME_SETTINGS = """accessModes capacity claimRef mountOptions nodeAffinity storageClassName
    persistentVolumeReclaimPolicy volumeAttributesClassName volumeMode""".split()


def _claim_spec(spec: Field) -> None:
    spec["accessModes"].require('Set it, such as ["ReadWriteOnce"].')
    _size(spec["resources"]["requests"]["storage"])


def _size(size: Field) -> None:
    if size.absent:
        size.lacks()
    elif size.amount is not None and size.amount <= 0:
        size.refuse(f"is {size.shown}, and must be above 0", "Raise it.")


def _volume(volume: Field) -> None:
    spec = volume["spec"]
    spec["accessModes"].require('Set it, such as ["ReadWriteOnce"].')
    _size(spec["capacity"]["storage"])
    spec["persistentVolumeReclaimPolicy"].expect_one_of("Retain", "Delete", "Recycle")
    spec["storageClassName"].expect(DNS_SUBDOMAIN)
    sources = [name for name in spec.entries if name not in _VOLUME_SETTINGS]
    spec.at_most_one(*sources)
    if not sources and spec[NEWER].absent:
        problem = "has no source, such as csi, nfs or hostPath"
        spec.refuse(problem, "Add one.", "must specify a volume type", kind="missing")
    if spec["local"].present:
        spec["nodeAffinity"].require(when="a local volume")


def _storage_class(storage_class: Field) -> None:
    provisioner = storage_class["provisioner"]
    if not QUALIFIED_NAME.fits(provisioner.text.lower()):
        provisioner.expect(QUALIFIED_NAME)


def _secret(secret: Field) -> None:
    kind = secret["type"].text
    for key in _SECRET_KEYS.get(kind, ()):
        encoded, plain = secret["data"][key], secret["stringData"][key]
        if encoded.absent and plain.absent:
            encoded.lacks(when=f"the type {kind}")
        elif key.startswith(".docker") and plain.present:
            _json(plain, plain.text)
        elif key.startswith(".docker") and plain.absent and encoded.present:
            _json(encoded, base64.b64decode(encoded.text))
    if kind == "kubernetes.io/service-account-token":
        name = secret["metadata"]["annotations"]["kubernetes.io/service-account.name"]
        name.require(when=f"the type {kind}")


def _json(field: Field, text: str | bytes) -> None:
    try:
        json.loads(text if isinstance(text, str) else text.decode(errors="replace"))
    except (ValueError, RecursionError):
        advice = "Write Docker's config.json here, and encode it only where the field needs that."
        field.refuse("does not hold JSON", advice, "invalid character")


def _config_map(config_map: Field) -> None:
    for key, entry in config_map["binaryData"].entries.items():
        if entry.present and config_map["data"][key].present:
            entry.refuse("is in data too", "Keep one of them.", "duplicate of key present")


CHECKS = {
    "core.v1.PersistentVolumeClaimSpec": _claim_spec,
    "core.v1.PersistentVolumeClaim": lambda claim: _claim_spec(claim["spec"]),
    "core.v1.PersistentVolume": _volume,
    "storage.v1.StorageClass": _storage_class,
    "core.v1.Secret": _secret,
    "core.v1.ConfigMap": _config_map,
}
