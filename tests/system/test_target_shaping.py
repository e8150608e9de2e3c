"""What a target's options make of the source's tables. Each runs under both plans."""

import pytest

ITEM = """
create table item (id int primary key, name text not null, made date);
insert into item values (1, 'a', '2000-01-01'), (2, 'b', current_date), (3, 'c', current_date)
"""


@pytest.fixture(params=[1000, 0], ids=["small", "large"])
def start(request, rowcast, source, target):
    """Starts with these options, and waits for the load."""

    def with_options(config=""):
        target.configure(config, plan_limit=request.param)
        rowcast.start()
        rowcast.settle()

    return with_options


@pytest.fixture
def change(rowcast, source):
    def at_source(statements):
        source.sql(statements)
        rowcast.settle()

    return at_source


def test_tables_and_columns_get_other_names(start, change, source, target):
    source.sql("""create table "Item" ("Id" int primary key, "Name" text, "Secret" text,
        "Size" int);
        insert into "Item" values (1, 'a', 'x', 5), (2, 'b', 'y', 6)""")
    start("""
        name_case = lower
        [table shop:public.*]
        into = stage.raw_*
        rename_columns = name as "Label"
        exclude_columns = secret""")
    change("""update "Item" set "Name" = 'z' where "Id" = 1; delete from "Item" where "Id" = 2""")
    assert target.column("select to_jsonb(i) from stage.raw_item i") == [
        {"id": 1, "Label": "z", "size": 5}
    ]


def test_a_column_subset_ignores_changes_to_the_others(start, change, source, target):
    source.sql(ITEM)
    start("columns = made")
    versions = target.rows("select xmin::text, * from item order by id")
    assert [len(row) for row in versions] == [3, 3, 3]
    change("update item set name = 'other'")
    assert target.rows("select xmin::text, * from item order by id") == versions


def test_a_table_with_another_order_wider_types_and_own_columns(start, change, source, target):
    source.sql(ITEM)
    target.sql("""create table item (note text default 'new', made timestamp, name varchar(9),
        id numeric(12, 2) primary key, shout text generated always as (upper(name)) stored)""")
    start()
    target.sql("update item set note = 'mine' where id = 1")
    change("update item set name = 'z' where id = 1; delete from item where id = 2")
    assert target.rows("select id::int, note, shout from item order by 1") == [
        (1, "mine", "Z"),
        (3, "new", "C"),
    ]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("soft", [(1, "a", True), (2, "again", False), (3, "c", False)]),
        ("rigid", [(1, "a", True), (2, "again", False), (3, "c", False), (4, None, True)]),
    ],
)
def test_a_flagged_row_keeps_its_values_and_revives(start, change, source, target, mode, expected):
    source.sql(ITEM)
    start(f"delete = {mode}")
    change("delete from item where id < 3")
    change("insert into item values (2, 'again'), (4, 'brief'); delete from item where id = 4")
    assert target.rows("select id, name, deleted from item order by 1") == expected


def test_a_shake_and_a_truncate_flag_rows_too(rowcast, start, change, source, target):
    source.sql(ITEM)
    start("delete = soft\ndeleted_column = gone")
    target.sql("insert into item values (9, 'stray'); update item set gone = true where id = 1")
    rowcast.cli("shake")
    assert target.column("select id from item where gone") == [9]
    change("truncate item; insert into item values (2, 'b')")
    assert target.column("select id from item where gone order by 1") == [1, 3, 9]


def test_ignored_deletes_stay_ignored_in_a_truncate_and_a_shake(
    rowcast, start, change, source, target
):
    source.sql(ITEM)
    start("delete = ignore")
    change("delete from item where id = 1")
    change("truncate item; insert into item values (2, 'z')")
    rowcast.cli("shake")
    assert target.column("select name from item order by id") == ["a", "z", "c"]


def test_an_ignored_truncate_keeps_the_rows(start, change, source, target):
    source.sql(ITEM)
    start("truncate = ignore")
    change("truncate item; insert into item values (2, 'z')")
    assert target.column("select name from item order by id") == ["a", "z", "c"]


def test_a_truncate_can_halt_the_stream(rowcast, start, source, target):
    source.sql(ITEM)
    start("truncate = halt")
    source.sql("truncate item; insert into item values (4, 'd')")
    target.wait_for_log("public.item was truncated at the source, and truncate = halt")
    assert target.column("select id from item order by 1") == [1, 2, 3]
    target.configure()
    target.restart()
    rowcast.assert_replicated()


@pytest.mark.parametrize("purge", ["delete from item", "truncate item"])
def test_old_rows_survive_the_purge_and_a_shake(rowcast, start, change, source, target, purge):
    source.sql(ITEM)
    start("keep_older_than = 30d\nage_column = made")
    change(purge)
    rowcast.cli("shake")
    assert target.column("select id from item") == [1]


def test_the_times_move_only_on_a_real_change(rowcast, start, change, source, target):
    source.sql(ITEM)
    start("inserted_at_column = born\nchanged_at_column = touched\ndelete = soft")
    times = "select born, touched from item order by id"
    before = target.rows(times)
    assert all(born == touched and born for born, touched in before)

    change(
        "update item set name = case id when 1 then 'z' else name end;"
        " delete from item where id = 2"
    )
    rowcast.cli("shake")
    after = target.rows(times)
    assert [born for born, _ in after] == [born for born, _ in before]
    assert [touched > born for born, touched in after] == [True, True, False]


