"""Runs a command, and stays the ancestor of all that it starts, even of daemons that detach.

It ends when they have all ended. SIGTERM kills them.
"""

import contextlib
import ctypes
import os
import signal
import sys
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def _reap():
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _kill_all(*_):
    """The children of each one killed become this process's own."""
    while children := Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
        for child in map(int, children):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    sys.exit()


ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
signal.signal(signal.SIGTERM, _kill_all)
os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_reap()
