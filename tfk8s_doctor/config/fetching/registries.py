"""The module registry protocol: which version a constraint picks, and where its files are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

from tfk8s_doctor.config.fetching.logins import Logins
from tfk8s_doctor.config.fetching.sources import RegistrySource
from tfk8s_doctor.model.versions import meets, parse_version
from tfk8s_doctor.system.download import DownloadError, get

_EXACT = re.compile(r"\s*=?\s*v?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)\s*", re.ASCII)
_RELEASE = re.compile(r"v?\d+(?:\.\d+){0,2}(?:\+[\w.-]+)?", re.ASCII)


def exact_version(text: str) -> str | None:
    found = _EXACT.fullmatch(text)
    return found[1] if found else None


def locate(source: RegistrySource, logins: Logins) -> tuple[str, str]:
    """The version, and the source of its files. Raises DownloadError."""
    token = logins.tokens.get(source.host)
    try:
        if (base := logins.services.get(source.host)) is None:
            discovery = f"https://{source.host}/.well-known/terraform.json"
            base = urljoin(discovery, json.loads(get(discovery, token)[0])["modules.v1"])
            scheme, host, *_ = urlsplit(base)
            if (scheme, host.lower().removesuffix(":443")) != ("https", source.host):
                token = None
        module = f"{base.rstrip('/')}/{source.path}"
        listed = json.loads(get(f"{module}/versions", token)[0])["modules"][0]["versions"]
        version = _newest((one["version"] for one in listed), source.constraint)
        body, headers = get(address := f"{module}/{version}/download", token)
        location = headers.get("x-terraform-get") or json.loads(body)["location"]
        if location.startswith(("/", "./", "../")):
            path, mark, folder = location.partition("//")  # which urljoin would make one slash
            location = urljoin(address, path) + mark + folder
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise DownloadError("its host does not answer as a module registry") from None
    return version, location


def _newest(versions: Iterable[str], constraint: str) -> str:
    """Only an exact constraint picks a pre-release."""
    if exact := exact_version(constraint):
        fitting = [one for one in versions if exact in (one, one.removeprefix("v").split("+")[0])]
    else:
        fitting = [one for one in versions if _RELEASE.fullmatch(one) and meets(constraint, one)]
    if not fitting:
        raise DownloadError("the registry has no version that fits")
    return max(fitting, key=lambda one: parse_version(one) or ())
