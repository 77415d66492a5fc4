"""A network of the recorder's own, with nothing but loopback.

A provider with no settings dials localhost:80, where this machine may have a real server.
"""

import fcntl
import os
import shutil
import socket
import struct
import sys
from pathlib import Path

from tests.e2e.harness import HarnessError

_LEFT = "TFK8S_RECORDING_LEFT_NETWORK"
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41  # SIOCSIFFLAGS, IFF_UP | IFF_RUNNING


def enter_private_network():
    """Starts this program again under `unshare`, and returns only there."""
    if shutil.which("unshare") is None:
        raise HarnessError("recording needs Linux and `unshare`, for a network of its own")
    current = str(Path("/proc/self/ns/net").readlink())
    if os.environ.get(_LEFT, current) == current:
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", "--net", *as_root, sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_LEFT: current})
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
