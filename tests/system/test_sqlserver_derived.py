"""Derived tables of a SQL Server source."""

from textwrap import dedent

from harness import eventually
from harness.capture import MS_AUDITS, MS_TRIGGERS
from harness.jobs import counts
from harness.sqlserver_rows import numbers, writing

SHAKE = "needs a shake"

FULL = (
    "select client_id, last_nm, descr "
    "from client c join client_status s on s.status_cd = c.status_cd"
)
CLIENT_FULL = dedent(f"""
    [derived dbo.client_full]
    query = {FULL}
    key = client_id
    watch dbo.client(client_id) = select client_id from changed
    watch dbo.client_status(status_cd) =
        select client_id from client c join changed on changed.status_cd = c.status_cd
    """)
TOTALS = """with owing as (select status_cd, debt from client where debt > 0)
            select status_cd, count(*) as clients, sum(debt) as debt from owing
            group by status_cd"""
STATUS_TOTALS = dedent(f"""
    [derived dbo.totals]
    query = {TOTALS}
    key = status_cd
    watch client(status_cd) = with seen as (select * from changed) select status_cd from seen
    """)


def clients(count):
    return f"""
        create table client_status (status_cd char(2) primary key, descr varchar(20));
        create table client (
            client_id int primary key, last_nm nvarchar(20), status_cd char(2), debt decimal(9, 2));
        insert into client_status values ('A', 'active'), ('B', 'barred'), ('C', null);
        insert into client
        select i, concat(N'é', i), case when i % 10 = 0 then 'B' else 'A' end, i % 3 * 1.25
        from {numbers(1, count)}
        """


def equals_query(source, target, table, query):
    return sorted(target.rows(f"table dbo.{table}")) == sorted(source.rows(query))


def assert_current(rowcast, source, target, **queries):
    __tracebackhide__ = True
    rowcast.settle()
    for table, query in queries.items():
        assert sorted(target.rows(f"table dbo.{table}")) == sorted(source.rows(query)), table


def test_old_and_new_values_of_inputs_keep_a_join_and_totals_current(rowcast, ms_source, target):
    """Another group publishes `client`, which is watched twice. None publishes `client_status`."""
    ms_source.sql(clients(3000))
    ms_source.configure(
        "[table dbo.client]\ngroup = side\n" + CLIENT_FULL + STATUS_TOTALS, tables="dbo.client"
    )
    rowcast.start()
    for change in (
        "select 1",
        "update client set status_cd = 'C', debt = 7 where client_id = 1",
        "update client_status set descr = 'banned' where status_cd = 'B'",
        "update client set client_id = -client_id, status_cd = 'A' where client_id < 700",
        "delete from client_status where status_cd = 'B'; delete from client where debt = 1.25",
        "insert into client values (9001, 'n', 'Z', 1); insert client_status values ('Z', 'z')",
    ):
        ms_source.sql(change)
        assert_current(rowcast, ms_source, target, client_full=FULL, totals=TOTALS)
    rowcast.assert_replicated("client")
    assert target.value("select to_regclass('dbo.client_status')") is None
    assert rowcast.json("audit", "client_full", "9001")
    ms_source.wait_for(f"{MS_AUDITS} = 0")
    assert SHAKE not in ms_source.log
    assert "cannot install" not in ms_source.log, "the two groups start at once"


def test_a_row_whose_route_changes_leaves_its_old_target(rowcast, ms_source):
    ms_source.sql(f"""
        create table orders (id int primary key, store varchar(9));
        create table line (order_id int, number int, qty int, primary key (order_id, number));
        insert into orders values (1, 'n'), (2, 's'), (3, null);
        insert into line select id, i, 1 from orders cross join {numbers(1, 600)}
        """)
    query = "select order_id, number, qty, store from line join orders on id = order_id"
    ms_source.configure(
        f"""
        [derived dbo.lines]
        query = {query}
        key = order_id, number
        route_by = store
        watch line(number, order_id) = select * from changed
        watch orders(id) = select id, number + 0 from line join changed on id = order_id
        """,
        tables=None,
    )
    targets = {store: rowcast.add_target(store, routes=[f"store={store}"]) for store in "ns"}
    rowcast.start()
    rowcast.settle()
    for change, fault in (
        ("update orders set store = 's' where id = 1", None),
        ("update orders set store = 'n' where id > 1", "source-before-dropping-routes"),
        ("update orders set store = 'n' where id = 1", "source-before-notes"),
        ("delete from orders where id = 2; delete from line where number > 5", None),
    ):
        ms_source.stop()
        ms_source.sql(change)
        if fault:
            ms_source.start(fault=fault)
            assert ms_source.wait_exit() == -9
        ms_source.start()
        for store, target in targets.items():
            assert_current(rowcast, ms_source, target, lines=f"{query} where store = '{store}'")
    assert SHAKE not in ms_source.log
    assert ms_source.value("select count(*) from rowcast.routes_main where route = 's'") == 0


