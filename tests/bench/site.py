"""A source server and a target server with fsync on, and tables with rows of about 100 bytes."""

import contextlib
import itertools
import tempfile
import time
from pathlib import Path

from harness import Cluster

TABLES = 10
ROWS = 100_000

DURABLE = {"fsync": "on", "full_page_writes": "on"}
_SETTINGS = DURABLE | {"track_commit_timestamp": "on"}

_CREATE = "create table {name} (id int primary key, version int, pad text)"
_FILL = """
insert into {name} select i, 0, md5(i::text) || md5('a' || i) || md5('b' || i)
from generate_series(0, {rows} - 1) i
"""
_DIGEST = (
    "select '{name}', count(*), sum(hashtextextended((id, version, pad)::text, 0)) from {name}"
)


class Site:
    """The writers use the tables in `names`, which have `rows` each. The targets start empty.

    `others` gives the rows of further tables by name. The table `marker` is always there: a
    change of it that is visible at a target shows that all earlier commits are.
    """

    def __init__(self, scale, *, tables=TABLES, rows=None, others=(), targets=1, settings=()):
        self.scale = scale
        self.timeout = max(120, self.scaled(600))  # seconds, for any one wait
        self.names = [f"t{number}" for number in range(tables)]
        self.rows = rows or self.scaled(ROWS)
        self.sizes = dict.fromkeys(self.names, self.rows) | dict(others) | {"marker": 2}
        self._target_count = targets
        self._settings = _SETTINGS | dict(settings)
        self._stamps = itertools.count(1_000_000, 1_000_000)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rowcast-")))
            here, there = (stack.enter_context(Cluster(**self._settings)) for _ in range(2))
            self.source = here.create_database("source")
            self.targets = [
                there.create_database(f"target{number}") for number in range(self._target_count)
            ]
            self.target = self.targets[0]
            for database in (self.source, *self.targets):
                self.for_each_table(database, _CREATE)
            self.for_each_table(self.source, _FILL)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def seconds(self, full):
        return max(2, self.scaled(full))

    def stamp(self):
        """A value of `version` that no row has had, and that no row reaches by counting up."""
        return next(self._stamps)

    def for_each_table(self, database, statement):
        statements = (statement.format(name=name, rows=rows) for name, rows in self.sizes.items())
        database.sql(";".join(statements))

    def tidy(self):
        """Does now what the servers would otherwise do for earlier work during a measurement."""
        for database in (self.source, *self.targets):
            tables = database.column("select tablename from pg_tables where schemaname = 'public'")
            if tables:
                database.sql(f"vacuum analyze {', '.join(tables)}")
        for database in (self.source, self.target):
            database.cluster.admin.sql("checkpoint")

    def mark(self):
        """Changes the marker, and returns a query that is true where that has arrived."""
        stamp = self.stamp()
        self.source.sql(f"update marker set version = {stamp} where id = 0")
        return f"select exists (select from marker where version = {stamp})"

    def assert_equal(self):
        """Compares each target as of one moment. The first target's is the time of the call."""
        query = " union all ".join(_DIGEST.format(name=name) for name in self.sizes)
        held = {target.name: set(target.rows(query)) for target in self.targets}
        wanted = set(self.source.rows(query))
        for name, digests in held.items():
            if tables := sorted(table for table, *_ in wanted - digests):
                raise AssertionError(f"{name} differs from the source in {', '.join(tables[:10])}")


def timed(action, *arguments):
    """The seconds that it takes."""
    start = time.monotonic()
    action(*arguments)
    return time.monotonic() - start
