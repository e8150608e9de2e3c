"""What each pattern of `rowcast reconcile` leaves behind, also when live changes overtake it."""

import pytest

from harness import assert_equal
from harness.jobs import complaint
from harness.repairs import held_repair, reconcile, repaired

SOFT = """
delete = soft
deleted_column = gone
inserted_at_column = born
changed_at_column = changed
"""

ITEM = """
create table item (id int primary key, name text);
insert into item select i, 'right' from generate_series(1, 12) i
"""

# 1 to 3 differ, 4 to 6 are missing, and 21 and 22 are redundant.
DAMAGE = """
update item set born = '2000-01-01', changed = '2000-01-01';
update item set name = 'wrong' where id <= 3;
delete from item where id between 4 and 6;
insert into item (id, name) values (21, 'extra'), (22, 'extra');
"""

FLAGS = """
update item set gone = true where id = 7;
insert into item (id, name, gone) values (30, 'history', true)
"""

LIVE = """
update item set name = 'live' where id in (2, 5, 8);
delete from item where id in (3, 6, 9);
insert into item values (22, 'live')
"""

# The dataset is a copy of the table that never hears of the live changes.
LAGGING = """
[dataset lagging]
table = public.item
query = select * from side.item
[dataset log]
table = public.item
query = select * from side.log
operation_column = op
time_column = at
"""

SIDE = """
create schema side;
create table side.item as table item;
create table side.log as
  select *, 'U' as op, now() as at from item union all select i, null, 'D', now()
  from generate_series(21, 22) i
"""

RIGHT = dict.fromkeys([1, 4, 7, 10, 11, 12], "right") | dict.fromkeys([2, 5, 8, 22], "live")

# Per pattern: the flagged rows, the live ones beyond RIGHT, and what became of the equal row 10.
PROMISES = {
    "smooth": ([3, 9, 21, 30], {}, "untouched"),
    "full-refresh": ([3, 9, 21, 30], {}, "untouched"),
    "diff-merge": ([3, 9, 30], {21: "extra"}, "untouched"),
    "log-wise": ([3, 9, 21, 30], {}, "untouched"),
    "overwrite": ([3, 9], {}, "new"),
    "exchange": ([3, 9], {}, "new"),
    "rich-exchange": ([3, 9, 21, 30], {}, "copied"),
}

ROW_10 = "select xmin::text, born < '2001-01-01' and changed < '2001-01-01' from item where id = 10"


def start(rowcast, target, config=""):
    target.configure(config)
    rowcast.start()
    rowcast.settle()


def origins(pattern):
    return [["--from", "log"]] if pattern == "log-wise" else [[], ["--from", "lagging"]]


@pytest.mark.parametrize("pattern", PROMISES)
def test_a_repair_that_races_live_changes_keeps_its_promise(rowcast, source, pattern):
    """One target flags deleted rows and one removes them, each from the table and a dataset."""
    source.sql(f"{ITEM}; {SIDE}")
    source.configure(LAGGING)
    soft = rowcast.add_target("soft", SOFT)
    hard = rowcast.add_target("hard", SOFT.replace("delete = soft", ""))
    rowcast.start()
    flagged, beyond, equal_row = PROMISES[pattern]
    for target, origin in [(t, o) for o in origins(pattern) for t in (soft, hard)]:
        source.sql("delete from item; insert into item table side.item")
        rowcast.settle()
        target.sql("delete from item where id > 12")
        target.sql(DAMAGE + (FLAGS if target is soft else "delete from item where id = 7"))
        ((version, _),) = target.rows(ROW_10)

        arguments = ["--target", target.name, "--pattern", pattern, *origin]
        with held_repair(rowcast, target, *arguments) as job:
            source.sql(LIVE)
            target.wait_for("select name = 'live' from item where id = 8")

        live = "not gone" if target is soft else "true"
        rows = dict(target.rows(f"select id, name from item where {live}"))
        assert rows == RIGHT | beyond, (target.name, origin)
        if target is soft:
            assert target.column("select id from item where gone order by 1") == flagged
        ((new_version, old_audit),) = target.rows(ROW_10)
        assert (new_version == version, old_audit) == (equal_row == "untouched", equal_row != "new")
        deletes = pattern != "diff-merge"
        purged = target is soft and equal_row == "new"
        assert job.result()[0]["repair"] == {
            "inserted": 1 if target is soft else 2,
            "updated": 2 if target is soft else 1,
            "deleted": deletes + purged,
            "overtaken": 4 + deletes,
            "refused": 0,
        }


