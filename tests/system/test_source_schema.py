"""Rows that change without a trigger lead to a shake, and other schema changes do not."""

import pytest

from harness.gate import Gate

SCHEMA = """
create type state as enum ('new', 'done');
create type pair as (a int, b int);
create table t (id int primary key, n int, name varchar(5), state state, pair pair);
insert into t select i, i, 'n' || i, 'new', (i, i)::pair from generate_series(1, 20) i;
create table sale (id int, year int, n int, primary key (id, year)) partition by list (year);
create table sale_1 partition of sale for values in (1);
create table sale_2 partition of sale for values in (2);
insert into sale select i, 1 + i % 2, 0 from generate_series(1, 20) i;
create schema aside;
"""

DROP_TRIGGERS = """
do $$ declare name name; begin
    for name in select tgname from pg_trigger where tgrelid = '{0}'::regclass and tgparentid = 0
    loop execute format('drop trigger %I on {0}', name); end loop;
end $$
"""

UNSEEN = {
    "default": "alter table t add extra int default 5; alter table t alter extra drop default",
    "volatile-default": "alter table t add extra float8 default random()",
    "generated": "alter table t add extra int generated always as (n * 2) stored",
    "using": "alter table t alter n type int using n + 1",
    "label": "alter type state rename value 'new' to 'fresh'",
    "disabled": "alter table t disable trigger user; delete from t where id = 1",
    "dropped": DROP_TRIGGERS.format("t") + "; update t set n = 0",
    "detached": "alter table sale detach partition sale_1; alter table sale_1 set schema aside",
    "unguarded": DROP_TRIGGERS.format("sale_1") + "; truncate sale_1",
    "reattached": """
        alter table sale detach partition sale_1; update sale_1 set n = 1;
        alter table sale attach partition sale_1 for values in (1)""",
}

SEEN = [
    "alter table t add extra int; update t set extra = 1 where id = 1",
    "alter table t rename n to m; update t set m = 0 where id = 2",
    "alter table t alter name type text; update t set name = 'a longer name' where id = 3",
    "alter table t alter m set default 1; create index on t (m); analyze t",
    "vacuum full t, sale",
    "alter type state add value 'late'; update t set state = 'late' where id = 4",
    "alter table t drop extra; alter table t rename to u; delete from u where id = 5",
    "create table sale_3 partition of sale for values in (3); insert into sale_3 values (1, 3, 0)",
    """create table aside.sale_4 (n int, year int not null, id int not null);
       insert into aside.sale_4 select 0, 4, generate_series(1, 1500);
       alter table sale attach partition aside.sale_4 for values in (4)""",
    "truncate sale_3",
    "truncate u; insert into u (id) values (1)",
]


@pytest.fixture
def loaded(rowcast, source, target):
    source.sql(SCHEMA)
    rowcast.start()
    rowcast.settle()


@pytest.mark.parametrize("change", UNSEEN)
def test_a_change_that_no_trigger_saw_is_followed_by_a_shake(rowcast, source, loaded, change):
    source.sql(UNSEEN[change])
    rowcast.assert_replicated()
    source.sql("update t set n = -1 where id = 2; truncate sale_2")
    rowcast.assert_replicated()
    assert source.log.count("needs a shake") == 1


def test_a_change_that_leaves_old_rows_alone_needs_no_shake(rowcast, source, loaded):
    for change in SEEN:
        source.script(change)
        rowcast.assert_replicated()
        assert "needs a shake" not in source.log, change


def test_a_shake_that_was_owed_at_a_crash_still_happens(rowcast, source, loaded):
    source.stop()
    source.sql(UNSEEN["using"])
    source.start(fault="source-before-push")
    source.wait_exit()
    assert "needs a shake" in source.log
    source.start()
    rowcast.assert_replicated()


def test_waiting_keys_that_their_type_no_longer_has_stop_nothing(rowcast, source, target):
    source.sql("create type state as enum ('new', 'done'); create table t (s state primary key)")
    rowcast.start()
    rowcast.settle()
    source.stop()
    source.sql("insert into t values ('new'), ('done')")
    source.sql("alter type state rename value 'new' to 'fresh'")
    source.start()
    rowcast.assert_replicated()


def test_a_new_table_is_published_unasked_and_a_dropped_one_keeps_its_rows(
    rowcast, source, target, loaded
):
    source.sql("drop table t; create table late (id int primary key); insert into late values (1)")
    target.wait_for("select exists (table late)")
    rowcast.assert_replicated()
    assert target.value("select count(*) from t") == 20
    functions = "select count(*) from pg_proc where starts_with(proname, 'capture_main')"
    assert source.value(functions) == 2


def test_only_a_table_that_is_really_gone_counts_as_dropped(rowcast, source, target):
    rowcast.both("""
        create table parent (id int primary key);
        create table gone (id int primary key references parent);
        create table moved (id int primary key references parent)""")
    rowcast.start()
    rowcast.settle()
    source.stop()
    source.sql("drop table gone; create schema aside; alter table moved set schema aside")
    source.start(fault="source-before-push")
    source.wait_exit()
    source.start()
    rowcast.settle()
    children = "select conrelid::regclass::text from pg_constraint where confrelid = %s::regclass"
    assert target.column(children, ["parent"]) == ["moved"]


def test_the_value_of_each_of_many_sequences_is_published(rowcast, source, target):
    columns = ", ".join(f"c{n} serial" for n in range(60))
    source.sql("".join(f"create table t{n} ({columns}, primary key (c0));" for n in range(3)))
    target.sql("".join(f"create table t{n} ({columns}, primary key (c0));" for n in range(3)))
    target.configure("sequences = follow")
    rowcast.start()
    rowcast.settle()
    source.sql("""
        select setval('t0_c59_seq', 1000), setval('t2_c1_seq', 5000);
        insert into t1 default values""")
    rowcast.settle()
    assert 1000 < target.value("select nextval('t0_c59_seq')") < 5000
    assert target.value("select nextval('t2_c1_seq')") > 5000


def test_rows_that_move_under_a_scan_are_not_missed(rowcast, source, target):
    rowcast.both("create table t (id int primary key, body text)")
    source.sql("insert into t select i, repeat(md5(i::text), 30) from generate_series(1, 40000) i")
    with Gate(target, "t", "new.id = 1") as gate:
        rowcast.start()
        gate.wait_until_reached()
        source.script("""
            delete from t where id between 2 and 3000; vacuum t;
            update t set body = 'moved forward' where id > 39000;
            create index backwards on t (id desc); cluster t using backwards""")
    rowcast.assert_replicated()
