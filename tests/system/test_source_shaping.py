"""`columns`, `exclude_columns`, `where` and `route_by`."""

import pytest

CLIENTS = """
create table client (id int primary key, name text, status text, card_no text, card_pin text);
insert into client values (1, 'Ada', 'OK', 'secret', 'secret'), (2, 'Alan', 'XX', 'secret', null)
"""
COLUMNS = """
select attname from pg_attribute
where attrelid = %s::regclass and attnum > 0 and not attisdropped order by attnum
"""
IDS = "select id from client order by 1"


@pytest.fixture(autouse=True)
def clients(source):
    source.sql(CLIENTS)


@pytest.mark.parametrize("option", ["columns = ID, name, status", "exclude_columns = card_*"])
def test_a_column_that_is_held_back_stays_so_under_other_names(rowcast, source, target, option):
    source.configure(f"[table public.client]\n{option}")
    rowcast.start()
    rowcast.settle()
    version = target.value("select xmin::text from client where id = 2")
    source.sql("""
        update client set card_no = 'secret 2';
        alter table client rename card_no to number;
        alter table client rename to customer;
        update customer set name = 'Augusta' where id = 1""")
    rowcast.settle()
    assert target.column(COLUMNS, ["customer"]) == ["id", "name", "status"]
    assert target.rows("table customer order by 1") == [(1, "Augusta", "OK"), (2, "Alan", "XX")]
    assert target.value("select xmin::text from customer where id = 2") == version


def test_a_column_that_is_published_later_gets_its_old_values(rowcast, source, target):
    source.configure("exclude_columns = card_no")
    rowcast.start()
    rowcast.settle()
    source.configure()
    source.restart()
    rowcast.assert_replicated()


def test_rows_enter_and_leave_the_filter_and_a_new_filter_reaches_old_rows(rowcast, source, target):
    source.configure("where = status <> 'XX'\nexclude_columns = status")
    rowcast.start()
    rowcast.settle()
    assert target.column(IDS) == [1]
    source.sql("""
        update client set status = case id when 1 then 'XX' else 'OK' end;
        insert into client (id, status) values (3, 'XX'), (4, null), (5, 'NEW')""")
    rowcast.settle()
    assert target.column(IDS) == [2, 5]
    for where, ids in [("lower(status) = 'xx' or id = 5", [1, 3, 5]), ("", [1, 2, 3, 4, 5])]:
        source.configure(f"where = {where}\nexclude_columns = status")
        source.restart()
        rowcast.settle()
        assert target.column(IDS) == ids


def test_a_row_that_fails_the_filter_with_an_error_is_parked(rowcast, source, target):
    source.configure("where = 10 / length(name) > 2")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into client (id, name) values (3, ''), (4, 'Bo'), (5, 'Barbara')")
    rowcast.settle()
    assert target.column(IDS) == [1, 4]
    (parked,) = rowcast.json("parked")
    assert "division by zero" in parked["error"]


def test_the_reason_for_parking_quotes_no_value_that_is_held_back(rowcast, source, target):
    source.sql("""
        create function checked(pin text) returns text immutable language plpgsql
        as $$ begin raise 'bad pin %', pin; end $$""")
    source.configure("""
        [table client]
        exclude_columns = card_*
        where = (case id when 1 then checked(card_pin) else card_no end)::int > 0
        [derived public.card]
        query = select id, card_no::int as number from client
        key = id
        watch client(id) = table changed
        """)
    rowcast.start()
    rowcast.settle()
    reasons = target.column("select error from rowcast.parked")
    assert sum("invalid input syntax" in reason for reason in reasons) == 3
    assert len(reasons) == 4 and "secret" not in str(reasons)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("where = random() < 0.5", "IMMUTABLE"),
        ("where = id in (select 1)", "subquery"),
        ("where = true;delete from client", "multiple commands"),
        ("where = statis = 'OK'", "statis"),
        ("columns = id, nmae", "did you mean name?"),
        ("exclude_columns = card_on", "did you mean card_no?"),
        ("columns = name", "key column id"),
        ("key = di", "di matches no column"),
        ("route_by = stat", "stat matches no column"),
        ("tables = public.cleint", "did you mean public.client?"),
        ("[table cleint]", "did you mean client?"),
        ("group = a b", "cannot be a group's name"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_installed(source, option, message):
    source.configure(option)
    line = source.config.read_text().splitlines().index(option) + 1
    errors = source.run(status=2).stderr
    assert f"{source.config}:{line}: " in errors and message in errors
    assert source.value("select to_regnamespace('rowcast') is null")
    assert source.column(IDS) == [1, 2]


def test_a_row_that_changes_its_route_leaves_the_old_branch(rowcast, source):
    source.configure("route_by = status")
    good = rowcast.add_target("good", routes=["status=OK"])
    bad = rowcast.add_target("bad", routes=["status=XX"])
    both = rowcast.add_target("both", routes=["status=OK", "status=XX"])
    rowcast.start()
    rowcast.settle()
    assert [each.column(IDS) for each in (good, bad, both)] == [[1], [2], [1, 2]]
    source.sql("""
        update client set status = 'elsewhere' where id = 1;
        update client set status = 'XX' where id = 1;
        update client set status = null where id = 2;
        insert into client (id, status) values (3, 'OK')""")
    rowcast.settle()
    assert [each.column(IDS) for each in (good, bad, both)] == [[3], [1], [1, 3]]
