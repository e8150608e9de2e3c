"""Work that a target does beside its stream: a load's second table, and the end of a shake."""

import pytest

from harness.gate import Gate

ROWS = 60_000
SEARCH_WAITS = """
select exists (select from pg_locks
               where relation = 'rowcast.target_kept'::regclass and not granted)
"""


def add_two_tables(source, target, more=""):
    for name in "ab":
        source.sql(f"""
            create table {name} (id int primary key, pad text);
            insert into {name}
            select i, repeat(md5(i::text), 4) from generate_series(1, {ROWS}) i""")
        target.sql(f"create table {name} (id int primary key, pad text {more})")


def test_two_tables_are_loaded_side_by_side(rowcast, source, target):
    add_two_tables(source, target, ", writer int default pg_backend_pid()")
    rowcast.start()
    rowcast.assert_replicated()
    assert target.value("select count(distinct writer) from (table a union all table b) t") == 2


def test_a_slice_that_committed_ahead_of_the_position_is_written_once(rowcast, source, target):
    add_two_tables(source, target)
    target.sql("""
        create table writes (id int);
        create function note() returns trigger language plpgsql as
          $$ begin insert into writes select id from written; return null; end $$""")
    for name in "ab":
        for action in ("insert", "update"):
            target.sql(f"""create trigger on_{action} after {action} on {name}
                referencing new table as written execute function note()""")
    # Only the second connection has a lock timeout. It goes on while the first is held.
    held = f"new.id = {ROWS // 2} and current_setting('lock_timeout') = '0'"
    with Gate(target, "a", held) as gate:
        target.sql(f"""create trigger gate before insert on b for each row when ({held})
            execute function gate.pass()""")
        rowcast.start()
        gate.wait_until_reached()
        target.wait_for(f"select exists (select from writes where id = {ROWS // 2})")
        target.kill()
    target.start()
    rowcast.assert_replicated()
    assert target.value("select count(*) from writes") == 2 * ROWS


def test_a_bad_row_in_each_table_is_parked(rowcast, source, target):
    add_two_tables(source, target, ", check (id <> 20000)")
    rowcast.start()
    rowcast.settle()
    assert target.value("select count(*) from rowcast.parked") == 2
    assert target.value("select count(*) from (table a union all table b) t") == 2 * ROWS - 2


@pytest.mark.parametrize(
    "meanwhile", ["select", "kill", "truncate t", "alter table t rename id to other"]
)
def test_live_changes_flow_while_a_shake_searches_for_rows_to_delete(
    rowcast, source, target, meanwhile
):
    source.sql(f"""
        create table t (id int primary key, pad text default repeat('x', 100));
        insert into t select generate_series(1, {ROWS})""")
    rowcast.start()
    rowcast.settle()
    target.sql(f"insert into t values (-1), (-2); delete from t where id = {ROWS}")
    with target.connect() as holder:
        with Gate(target, "t", f"new.id = {ROWS}") as gate:
            rowcast.cli("shake", "--detach")
            gate.wait_until_reached()
            holder.execute("begin; lock table rowcast.target_kept")
        target.wait_for(SEARCH_WAITS)
        # The first is a row that the search is about to find.
        source.sql("insert into t values (-1), (0)")
        target.wait_for("select exists (select from t where id = 0)")
        rowcast.cli("wait", "--timeout", "200ms", status=1)
        if meanwhile == "kill":
            target.kill()
            target.start()
        else:
            source.sql(meanwhile)
        holder.execute("commit")
    rowcast.assert_replicated()
    assert target.log.count("shaking public.t") <= 1 + meanwhile.startswith("alter")
    assert target.column("select relname from pg_class where relname like 'seen\\_%'") == []
