"""The application comes first: capture never fails its writes, and does not keep it waiting."""

import json

import psycopg
import pytest

from harness import eventually
from harness.capture import AUDITS_ARE_CLEARED

PLAIN = "create table t (junk int, id int primary key, n int)"
PARTITIONED = """
create table t (junk int, id int, n int, part int default 0, primary key (id, part))
    partition by list (part);
create table t_rest partition of t default
"""
AUDITS = "(table rowcast.audit_main_0 union all table rowcast.audit_main_1 \
    union all table rowcast.audit_main_2)"
AGENT = "application_name = 'rowcast-source' and datname = current_database()"


def write(connection, key, number):
    connection.execute(f"""
        insert into t ({key}, n) values ({number}, 0), ({number} + 1, 0);
        update t set n = 1 where {key} = {number};
        delete from t where {key} = {number} + 1;
        insert into t ({key}) select generate_series(-1500, -1);
        update t set n = 1 where {key} < 0;
        delete from t where {key} < 0""")


@pytest.mark.parametrize("table", [PLAIN, PARTITIONED], ids=["plain", "partitioned"])
def test_an_open_session_can_write_after_each_change_to_the_key(rowcast, source, target, table):
    source.sql(table)
    rowcast.start()
    rowcast.settle()
    source.stop()
    changes = [
        ("drop column junk", "id"),
        ("alter id type bigint", "id"),
        ("rename id to other", "other"),
        ("rename other to id", "id"),
    ]
    with source.connect() as session:
        write(session, "id", 0)
        for number, (change, key) in enumerate(changes, 1):
            source.sql(f"alter table t {change}")
            write(session, key, number * 10)
        source.start()
        rowcast.assert_replicated()
        source.stop()
        source.sql("alter table t drop column id")
        session.execute("insert into t (n) values (7); update t set n = 8; delete from t")


@pytest.mark.parametrize("layout", ["", "inherits (base)"], ids=["statement", "row"])
def test_no_name_of_a_key_column_can_upset_its_trigger(rowcast, source, target, layout):
    names = """key keys n o k r part count action turn began done nothing found new old tg_op
        rowcast rowcast_rows rowcast_old text perform return insert elsif null select capture at"""
    keys = [f'"{name}"' for name in names.split()]
    columns = ", ".join(f"{key} serial" for key in keys)
    source.sql(f"""
        create schema aside; create table aside.base (); set search_path = public, aside;
        create table t (v int, {columns}, primary key ({", ".join(keys)})) {layout}""")
    rowcast.start()
    rowcast.settle()
    writes = "".join(
        f"""insert into t (v) select generate_series(1, {count}); update t set v = 0;
            delete from t where ctid <> (select min(ctid) from t);"""
        for count in (2, 1500)
    )
    with source.connect() as session:
        session.execute(writes)
        rowcast.assert_replicated()
        source.stop()
        for number, key in enumerate(keys):
            source.sql(f"alter table t rename {key} to c{number}")
        session.execute(writes)
    source.sql(writes)
    source.start()
    rowcast.assert_replicated()


# Everything that a trigger could name, again in a schema that comes first.
DECOYS = """
create schema decoy;
do $$ declare f record; begin
  for f in select proname, oidvectortypes(proargtypes) as types from pg_proc
           where proname in ('pg_sequence_last_value', 'cardinality', 'array_to_string',
                             'clock_timestamp', 'string_agg', 'count', 'row_number', 'concat')
             and oidvectortypes(proargtypes) <> '"any"' and provariadic = 0 loop
    execute format('create function decoy.%I(%s) returns bool language plpgsql
                    as ''begin raise; end''', f.proname, f.types);
  end loop;
  for f in select oprname, oprleft::regtype as l, oprright::regtype as r from pg_operator
           where array[oprleft, oprright]::regtype[] <@ '{int4,int8,text,char,anyarray}' loop
    execute format('create or replace function decoy.f(%s, %s) returns bool language plpgsql
                    as ''begin raise; end''', f.l, f.r);
    execute format('create operator decoy.%s (leftarg = %s, rightarg = %s, function = decoy.f)',
                   f.oprname, f.l, f.r);
  end loop;
end $$;
create type decoy.text as (); create type decoy."char" as (); create type decoy.timestamptz as ()
"""


@pytest.mark.parametrize("table", [PLAIN, PARTITIONED], ids=["plain", "partitioned"])
def test_a_trigger_takes_nothing_from_the_search_path(rowcast, source, target, table):
    source.sql(table)
    rowcast.start()
    rowcast.settle()
    source.stop()
    source.sql(DECOYS)
    with source.connect() as session:
        session.execute("set search_path = decoy, pg_catalog, public")
        with pytest.raises(psycopg.Error):
            session.execute("select 1 = 1")
        for turn in range(3):
            session.execute(f"select setval('rowcast.turn_main', {turn}); truncate t")
            for rows in (0, 1, 2, 1500):
                session.execute(f"""
                    delete from t; insert into t (id) select generate_series(1, {rows});
                    update t set id = id operator(pg_catalog.+) 5000""")
    source.start()
    rowcast.assert_replicated()


