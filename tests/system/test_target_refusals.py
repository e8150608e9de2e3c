"""Rows that the target's constraints refuse, alone or because of other rows."""

import pytest

STOCK = "create table stock (id int primary key, qty int)"
POSITIVE = "alter table stock add constraint positive check (qty > 0)"

ACCOUNTS = """
create table account (id int primary key, email text not null unique);
create table login (id int primary key, email text references account (email)
    on update cascade on delete cascade)
"""
SWAP = """
update account set email = 'spare' where id = 1;
update account set email = 'a' where id = 2;
update account set email = 'b' where id = 1
"""


def parked(target):
    return target.rows("select source_table, key, action from rowcast.parked order by 1, 2")


def test_the_view_shows_a_parked_row_with_its_error_and_attempts(rowcast, source, target):
    rowcast.both(STOCK)
    target.sql(POSITIVE)
    source.sql("insert into stock values (1, 1), (2, 0)")
    target.configure(retry_interval="50ms")
    rowcast.start()
    rowcast.settle()
    assert parked(target) == [("public.stock", "2", "upsert")]
    target.wait_for("select attempts > 2 and error like '%\"positive\"%' from rowcast.parked")


@pytest.mark.parametrize(
    "newer", ["update stock set qty = 1", "delete from stock", "truncate stock"]
)
def test_a_newer_change_clears_the_parked_image_even_if_it_writes_nothing(
    rowcast, source, target, newer
):
    rowcast.both(STOCK)
    target.sql(POSITIVE)
    source.sql("insert into stock values (1, 1)")
    target.configure(retry_interval="1h")
    rowcast.start()
    rowcast.settle()
    source.sql("update stock set qty = 0")
    rowcast.settle()
    assert len(parked(target)) == 1
    source.sql(newer)
    rowcast.assert_replicated()


def test_many_bad_rows_in_a_bulk_park_exactly_those(rowcast, source, target):
    rowcast.both(STOCK)
    target.sql(POSITIVE)
    target.configure(retry_interval="1h")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into stock select i, i % 50 from generate_series(1, 10000) i")
    rowcast.settle()
    assert target.value("select count(*) from stock") == 9800
    assert sorted(int(key) for _, key, _ in parked(target)) == list(range(50, 10001, 50))
    target.sql("alter table stock drop constraint positive")
    rowcast.cli("retry")
    rowcast.assert_replicated()


def test_halt_commits_nothing_of_a_cut_with_a_bad_row(rowcast, source, target):
    rowcast.both(STOCK)
    target.sql(POSITIVE)
    target.configure("on_error = halt")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into stock values (1, 1), (2, 0)")
    target.wait_for_log('public.stock refuses the row 2: .*"positive"')
    assert target.rows("table stock") == parked(target) == []
    target.sql("alter table stock drop constraint positive")
    rowcast.assert_replicated()


def test_halt_does_not_stop_for_rows_that_only_need_each_other(rowcast, source, target):
    rowcast.both(ACCOUNTS)
    source.sql("insert into account values (1, 'a'), (2, 'b'); insert into login values (1, 'a')")
    target.configure("on_error = halt")
    rowcast.start()
    rowcast.settle()
    source.sql(SWAP)
    rowcast.assert_replicated()


def test_a_trigger_may_refuse_a_row_and_finds_its_own_tables(rowcast, source, target):
    rowcast.both(STOCK)
    target.sql("""
        create table banned (qty int); insert into banned values (13);
        create function vet() returns trigger language plpgsql as $$ begin
            if new.qty in (table banned) then raise 'unlucky' using errcode = 'U0013'; end if;
            return new;
        end $$;
        create trigger vet before insert on stock for each row execute function vet()""")
    source.sql("insert into stock values (1, 13), (2, 14)")
    rowcast.start()
    rowcast.settle()
    assert target.rows("select key, error from rowcast.parked") == [("1", "unlucky")]
    assert target.rows("table stock") == [(2, 14)]


def test_a_delete_waits_rather_than_cascade_into_a_replicated_row(rowcast, source, target):
    rowcast.both(f"{STOCK}; create table move (id int primary key, stock_id int)")
    target.sql("alter table move add foreign key (stock_id) references stock on delete cascade")
    source.sql("insert into stock values (1), (2); insert into move values (1, 1)")
    rowcast.start()
    rowcast.settle()
    source.sql("delete from stock")
    rowcast.settle()
    assert parked(target) == [("public.stock", "1", "delete")]
    assert target.rows("table move") == [(1, 1)]
    source.sql("delete from move")
    target.wait_for("select not exists (table rowcast.parked)")
    rowcast.assert_replicated()


