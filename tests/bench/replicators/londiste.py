"""Londiste: the ticker, and a worker for each of the two nodes."""

from .daemons import Daemons, connection_string

_NODE = """
[londiste]
job_name = {name}
db = {database}
public_node_location = {database}
queue_name = bench
pidfile = {pid_folder}/{name}.pid
loop_delay = {loop_delay}
parallel_copies = {tables}
"""

_TICKER = """
[pgqd]
base_connstr = host=127.0.0.1 port={port} user=postgres
initial_database = {database}
database_list = {database}
ticker_period = 0.01
"""

# The worker takes a table through the steps of its load one tick at a time, idle or not.
_TICKS = """
update pgq.queue set queue_ticker_max_count = 1, queue_ticker_max_lag = '10 ms',
                     queue_ticker_idle_period = '100 ms'
"""

_LOADED = "select bool_and(merge_state is not distinct from 'ok') from londiste.table_info"


class Londiste(Daemons):
    title = "Londiste"

    def install(self):
        folder = self.site.folder
        # The root's worker only does upkeep.
        for name, database, loop_delay in (("root", self.source, 1), ("leaf", self.target, 0.01)):
            config = _NODE.format(
                name=name,
                database=connection_string(database),
                pid_folder=self.pid_folder,
                loop_delay=loop_delay,
                tables=len(self.site.sizes),
            )
            (folder / f"{name}.ini").write_text(config)
        ticker = _TICKER.format(port=self.source.cluster.port, database=self.source.name)
        (folder / "ticker.ini").write_text(ticker)
        self.run("londiste", "root.ini", "create-root", "root")
        self.source.sql(_TICKS)
        self.source.sql("grant pgq_writer to app")
        provider = f"--provider={connection_string(self.source)}"
        self.run("londiste", "leaf.ini", "create-leaf", "leaf", provider)
        self.start()
        self.run("londiste", "root.ini", "add-table", *self.site.sizes)

    def load(self):
        self.run("londiste", "leaf.ini", "add-table", *self.site.sizes)
        self.wait(_LOADED, [self.target])

    def start(self):
        self.launch("ticker", "pgqd", "ticker.ini")
        for name in ("root", "leaf"):
            self.launch(name, "londiste", "--quiet", f"{name}.ini", "worker")