def test_a_replay_writes_nothing_and_fires_no_trigger(rowcast, start, source, target):
    source.sql(ITEM)
    start()
    target.sql("""
        create function complain() returns trigger language plpgsql as $$ begin raise 'no'; end $$;
        create trigger complain before insert or update or delete on item
        for each row execute function complain()""")
    rowcast.cli("shake")
    rowcast.assert_replicated()


def test_lossy_rounds_and_cuts_values_but_never_keys(start, source, target):
    source.sql("""create table q (k text primary key, n numeric, t text);
        insert into q values ('ab', 1.255, 'abcdef'), ('abc', 1, 'a')""")
    target.sql("create table q (k varchar(2) primary key, n numeric(4, 1), t varchar(3))")
    start("lossy = yes")
    assert target.rows("select k, n::text, t from q") == [("ab", "1.3", "abc")]
    assert target.column("select key from rowcast.parked") == ["abc"]


def test_deleting_a_key_that_does_not_fit_leaves_its_neighbour(
    rowcast, start, change, source, target
):
    source.sql("create table q (k numeric primary key); insert into q values (1), (1.4), (1e20)")
    target.sql("create table q (k int primary key)")
    start()
    assert target.value("select count(*) from rowcast.parked") == 2
    change("delete from q where k > 1")
    rowcast.assert_replicated()


def test_sources_that_share_tables_never_touch_each_others_rows(rowcast, start, source, target):
    depot = rowcast.add_source("depot")
    tables = """
        create table sale (id int primary key, total int);
        create table line (id int primary key, sale_id int references sale);
        insert into sale values (1, 10), (2, 20); insert into line values (1, 1), (2, 2)"""
    source.sql(tables)
    depot.sql(tables)
    target.sql("""
        create table sale (origin text, id int, total int, primary key (origin, id));
        create table line (origin text, id int, sale_id int, primary key (origin, id),
            foreign key (origin, sale_id) references sale on delete cascade)""")
    start("source_column = origin")
    depot.sql("truncate sale, line; insert into sale values (1, 11)")
    source.sql("delete from line where id = 1; delete from sale where id = 1")
    rowcast.settle()
    target.sql("insert into sale values ('depot', 7, 0), ('shop', 7, 0)")
    rowcast.cli("shake", "shop:public.sale")
    assert target.rows("table sale order by 1, 2") == [
        ("depot", 1, 11),
        ("depot", 7, 0),
        ("shop", 2, 20),
    ]
    assert target.rows("table line") == [("shop", 2, 2)]


def test_a_created_table_takes_a_source_column_later(rowcast, start, source, target):
    source.sql(ITEM)
    start()
    target.stop()
    rowcast.add_source("depot").sql(ITEM)
    target.configure("source_column = origin")
    target.start()
    target.wait_for_log("shook public.item")
    start("source_column = origin")
    assert target.rows("select origin, count(*) from item group by 1 order by 1") == [
        ("depot", 3),
        ("shop", 3),
    ]


def test_copied_indexes_follow_the_source(rowcast, start, change, source, target):
    source.sql(
        f"{ITEM}; create unique index by_name on item (name);"
        " create index by_day on item (made desc, id)"
    )
    start("indexes = copy")
    indexes = "select indexdef from pg_indexes where tablename = 'item' order by 1"
    assert target.column(indexes) == source.column(indexes)
    change(
        "drop index by_name; update item set name = 'same'; create index on item using hash (name)"
    )
    rowcast.cli("retry")
    assert target.column(indexes) == source.column(indexes)
    rowcast.assert_replicated()


@pytest.mark.parametrize("prepared", [False, True], ids=["created", "prepared"])
def test_the_target_can_take_over_with_its_sequences(start, change, source, target, prepared):
    tables = """create table a (id serial primary key, n int);
        create table b (id bigint generated always as identity primary key, n int)"""
    source.sql(f"{tables}; insert into a (n) values (0); insert into b (n) values (0)")
    if prepared:
        target.sql(tables)
    start("sequences = follow")
    change(
        "insert into a (n) select generate_series(1, 5000); select setval('b_id_seq', 1e10::bigint)"
    )
    assert target.value("insert into a (n) values (0) returning id") > 5001
    assert target.value("insert into b (n) values (0) returning id") > 10**10


def test_a_key_without_an_index_is_reported_and_still_written(
    rowcast, start, change, source, target
):
    source.sql(ITEM)
    target.sql(
        "create table item (id int, name text, made date); insert into item values (null), (1), (8)"
    )
    start("existing_rows = replace")
    change("update item set name = 'z' where id = 1; delete from item where id = 2")
    assert "public.item has no index on its key" in target.log
    rowcast.assert_replicated()


def test_a_character_that_the_target_lacks_parks_its_row(rowcast, start, change, source, target):
    target.database = rowcast.new_database("LATIN1")
    source.sql(
        "create table w (k text primary key, v text);"
        " insert into w values ('é', 'ü'), ('表', 'a'), ('b', '😀')"
    )
    start(f"database = {target.url}")
    assert target.rows("table w") == [("é", "ü")]
    assert sorted(row["key"]["k"] for row in rowcast.json("parked")) == ["b", "表"]
    change("delete from w where k = '表'; update w set v = 'ß'")
    rowcast.assert_replicated()
