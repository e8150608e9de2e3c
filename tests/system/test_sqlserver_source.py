"""Capture from SQL Server: keys, shaping, bulks and recovery."""

import pytest

from harness import eventually, neutral
from harness.capture import MS_AUDITS
from harness.gate import Gate
from harness.restores import back_up_hub, restore_hub
from harness.sqlserver_rows import numbers
from harness.status import stream

TABLE = "create table t (id int primary key, n int); insert into t values (1, 0), (2, 0)"
SHAKE = "needs a shake"

# Two values of each type, of which the second is the harder.
KEYS = {
    "bit": ("0", "1"),
    "bigint": ("0", "-9223372036854775807"),
    "decimal(30, 4)": ("0", "-0.5"),
    "money": ("1", "-1234567.8912"),
    "float": ("1", "0.30000000000000004e0"),
    "real": ("1", "0.1e0"),
    "char(4)": ("'abcd'", "'é'"),
    "varchar(20)": ("''", "'~2a''\\N' + char(9) + char(10) + ' '"),
    "nvarchar(20)": ("N'\\N'", "N'😀ж~1'"),
    "binary(3)": ("0x010203", "0x00"),
    "varbinary(9)": ("0x01", "0x00ff5c"),
    "date": ("'20200102'", "'00200102'"),
    "time(6)": ("'00:00:00'", "'23:59:59.123456'"),
    "smalldatetime": ("'20200102'", "'2020-01-02T03:04:00'"),
    "datetime": ("'20200102'", "'2020-01-02T03:04:05.127'"),
    "datetime2(6)": ("'20200102'", "'2020-01-02T03:04:05.120001'"),
    "datetimeoffset(3)": ("'2020-01-02T00:00:00+00:00'", "'2020-01-02T01:04:05.12+05:30'"),
    "uniqueidentifier": ("newid()", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'"),
}


def test_parents_children_and_identity_values_are_loaded_and_followed(rowcast, ms_source, target):
    ms_source.sql(f"""
        create table client_status (
            status_cd char(2) primary key, descr varchar(100), row_id int identity);
        create table client (
            client_id int identity primary key, last_nm varchar(50), first_nm varchar(50),
            status_cd char(2) references client_status, row_id as client_id);
        create index by_name on client (last_nm, first_nm desc);
        insert into client_status (status_cd, descr) values ('A', 'active'), ('XX', null);
        insert into client (last_nm, status_cd) select concat('n', i), 'A' from {numbers(1, 3000)}
        """)
    target.configure("indexes = copy")
    rowcast.start()
    rowcast.assert_replicated()
    ms_source.sql("""
        insert into client_status (status_cd) values ('N');
        update client set status_cd = 'N', first_nm = 'é' where client_id % 3 = 0;
        delete from client where client_id % 7 = 0;
        update client set last_nm = 'none' where client_id < 0
        """)
    rowcast.assert_replicated()
    indexes = target.column("select indexdef from pg_indexes where tablename = 'client'")
    assert any("(last_nm, first_nm DESC" in index for index in indexes), indexes
    assert [audit["action"] for audit in rowcast.json("audit", "client", "3")] == ["U"]
    ms_source.wait_for(f"{MS_AUDITS} = 0")
    assert SHAKE not in ms_source.log


def test_a_trigger_spells_each_type_of_key_as_its_row_does(rowcast, ms_source, target):
    tables = {f"k{number}": kind for number, kind in enumerate(KEYS)}
    for table, kind in tables.items():
        ms_source.sql(f"create table {table} (k {kind} primary key, n int)")
    rowcast.start()
    rowcast.settle()
    with ms_source.connect() as session:
        session.execute("set concat_null_yields_null off")
        for table, kind in tables.items():
            for n, value in enumerate(KEYS[kind]):
                session.execute(f"insert into {table} values ({value}, {n})")
        rowcast.assert_replicated()
        session.execute(";".join(f"delete from {table} where n = 1" for table in tables))
    rowcast.assert_replicated()
    assert SHAKE not in ms_source.log


def test_a_key_that_changes_only_its_spelling_is_another_key(rowcast, ms_source, target):
    ms_source.sql("""
        create table [it's odd] ([k ey] varchar(9) primary key, keys int, is_new int);
        insert into [it's odd] values ('a', 1, 1), ('b', 2, 2)
        """)
    rowcast.start()
    rowcast.settle()
    ms_source.sql("update [it's odd] set [k ey] = case keys when 1 then 'A' else 'b ' end")
    rowcast.assert_replicated()
    assert sorted(neutral.rows(target, "it's odd")) == [("A", 1, 1), ("b ", 2, 2)]


def test_a_scan_misses_no_row_of_a_key_with_several_columns(rowcast, ms_source, target):
    ms_source.sql(f"""
        create table t (a varchar(9) not null, b int not null, filler varchar(1000));
        create unique index by_key on t (a, b desc);
        insert into t select concat('k', i % 7), i, replicate('x', 1000) from {numbers(1, 6000)}
        """)
    rowcast.start()
    rowcast.assert_replicated()
    assert rowcast.json("verify")[0]["rows"] == 6000


def test_a_transaction_that_commits_late_is_not_passed_over(rowcast, ms_source, target):
    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    with ms_source.connect() as early:
        early.execute("begin transaction; update t set n = 1 where id = 1")
        ms_source.sql("insert into t values (3, 3)")
        rowcast.settle()
        assert target.rows("table dbo.t order by 1") == [(1, 0), (2, 0), (3, 3)]
        ms_source.wait_for("not exists (select * from rowcast.taken_main)")
        early.execute("commit")
    rowcast.assert_replicated()


def test_columns_filters_and_routes_limit_what_each_target_gets(rowcast, ms_source):
    ms_source.sql("""
        create table t (id int primary key, store varchar(9), qty int, card varchar(20));
        insert into t values (1, 'n', 1, 'c1'), (2, 's', 1, 'c2'), (3, 'n', 500, 'c3'),
                             (4, null, 1, 'c4'), (5, 'n', 0, 'c5')
        """)
    ms_source.configure("""
        [table t]
        exclude_columns = card
        where = 100 / [qty] > 1 and card <> 'select; --'
        route_by = store
        """)
    north = rowcast.add_target("north", routes=["store=n"])
    south = rowcast.add_target("south", routes=["store=s"])
    rowcast.start()
    rowcast.settle()
    assert north.rows("table dbo.t") == [(1, "n", 1)]
    (parked,) = rowcast.json("parked")
    assert "8134" in parked["error"]

    ms_source.sql("""
        update t set store = 's' where id = 1;
        update t set qty = 0 where id = 2;
        update t set qty = 2, store = 'n' where id > 2
        """)
    rowcast.settle()
    assert north.column("select id from dbo.t order by 1") == [3, 4, 5]
    assert south.column("select id from dbo.t order by 1") == [1, 2]
    assert [row["target"] for row in rowcast.json("parked")] == ["south"]
    ms_source.sql("update t set qty = 500 where id in (2, 3)")
    rowcast.settle()
    assert north.column("select id from dbo.t order by 1") == [4, 5]
    assert south.column("select id from dbo.t") == [1]
    assert rowcast.json("parked") == []


def test_rows_that_a_configured_key_does_not_tell_apart_are_parked(rowcast, ms_source, target):
    ms_source.sql("create table t (k int, n int); insert into t values (1, 1), (1, 2), (2, 3)")
    ms_source.sql("insert into t values (null, 4)")
    ms_source.configure("key = k")
    rowcast.start()
    rowcast.settle()
    assert target.rows("table dbo.t") == [(2, 3)]
    errors = " ".join(row["error"] for row in rowcast.json("parked"))
    assert "several rows have this key" in errors
    assert "holds a NULL" in errors
    ms_source.sql("delete from t where n = 2; update t set k = 4 where k is null")
    rowcast.assert_replicated()


def test_small_changes_overtake_a_dissolved_bulk_which_outlasts_a_crash(rowcast, ms_source, target):
    ms_source.sql("create table t (id int primary key); create table small (id int primary key)")
    ms_source.configure("[group main]\nbulk = dissolve\nbulk_rows = 500")
    rowcast.start()
    rowcast.settle()
    ms_source.stop()
    ms_source.sql(f"insert into t select i from {numbers(1, 20000)}; insert into small values (1)")
    with Gate(target, "dbo.t", "true") as gate:
        ms_source.start()
        gate.wait_until_reached()
        eventually(lambda: rowcast.json("audit", "small", "1"))
        eventually(lambda: "dissolving" in rowcast.cli("status").stdout)
        ms_source.kill()
        ms_source.sql("delete from t where id % 100 = 0")
        ms_source.start()
    rowcast.assert_replicated()
    ms_source.wait_for(f"{MS_AUDITS} = 0")


def test_each_change_reaches_the_hub_once_whatever_fails(rowcast, ms_source, target):
    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    points = [
        "source-before-take",
        "source-after-take",
        "source-before-push",
        "source-after-push",
        "source-before-clear",
        "source-after-clear",
    ]
    for number, point in enumerate(points, 7):
        ms_source.stop()
        ms_source.sql(f"insert into t values ({number}, 0)")
        ms_source.start(fault=point)
        assert ms_source.wait_exit() == -9
        ms_source.start()
        rowcast.assert_replicated()
    rowcast.hub.restart(fault="hub-drop-ack")
    ms_source.sql("insert into t values (13, 0)")
    rowcast.assert_replicated()
    assert ms_source.kill_sessions("rowcast-source") > 0
    ms_source.sql("insert into t values (14, 0)")
    rowcast.assert_replicated()
    assert [len(rowcast.json("audit", "t", str(key))) for key in range(7, 15)] == [1] * 8
    assert "shake" not in ms_source.log


def test_a_restored_hub_gets_a_shake_for_the_audits_that_are_cleared(rowcast, ms_source, target):
    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    backup = back_up_hub(rowcast)
    target.stop()
    ms_source.sql("delete from t where id = 1")
    ms_source.wait_for(f"{MS_AUDITS} = 0")
    restore_hub(rowcast, backup)
    rowcast.start()
    rowcast.assert_replicated()
    assert "all targets get a shake" in ms_source.log


@pytest.mark.parametrize("event", ["restored", "installed anew"])
def test_a_source_that_lacks_the_hubs_changes_halts(rowcast, ms_source, target, event):
    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    ms_source.sql("insert into t values (3, 0)")
    rowcast.settle()
    ms_source.stop()
    ms_source.sql("delete from t where id = 3")
    if event == "restored":  # to a backup from before the insert
        ms_source.sql("""
            delete from rowcast.audit_main; delete from rowcast.taken_main;
            update rowcast.source_streams set cleared = ''
            """)
    else:
        ms_source.run("--uninstall")
    ms_source.sql("insert into t values (4, 0), (5, 0)")
    ms_source.start()
    command = ms_source.wait_for_log("(?s)the stream is halted.*?`rowcast (.*?)`")[1]
    assert target.column("select id from dbo.t order by 1") == [1, 2, 3]
    rowcast.cli(*command.split())
    rowcast.assert_replicated()


def test_the_hub_is_told_how_much_room_the_audits_take(rowcast, ms_source, target):
    def audit_bytes():
        return stream(rowcast)["audit_bytes"]

    ms_source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    ms_source.stop()
    ms_source.sql(f"insert into t select i, 0 from {numbers(10_000, 12_999)}")
    ms_source.start()
    eventually(lambda: (audit_bytes() or 0) > 3000 * len("10000".encode("utf-16-le")))
    eventually(lambda: audit_bytes() == 0)
