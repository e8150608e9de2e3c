"""One database of a test server."""

import os
import subprocess

import psycopg

from .paths import PG_BIN
from .waiting import PATIENCE, eventually


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


def quote_literal(text):
    return "'" + text.replace("'", "''") + "'"


class Database:
    """Each call runs in a new connection, so calls share no settings and outlive restarts."""

    # What an agent's config says of such a database, besides its URL.
    source_options = {"tables": "public.*"}
    target_options = {}

    def __init__(self, cluster, name, role="app"):
        self.cluster = cluster
        self.name = name
        self.url = f"postgresql://{role}@127.0.0.1:{cluster.port}/{name}"

    def as_role(self, role):
        """The same database for another role; `postgres` is the superuser."""
        return Database(self.cluster, self.name, role)

    def connect(self, autocommit=True):
        """A psycopg connection, for open transactions and many statements. Use it in `with`."""
        return psycopg.connect(
            self.url,
            autocommit=autocommit,
            client_encoding="UTF8",
            sslmode="disable",
            gssencmode="disable",
            prepare_threshold=None,
            options=f"-c statement_timeout={PATIENCE * 5}s",
        )

    def sql(self, statements, parameters=None):
        """Runs statements as one transaction, unless they say otherwise."""
        with self.connect() as connection:
            connection.execute(statements, parameters)

    def script(self, statements):
        """Runs statements as psql does: each is a transaction, unless they say otherwise."""
        done = subprocess.run(
            [PG_BIN / "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", self.url],
            input=statements.encode(),
            capture_output=True,
            env=os.environ | {"PGCLIENTENCODING": "UTF8"},
        )
        assert done.returncode == 0, done.stderr.decode()

    def rows(self, query, parameters=None):
        with self.connect() as connection:
            return connection.execute(query, parameters).fetchall()

    def column(self, query, parameters=None):
        return [value for (value,) in self.rows(query, parameters)]

    def value(self, query, parameters=None):
        """The one value of the one row."""
        (value,) = self.column(query, parameters)
        return value

    def wait_for(self, query, parameters=None):
        """Waits until the query gives one true value."""
        __tracebackhide__ = True
        eventually(lambda: self.column(query, parameters) == [True], query)

    def wait_for_growth(self, query, by=0):
        """Waits until the query's value has risen by more than that."""
        __tracebackhide__ = True
        self.wait_for(f"select ({query}) > {self.value(query) + by}")
