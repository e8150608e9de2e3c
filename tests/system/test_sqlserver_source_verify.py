"""Verify and reconcile from a SQL Server source, and the row counts that start a verify."""

import pytest

from harness import eventually
from harness.jobs import counts
from harness.sqlserver_rows import numbers, writing

ALARM = "rows than its audits account for"


def table(rows):
    return f"""
        create table t (id int primary key, n int);
        insert into t select i, 0 from {numbers(1, rows)}
        """


def churn(n):
    return f"""
        update t set n = n + 1 where id % 50 = {n % 50};
        insert into t values ({-2 * n - 1}, 0), ({-2 * n - 2}, 0);
        delete from t where id = {-2 * n + 1} and id < 0
        """


def test_steady_writes_neither_spoil_a_verify_nor_start_one(rowcast, ms_source, target):
    ms_source.sql(table(500))
    ms_source.configure("count_interval = 50ms")
    rowcast.start()
    rowcast.settle()
    with writing(ms_source, churn):
        for scope in [[], ["--range", "n=3..900"]] * 3:
            assert counts(rowcast.json("verify", "t", *scope)[0]) == (0, 0, 0)
        target.sql("insert into dbo.t values (9999, 0)")
        assert counts(rowcast.json("verify", status=1)[0]) == (0, 1, 0)
        rowcast.cli("reconcile")
    rowcast.assert_replicated()
    assert ALARM not in ms_source.log
    assert not any(job["scheduled"] for job in rowcast.json("jobs"))


def last_verify(rowcast):
    (target,) = rowcast.hub.get()["targets"]
    return [counts(result) for result in target["verified"]]


@pytest.mark.parametrize("agent", ["running", "down"])
def test_a_truncate_starts_a_verify_whose_result_shows_in_status(rowcast, ms_source, target, agent):
    ms_source.sql(table(100))
    ms_source.configure("count_interval = 200ms")
    rowcast.start()
    rowcast.settle()
    if agent == "down":
        ms_source.stop()
    ms_source.sql("truncate table t; insert into t values (1, 0), (200, 0)")
    rowcast.start()
    eventually(lambda: last_verify(rowcast) == [(0, 99, 0)])
    assert f"dbo.t has 100 fewer {ALARM}" in ms_source.log
    assert rowcast.hub.get()["unequal_tables"] == 1
    rowcast.cli("reconcile")
    rowcast.assert_replicated()
    assert ms_source.log.count(ALARM) == 1


def test_unaudited_rows_in_a_large_table_are_counted_in_steps(rowcast, ms_source):
    ms_source.sql(table(120000))
    ms_source.configure("count_interval = 200ms")
    rowcast.start()
    ms_source.wait_for("exists (select * from rowcast.source_counts where surplus = 120000)")
    ms_source.stop()
    ms_source.sql("insert into t values (0, 0), (999999, 0); delete from rowcast.audit_main")
    # Babelfish's estimate of the rows lags until something refreshes it, as a new index does.
    ms_source.sql("create index by_n on t (n)")
    ms_source.start()
    ms_source.wait_for_log(f"dbo.t has 2 more {ALARM}")


def test_datasets_and_keyless_tables_send_no_more_than_is_published(rowcast, ms_source, target):
    ms_source.sql("""
        create table t (id int primary key, name varchar(9), card varchar(9));
        insert into t values (1, 'a', 'secret'), (2, 'b', 'secret'), (3, 'c', 'secret');
        create table keyless (n int, card varchar(9));
        insert into keyless values (1, 'secret'), (1, 'secret'), (null, 'secret')
        """)
    ms_source.configure("""
        exclude_columns = card

        [table t]
        where = id <> 3

        [dataset shouted]
        table = dbo.t
        query = select card, upper(name) as name, id from t
        """)
    assert "dataset shouted: its query fits dbo.t" in ms_source.run("--check", status=3).stdout
    rowcast.start()
    rowcast.settle()
    rowcast.cli("reconcile", "t", "--from", "shouted")
    assert target.rows("table dbo.t order by 1") == [(1, "A"), (2, "B")]
    rowcast.cli("reconcile", "keyless", "--pattern", "overwrite")
    assert target.rows("table dbo.keyless order by 1") == [(1,), (1,), (None,)]
