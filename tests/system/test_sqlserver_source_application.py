"""A SQL Server source leaves the application alone, and follows what it does to the schema."""

import pytest

from harness import SqlServerError, eventually, neutral
from harness.capture import MS_TRIGGERS

TABLE = "create table t (id int primary key, name varchar(9)); insert into t values (1, 'a')"
SHAKE = "needs a shake"


def test_a_writer_without_rights_sees_no_trace_of_the_trigger(
    rowcast, sqlserver, ms_source, target
):
    ms_source.sql("create table t (id int identity(100, 1) primary key, n int)")
    rowcast.start()
    rowcast.settle()
    with sqlserver.new_user(ms_source.database) as (name, database):
        ms_source.sql(f"grant select, insert, update, delete on t to {name}")
        with database.connect() as session:
            assert session.execute("""
                insert into t (n) values (1), (2), (3);
                select @@rowcount, @@identity, scope_identity()
                """) == [(3, 102, 102)]
            session.execute("set concat_null_yields_null off; set rowcount 2")
            assert session.execute("update t set n = -n; select @@rowcount") == [(2,)]
            assert len(session.execute("select * from t")) == 2
            assert session.execute("delete from t where n = 0; select @@rowcount") == [(0,)]
            assert session.execute("select @@options & 512") == [(0,)], "NOCOUNT stays off"
    rowcast.assert_replicated()
    assert SHAKE not in ms_source.log


def test_a_writer_cannot_forge_read_or_remove_audits(rowcast, sqlserver, ms_source, target):
    """On Microsoft's server `theirs.t` has no ownership chain to the audits."""
    ms_source.sql(TABLE)
    with sqlserver.new_user(ms_source.database) as (name, database):
        owner = "" if sqlserver.is_babelfish else "authorization db_ddladmin"
        ms_source.sql(f"""
            create schema theirs {owner}
            go
            create table theirs.t (id int primary key);
            grant insert on theirs.t to {name};
            grant insert on dbo.t to {name}
            """)
        ms_source.configure(tables="dbo.*, theirs.*")
        rowcast.start()
        rowcast.settle()
        database.sql("insert into dbo.t values (2, 'b'); insert into theirs.t values (3)")
        for statement in (
            "insert into rowcast.audit_main values (1, newid(), sysutcdatetime(), 0, 0, null)",
            "select * from rowcast.audit_main",
            "delete from rowcast.audit_main",
        ):
            with pytest.raises(SqlServerError, match="permission|check constraint"):
                database.sql(statement)
    rowcast.settle()
    assert target.column("select id from theirs.t") == [3]


def test_writes_go_on_whatever_happens_to_the_key_while_the_agent_is_down(
    rowcast, ms_source, target
):
    ms_source.sql("""
        create table renamed (id int primary key, n int);
        create table renamed_back (id int primary key, n int);
        create table dropped (id int not null constraint one unique, n int not null unique)
        """)
    tables = neutral.tables(ms_source)
    ms_source.sql(";".join(f"insert into {table} values (1, 1), (2, 2)" for table in tables))
    rowcast.start()
    rowcast.settle()
    ms_source.stop()
    ms_source.sql("""
        exec sp_rename 'renamed.id', 'code', 'COLUMN';
        exec sp_rename 'renamed_back.id', 'code', 'COLUMN';
        alter table dropped drop constraint one;
        go
        alter table dropped drop column id
        """)
    for table in tables:
        ms_source.sql(f"delete from {table} where n = 1; update {table} set n = 5")
    ms_source.sql("exec sp_rename 'renamed_back.code', 'id', 'COLUMN'")
    ms_source.start()
    rowcast.assert_replicated("renamed", "renamed_back")
    for table in tables:
        assert f"dbo.{table} {SHAKE}" in ms_source.log
    assert len(ms_source.column(MS_TRIGGERS)) == len(tables)


def test_only_changes_that_touch_rows_cost_a_shake(rowcast, ms_source, target):
    ms_source.sql(TABLE + "; insert into t values (2, 'b'), (3, 'c')")
    rowcast.start()
    rowcast.settle()
    ms_source.sql("""
        alter table t add extra int;
        alter table t alter column name varchar(30);
        go
        update t set extra = 7, name = 'longer than nine' where id = 1;
        exec sp_rename 't.name', 'title', 'COLUMN';
        create table later (id int primary key);
        insert into later values (1)
        """)
    rowcast.assert_replicated()
    assert SHAKE not in ms_source.log

    ms_source.stop()
    ms_source.sql("alter table t add filled int not null default 4")
    ms_source.start()
    rowcast.assert_replicated()
    assert f"dbo.t {SHAKE}: a column was added with a value" in ms_source.log


