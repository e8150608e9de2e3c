"""Memory and CPU time of processes, from /proc."""

import contextlib
import os
import re
import threading
from pathlib import Path


def _read(path):
    """Empty for a process that has just ended."""
    try:
        return Path(path).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def descendants(pid):
    found = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in map(int, _read(f"/proc/{pid}/task/{thread}/children").split()):
                found += [child, *descendants(child)]
    return found


def cpu_seconds(pid):
    """Of the process and all its descendants, living or ended."""
    ticks = 0
    for member in (pid, *descendants(pid)):
        fields = _read(f"/proc/{member}/stat").rpartition(")")[2].split()
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class PeakMemory:
    """While its `with` lasts, adds up the highest resident size of each of `pids()`."""

    def __init__(self, pids):
        self.megabytes = 0
        self._pids = pids
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self._sample()

    def _watch(self):
        while not self._done.wait(0.25):
            self._sample()

    def _sample(self):
        status = "".join(_read(f"/proc/{pid}/status") for pid in self._pids())
        kilobytes = sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status)))
        self.megabytes = max(self.megabytes, kilobytes / 1024)
