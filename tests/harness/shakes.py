"""Stops a target in the middle of a shake."""

from .gate import Gate


def add_wide_table(source, target):
    """The rows of `wide` fill several slices, and take no room in a dump."""
    pad = "pad text generated always as (repeat('x', 100000)) stored"
    for database in (source, target):
        database.sql(f"create table wide (id int primary key, {pad})")
    source.sql("insert into wide select generate_series(1, 250)")


def kill_in_a_shake(rowcast, target):
    """Leaves `wide` with its first slice applied, rows missing after that, and one row too many."""
    target.sql("delete from wide where id in (1, 80, 250); insert into wide values (-1)")
    gate = Gate(target, "wide", "new.id = 80")
    with gate:
        rowcast.cli("shake", "wide", "--detach")
        gate.wait_until_reached()
        target.kill()
    target.sql("drop schema gate cascade")
    assert target.column("select id from wide where id in (-1, 1, 80, 250) order by 1") == [-1, 1]
