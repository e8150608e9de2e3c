"""Databases on the SQL Server that ROWCAST_TEST_SQLSERVER names."""

import contextlib
import re
import secrets
from urllib.parse import quote, unquote, urlsplit

import pymssql

from .waiting import PATIENCE, eventually

_MISSING_NUMBERS = (207, 208)


class SqlServerError(Exception):
    def __init__(self, number, message):
        super().__init__(f"{message} (error {number})")
        self.number = number


class _Missing(SqlServerError, AssertionError):
    """A table or column is not there, which eventually() takes for "not yet"."""


@contextlib.contextmanager
def _translated():
    try:
        yield
    except pymssql.Error as error:
        cause = error.args[0] if isinstance(error.args[0], tuple) else error.args
        number, text = cause if len(cause) == 2 else (0, str(error).encode())
        message = text.decode(errors="replace").split("DB-Lib error message 20018")[0]
        missing = number in _MISSING_NUMBERS or "does not exist" in message
        raise (_Missing if missing else SqlServerError)(number, message) from None


def bracketed(name):
    return "[" + name.replace("]", "]]") + "]"


class Session:
    """A connection that commits each statement, unless they say otherwise. Use it in `with`."""

    def __init__(self, url):
        parts = urlsplit(url)
        with _translated():
            self._connection = pymssql.connect(
                server=parts.hostname,
                port=parts.port or 1433,
                user=unquote(parts.username),
                password=unquote(parts.password or ""),
                database=unquote(parts.path[1:]),
                appname="rowcast-tests",
                autocommit=True,
                tds_version="7.3",
                timeout=PATIENCE * 5,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._connection.close()

    def execute(self, batch, parameters=None):
        """Runs one batch to its end, and returns the rows of all its results. A parameter is %s."""
        rows = []
        with _translated():
            cursor = self._connection.cursor()
            cursor.execute(batch, tuple(parameters) if parameters else None)
            while True:
                if cursor.description:
                    rows += cursor.fetchall()
                if not cursor.nextset():
                    return rows


class SqlServerDatabase:
    """Like Database: each call runs in a new connection."""

    source_options = {"tables": "dbo.*"}
    target_options = {}

    def __init__(self, url):
        self.url = url
        self.name = unquote(urlsplit(url).path[1:])

    def with_url(self, **parts):
        """Another database, or the same by another way. The parts are those of urlsplit()."""
        return SqlServerDatabase(urlsplit(self.url)._replace(**parts).geturl())

    def connect(self):
        return Session(self.url)

    def sql(self, statements, parameters=None):
        """Runs batches, which lines that say `go` separate."""
        with self.connect() as session:
            for batch in re.split(r"(?im)^\s*go\s*$", statements):
                if batch.strip():
                    session.execute(batch, parameters)

    script = sql

    def rows(self, query, parameters=None):
        """pymssql cuts some times short; harness.neutral reads them exactly."""
        with self.connect() as session:
            return session.execute(query, parameters)

    def column(self, query, parameters=None):
        return [value for (value,) in self.rows(query, parameters)]

    def value(self, query, parameters=None):
        """The one value of the one row."""
        (value,) = self.column(query, parameters)
        return value

    def wait_for(self, condition):
        """Waits until a condition, as after WHERE, is true."""
        __tracebackhide__ = True
        eventually(lambda: self.rows(f"select 1 where {condition}"), condition)

    def kill_sessions(self, program="%"):
        """Ends the other sessions in this database, or those of one program. Returns how many."""
        query = """select session_id from sys.dm_exec_sessions
                   where database_id = db_id() and session_id <> @@spid and program_name like %s"""
        with self.connect() as session:
            found = session.execute(query, [program])
            for (number,) in found:
                with contextlib.suppress(SqlServerError):  # it has ended meanwhile
                    session.execute(f"kill {number}")
        return len(found)


def _created(session, name):
    """Babelfish cannot create two databases at the same moment."""
    try:
        session.execute(f"create database {name}")
    except SqlServerError as error:
        if "concurrently" not in str(error):
            raise
        return False
    return True


class SqlServer:
    """`url` has a login that may create databases, and one to connect to meanwhile."""

    def __init__(self, url):
        self.master = SqlServerDatabase(url)

    @property
    def is_babelfish(self):
        """For tests of what only Microsoft's server can do, which are skipped otherwise."""
        return "Babelfish" in self.master.value("select cast(@@version as nvarchar(4000))")

    def create_database(self, snapshots=True):
        """With `snapshots`, it allows snapshot isolation. Babelfish always does."""
        name = f"rowcast_test_{secrets.token_hex(6)}"
        state = f"select snapshot_isolation_state from sys.databases where name = '{name}'"
        with self.master.connect() as session:
            eventually(lambda: _created(session, name), f"{name} to be created")
            if bool(session.execute(state)[0][0]) != snapshots and not self.is_babelfish:
                setting = "on" if snapshots else "off"
                session.execute(f"alter database {name} set allow_snapshot_isolation {setting}")
        return self.master.with_url(path="/" + quote(name))

    def drop_database(self, database):
        def dropped():
            try:
                self.master.sql(f"drop database {database.name}")
            except SqlServerError as error:
                database.kill_sessions()
                raise AssertionError(error) from error
            return True

        eventually(dropped, f"{database.name} to be dropped")

    @contextlib.contextmanager
    def new_user(self, database):
        """Gives the name of a user with no rights, and the database as it reaches it."""
        name, password = f"rowcast_test_{secrets.token_hex(6)}", f"Aa1-{secrets.token_hex(8)}"
        self.master.sql(f"create login {name} with password = '{password}'")
        database.sql(f"create user {name} for login {name}")
        place = urlsplit(database.url).netloc.rpartition("@")[2]
        try:
            yield name, database.with_url(netloc=f"{name}:{password}@{place}")
        finally:
            sessions = f"select 1 from sys.dm_exec_sessions where login_name = '{name}'"
            self.master.wait_for(f"not exists ({sessions})")
            self.master.sql(f"drop login {name}")
