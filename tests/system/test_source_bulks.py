"""`bulk = atomic` and `bulk = dissolve`."""

import pytest

from harness import eventually
from harness.capture import AUDITS_ARE_CLEARED
from harness.gate import Gate

DISSOLVE = "[group main]\nbulk = dissolve\nbulk_rows = 1000"
# Rows that one target transaction wrote share their xmin.
COMMITS = "select count(*) from t group by xmin::text order by 1 desc"
FILLED_SLOTS = """
select count(*) from generate_series(0, 2) n where pg_relation_size('rowcast.audit_main_' || n) > 0
"""


@pytest.fixture
def start(rowcast, source, target):
    """Starts everything on empty tables, and stops the source so that changes pile up."""

    def start(config, layout=""):
        rowcast.both("create table small (id int primary key)")
        target.sql("create table t (id int primary key, n int)")
        source.sql(f"create table t (id int primary key, n int) {layout}")
        source.configure(config)
        rowcast.start()
        rowcast.settle()
        source.stop()

    return start


def fill(first, last):
    return f"insert into t select generate_series({first}, {last}), 0;"


def test_an_atomic_bulk_commits_whole(rowcast, source, target, start):
    start("bulk_rows = 1000")
    source.sql(fill(1, 50000))
    source.start()
    rowcast.assert_replicated()
    assert target.column(COMMITS) == [50000]


@pytest.mark.parametrize(
    "layout",
    ["", "partition by range (id); create table t_rest partition of t default"],
    ids=["plain", "partitioned"],
)
def test_small_changes_overtake_a_dissolved_bulk(rowcast, source, target, start, layout):
    start(DISSOLVE, layout)
    source.sql(fill(1, 60000))
    source.sql("insert into small values (1)")
    with Gate(target, "t", "new.id = 50000") as gate:
        source.start()
        gate.wait_until_reached()
        assert target.column("table small") == [1]
        assert 0 < target.value("select count(*) from t") < 50000
        rowcast.cli("wait", "--timeout", "200ms", status=1)
    rowcast.assert_replicated()


def test_a_slow_target_holds_the_bulk_at_the_source_and_status_shows_it(
    rowcast, source, target, start
):
    start(DISSOLVE)
    source.sql(fill(1, 100000))
    with Gate(target, "t", "new.id = 1") as gate:
        source.start()
        gate.wait_until_reached()
        eventually(lambda: "dissolving" in rowcast.cli("status").stdout)
        source.sql("insert into small values (1)")
        eventually(lambda: rowcast.json("audit", "small", "1"))
        assert rowcast.json("audit", "t", "100000") == []
    rowcast.assert_replicated()
    assert "dissolving" not in rowcast.cli("status").stdout


def test_the_audits_of_a_held_bulk_outlast_the_clearing(rowcast, source, target, start):
    start(DISSOLVE)
    source.sql(fill(1, 40000))
    turn = "select last_value from rowcast.turn_main"
    with Gate(target, "t", "new.id = 1") as gate:
        source.start()
        gate.wait_until_reached()
        # The turn moves at the end of a clearing that found audits in the table whose turn it was.
        for number in range(2):
            before = source.value(turn)
            source.sql("insert into small values (%s)", [number])
            source.wait_for(f"select ({turn}) <> {before} or ({FILLED_SLOTS}) = 3")
    rowcast.assert_replicated()


def test_a_backlog_of_small_transactions_is_dissolved(rowcast, source, target, start):
    start(DISSOLVE)
    source.script("".join(fill(100 * n, 100 * n + 99) for n in range(400)))
    source.start()
    rowcast.assert_replicated()
    assert len(target.column(COMMITS)) > 1


@pytest.mark.parametrize("config", [DISSOLVE, "bulk = atomic"], ids=["dissolve", "atomic"])
@pytest.mark.parametrize("point", ["source-before-push", "source-after-push"])
def test_a_half_sent_bulk_outlasts_a_crash_and_newer_changes(rowcast, source, start, point, config):
    start(DISSOLVE)
    source.sql(fill(1, 5000) + "truncate t;" + fill(3000, 20000) + "update t set id = -id")
    source.start(fault=f"{point}:8")
    source.wait_exit()
    source.sql("delete from t where id % 100 = 0; update t set n = 1 where id % 100 = -1")
    source.configure(config)
    source.start()
    rowcast.assert_replicated()
    source.wait_for(AUDITS_ARE_CLEARED)


def test_wait_outlasts_more_bulks_than_a_bookmark_lists(rowcast, source, target, start):
    start(DISSOLVE)
    source.sql(fill(1, 40000))
    with Gate(target, "t", "new.id = 1") as gate:
        source.start()
        gate.wait_until_reached()
        for n in range(1, 25):
            source.sql(fill(-2000 * n, -2000 * n + 1999))
            source.sql(f"insert into small select generate_series({n}000, {n}900)")
            eventually(lambda n=n: rowcast.json("audit", "small", f"{n}000"))
    rowcast.settle()
    assert "dissolving" not in rowcast.cli("status").stdout
    rowcast.assert_replicated()
