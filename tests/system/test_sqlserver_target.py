"""What a SQL Server target parks, and how it keeps rows and position together."""

import pytest

from harness import eventually


def parked(target):
    return dict(target.rows("select [key], error from rowcast.parked"))


def test_what_a_column_cannot_hold_is_parked_until_it_is_widened(rowcast, source, ms_target):
    source.sql("create table t (id int primary key, s text, n numeric, at timestamp, f float8)")
    ms_target.sql(
        "create table t (id int primary key, s varchar(3), n decimal(5, 1), at datetime, f float)"
    )
    rowcast.start()
    source.sql("""
        insert into t (id, s) values (1, 'é€'), (2, 'long'), (3, 'ж'), (4, 'abc ');
        insert into t (id, n) values (5, 1.25), (6, 1.50);
        insert into t (id, at) values (7, '1700-01-01'), (8, '2020-01-01 00:00:00.001');
        insert into t (id, f) values (9, 'NaN')""")
    rowcast.settle()
    assert ms_target.rows("select id, s from t order by id") == [(1, "é€"), (6, None)]
    errors = parked(ms_target)
    assert sorted(errors) == list("2345789")
    assert "column s, of type varchar(3)" in errors["3"]

    ms_target.sql("alter table t alter column s nvarchar(9)")
    eventually(lambda: sorted(parked(ms_target)) == list("5789"), "the retry")
    assert ms_target.column("select s from t where id < 5 order by id") == [
        "é€",
        "long",
        "ж",
        "abc ",
    ]

    # The agent must not go by the definition that it has read.
    ms_target.sql("delete from t where id = 6; alter table t alter column n decimal(5, 0)")
    source.sql("insert into t (id, n) values (10, 1.5)")
    rowcast.settle()
    assert "10" in parked(ms_target)
    assert ms_target.rows("select n from t where id = 10") == []


def test_keys_that_collide_only_at_the_target_are_never_merged(rowcast, source, ms_target):
    source.sql("""
        create table t (k varchar(9) primary key, n int);
        create table padded (k varchar(3) primary key, n int);
        insert into t values ('a', 1), ('r', 1)""")
    ms_target.sql("create table padded (k char(3) primary key, n int)")
    rowcast.start()
    rowcast.settle()
    source.sql("""
        insert into t values ('A', 2), ('a ', 3), ('b', 4), ('B', 4);
        update t set k = 'R' where k = 'r';
        insert into padded values ('p', 1), ('p ', 2)""")
    rowcast.settle()
    assert {key.lower() for key in parked(ms_target)} == {"a", "a ", "b", "p "}
    assert sorted(ms_target.rows("select k, n from t where k <> 'b'")) == [("R", 1), ("a", 1)]
    assert ms_target.rows("select k, n from padded") == [("p  ", 1)]

    source.sql("delete from t where k in ('A', 'a ', 'b'); delete from padded where k = 'p '")
    eventually(lambda: not parked(ms_target), "the last rival to arrive")
    assert sorted(ms_target.rows("select k, n from t")) == [("B", 4), ("R", 1), ("a", 1)]
    assert ms_target.rows("select k, n from padded") == [("p  ", 1)]


@pytest.mark.parametrize("limit", [1000, 0], ids=["small", "large"])
def test_an_error_that_ends_the_transaction_parks_only_its_row(rowcast, source, ms_target, limit):
    source.sql("""
        create table early (id int primary key);
        create table t (id int primary key, n int, early_id int references early);
        create table late (id int primary key, t_id int references t)""")
    ms_target.sql("""
        create table early (id int primary key);
        create table t (id int primary key, n int, early_id int references early);
        create table late (id int primary key, t_id int references t);
        create table fired (id int)
        go
        create trigger watch on t after insert, update as
        begin
            insert into fired select id from inserted;
            select 1 as noise;
            if exists (select 1 from inserted where n = 1) throw 50001, 'thrown', 1;
            if exists (select 1 from inserted where n = 2) rollback transaction;
            if exists (select 1 from inserted where n = 3) raiserror('raised', 16, 1);
        end""")
    ms_target.configure(retry_interval="1h", plan_limit=limit)
    rowcast.start()
    rowcast.settle()
    source.sql("""
        insert into early values (1);
        insert into t select i, i, 1 from generate_series(0, 4) i;
        insert into late values (1, 4)""")
    rowcast.settle()
    errors = parked(ms_target)
    assert sorted(errors) == ["1", "2", "3"]
    assert "thrown" in errors["1"] and "raised" in errors["3"]
    assert ms_target.column("select id from t order by id") == [0, 4]
    assert ms_target.column("select id from fired order by id") == [0, 4]
    assert ms_target.rows("select * from late") == [(1, 4)]

    source.sql("insert into t select i, i % 2, 1 from generate_series(100, 139) i")
    rowcast.settle()
    assert ms_target.column("select id from t where id > 4 order by id") == [*range(100, 140, 2)]
    assert len(parked(ms_target)) == 23

    source.sql("update t set n = 0 where n > 0; delete from t where id > 4")
    rowcast.assert_replicated()
    ms_target.sql("delete from fired")
    rowcast.cli("shake")
    assert ms_target.rows("select * from fired") == []


