"""Jobs whose right rows come from a query, and the tables that no stream writes."""

from harness import assert_equal, eventually
from harness.jobs import HOLD, complaint, counts, held_query, running, wait_until_blocked, written
from harness.load import traffic

ITEM = """
create table item (id int primary key, name text, size int);
insert into item select i, 'item ' || i, i from generate_series(1, 200) i
"""
LOG = "create table log (at int, line text); insert into log values (1, 'a'), (1, 'a'), (2, null)"


def test_rows_that_the_live_path_touches_are_no_difference(rowcast, source, target):
    source.sql(ITEM)
    source.configure("[dataset sideways]\ntable = public.item\nquery = select size, id from item")
    rowcast.start()
    rowcast.settle()
    target.sql(
        "update item set size = 0, name = 'mine' where id = 1; delete from item where id = 2"
    )
    with traffic(source, "update item set size = size + 1 where id = 10", rate=500):
        target.wait_for("select size > 10 from item where id = 10")
        for _ in range(10):
            (result,) = rowcast.json("verify", "--from", "sideways", status=1)
            assert (result["rows"], counts(result)) == (200, (1, 0, 1))
        assert result["compared_columns"] == ["id", "size"]
        assert written(rowcast.json("reconcile", "--from", "sideways")[0]) == (1, 1, 0)
    assert target.rows("select * from item where id < 3 order by 1") == [
        (1, "mine", 1),
        (2, None, 2),
    ]


def test_a_grant_may_name_tables_that_no_stream_has(rowcast, source, target):
    source.sql(f"{ITEM}; {LOG}")
    source.configure("[dataset sizes]\ntable = report.sizes\nquery = select id, size from item")
    rowcast.start()
    rowcast.settle()
    granted = rowcast.json("grant", "mart", "--tables", "item, log, report.sizes, report.typo")
    assert [problem["message"] for problem in granted["problems"]] == [
        "in the grant: report.typo matches no table of any source"
    ]
    assert rowcast.json("evidence", "log", "report.sizes") == []


def test_a_lagging_dataset_gets_safety_delta_and_undoes_no_live_change(rowcast, source, target):
    source.sql(ITEM + "; create schema slow; create table slow.item as table item")
    source.configure(f"""
        [dataset slow]
        table = public.item
        safety_delta = 1s
        query = select item.* from slow.item, {HOLD}""")
    rowcast.start()
    rowcast.settle()
    target.sql("update item set size = 0 where id <= 3")
    started = source.value("select now()")
    with running(rowcast, "reconcile", "--from", "slow") as reconcile, held_query(source):
        wait_until_blocked(source)
        assert source.value("select now() >= %s + interval '1s'", [started])
        source.sql("""update item set name = 'live' where id = 1; delete from item where id = 2;
            insert into item values (201)""")
    assert written(reconcile.result()[0]) == (0, 1, 0)
    rowcast.assert_replicated()


def test_one_layer_of_the_target_is_held_against_another(rowcast, source, target):
    source.sql(ITEM)
    target.sql("""create schema report;
        create table report.sizes (items int check (items < 900), digit int primary key, own text);
        insert into report.sizes values (20, 0, 'kept'), (5, 1, 'kept'), (1, 77, null)""")
    target.configure("""
        tables = public.item
        into = stage.*
        [table report.sizes]
        max_delete = 5
        [dataset sizes]
        table = report.sizes
        query = select count(*) as items, size % 10 as digit
            from stage.item group by 2
        [dataset large]
        table = report.sizes
        kind = incremental
        query = select 3 as digit, 1000 as items
        [dataset rival]
        table = stage.item
        query = select 1 as id
        [dataset streamed]
        table = public.item
        query = select * from stage.item where id > 1""")
    rowcast.start()
    rowcast.settle()
    assert "dataset sizes: its query is sound" in target.run("--check").stdout
    assert counts(rowcast.json("verify", "--from", "sizes", status=1)[0]) == (8, 1, 1)
    assert written(rowcast.json("reconcile", "--from", "sizes", "--dry-run", status=1)[0]) == (
        8,
        1,
        1,
    )
    assert written(rowcast.json("reconcile", "--from", "sizes")[0]) == (8, 1, 1)
    assert target.rows("select sum(items), count(own) from report.sizes") == [(200, 2)]
    rowcast.cli("verify", "--from", "sizes")

    assert "refuses 1 rows" in complaint(rowcast.json("reconcile", "--from", "large", status=3)[0])
    assert "written by shop:public.item" in complaint(
        rowcast.json("reconcile", "--from", "rival", status=3)[0]
    )
    assert counts(rowcast.json("verify", "--from", "streamed", status=1)[0]) == (0, 1, 0)
    assert target.column("select group_name from rowcast.positions") == ["main"]

    target.configure("[dataset wrong]\ntable = public.item\nquery = select nothing from stage.item")
    assert "nothing" in target.run("--check", status=2).stderr


def test_a_table_without_a_key_is_created_and_overwritten_on_a_schedule(rowcast, source, target):
    source.sql(f"{ITEM}; {LOG}")
    target.configure("""
        tables = item, log
        [table log]
        into = stage.raw_*
        reconcile_schedule = every 1s
        reconcile_pattern = overwrite""")
    rowcast.start()
    target.wait_for("select count(*) = 3 from stage.raw_log")
    source.sql("alter table log add level int default 4; delete from log where at = 2")
    eventually(lambda: target.rows("table stage.raw_log") == 2 * [(1, "a", 4)])


def test_rows_that_rowcast_did_not_load_are_not_overwritten_unasked(rowcast, source, target):
    source.sql(f"{ITEM}; {LOG}")
    target.sql("create table log (at int, line text); insert into log values (9, 'mine')")
    overwrite = ("reconcile", "log", "--pattern", "overwrite")
    for config, words in [
        ("", "existing_rows = replace or"),
        ("existing_rows = keep", "cannot be kept without a key"),
    ]:
        target.configure(config)
        rowcast.start()
        rowcast.settle()
        assert words in complaint(rowcast.json(*overwrite, status=3)[0])
        assert target.column("select line from log") == ["mine"]
        target.stop()
    target.configure("existing_rows = replace\ntables = item")
    target.start()
    rowcast.settle()
    assert rowcast.cli(*overwrite, status=None).returncode != 0
    assert target.column("select line from log") == ["mine"]

    target.configure("existing_rows = replace")
    target.restart()
    rowcast.settle()
    rowcast.cli(*overwrite)
    assert_equal(source, target, "log")