def test_a_live_change_is_heeded_when_the_dataset_spells_its_key_differently(
    rowcast, source, target
):
    source.sql("create table t (id numeric(5, 2) primary key, n int); insert into t values (1, 1)")
    source.configure("[dataset stale]\ntable = public.t\nquery = select 1 as id, 2 as n")
    target.sql("create table t (id int primary key, n int)")
    start(rowcast, target)
    with held_repair(rowcast, target, "--from", "stale") as job:
        source.sql("update t set n = 3")
        target.wait_for("select n = 3 from t")
    assert repaired(job.result()[0]) == {"overtaken": 1}
    assert target.value("select n from t") == 3


def test_a_dry_run_and_max_delete_write_nothing(rowcast, source, target):
    source.sql(f"{ITEM}; {SIDE}")
    source.configure(LAGGING)
    start(rowcast, target, "max_delete = 1")
    target.sql("update item set name = 'wrong' where id = 1; delete from item where id = 2")
    target.sql("insert into item values (21, 'extra'), (22, 'extra')")
    state = "select tableoid, xmin::text, * from item order by id"
    before = target.rows(state)
    for pattern in PROMISES:
        arguments = ["--pattern", pattern, *origins(pattern)[0]]
        deletes = {} if pattern == "diff-merge" else {"deleted": 2}
        result = reconcile(rowcast, *arguments, "--dry-run", "--force", status=1)
        assert repaired(result) == {"inserted": 1, "updated": 1} | deletes
        if deletes:
            refusal = complaint(reconcile(rowcast, *arguments, status=3))
            assert "would delete 2 of its 13 rows" in refusal
            assert "add --force" in refusal
        assert target.rows(state) == before, pattern

    assert repaired(reconcile(rowcast, "--force"))["deleted"] == 2
    rowcast.assert_replicated()


FAMILY = """
create table parent (id int primary key, code text unique);
create table child (id int primary key, parent int references parent on delete cascade,
                    boss int references child);
"""


def test_tables_are_repaired_in_dependency_order_and_knots_are_untied(rowcast, source, target):
    rowcast.both(FAMILY)
    source.sql("insert into parent select i, 'c' || i from generate_series(1, 1500) i")
    source.sql("insert into child select i, i, least(i + 1, 1500) from generate_series(1, 1500) i")
    start(rowcast, target, "retry_interval = 1h")
    for pattern in ["smooth", "full-refresh", "overwrite"]:
        target.sql("""
            update child set boss = null where id = 3;
            delete from parent where id > 3;
            update parent set code = 'x' where id = 1;
            update parent set code = 'c1' where id = 2;
            update parent set code = 'c2' where id = 1;
            insert into parent values (9000, 'c4'); insert into child values (9000, 9000, 9000)""")
        results = rowcast.json("reconcile", "child", "parent", "--pattern", pattern)
        assert {r["table"]: repaired(r) for r in results} == {
            "public.parent": {"inserted": 1497, "updated": 2, "deleted": 1},
            "public.child": {"inserted": 1497, "updated": 1, "deleted": 1},
        }, pattern
        rowcast.assert_replicated()


def test_a_refused_row_is_parked_and_stops_nothing(rowcast, source, target):
    source.sql("create table t (id int primary key, n numeric, name text)")
    source.sql("insert into t select i, i, 'n' || i from generate_series(1, 50) i")
    target.sql("create table t (id int primary key, n numeric(5, 1), name text unique)")
    start(rowcast, target, "retry_interval = 1h")
    for pattern in ["smooth", "full-refresh", "overwrite", "exchange", "rich-exchange"]:
        target.sql("""
            delete from t where id in (7, 8); update t set name = 'old' where id = 20;
            update t set n = 0 where id = 21;
            alter table t add constraint picky check (name not in ('n7', 'n20'))""")
        result = reconcile(rowcast, "--pattern", pattern, status=1)
        assert repaired(result) == {"inserted": 1, "updated": 1, "refused": 2}, pattern
        assert target.column("select key from rowcast.parked order by 1") == ["20", "7"]
        assert target.value("select count(*) from t where n = id and name = 'n' || id") == 48
        target.sql("alter table t drop constraint picky")
        rowcast.cli("retry")
        assert target.value("select count(*) from t where n = id and name = 'n' || id") == 50


SALES = """
create table sale (id int primary key, day date, amount int, note text);
insert into sale select i, date '2026-01-01' + i, 10, 'right' from generate_series(0, 9) i
"""

