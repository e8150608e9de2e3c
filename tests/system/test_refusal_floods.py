"""Rows that are refused by the thousand hold up neither the stream nor the hub."""

from hashlib import sha256

import pytest

from harness import eventually
from harness.gate import Gate

ROWS = 24_000
TABLES = """
create table parent (id int primary key);
create table t (id int primary key, n int, rank int unique)
"""
CHECK = "alter table t add constraint picky check (n > 0)"
REFERENCE = "alter table t add constraint picky foreign key (n) references parent"
CURE = "alter table t drop constraint picky"


def parked_ids(rowcast):
    return sorted(int(row["key"]["id"]) for row in rowcast.json("parked"))


def flood(rowcast, source, target, constraint):
    """Has the target refuse all rows but one in a thousand."""
    rowcast.both(TABLES)
    source.sql("insert into parent values (1)")
    target.sql(constraint)
    target.configure(retry_interval="1h")
    rowcast.start()
    # The agent plans its statements while hardly anything is parked.
    for statement in ("select", "insert into t values (0, 0)", "delete from t"):
        source.sql(statement)
        rowcast.settle()
    source.sql(f"insert into t select i, (i % 1000 = 0)::int from generate_series(1, {ROWS}) i")
    rowcast.settle()


@pytest.mark.parametrize(
    ("store", "constraint"), [("embedded", CHECK), ("shared", REFERENCE)], ids=["check", "orphans"]
)
def test_a_flood_is_parked_listed_and_released_with_work_in_proportion(rowcast, store, constraint):
    if store == "shared":
        rowcast.hub.share(rowcast.new_database())
    source, target = rowcast.add_source(), rowcast.add_target()
    logged = rowcast.cluster.log_path.stat().st_size
    flood(rowcast, source, target, constraint)
    assert target.column("select id from t order by id") == [*range(1000, ROWS + 1, 1000)]
    listed = rowcast.json("parked")
    assert sorted(int(row["key"]["id"]) for row in listed) == [n for n in range(ROWS) if n % 1000]
    assert all("picky" in row["error"] for row in listed)

    # The hub would get this too, if a few changes made the target send its whole list again.
    target.sql("update rowcast.target_parked set error = 'sent again' where shown_key = '9'")
    source.sql("delete from t where id = 1; update t set n = 1 where id = 2")
    source.sql("insert into t values (-1, 0)")
    rowcast.settle()
    errors = {int(row["key"]["id"]): row["error"] for row in rowcast.json("parked")}
    assert sorted(errors) == [-1, *(n for n in range(3, ROWS) if n % 1000)]
    assert "picky" in errors[-1] and "picky" in errors[9]
    assert [change["processed"] for change in rowcast.json("audit", "t", "2")] == ["Y", "Y"]

    target.sql(CURE)
    rowcast.cli("retry")
    assert rowcast.json("parked") == []
    rowcast.assert_replicated()
    assert rowcast.cluster.log_path.stat().st_size - logged < 20 * ROWS
    assert target.rows_read("rowcast.target_parked") < 20 * ROWS


def test_live_changes_pass_between_the_pages_of_a_retry(rowcast, source, target):
    flood(rowcast, source, target, CHECK)
    target.sql(f"{CURE}; alter table t add written xid8 default pg_current_xact_id()")
    with Gate(target, "t", "new.n = 0") as gate:
        job = rowcast.json("retry", "--detach")["id"]
        gate.wait_until_reached()
        source.sql("delete from t where id = 1; insert into t values (-1, 1)")
        eventually(lambda: rowcast.json("audit", "t", "-1"), "the hub to have the change")
    eventually(lambda: rowcast.json("jobs", job)["state"] == "done")
    assert rowcast.json("parked") == []
    live = "(select written from t where id = -1)"
    assert target.value(f"select count(*) from t where written > {live}") > ROWS / 4
    rowcast.assert_replicated()


def test_two_rows_that_swap_a_value_are_freed_from_among_a_flood_of_orphans(
    rowcast, source, target
):
    """The two lie in different pages of a retry, which go by the hash of the key."""
    flood(rowcast, source, target, REFERENCE)
    first, *_, last = sorted(
        target.column("select id from t"), key=lambda n: sha256(b"%d" % n).digest()
    )
    source.sql(f"update t set rank = id where id in ({first}, {last})")
    rowcast.settle()
    target.sql("alter table t add constraint unmoved check (rank = id)")
    source.sql(
        f"update t set rank = null where id = {first};"
        f"update t set rank = {first} where id = {last};"
        f"update t set rank = {last} where id = {first}"
    )
    rowcast.settle()
    assert target.value("select count(*) from t where rank = id") == 2
    target.sql("alter table t drop constraint unmoved")
    rowcast.cli("retry")
    assert target.value(f"select rank from t where id = {first}") == last
