"""A load is made of slices: it resumes, and it keeps out of the way of other targets."""

import pytest

from harness import assert_equal, eventually
from harness.gate import Gate

ROWS = 60000
TABLE = "create table t (id int primary key, pad text, n int)"


@pytest.fixture(autouse=True)
def large_table(source):
    source.sql(TABLE)
    source.sql(
        f"insert into t select i, repeat(md5(i::text), 20), 0 from generate_series(1, {ROWS}) i"
    )


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_an_interrupted_load_goes_on_from_its_last_slice(rowcast, source, target, how):
    target.sql(TABLE)
    with Gate(target, "t", f"new.id = {ROWS * 2 // 3}") as gate:
        rowcast.start()
        gate.wait_until_reached()
        getattr(rowcast, how)()
    assert target.value("select count(*) from t") in range(1, ROWS)
    # A load that began again would mend this row.
    target.sql("update t set n = -1 where id = 1")
    source.sql(
        f"update t set n = 1 where id in (2, {ROWS}); delete from t where id in (3, {ROWS - 1})"
    )
    rowcast.start()
    rowcast.settle()
    assert target.column("update t set n = 0 where n = -1 returning id") == [1]
    rowcast.assert_replicated()


def test_a_target_added_later_loads_without_disturbing_the_first(rowcast, source, target):
    rowcast.start()
    rowcast.settle()
    # A row that was sent to the first target again would be mended.
    target.sql("update t set n = -1 where id = 1")

    later = rowcast.add_target("later")
    later.sql(TABLE)
    with Gate(later, "t", f"new.id = {ROWS // 2}") as gate:
        later.start()
        gate.wait_until_reached()
        source.sql(f"update t set n = 1 where id in (2, {ROWS}); delete from t where id = 3")
        rowcast.settle(target)
        assert target.column("select id from t where n = 1 order by id") == [2, ROWS]
        rowcast.cli("wait", "--timeout", "200ms", status=1)
    rowcast.settle()
    assert_equal(source, later)
    assert target.column("update t set n = 0 where n = -1 returning id") == [1]
    assert_equal(source, target)


def test_keys_that_move_across_the_scan_are_neither_lost_nor_doubled(rowcast, source, target):
    rowcast.start()

    def move_keys_until_loaded():
        source.sql("""
            update t set id = (select min(id) - 1 from t) where id = (select max(id) from t);
            update t set id = (select max(id) + 1 from t)
              where id = (select min(id) from t where id > 0)
        """)
        return target.value("select count(*) from t") == ROWS

    eventually(move_keys_until_loaded, "the load")
    rowcast.assert_replicated()


@pytest.mark.parametrize(
    "meanwhile", ["select", "vacuum full t", "update t set n = 1 where id = 1"]
)
def test_a_created_table_gets_its_key_whatever_happens_during_the_load(
    rowcast, source, target, meanwhile
):
    has_key = "select exists (select from pg_index where indrelid = 't'::regclass and indisprimary)"
    target.configure("max_bandwidth = 100kB")
    rowcast.start()
    target.wait_for_log("loading public.t")
    target.wait_for("select exists (table t)")
    target.kill()
    assert not target.value(has_key)
    source.sql(meanwhile)
    target.configure()
    target.start()
    rowcast.assert_replicated()
    assert target.value(has_key)
