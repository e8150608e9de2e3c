"""A derived table of clients joined to their status, beside a materialized view of the same."""

import random
import statistics
import time

from harness.derived import CLIENT_FULL, FULL

from .processes import PeakMemory
from .replicators import Rowcast
from .site import timed

ROWS = 1_000_000
_CHANGES = 200
_REFRESHES = 3
_PAUSE = 0.02  # seconds between two changes

_TABLES = """
create table client_status (status_cd text primary key, descr text);
create table client (client_id int primary key, last_nm text, status_cd text);
insert into client_status values ('A', 'active');
insert into client select i, md5(i::text), 'A' from generate_series(1, {rows}) i;
create index on client (status_cd);
create materialized view refreshed as {query};
create unique index on refreshed (client_id);
"""
_DIGEST = "select count(*), sum(hashtextextended(t::text, 0)) from {} t"


def _delays(rowcast, rows):
    """In milliseconds, from sending each update until the target shows its row."""
    dice = random.Random(1)
    with rowcast.site.source.connect() as writer, rowcast.site.target.connect() as reader:

        def change(name, client):
            writer.execute(f"update client set last_nm = '{name}' where client_id = {client}")
            shown = f"select last_nm = '{name}' from client_full where client_id = {client}"
            rowcast.poll(reader, shown, pause=0.0005)

        for number in range(_CHANGES):
            time.sleep(_PAUSE)
            yield 1000 * timed(change, f"changed {number}", dice.randint(1, rows))


def _change_status(rowcast):
    rowcast.site.source.sql("update client_status set descr = 'changed'")
    rowcast.settle()


def million(scale):
    rows = round(ROWS * scale)
    with Rowcast.installed(scale, tables=0) as rowcast:
        site = rowcast.site
        site.source.sql(_TABLES.format(rows=rows, query=FULL))
        rowcast.source.configure(CLIENT_FULL, tables=None)
        site.tidy()
        figures = {"load": timed(rowcast.load)}
        site.tidy()
        with site.source.connect() as connection:
            figures["refresh"] = 1000 * min(
                timed(connection.execute, "refresh materialized view refreshed")
                for _ in range(_REFRESHES)
            )
        site.tidy()
        percentiles = statistics.quantiles(_delays(rowcast, rows), n=100, method="inclusive")
        with PeakMemory(rowcast.pids) as memory:
            figures["all_rows"] = timed(_change_status, rowcast)
        if site.source.rows(_DIGEST.format(f"({FULL})")) != site.target.rows(
            _DIGEST.format("client_full")
        ):
            raise AssertionError("the derived table differs from its query")
    return figures | {"p50": percentiles[49], "p99": percentiles[98], "memory": memory.megabytes}
