"""What a workload may ask of a replicator."""

import abc
import contextlib
import time

from ..site import Site


class Replicator(abc.ABC):
    """Carries a site's tables from its source to its targets. The peers serve one target."""

    title: str
    settings = {}  # of both servers

    def __init__(self, site):
        self.site = site
        self.cleanup = contextlib.ExitStack()

    @classmethod
    @contextlib.contextmanager
    def installed(cls, scale, settings=(), **shape):
        """A new site with the replicator, ready for load(). The arguments are the site's."""
        with Site(scale, settings=cls.settings | dict(settings), **shape) as site:
            replicator = cls(site)
            with replicator.cleanup:
                try:
                    replicator.install()
                    yield replicator
                except Exception:
                    replicator.show_logs()
                    raise

    @abc.abstractmethod
    def install(self):
        """Does the set-up that does not count as part of the first load."""

    @abc.abstractmethod
    def load(self):
        """Starts, and returns once the targets hold all rows."""

    @abc.abstractmethod
    def stop(self):
        """Stops every program. Capture stays on."""

    @abc.abstractmethod
    def start(self):
        """Goes on after stop(), without waiting."""

    @abc.abstractmethod
    def pids(self):
        """Its processes outside the servers."""

    @abc.abstractmethod
    def check_alive(self):
        """Fails if it has died, so that no wait runs to its timeout."""

    def wait(self, query, databases=None):
        """Until the query is true in the databases, by default in all targets."""
        for database in databases or self.site.targets:
            with database.connect() as connection:
                self.poll(connection, query)

    def poll(self, connection, query, pause=0.01):
        """Returns once the query is true. Unlike the harness, it keeps a short, even pace."""
        deadline = time.monotonic() + self.site.timeout
        while not connection.execute(query).fetchone()[0]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {self.site.timeout} s for: {query}")
            self.check_alive()
            time.sleep(pause)

    def assert_equal(self):
        self.site.assert_equal()

    def show_logs(self):
        site = self.site
        servers = [database.cluster.log_path for database in (site.source, site.target)]
        for path in [*servers, *sorted(site.folder.glob("*.log"))[:6]]:
            lines = path.read_text(errors="replace").splitlines()[-8:]
            print(f"-- the end of {path}", *(line[:300] for line in lines), sep="\n")


class NoCapture(Replicator):
    """The source alone: the yardstick for the cost of capture."""

    title = "no capture"

    def _nothing(self, *_):
        return ()

    install = load = stop = start = pids = check_alive = wait = assert_equal = _nothing