def test_a_role_with_no_right_to_the_schema_rowcast_is_captured(rowcast, source, target, cluster):
    role = f"clerk_{source.database.name}"
    cluster.admin.sql(f"create role {role} login")
    source.sql(f"""
        create table t (id int generated always as identity (start 50) primary key, n int);
        grant insert on t to {role}; grant usage on t_id_seq to {role}""")
    rowcast.start()
    rowcast.settle()
    with source.as_role(role).connect() as clerk:
        clerk.execute("set search_path = ''; insert into public.t (n) values (1)")
        assert clerk.execute("select lastval()").fetchone() == (50,)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            clerk.execute("table rowcast.audit_main_0")
    rowcast.assert_replicated()


@pytest.mark.parametrize("table", [PLAIN, PARTITIONED], ids=["plain", "partitioned"])
def test_a_replica_session_and_a_prepared_transaction_are_captured(rowcast, source, target, table):
    source.sql(table)
    rowcast.start()
    rowcast.settle()
    name = source.database.name
    source.as_role("postgres").sql(
        "set session_replication_role = replica; insert into t (id) values (1)"
    )
    source.sql(f"begin; insert into t (id) values (2); prepare transaction '{name}'")
    try:
        rowcast.assert_replicated()
    finally:
        source.sql(f"commit prepared '{name}'")
    rowcast.assert_replicated()
    assert "needs a shake" not in source.log


def test_a_table_in_use_waits_for_its_triggers_while_the_others_run(rowcast, source, target):
    source.sql("create table busy (id int primary key); create table t (id int primary key)")
    with source.connect() as holder:
        holder.execute("begin; insert into busy values (1)")
        rowcast.start()
        eventually(lambda: "triggers on public.busy" in json.dumps(rowcast.json("status")))
        for number in range(2, 30):
            source.sql(f"set lock_timeout = '5s'; insert into busy values ({number})")
        source.sql("insert into t values (1)")
        target.wait_for("select exists (table t)")
        rowcast.cli("wait", "--timeout", "200ms", status=1)
        holder.execute("commit")
    rowcast.assert_replicated()


def test_a_cut_that_meets_a_locked_table_lets_go_of_the_others(rowcast, source, target):
    source.sql("create table a (id int primary key); create table b (id int primary key)")
    rowcast.start()
    rowcast.settle()
    source.stop()
    source.sql("insert into a values (1); insert into b values (1)")
    with source.connect() as holder:
        holder.execute("begin; lock table b")
        source.start()
        source.wait_for_log("has locked a table")
        source.sql("set lock_timeout = '30s'; alter table a add column n int")
    rowcast.assert_replicated()


def test_a_long_cut_gives_way_to_ddl(rowcast, source, target, cluster):
    end = f"{source.database.name} was read to its end"
    slow = """create or replace function slow(id int) returns bool immutable language plpgsql
        as $$ begin {} return true; end $$"""
    source.sql(
        slow.format(f"perform pg_sleep(0.002); if id = 3000 then raise log '{end}'; end if;")
    )
    source.sql("""
        create table t (id int primary key, pad char(800)) with (fillfactor = 10);
        insert into t select generate_series(1, 3000), ''""")
    source.configure("where = slow(id)")
    rowcast.start()
    source.wait_for(
        f"select exists (select from pg_stat_activity where {AGENT} and wait_event = 'PgSleep')"
    )
    with source.connect() as session:
        session.execute("begin; alter table t add column n int")
        assert end not in cluster.log_path.read_text(errors="replace")
        session.execute(slow.format("") + "; commit")
    rowcast.assert_replicated()


def test_the_agent_holds_nothing_while_the_hub_is_away(rowcast, source, target):
    source.sql("create table t (id int primary key)")
    rowcast.start()
    rowcast.settle()
    rowcast.hub.stop()
    source.sql("insert into t select generate_series(1, 5000)")
    source.wait_for_log("cannot reach the hub")
    source.wait_for(f"select bool_and(state = 'idle') from pg_stat_activity where {AGENT}")
    source.sql("set lock_timeout = '30s'; truncate t; insert into t values (1)")
    rowcast.hub.start()
    rowcast.assert_replicated()


def test_audits_are_cleared_past_a_long_transaction_and_not_before_the_hub_has_them(
    rowcast, source, target
):
    source.sql("create table t (id int primary key)")
    rowcast.start()
    rowcast.settle()
    with source.connect() as reader:
        reader.execute("begin isolation level repeatable read; select pg_current_xact_id()")
        source.sql("insert into t select generate_series(1, 3000)")
        source.wait_for(AUDITS_ARE_CLEARED)
        reader.execute("insert into t values (0); commit")
    rowcast.assert_replicated()
    rowcast.hub.stop()
    source.sql("delete from t where id = 0")
    source.wait_for_log("cannot reach the hub")
    assert source.value(f"select count(*) from {AUDITS} a where action = 'D'") == 1


def test_statements_of_any_size_arrive(rowcast, source, target):
    source.sql("create table t (id int primary key deferrable, body text)")
    rowcast.start()
    rowcast.settle()
    for step, count in enumerate([0, 1000, 1001, 60000]):
        source.sql(f"""
            delete from t where id % 2 = 0;
            insert into t select -i, md5(i::text) from generate_series(1, {count}) i;
            update t set id = 100000 * {step} - id where id < 0""")
        rowcast.assert_replicated()


def test_a_publication_of_all_tables_does_not_stop_capture(rowcast, source, target):
    source.as_role("postgres").sql("create publication everything for all tables")
    source.sql("create table t (id int primary key); insert into t values (1)")
    rowcast.start()
    rowcast.settle()
    source.sql("update t set id = 2")
    source.wait_for("select cleared <> '' from rowcast.source_streams")
    rowcast.assert_replicated()
