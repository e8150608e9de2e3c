"""How a target follows changes to the source's tables."""

import re

import pytest

from harness import assert_equal

ITEM = """
create table item (id int primary key, name varchar(5) not null, size int);
insert into item values (1, '10', 1), (2, '20', 2)
"""


@pytest.fixture
def running(rowcast, source, target):
    source.sql(ITEM)
    rowcast.start()
    rowcast.settle()


def columns(database, table="item"):
    return database.column(
        "select attname || ' ' || format_type(atttypid, atttypmod) from pg_attribute"
        " where attrelid = %s::regclass and attnum > 0 and not attisdropped order by attnum",
        [table],
    )


@pytest.mark.usefixtures("running")
def test_a_dropped_column_keeps_its_data_even_when_its_name_returns(rowcast, source, target):
    source.sql("alter table item drop name; insert into item values (3, 3)")
    rowcast.assert_replicated()
    source.sql("alter table item add name text default 'new'")
    rowcast.assert_replicated()
    assert target.column("select name_old from item order by id") == ["10", "20", None]


@pytest.mark.usefixtures("running")
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("alter size type bigint", ["name character varying(5)", "size bigint"]),
        ("alter name type varchar(2)", ["name character varying(5)", "size integer"]),
        ("alter name type int using name::int", ["name integer", "size integer"]),
        ("alter size type text", ["name character varying(5)", "size text"]),
        (
            "alter name type date using current_date",
            ["name_old character varying(5)", "size integer", "name date"],
        ),
    ],
)
def test_a_retyped_column_loses_no_value(rowcast, source, target, change, expected):
    source.sql(f"alter table item {change}")
    rowcast.assert_replicated()
    assert columns(target)[1:] == expected


@pytest.mark.usefixtures("running")
def test_tables_swap_names_and_move_without_a_reload(rowcast, source, target):
    source.sql("create table other (k text primary key); insert into other values ('x')")
    rowcast.settle()
    oid = target.value("select 'item'::regclass::oid")
    source.sql(
        "alter table item rename to x; alter table other rename to item;"
        " alter table x rename to other"
    )
    rowcast.assert_replicated()
    assert target.value("select 'other'::regclass::oid") == oid
    assert "shaking" not in target.log


@pytest.mark.usefixtures("running")
def test_a_dropped_table_keeps_its_rows_and_its_successor_takes_its_place(rowcast, source, target):
    source.sql("create table next (like item including all); insert into next values (3, 'c')")
    source.sql("drop table item")
    rowcast.settle()
    assert target.column("select id from item order by 1") == [1, 2]
    source.sql("alter table next rename to item")
    rowcast.assert_replicated()


@pytest.mark.usefixtures("running")
@pytest.mark.parametrize(
    "change",
    [
        "drop constraint item_pkey, add primary key (name)",
        "drop id, add code serial primary key",
    ],
)
def test_a_created_table_follows_a_new_key(rowcast, source, change):
    source.sql(f"alter table item {change}")
    rowcast.settle()
    source.sql("update item set size = 7; delete from item where name = '10'")
    rowcast.assert_replicated()


def test_a_composite_type_gets_the_field_that_the_source_adds(rowcast, source, target):
    source.sql("create type pair as (a int); create table t (id int primary key, p pair)")
    source.sql("insert into t values (1, row(1))")
    rowcast.start()
    rowcast.settle()
    source.sql("alter type pair add attribute b text; insert into t values (2, row(2, 'b'))")
    rowcast.assert_replicated()
    assert target.column("select (p).b from t order by id") == [None, "b"]


def test_a_parked_row_outlives_a_change_of_shape(rowcast, source, target):
    source.sql(ITEM)
    target.sql(
        "create table item (id int primary key, name text,"
        " size int constraint small check (size < 2))"
    )
    rowcast.start()
    rowcast.settle()
    source.sql("alter table item drop name")
    rowcast.settle()
    assert target.column("select key from rowcast.parked") == ["2"]
    target.sql("alter table item drop constraint small")
    rowcast.cli("retry")
    rowcast.assert_replicated()


@pytest.mark.parametrize(
    "change",
    [
        "alter table item add note text default 'x'",
        "alter table item alter name type text, alter name drop not null",
        "alter table item rename to thing",
        "alter table item rename name to x; alter table item rename size to name;"
        " alter table item rename x to size",
        "alter table item drop name; alter table item add name int default 4",
    ],
)
def test_halt_waits_for_the_statements_that_it_names(rowcast, source, target, change):
    source.sql(ITEM)
    target.configure("schema_changes = halt")
    rowcast.start()
    rowcast.settle()
    before = columns(target)
    source.sql(change)
    needed = target.wait_for_log(re.compile("schema_changes = halt.*run at the target: (.*)"))[1]
    assert columns(target) == before
    target.sql(needed)
    rowcast.settle()
    assert_equal(source, target)
