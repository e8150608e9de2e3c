"""What the trigger peers share: programs that run in the site's folder, as superuser."""

import os
import subprocess
import sys
from pathlib import Path

from ..processes import descendants
from .base import Replicator

_KEEPER = [sys.executable, "-I", "-S", Path(__file__).with_name("keeper.py")]


def connection_string(database):
    return f"host=127.0.0.1 port={database.cluster.port} dbname={database.name} user=postgres"


class Daemons(Replicator):
    def __init__(self, site):
        super().__init__(site)
        self.source = site.source.as_role("postgres")
        self.target = site.target.as_role("postgres")
        self.pid_folder = site.folder / "pids"
        self.pid_folder.mkdir()
        self._keepers = {}
        # So that none of the user's own settings leads a peer to another server.
        environment = {"PATH": os.environ["PATH"], "HOME": str(site.folder), "LANG": "C.UTF-8"}
        self._place = {"cwd": site.folder, "env": environment}
        self.cleanup.callback(self.stop)

    def run(self, *command, script=""):
        """Runs a set-up command to its end."""
        with (self.site.folder / "set-up.log").open("a") as log:
            subprocess.run(
                command, input=script, text=True, check=True, stdout=log, stderr=log, **self._place
            )

    def launch(self, name, *command):
        command = ["setpriv", "--pdeathsig", "TERM", *_KEEPER, *command]
        with (self.site.folder / f"{name}.log").open("a") as log:
            self._keepers[name] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._place,
            )

    def stop(self):
        keepers, self._keepers = self._keepers, {}
        for keeper in keepers.values():
            keeper.terminate()
            keeper.wait()
        for leftover in self.pid_folder.iterdir():
            leftover.unlink()

    def pids(self):
        return [pid for keeper in list(self._keepers.values()) for pid in descendants(keeper.pid)]

    def check_alive(self):
        for name, keeper in self._keepers.items():
            if keeper.poll() is not None:
                raise RuntimeError(f"{name} has ended")
