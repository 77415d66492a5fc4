"""A network of this process's own, with nothing but loopback.

A provider with no settings dials localhost:80, where this machine may have a real server.
"""

import fcntl
import os
import shutil
import socket
import struct
import sys
from pathlib import Path

from tests.e2e.harness.programs import HarnessError

_LEFT = "TFK8S_RECORDING_LEFT_NETWORK"
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41  # SIOCSIFFLAGS, IFF_UP | IFF_RUNNING
_SET_ADDRESS = 0x8916  # SIOCSIFADDR


def enter_private_network() -> None:
    """Starts this program again under `unshare`, and returns only there."""
    if shutil.which("unshare") is None:
        raise HarnessError("recording needs Linux and `unshare`, for a network of its own")
    if not _is_private():
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", "--net", *as_root, sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_LEFT: _current()})
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


def add_pod_addresses() -> None:
    """An endpoint may not be in 127/8, so pods get a range kept for documentation, on loopback."""
    if not _is_private():
        raise HarnessError("controllers need a network of their own: call enter_private_network")
    alias = struct.pack("16sH2x4s16x", b"lo:pods", socket.AF_INET, socket.inet_aton("192.0.2.1"))
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_ADDRESS, alias)


def _current() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def _is_private() -> bool:
    return _LEFT in os.environ and os.environ[_LEFT] != _current()
