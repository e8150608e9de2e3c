"""Rows and tables that a repair must leave alone, though it could mistake them for wrong ones."""

import pytest

from harness.jobs import complaint
from harness.repairs import reconcile, repaired

LOGGED = """
create table item (id int primary key, store int, size int);
insert into item values (2, 8, 20), (3, 7, 3), (5, 7, 5);
create schema side;
create table side.log (id int, store int, size int, op text, at int);
insert into side.log values
  (1, 7, 1, 'I', 1), (1, null, null, 'D', 2),
  (2, 8, 20, 'U', 4), (2, 7, 2, 'I', 3),
  (3, 8, 30, 'I', 5), (3, 7, 3, 'U', 5),
  (4, 7, 4, 'I', 6), (4, null, null, 'delete', 7),
  (5, 7, 5, 'I', 8)
"""


def test_no_route_or_range_makes_an_old_record_of_a_log_the_newest(rowcast, source):
    source.sql(LOGGED)
    source.configure("""
        [table item]
        route_by = store
        [dataset log]
        table = public.item
        query = table side.log
        operation_column = op
        time_column = at""")
    branch = rowcast.add_target("branch", routes=["store=7"])
    office = rowcast.add_target("office", routes=["store=*"])
    rowcast.start()
    rowcast.settle()
    log_wise = ["--from", "log", "--pattern", "log-wise"]
    for target, limit, ids in [(branch, [], [3, 5]), (office, ["--range", "size=1..5"], [2, 3, 5])]:
        target.sql("delete from item where id = 3; insert into item values (4, 7, 4)")
        result = reconcile(rowcast, *log_wise, "--target", target.name, *limit)
        assert repaired(result) == {"inserted": 1, "deleted": 1}
        assert target.column("select id from item order by 1") == ids

    office.sql("delete from item")
    reconcile(rowcast, *log_wise, "--target", "office", "--range", "at=6..")
    assert office.column("select id from item") == [5]


def test_a_range_that_means_other_rows_at_the_target_deletes_none(rowcast, source, target):
    source.sql("""create table t (id int primary key, n int, at timestamp);
        insert into t values (1, 100, '2026-01-02 10:00')""")
    source.configure("""
        [dataset plain]
        table = public.t
        query = table t
        [dataset fitted]
        table = public.t
        query = select id, n::text, at::date from t""")
    target.sql("create table t (id int primary key, n text, at date)")
    target.configure("lossy = yes")
    rowcast.start()
    rowcast.settle()
    for limit in ["n=1..20", "at=2026-01-02..2026-01-02"]:
        assert "cast it to" in complaint(
            reconcile(rowcast, "--from", "plain", "--range", limit, status=3)
        )
        assert reconcile(rowcast, "--from", "fitted", "--range", limit)["rows"] == 1
    assert target.column("select id from t") == [1]


@pytest.mark.parametrize("origin", [[], ["--from", "wrong"]], ids=["table", "dataset"])
def test_a_live_change_replaces_a_parked_repair_under_a_wider_key(rowcast, source, target, origin):
    source.sql("""create table t (a int, b numeric(5, 1), c char(3), d timestamp, e timestamp,
                                  n int, primary key (a, b, c, d, e))""")
    source.configure("""
        [dataset wrong]
        table = public.t
        query = select a::numeric, b, c::text, d, e::timestamptz, n from t""")
    target.sql("""create table t (a numeric(12, 2) unique, b numeric(9, 3), c char(5), d date,
                                  e timestamp, n int, primary key (a, b, c, d, e));
        create table own (a numeric references t (a))""")
    rowcast.start()
    rowcast.settle()
    row = "insert into t values (5, 1.5, 'x', '2026-01-01', '2026-01-01', {})"
    target.sql(row.format(0) + "; insert into own values (5)")
    assert repaired(reconcile(rowcast, *origin, status=1)) == {"refused": 1}
    source.sql(row.format(55))
    rowcast.settle()
    target.sql("delete from own")
    rowcast.cli("retry")
    assert target.column("select n from t") == [55]


def test_a_layers_dataset_is_not_written_into_the_replica_of_its_name(rowcast, source, target):
    source.sql("create table t (id int primary key, n int); insert into t values (1, 1), (2, 2)")
    target.sql("create table t (id int primary key, n int)")
    target.configure("""
        into = raw.*
        [dataset clean]
        table = public.t
        query = select id, 10 * n as n from raw.t where id = 1""")
    rowcast.start()
    rowcast.settle()
    words = "could be for this target's own table public.t, or for raw.t"
    assert words in complaint(reconcile(rowcast, "--from", "clean", status=3))
    assert target.rows("select * from raw.t order by 1") == [(1, 1), (2, 2)]