def test_a_child_of_another_source_is_guarded_from_the_moment_it_is_taken(rowcast, source, target):
    source.sql(f"{STOCK}; insert into stock values (1), (2)")
    target.sql(
        f"{STOCK}; create table move (id int primary key,"
        " stock_id int references stock on delete cascade)"
    )
    rowcast.start()
    rowcast.settle()
    source.sql("delete from stock where id = 2")
    rowcast.settle()
    rowcast.add_source("depot").sql(
        "create table move (id int primary key, stock_id int); insert into move values (1, 1)"
    )
    rowcast.start()
    rowcast.settle()
    source.sql("delete from stock")
    rowcast.settle()
    assert target.rows("table move") == [(1, 1)]


def test_the_targets_own_children_cascade_on_a_delete_and_survive_a_swap(rowcast, source, target):
    rowcast.both(ACCOUNTS)
    target.sql("create table note (account_id int references account on delete cascade)")
    source.sql(
        "insert into account values (1, 'a'), (2, 'b'), (3, 'c'); insert into login values (1, 'a')"
    )
    rowcast.start()
    rowcast.settle()
    target.sql("insert into note values (1), (2), (3)")
    source.sql(f"{SWAP}; delete from account where id = 3")
    rowcast.assert_replicated()
    assert target.column("table note order by 1") == [1, 2]


def test_a_swap_that_would_set_off_a_delete_trigger_stays_parked(rowcast, source, target):
    rowcast.both(ACCOUNTS)
    target.sql("""
        create table farewell (id int);
        create function wave() returns trigger language plpgsql as
            $$ begin insert into farewell values (old.id); return old; end $$;
        create trigger wave before delete on login for each row execute function wave()""")
    source.sql("insert into account values (1, 'a'), (2, 'b'); insert into login values (1, 'a')")
    rowcast.start()
    rowcast.settle()
    source.sql(SWAP)
    rowcast.settle()
    assert [table for table, _, _ in parked(target)].count("public.account") == 2
    assert target.rows("table farewell") == []
    target.sql("drop trigger wave on login")
    rowcast.cli("retry")
    rowcast.assert_replicated()


def test_keys_that_collide_only_at_the_target_are_never_merged(rowcast, source, target):
    if not rowcast.cluster.has_icu:
        pytest.skip("this server was built without ICU")
    source.sql("create table tag (name text primary key, n int); insert into tag values ('a', 1)")
    target.sql("""
        create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        create table tag (name text collate blind primary key, n int)""")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into tag values ('A', 2)")
    rowcast.settle()
    assert parked(target) == [("public.tag", "A", "upsert")]
    source.sql("delete from tag where name = 'A'")
    rowcast.assert_replicated()


@pytest.mark.parametrize(
    ("wide", "narrow", "fits", "does_not"),
    [
        ("numeric", "int", "5.00", "5.5"),
        ("bigint", "real", "16384", "16777217"),
        ("float8", "real", "0.5", "0.30000000000000004"),
        ("float8", "numeric(6, 2)", "1.5", "1.505"),
        ("timestamp", "date", "2026-01-01", "2026-01-01 00:00:01"),
        ("time", "time(0)", "12:00:01", "12:00:00.5"),
        ("interval", "interval day", "2 days", "2 days 1 hour"),
        ("text", "char(3)", "a", "a "),
        ("text", "name", "a", "a" * 64),
        ("text", "int", "5", "05"),
        ("char(5)", "varchar(3)", "abc", "abcd"),
        ("varbit", "bit(3)", "101", "1011"),
        ("numeric[]", "numeric(3, 1)[]", "{1,1.5}", "{1.55}"),
        ("text[]", "varchar(2)[]", "{ab}", "{abc}"),
        ("numeric", "tenths", "1.50", "1.55"),
    ],
)
def test_a_column_narrowed_under_the_agent_parks_what_it_would_change(
    rowcast, source, target, wide, narrow, fits, does_not
):
    rowcast.both(
        f"create domain tenths as numeric(3, 1); create table v (id int primary key, v {wide})"
    )
    source.sql("insert into v values (0, null)")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into v values (1, null)")
    rowcast.settle()
    target.sql(f"alter table v alter v type {narrow} using null")
    source.sql(f"insert into v values (2, '{fits}'), (3, '{does_not}')")
    rowcast.settle()
    assert parked(target) == [("public.v", "3", "upsert")]


@pytest.mark.parametrize(
    ("kind", "value"), [("regclass", "aside.t"), ("regtype[]", "{aside.t}"), ("regproc", "aside.f")]
)
def test_a_value_that_names_a_missing_object_parks_its_row(rowcast, source, target, kind, value):
    objects = """create schema aside; create table aside.t ();
        create function aside.f() returns int language sql as 'select 1'"""
    source.sql(f"{objects}; create table v (id int primary key, v {kind})")
    source.sql(f"insert into v values (1, null), (2, '{value}')")
    rowcast.start()
    rowcast.settle()
    assert parked(target) == [("public.v", "2", "upsert")]
    target.sql(objects)
    rowcast.cli("retry")
    rowcast.assert_replicated()