@pytest.mark.parametrize("harm", ["disable trigger {} on t", "drop trigger {}"])
def test_a_trigger_that_is_out_of_work_is_put_back(rowcast, ms_source, target, harm):
    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    ms_source.sql(harm.format(ms_source.value(MS_TRIGGERS)) + "; update t set name = 'unseen'")
    rowcast.assert_replicated()
    assert "its trigger was disabled or dropped" in ms_source.log
    ms_source.sql("insert into t values (2, 'b')")
    rowcast.assert_replicated()


def test_an_open_transaction_delays_only_the_trigger_of_its_table(rowcast, ms_source, target):
    ms_source.sql(TABLE + "; create table idle (id int primary key); insert into idle values (1)")
    with ms_source.connect() as session:
        session.execute("begin transaction; insert into t values (2, 'b')")
        rowcast.start()
        ms_source.wait_for_log("cannot put the trigger on dbo.t")
        ms_source.sql("insert into t values (3, 'c')")
        eventually(lambda: neutral.rows(target, "idle"))
        session.execute("commit")
    rowcast.assert_replicated()


def test_a_refused_table_joins_once_its_hint_is_followed(rowcast, ms_source, target):
    ms_source.sql(TABLE)
    ms_source.sql("""
        create table keyless (n int); insert into keyless values (1), (1);
        create table odd (id int primary key, anything sql_variant)
        """)
    report = ms_source.run("--check", status=3).stdout
    assert "table dbo.t: group main, key (id), 2 of 2 columns; a start adds triggers" in report
    assert "its column anything has the type sql_variant" in report
    assert "UseSqlOutputClause(false)" in report
    assert ms_source.column(MS_TRIGGERS) == []

    rowcast.start()
    fix = ms_source.wait_for_log("run: (ALTER TABLE .*?);")[1]
    rowcast.settle()
    assert "dbo.keyless is refused" in rowcast.cli("status", status=None).stdout
    assert ms_source.log.index("OUTPUT without INTO") < ms_source.log.index("capturing dbo.t")
    ms_source.sql(fix + "\ngo\nalter table odd drop column anything")
    rowcast.assert_replicated()


def test_check_names_the_grants_that_are_missing(sqlserver, ms_source):
    ms_source.sql(TABLE)
    with sqlserver.new_user(ms_source.database) as (name, database):
        ms_source.sql(f"grant select on t to {name}")
        ms_source.configure(database=database.url)
        done = ms_source.run("--check", status=3)
    assert f"GRANT SELECT, ALTER ON [dbo].[t] TO [{name}]" in done.stdout
    assert f"GRANT CREATE TABLE TO [{name}]" in done.stderr
    assert f"GRANT CONTROL ON SCHEMA::rowcast TO [{name}]" in done.stderr


def test_a_database_without_snapshots_is_refused(rowcast, sqlserver):
    if sqlserver.is_babelfish:
        pytest.skip("Babelfish always allows SNAPSHOT isolation")
    source = rowcast.add_source(database=rowcast.new_sqlserver_database(sqlserver, snapshots=False))
    source.sql(TABLE)
    assert "SET ALLOW_SNAPSHOT_ISOLATION ON" in source.run("--check", status=3).stderr


def test_a_filter_that_does_not_depend_on_the_row_alone_is_refused(ms_source):
    ms_source.sql(TABLE)
    for condition, complaint in {
        "id in (select 1)": "uses select",
        "id < year(getdate ())": "uses getdate",
        "1 = 1) or (1 = 1": "do not pair up",
        "name = 'a": "not closed",
        "nome = 'a'": "nome",
    }.items():
        ms_source.configure(f"where = {condition}")
        assert complaint in ms_source.run("--check", status=2).stderr


def test_printed_sql_installs_and_uninstall_removes_everything(rowcast, ms_source, target):
    ms_source.sql(TABLE + "; create table other (id int primary key)")
    ms_source.configure("[table other]\ngroup = side-1")
    ms_source.script(ms_source.run("--print-sql").stdout)
    assert "create" not in ms_source.run("--print-sql").stdout
    triggers = ms_source.rows("select object_id from sys.triggers order by 1")
    rowcast.start()
    rowcast.assert_replicated()
    assert ms_source.rows("select object_id from sys.triggers order by 1") == triggers
    assert "stop it first" in ms_source.run("--uninstall", status=3).stderr

    ms_source.configure(tables="dbo.t")
    ms_source.restart()
    eventually(lambda: len(ms_source.column(MS_TRIGGERS)) == 1)
    ms_source.stop()
    ms_source.run("--uninstall")
    assert ms_source.column(MS_TRIGGERS) == []
    assert ms_source.value("select schema_id('rowcast')") is None
    ms_source.sql("insert into t values (2, 'b')")


def test_a_second_agent_waits_for_the_first_to_end(rowcast, ms_source):
    ms_source.sql(TABLE)
    rowcast.start()
    ms_source.wait_for_log("capturing dbo.t")
    second = rowcast.add_source("second", database=ms_source.database)
    second.start()
    second.wait_for_log("another agent is capturing the group main")
