"""Slony-I: one slon for each of the two nodes."""

from .daemons import Daemons, connection_string

# The shortest interval and the largest groups that slon takes.
_TUNING = """
sync_interval=10
sync_interval_timeout=1000
sync_group_maxsize=100
log_level=-1
"""

_LOADED = "select exists (select from _bench.sl_setsync)"


class Slony(Daemons):
    title = "Slony"

    def _slonik(self, *commands):
        preamble = [
            "cluster name = bench",
            f"node 1 admin conninfo = '{connection_string(self.source)}'",
            f"node 2 admin conninfo = '{connection_string(self.target)}'",
        ]
        self.run("slonik", script="".join(f"{line};\n" for line in (*preamble, *commands)))

    def install(self):
        (self.site.folder / "slon.conf").write_text(_TUNING)
        self._slonik(
            "init cluster (id = 1)",
            "store node (id = 2, event node = 1)",
            f"store path (server = 1, client = 2, conninfo = '{connection_string(self.source)}')",
            f"store path (server = 2, client = 1, conninfo = '{connection_string(self.target)}')",
            "create set (id = 1, origin = 1)",
            *(
                f"set add table (set id = 1, id = {number}, fully qualified name = 'public.{name}')"
                for number, name in enumerate(self.site.sizes, 1)
            ),
        )
        self.start()
        self._slonik("sync (id = 1)", "wait for event (origin = 1, confirmed = 2, wait on = 1)")

    def load(self):
        self._slonik("subscribe set (id = 1, provider = 1, receiver = 2, forward = no)")
        self.wait(_LOADED, [self.target])

    def start(self):
        for name, node in (("slon1", self.source), ("slon2", self.target)):
            self.launch(name, "slon", "-f", "slon.conf", "bench", connection_string(node))