PARTS = """
[dataset recent]
table = public.sale
kind = partial
query = select * from sale where id between 5 and 8
[dataset changed]
table = public.sale
kind = incremental
query = select * from sale where id = 1
[dataset amounts]
table = public.sale
query = select id, 20 as amount from sale union all select 50, 5 union all select 51, -1
[dataset twice]
table = public.sale
query = select * from sale union all select * from sale where id = 4
"""


@pytest.fixture
def sales(rowcast, source, target):
    """Returns a function that sets the target's rows back, and makes each of them wrong."""
    source.sql(SALES)
    source.configure(PARTS)
    target.sql("""create table sale (id int primary key, day date, amount int check (amount >= 0),
                                     note text default 'default', own text)""")
    start(rowcast, target, "retry_interval = 1h")
    return lambda: target.sql("""
        delete from sale;
        insert into sale select i, date '2026-01-01' + i % 100, 0, 'right', 'own'
        from generate_series(0, 9) i union all
        select i, date '2026-01-01' + i % 100, 0, 'extra', 'own'
        from generate_series(100, 109) i""")


def repaired_and_extra(target):
    return (
        target.column("select id from sale where amount = 10 order by 1"),
        target.column("select id - 100 from sale where id >= 100 order by 1"),
    )


def test_a_range_limits_both_sides(rowcast, target, sales):
    for pattern in ["smooth", "full-refresh", "overwrite", "exchange", "rich-exchange"]:
        sales()
        target.sql("update sale set day = '2026-01-04' where id = 9")  # strayed into the range
        target.sql("update sale set day = '2030-01-01' where id = 2")  # strayed out of it
        result = reconcile(rowcast, "--pattern", pattern, "--range", "day=2026-01-03..2026-01-04")
        assert repaired(result) == {"updated": 3, "deleted": 2}, pattern
        assert repaired_and_extra(target) == ([2, 3, 9], [0, 1, 4, 5, 6, 7, 8, 9])
        assert target.column("select distinct own from sale") == ["own"]

    for bad in ["day=soon..", "day='); drop table sale; --.."]:
        result = rowcast.cli("reconcile", "--range", bad, status=None)
        assert result.returncode > 1
        assert "does not suit the column day" in result.stdout + result.stderr
    assert target.value("select count(*) from sale") == 18


def test_a_dataset_deletes_only_within_what_it_covers(rowcast, target, sales):
    for pattern in ["smooth", "overwrite", "exchange"]:
        sales()
        reconcile(rowcast, "--from", "recent", "--since-oldest", "day", "--pattern", pattern)
        assert repaired_and_extra(target) == ([5, 6, 7, 8], [0, 1, 2, 3, 4, 5]), pattern
        assert target.column("select id from sale where id < 100 order by 1") == list(range(9))

    sales()
    reconcile(rowcast, "--from", "recent", "--range", "id=6..101", "--pattern", "full-refresh")
    assert repaired_and_extra(target) == ([6, 7, 8], list(range(2, 10)))
    sales()
    assert repaired(reconcile(rowcast, "--from", "changed")) == {"updated": 1}
    for arguments, words in [
        (["--from", "recent"], "--range"),
        (["--from", "amounts", "--since-oldest", "day"], "not one that both sides have"),
        (["--from", "changed", "--pattern", "overwrite"], "incremental"),
        (["--from", "twice"], "has the key (4) more than once"),
        (["--from", "changed", "--pattern", "log-wise"], "operation_column"),
    ]:
        result = rowcast.cli("reconcile", *arguments, status=None)
        assert result.returncode > 1
        assert words in result.stdout + result.stderr
    assert repaired_and_extra(target) == ([1], list(range(10)))


def test_a_dataset_with_fewer_columns_leaves_the_others_alone(rowcast, target, sales):
    for pattern in ["smooth", "overwrite", "exchange"]:
        sales()
        result = reconcile(rowcast, "--from", "amounts", "--pattern", pattern, status=None)
        assert result["repair"]["updated"] == 10, pattern
        rows = "select distinct day is null, amount, note, own from sale order by 1"
        assert target.rows(rows) == [(False, 20, "right", "own"), (True, 5, "default", None)]
        assert target.column("select key from rowcast.parked") == ["51"]

    target.sql("alter table sale drop constraint sale_amount_check")
    rowcast.cli("retry")
    assert target.value("select amount from sale where id = 51") == -1


