"""One row of the target whose key has several spellings, as 1.0 and 1.00 have in an integer."""

import pytest

# The type of a key at the source and at the target, and a value of it.
RETYPED = {
    "free": ("numeric", "numeric(9, 2)", "1.0"),
    "whole": ("int", "numeric(9, 2)", "1"),
    "padded": ("varchar(3)", "char(5)", "'a'"),
}


@pytest.fixture(params=["target", "ms_target"])
def mart(request, source):
    """A target of each SQL engine, which retries only when it is told to."""
    target = request.getfixturevalue(request.param)
    target.configure(retry_interval="1h")
    return target


def family(name, kind, refers=True):
    reference = f"references {name} (k)" if refers else ""
    return f"""
        create table {name} (k {kind} primary key, n int);
        create table {name}_child (id int primary key, k {kind} {reference});"""


def parked(rowcast):
    return sorted(row["table"] for row in rowcast.json("parked"))


def test_the_delete_of_an_old_spelling_spares_the_row_of_the_new(rowcast, source, mart):
    source.sql(family("t", "numeric", refers=False))
    mart.sql(family("t", "int"))
    source.sql("insert into t values (1.0, 1), (2.0, 2); insert into t_child values (1, 2)")
    rowcast.start()
    rowcast.settle()
    source.sql("update t set k = k * 1.0")
    rowcast.settle()
    assert mart.rows("select k, n from t order by k") == [(1, 1), (2, 2)]
    assert parked(rowcast) == []


@pytest.mark.parametrize("finder", ["stream", "shake", "reconcile"])
def test_a_parked_delete_ends_when_its_row_is_back(rowcast, source, mart, finder):
    for name, (sent, held, key) in RETYPED.items():
        source.sql(f"{family(name, sent, refers=False)} insert into {name} values ({key}, 1)")
        mart.sql(family(name, held))
    source.configure(tables=", ".join(f"public.{name}" for name in RETYPED))
    rowcast.start()
    rowcast.settle()

    def at(database, template):
        database.sql(";".join(template.format(name, key) for name, (*_, key) in RETYPED.items()))

    if finder == "stream":
        at(mart, "insert into {0}_child values (1, {1})")
    at(source, "delete from {0}")
    rowcast.settle()
    if finder != "stream":
        at(mart, "insert into {0} values ({1}, 1); insert into {0}_child values (1, {1})")
        rowcast.cli(finder, status=None)
    assert parked(rowcast) == sorted(f"public.{name}" for name in RETYPED)

    at(source, "insert into {0} values ({1}, 2)")
    source.sql("update free set k = 1.000")
    rowcast.settle()
    at(mart, "delete from {0}_child")
    rowcast.cli("retry")
    assert {name: mart.column(f"select n from {name}") for name in RETYPED} == {
        name: [2] for name in RETYPED
    }


def test_a_refused_row_of_a_dataset_gives_way_to_a_live_change(rowcast, source, mart):
    source.sql("create table t (k numeric primary key, n int); insert into t values (1.0, 1)")
    source.configure("[dataset stale]\ntable = public.t\nquery = select k, -1 as n from t")
    mart.sql("create table t (k numeric(9, 2) primary key, n int)")
    mart.sql("alter table t add constraint positive check (n > 0)")
    rowcast.start()
    rowcast.settle()
    rowcast.cli("reconcile", "--from", "stale", status=None)
    assert parked(rowcast) == ["public.t"]
    source.sql("update t set n = 2")
    rowcast.settle()
    assert parked(rowcast) == []


@pytest.mark.parametrize("mode", ["soft", "ignore"])
def test_where_deleted_rows_stay_only_a_deleted_key_is_taken_over(rowcast, source, mart, mode):
    kinds = {"t": "varchar(9)", "u": "word", "v": "letter", "w": "initial"}
    source.sql("create domain word as varchar(9); create type letter as enum ('a', 'A', 'r', 'R')")
    source.sql("create domain initial as letter")
    for name, kind in kinds.items():
        source.sql(f"create table {name} (k {kind} primary key, n int)")
        source.sql(f"insert into {name} values ('a', 1), ('r', 1)")
    if mart.url.startswith("postgresql"):
        mart.sql("create extension citext; create table t (k citext primary key, n int)")
        mart.sql(";".join(f"create table {name} (like t including all)" for name in "uvw"))
    mart.configure(retry_interval="1h", delete=mode)
    rowcast.start()
    rowcast.settle()
    for name in kinds:
        source.sql(f"insert into {name} values ('A', 2)")
        source.sql(f"update {name} set k = 'R', n = 2 where k::text = 'r'")
    rowcast.settle()
    for name in kinds:
        assert mart.rows(f"select k, n from {name} order by n") == [("a", 1), ("R", 2)]
    assert parked(rowcast) == [f"public.{name}" for name in kinds]


def test_a_key_that_ends_in_blanks_is_not_taken_for_a_padded_one(rowcast, source, mart):
    kinds = {"t": ("text", "char(3)"), "u": ("label", "char(3)")}
    source.sql("create type label as enum ('a', 'a  ', 'b')")
    if mart.url.startswith("postgresql"):
        mart.sql("create domain three as char(3); create domain code as three")
        kinds["v"] = ("text", "code")
    for name, (sent, held) in kinds.items():
        source.sql(f"create table {name} (k {sent} primary key, n int)")
        source.sql(f"insert into {name} values ('a', 1)")
        mart.sql(f"create table {name} (k {held} primary key, n int)")

    def at(database, template):
        database.sql(";".join(template.format(name) for name in kinds))

    def assert_only_the_first_row_is_held():
        rowcast.settle()
        for name in kinds:
            assert mart.rows(f"select k, n from {name}") == [("a  ", 1)]

    rowcast.start()
    rowcast.settle()
    at(source, "insert into {} values ('a  ', 2)")
    assert_only_the_first_row_is_held()
    assert parked(rowcast) == [f"public.{name}" for name in kinds]
    assert not any("lossy" in row["error"] for row in rowcast.json("parked"))

    at(source, "delete from {} where n = 2")
    assert_only_the_first_row_is_held()
    assert parked(rowcast) == []

    for finder in ["shake", "reconcile"]:
        at(mart, "insert into {} values ('b', 3)")
        rowcast.cli(finder, status=None)
        assert_only_the_first_row_is_held()


def test_two_texts_that_name_one_object_are_not_merged(rowcast, source, target):
    source.sql("create table t (k text primary key, n int); insert into t values ('t', 1)")
    target.sql("create table t (k regclass primary key, n int)")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into t values ('public.t', 2)")
    rowcast.settle()
    assert len(parked(rowcast)) == 1
    assert target.value("select count(*) from t") == 1
