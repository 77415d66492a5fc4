"""Functions that encode, hash and encrypt strings."""

import base64
import codecs
import hashlib
import re
import uuid
import zlib
from collections.abc import Callable
from functools import partial
from urllib.parse import quote_plus, unquote_plus

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.filesystem import of_content
from tfk8s_doctor.lang.functions.registry import (
    LONGEST_RESULT,
    Uncomputable,
    function,
    limit_length,
    plain,
)
from tfk8s_doctor.lang.types import STRING

_NAMESPACES = {
    "dns": uuid.NAMESPACE_DNS,
    "url": uuid.NAMESPACE_URL,
    "oid": uuid.NAMESPACE_OID,
    "x500": uuid.NAMESPACE_X500,
}
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")
_IANA_ENCODING = re.compile(r"utf-(8|16[bl]e)|iso-8859-\d+|windows-125\d|us-ascii", re.IGNORECASE)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _to_base64(content: bytes) -> str:
    limit_length(len(content) * 4 // 3)
    return base64.b64encode(content).decode()


def _from_base64(text: str) -> bytes:
    compact = text.replace("\r", "").replace("\n", "")
    if len(compact) % 4 or not _BASE64.fullmatch(compact):
        raise EvalError("this is not base64")
    return base64.b64decode(compact)


def _utf8(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise EvalError("the result is not UTF-8") from None


def _declare_digest(name: str, algorithm: str, spell: Callable[[bytes], str]) -> None:
    def digest(content: bytes) -> str:
        return spell(hashlib.new(algorithm, content, usedforsecurity=False).digest())

    plain(name, STRING, returns=STRING)(lambda text: digest(_bytes(text)))
    function(f"file{name}", STRING, returns=STRING, wants_site=True)(partial(of_content, digest))


for _algorithm in ("md5", "sha1", "sha256", "sha512"):
    _declare_digest(_algorithm, _algorithm, bytes.hex)
for _algorithm in ("sha256", "sha512"):
    _declare_digest(f"base64{_algorithm}", _algorithm, _to_base64)


@plain("base64encode", STRING, returns=STRING)
def base64encode(text: str) -> str:
    return _to_base64(_bytes(text))


@plain("base64decode", STRING, returns=STRING)
def base64decode(text: str) -> str:
    return _utf8(_from_base64(text))


@plain("base64gzip", STRING, returns=STRING)
def base64gzip(text: str) -> str:
    raise Uncomputable("gives bytes that depend on Terraform's own compressor")


@plain("base64gunzip", STRING, returns=STRING)
def base64gunzip(text: str) -> str:
    try:
        content = zlib.decompressobj(wbits=31).decompress(_from_base64(text), LONGEST_RESULT + 1)
    except zlib.error:
        raise EvalError("this is not gzip") from None
    limit_length(len(content))
    return content.decode(errors="replace")


@plain("rsadecrypt", STRING, STRING, returns=STRING)
def rsadecrypt(ciphertext: str, key: str) -> str:
    raise Uncomputable("gives a secret, which tfk8s-doctor does not decrypt")


def _codec(name: str) -> str:
    try:
        if _IANA_ENCODING.fullmatch(name):
            return codecs.lookup(name).name
    except LookupError:
        pass
    raise Uncomputable("uses an encoding that tfk8s-doctor lacks")


@plain("textencodebase64", STRING, STRING, returns=STRING)
def textencodebase64(text: str, encoding: str) -> str:
    try:
        return _to_base64(text.encode(_codec(encoding)))
    except UnicodeError:
        raise EvalError("the encoding lacks a character of this string") from None


@plain("textdecodebase64", STRING, STRING, returns=STRING)
def textdecodebase64(text: str, encoding: str) -> str:
    try:
        return _from_base64(text).decode(_codec(encoding))
    except UnicodeError:
        raise EvalError("the bytes are not valid in that encoding") from None


@plain("urlencode", STRING, returns=STRING)
def urlencode(text: str) -> str:
    limit_length(len(text) * 3)
    return quote_plus(_bytes(text))


@plain("urldecode", STRING, returns=STRING)
def urldecode(text: str) -> str:
    if re.search(r"%(?![0-9a-fA-F]{2})", text):
        raise EvalError("a % is not followed by two hexadecimal digits")
    return unquote_plus(text)


@plain("uuidv5", STRING, STRING, returns=STRING)
def uuidv5(namespace: str, name: str) -> str:
    try:
        return str(uuid.uuid5(_NAMESPACES.get(namespace) or uuid.UUID(namespace), name))
    except ValueError:
        raise EvalError("the namespace must be dns, url, oid, x500 or a UUID") from None
