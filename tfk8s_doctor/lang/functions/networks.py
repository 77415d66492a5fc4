"""Functions on IP networks."""

import ipaddress
import re

from tfk8s_doctor.lang.errors import EvalError
from tfk8s_doctor.lang.functions.registry import plain, whole
from tfk8s_doctor.lang.types import BOOL, NUMBER, STRING, list_of
from tfk8s_doctor.lang.values import Numeric

_Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_LEADING_ZEROS = re.compile(r"(?<![0-9])0+(?=[0-9])")


def _network(prefix: str) -> _Network:
    try:
        if re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", prefix):
            written = prefix if ":" in prefix else _LEADING_ZEROS.sub("", prefix)
            return ipaddress.ip_network(written, strict=False)
    except ValueError:
        pass
    raise EvalError("this is not an address with a prefix length")


def _subnet_size(network: _Network, new_bits: Numeric) -> int:
    left = network.max_prefixlen - network.prefixlen - whole(new_bits)
    if not 0 <= left <= network.max_prefixlen:
        raise EvalError("the prefix cannot be extended by that many bits")
    return 1 << left


def _subnet(network: _Network, offset: int, size: int) -> str:
    if not 0 <= offset < network.num_addresses:
        raise EvalError("the network has no room for that subnet")
    return f"{network[offset]}/{network.max_prefixlen - size.bit_length() + 1}"


@plain("cidrhost", STRING, NUMBER, returns=STRING)
def cidrhost(prefix: str, host: Numeric) -> str:
    network = _network(prefix)
    if not isinstance(host, int) or not -network.num_addresses <= host < network.num_addresses:
        raise EvalError("the network has no host with that number")
    return str(network[host])


@plain("cidrnetmask", STRING, returns=STRING)
def cidrnetmask(prefix: str) -> str:
    network = _network(prefix)
    if network.version == 6:
        raise EvalError("an IPv6 network has no netmask")
    return str(network.netmask)


@plain("cidrsubnet", STRING, NUMBER, NUMBER, returns=STRING)
def cidrsubnet(prefix: str, new_bits: Numeric, position: Numeric) -> str:
    network = _network(prefix)
    size = _subnet_size(network, new_bits)
    if not isinstance(position, int):
        raise EvalError("it needs a whole number")
    return _subnet(network, position * size, size)


@plain("cidrsubnets", STRING, rest=NUMBER, returns=list_of(STRING))
def cidrsubnets(prefix: str, *extensions: Numeric) -> list[str]:
    network = _network(prefix)
    subnets, offset = [], 0
    for new_bits in extensions:
        if new_bits < 1:
            raise EvalError("each subnet must extend the prefix by at least one bit")
        size = _subnet_size(network, new_bits)
        offset += -offset % size
        subnets.append(_subnet(network, offset, size))
        offset += size
    return subnets


@plain("cidrcontains", STRING, STRING, returns=BOOL)
def cidrcontains(prefix: str, other: str) -> bool:
    outer = _network(prefix)
    inner = _network(other if "/" in other else f"{other}/{128 if ':' in other else 32}")
    if inner.version != outer.version:
        raise EvalError("both arguments must be IPv4, or both IPv6")
    return inner.network_address in outer and inner.broadcast_address in outer
