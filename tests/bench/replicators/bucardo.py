"""Bucardo: one sync that each commit kicks. Its own database is on the source's server."""

from harness import Database

from .daemons import Daemons

_SLEEPS = ("mcp_loop_sleep", "ctl_sleep", "kid_sleep", "kid_nodeltarows_sleep")
_FILES = ("log_conflict_file", "warning_file", "reason_file")

_LOADED = "select onetimecopy = 0 from bucardo.sync"


class Bucardo(Daemons):
    title = "Bucardo"

    def _command(self, user="bucardo", database="bucardo"):
        return [
            *("bucardo", "--no-bucardorc", "--sendmail=0", f"--log-destination={self.site.folder}"),
            *("--dbhost=127.0.0.1", f"--dbport={self.source.cluster.port}"),
            *(f"--dbuser={user}", f"--dbname={database}"),
        ]

    def _bucardo(self, *arguments):
        self.run(*self._command(), *arguments)

    def install(self):
        self.source.sql("create role bucardo superuser login")
        self.target.sql("create role bucardo superuser login")
        piddir = f"--piddir={self.pid_folder}"
        self.run(*self._command("postgres", "postgres"), "install", "--batch", piddir)
        self._own = Database(self.source.cluster, "bucardo", "bucardo")
        settings = dict.fromkeys(_SLEEPS, "0.01") | {"log_level": "warn"}
        settings |= {name: str(self.site.folder / f"{name}.txt") for name in _FILES}
        for name, value in settings.items():
            self._own.sql(
                "update bucardo.bucardo_config set setting = %s where name = %s", [value, name]
            )
        for name, database in (("here", self.source), ("there", self.target)):
            place = f"host=127.0.0.1 port={database.cluster.port} dbname={database.name}"
            self._bucardo("add", "db", name, *place.split())
        self._bucardo("add", "all", "tables", "db=here", "relgroup=bench")
        sync = "add sync bench relgroup=bench dbs=here:source,there:target autokick=1 onetimecopy=2"
        self._bucardo(*sync.split())

    def load(self):
        self.start()
        self.wait(_LOADED, [self._own])

    def start(self):
        self.launch("bucardo", *self._command(), "start")