def test_one_lookup_row_becomes_a_bulk_that_is_dissolved(rowcast, ms_source, target):
    ms_source.sql(clients(5000))
    ms_source.configure(
        "[group main]\nbulk = dissolve\nbulk_rows = 500\n" + CLIENT_FULL, tables=None
    )
    rowcast.start()
    rowcast.settle()
    ms_source.stop()
    ms_source.sql("update client_status set descr = 'alive' where status_cd = 'A'")
    ms_source.start(fault="source-after-push:3")
    assert ms_source.wait_exit() == -9
    eventually(lambda: target.value("select count(*) from dbo.client_full where descr = 'alive'"))
    assert target.value("select count(*) from dbo.client_full where descr = 'active'") >= 3000
    ms_source.start()
    assert_current(rowcast, ms_source, target, client_full=FULL)
    ms_source.wait_for(f"{MS_AUDITS} = 0")
    assert SHAKE not in ms_source.log


def test_a_verify_under_writes_finds_only_the_planted_fault(rowcast, ms_source, target):
    def churn(n):
        return f"""
            update client_status set descr = '{n}' where status_cd = 'B';
            update client set status_cd = '{"ABC"[n % 3]}', debt = {n % 5}
            where client_id = {n % 50 + 1}
            """

    ms_source.sql(clients(300))
    ms_source.configure("count_interval = 50ms\n" + CLIENT_FULL + STATUS_TOTALS, tables=None)
    rowcast.start()
    rowcast.settle()
    with writing(ms_source, churn):
        for _ in range(3):
            assert [counts(result) for result in rowcast.json("verify")] == [(0, 0, 0)] * 2
        target.sql("update dbo.client_full set last_nm = 'wrong' where client_id = 299")
        assert counts(rowcast.json("verify", "client_full", status=1)[0]) == (0, 0, 1)
        rowcast.cli("reconcile")
    assert_current(rowcast, ms_source, target, client_full=FULL, totals=TOTALS)
    assert SHAKE not in ms_source.log


def test_what_no_audit_names_shakes_the_result(rowcast, ms_source, target):
    ms_source.sql(clients(30) + "\ngo\ncreate view shown as select * from client where debt > 0")
    query = FULL.replace("from client c", "from shown c")
    config = "count_interval = 200ms\n" + CLIENT_FULL.replace(FULL, query)
    ms_source.configure(config, tables=None)
    rowcast.start()
    rowcast.settle()

    ms_source.sql("truncate table client_status; insert into client_status values ('B', 'back')")
    eventually(lambda: equals_query(ms_source, target, "client_full", query))
    assert "dbo.client_status has 3 fewer rows than its audits account for" in ms_source.log

    ms_source.sql("drop view shown\ngo\ncreate view shown as select * from client")
    assert_current(rowcast, ms_source, target, client_full=query)

    changed = query.replace("last_nm, descr", "upper(last_nm) as last_nm, descr, debt")
    ms_source.configure(config.replace(query, changed), tables=None)
    ms_source.restart()
    assert_current(rowcast, ms_source, target, client_full=changed)
    assert ms_source.log.count("its query or a watch changed") == 2


def test_writes_go_on_whatever_happens_to_an_input(rowcast, ms_source, target):
    ms_source.sql(clients(30))
    ms_source.configure(CLIENT_FULL, tables="dbo.client")
    rowcast.start()
    rowcast.settle()
    ms_source.sql("""
        exec sp_rename 'client_status.status_cd', 'code', 'COLUMN';
        go
        update client_status set descr = 'renamed';
        insert into client values (99, 'new', 'A', 0)
        """)
    ms_source.wait_for_log("status_cd matches no column of dbo.client_status")
    target.wait_for("select exists (select from dbo.client where client_id = 99)")
    ms_source.sql("exec sp_rename 'client_status.code', 'status_cd', 'COLUMN'")
    assert_current(rowcast, ms_source, target, client_full=FULL)

    ms_source.sql("drop table client_status; delete from client where client_id < 5")
    ms_source.wait_for_log("waits for the table dbo.client_status")
    ms_source.sql("""
        create table client_status (status_cd char(2), descr varchar(90));
        insert into client_status values ('A', 'made anew')
        """)
    assert_current(rowcast, ms_source, target, client_full=FULL)
    ms_source.sql("insert into client_status values ('B', 'followed')")
    assert_current(rowcast, ms_source, target, client_full=FULL)