def test_old_and_kept_rows_stay_under_every_pattern_that_deletes(rowcast, source, target):
    source.sql("create table t (id int primary key, day date); insert into t values (1, null)")
    target.sql("create table t (id int primary key, day date); insert into t values (0, null)")
    start(rowcast, target, "keep_older_than = 30d\nage_column = day\nexisting_rows = keep")
    target.sql("insert into t values (2, '2000-01-01')")
    for pattern in ["smooth", "full-refresh", "overwrite", "exchange", "rich-exchange"]:
        target.sql("insert into t values (3, current_date)")
        assert repaired(reconcile(rowcast, "--pattern", pattern)) == {"deleted": 1}
        assert target.column("select id from t order by 1") == [0, 1, 2], pattern


LOG = """
[dataset log]
table = public.item
query = select * from side.log
operation_column = op
time_column = at
"""


def test_a_log_gives_each_key_its_newest_record_and_its_insert_time(rowcast, source, target):
    source.sql(ITEM)
    start(rowcast, target, SOFT.replace("soft", "rigid") + LOG)
    target.sql("""
        update item set born = '2000-01-01';
        create schema side;
        create table side.log (op char(8), at timestamptz, id int, name text);
        insert into side.log values
          ('update', '2026-01-03', 50, 'third'), ('INSERT', '2026-01-01', 50, 'first'),
          ('u', '2026-01-02', 50, 'second'),
          ('D', '2026-01-01', 1, null), ('c', '2026-01-02', 1, 'again'),
          ('U', '2026-01-01', 2, 'updated'),
          ('U', '2026-01-01', 3, 'doomed'), ('Delete', '2026-01-01', 3, null),
          ('I', '2026-01-01', 60, 'brief'), ('D', '2026-01-02', 60, null)""")
    arguments = ["--from", "log", "--pattern", "log-wise"]
    assert repaired(reconcile(rowcast, *arguments)) == {"inserted": 1, "updated": 2, "deleted": 2}
    assert target.rows("""
        select id, name, gone, case when not gone then (born at time zone 'UTC')::date::text end
        from item where id not between 4 and 12 order by 1""") == [
        (1, "again", False, "2026-01-02"),
        (2, "updated", False, "2000-01-01"),
        (3, "right", True, None),
        (50, "third", False, "2026-01-01"),
        (60, None, True, None),
    ]
    assert repaired(reconcile(rowcast, *arguments)) == {}

    target.sql("insert into side.log values ('truncate', now(), 4, null)")
    assert 'unknown operation "truncate"' in complaint(reconcile(rowcast, *arguments, status=3))


def test_an_overwrite_is_atomic_for_old_snapshots_and_reaches_no_other_table(
    rowcast, source, target
):
    source.sql(ITEM)
    start(rowcast, target)
    target.sql("""
        create schema own;
        create table own.note (item int references item on delete cascade);
        update item set name = 'wrong'; insert into item values (21, 'extra');
        insert into own.note values (1), (21)""")
    refusal = complaint(reconcile(rowcast, "--pattern", "overwrite", status=3))
    assert '"own"."note"' in refusal
    assert target.value("select count(*) from own.note") == 2

    target.sql("delete from own.note where item = 21")
    with target.connect() as reader:
        reader.execute("begin isolation level repeatable read; select 1")
        reconcile(rowcast, "--pattern", "overwrite")
        assert reader.execute("select count(*) from item where name <> 'right'").fetchone() == (13,)
    assert target.column("select item from own.note") == [1]
    rowcast.assert_replicated()


def test_a_table_without_a_key_is_overwritten_as_a_multiset(rowcast, source, target):
    source.sql(ITEM)
    source.sql("create table heap (a int, b json)")
    source.sql("insert into heap values (1, '{}'), (1, '{}'), (2, null), (null, '[ ]')")
    start(rowcast, target)
    assert repaired(reconcile(rowcast, "heap", "--pattern", "overwrite")) == {"inserted": 4}
    target.sql("insert into heap values (1, '{}'); update heap set b = '[]' where a is null")
    result = reconcile(rowcast, "heap", "--pattern", "overwrite")
    assert repaired(result) == {"inserted": 1, "deleted": 2}
    assert_equal(source, target, "heap")

    target.sql("delete from heap where a = 2; alter table heap add check (a <> 2)")
    result = reconcile(rowcast, "heap", "--pattern", "overwrite", status=None)
    assert "heap_a_check" in complaint(result)
    assert target.column("select a from heap order by 1") == [1, 1, None]