def test_a_lost_connection_parks_nothing_and_a_kill_loses_nothing(rowcast, source, ms_target):
    source.sql("create table t (id int primary key, n int); insert into t values (1, 0)")
    rowcast.start()
    rowcast.settle()
    assert ms_target.kill_sessions("rowcast-target") > 0
    source.sql("update t set n = 1")
    rowcast.assert_replicated()

    position = ms_target.rows("select cut from rowcast.positions")
    ms_target.restart(fault="target-before-commit:1")
    source.sql("update t set n = 2")
    ms_target.wait_exit()
    assert ms_target.rows("select n from t") == [(1,)]
    assert ms_target.rows("select cut from rowcast.positions") == position
    rowcast.start()
    rowcast.assert_replicated()


def test_the_commands_leave_a_database_as_they_say(rowcast, source, ms_target):
    source.sql("create table t (k text primary key, n int); insert into t values ('a', 1)")
    rowcast.hub.start()
    source.start()
    eventually(lambda: "would create" in ms_target.run("--check").stdout, "the table's offer")
    assert "[k] nvarchar(450) not null" in ms_target.run("--check").stdout
    assert ms_target.value("select schema_id('rowcast')") is None

    ms_target.sql(ms_target.run("--print-sql").stdout)
    assert "has the schema rowcast" in ms_target.run("--check").stdout
    rowcast.start()
    rowcast.assert_replicated()
    assert "another agent" in ms_target.run("--uninstall", status=3).stderr
    ms_target.stop()
    eventually(lambda: ms_target.run("--uninstall", status=None).returncode == 0, "the lock to end")
    assert ms_target.value("select schema_id('rowcast')") is None
    assert ms_target.rows("select * from t") == [("a", 1)]

    rowcast.start()
    ms_target.wait_for_log("dbo.t has rows that Rowcast did not load")


def test_a_table_does_not_flow_back_into_itself(rowcast, ms_source):
    ms_source.sql("create table t (id int primary key); insert into t values (1)")
    target = rowcast.add_target(config="existing_rows = replace", database=ms_source.database)
    rowcast.start()
    target.wait_for_log("would flow back to dbo.t")


def test_the_check_names_the_missing_grant(rowcast, source, ms_target, sqlserver):
    rowcast.hub.start()
    with sqlserver.new_user(ms_target.database) as (name, database):
        ms_target.configure(database=database.url)
        complaint = ms_target.run("--check", status=3).stderr
    assert f"GRANT CREATE TABLE TO [{name}]; GRANT CREATE SCHEMA TO [{name}];" in complaint


def test_unicode_passes_through_no_code_page(rowcast, source, ms_target):
    source.sql("""
        create table t (k char(4) primary key, a char(4), b varchar(4), c text, d text, e char(2));
        insert into t values ('ж', '😀', '😀ж', '😀ж', '😀ж', '€')""")
    ms_target.sql("""
        create table t (k nchar(4) primary key, a nchar(4), b nvarchar(4), c nvarchar(max),
                        d ntext, e char(2))""")

    def held():
        return [value.rstrip() for value in ms_target.rows("select * from t")[0]]

    rowcast.start()
    rowcast.settle()
    assert held() == ["ж", "😀", "😀ж", "😀ж", "😀ж", "€"]

    source.sql("update t set a = '😁'")
    rowcast.settle()
    assert held() == ["ж", "😁", "😀ж", "😀ж", "😀ж", "€"]