def test_a_value_that_fails_a_query_or_a_watch_stops_nothing(rowcast, ms_source, target):
    ms_source.sql("""
        create table t (id int primary key, code varchar(9), n int);
        insert into t values (1, '1', 1), (2, '2', 2)
        """)
    query = "select id, 10 / n as share from t"
    ms_source.configure(
        f"""
        [derived dbo.shares]
        query = {query}
        key = id
        watch t(code) = select cast(code as int) from changed
        """,
        tables=None,
    )
    rowcast.start()
    rowcast.settle()
    ms_source.sql("update t set n = n - 1")
    rowcast.settle()
    assert target.rows("table dbo.shares order by 1") == [(1, 10), (2, 10)]
    assert ["8134" in row["error"] for row in rowcast.json("parked")] == [True]
    ms_source.sql("update t set n = 5; insert into t values (3, 'x', 1)")
    assert_current(rowcast, ms_source, target, shares=query)
    assert f"dbo.shares {SHAKE}: its watch of dbo.t fails" in ms_source.log
    assert rowcast.json("parked") == []


def test_a_watch_may_spell_a_key_otherwise_than_the_result(rowcast, ms_source, target):
    ms_source.sql(clients(10))
    query = """select s.status_cd, count(c.client_id) as clients
               from client_status s left join client c on c.status_cd = s.status_cd
               group by s.status_cd"""
    ms_source.configure(
        f"""
        [derived dbo.heads]
        query = {query}
        key = status_cd
        watch client(status_cd) = select rtrim(status_cd) from changed
        watch client_status(status_cd) = select status_cd from changed
        """,
        tables=None,
    )
    rowcast.start()
    rowcast.settle()
    ms_source.sql("insert into client values (11, 'n', 'c', 0), (12, 'n', null, 0)")
    assert_current(rowcast, ms_source, target, heads=query)
    assert target.value("select clients from dbo.heads where status_cd = 'C'") == 1
    assert rowcast.json("parked") == []


def test_the_next_layer_derives_from_a_derived_table(rowcast, ms_source, sqlserver):
    heads = "select descr, count(*) as clients from {} where descr is not null group by descr"
    ms_source.sql(clients(20))
    ms_source.configure(CLIENT_FULL, tables=None)
    middle = rowcast.add_target(
        "middle", database=rowcast.new_sqlserver_database(sqlserver), grant=f"{ms_source.name}:*"
    )
    rowcast.add_source("relay", database=middle.database).configure(
        f"""
        [derived dbo.heads]
        query = {heads.format("client_full")}
        key = descr
        watch client_full(descr) = select descr from changed
        """,
        tables=None,
    )
    last = rowcast.add_target("last", grant="relay:*")
    expected = heads.format(f"({FULL}) joined")
    rowcast.start()
    assert_current(rowcast, ms_source, last, heads=expected)
    ms_source.sql("""
        update client_status set descr = 'blocked' where status_cd = 'B';
        delete from client where client_id < 4""")
    rowcast.settle()
    assert sorted(last.rows("table dbo.heads")) == [("active", 15), ("blocked", 2)]


def test_check_names_what_a_query_reads_unwatched_and_other_faults(ms_source):
    ms_source.sql(f"""
        {clients(1)};
        create table region (id int primary key);
        create table rate (n int)
        go
        create view regions as select id from region
        go
        create function best_rate() returns int as begin return (select max(n) from rate) end
        """)
    watch = "select client_id from changed"
    for old, new, complaint in (
        ("descr", "descr, (select max(id) from regions) r", "reads dbo.region, which no `watch`"),
        ("descr", "descr, dbo.best_rate() as r", "reads dbo.rate, which no `watch`"),
        ("descr", "descr, (select count(*) from sys.tables) n", "no table of this database"),
        ("descr", "descr, getdate() as seen", "it uses getdate"),
        ("descr", "descriptoin", "descriptoin"),
        (watch, "select client_id + 1, 2 from changed", "does not give the key"),
        (watch, "select last_nm from changed", "last_nm"),
        (watch, f"{watch} delete from client", "watch"),
    ):
        ms_source.configure(CLIENT_FULL.replace(old, new), tables=None)
        assert complaint in ms_source.run("--check", status=2).stderr
    assert ms_source.value("select count(*) from client") == 1


def test_printed_sql_has_the_watches_and_they_go_with_their_section(rowcast, ms_source, target):
    ms_source.sql(clients(3))
    ms_source.configure(CLIENT_FULL + STATUS_TOTALS, tables=None)
    ms_source.script(ms_source.run("--print-sql").stdout)
    triggers = ms_source.rows("select object_id from sys.triggers order by 1")
    assert len(triggers) == 3
    rowcast.start()
    assert_current(rowcast, ms_source, target, client_full=FULL)
    assert ms_source.rows("select object_id from sys.triggers order by 1") == triggers
    assert "its watches cover all that it reads" in ms_source.run("--check").stdout

    ms_source.configure(STATUS_TOTALS, tables=None)
    ms_source.restart()
    eventually(lambda: len(ms_source.column(MS_TRIGGERS)) == 1)
    ms_source.stop()
    ms_source.run("--uninstall")
    assert ms_source.column(MS_TRIGGERS) == []
    assert ms_source.value("select schema_id('rowcast')") is None
