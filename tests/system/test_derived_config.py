"""What `--check` and a start say about `[derived]` sections."""

import pytest

from harness import eventually
from harness.derived import CLIENT_FULL, CLIENTS, FULL, assert_result

STATUS_WATCH = CLIENT_FULL.strip().splitlines()[-1]

MISTAKES = [
    (STATUS_WATCH, "", "reads public.client_status, which no `watch` covers"),
    (FULL, "select *, 1 as client_id from behind", "reads public.other, which no `watch` covers"),
    (FULL, "select *, 1 as client_id from kept", "no trigger can see the changes of public.kept"),
    ("descr from", "descr, now() from", "it uses now()"),
    ("descr from", "descr, current_date from", "CURRENT_DATE"),
    ("descr from", "random() from", "it uses random()"),
    ("descr from", "descrr from", 'query: column "descrr" does not exist'),
    (FULL, f"{FULL}; drop table client", "more than one statement"),
    (FULL, "select to_json(client) as client_id from client", "for type json"),
    ("key = client_id", "", "lacks key"),
    ("key = client_id", "key = clientid", "did you mean client_id?"),
    ("client(client_id)", "client(clientid)", "did you mean client_id?"),
    ("client(client_id)", "clientt(client_id)", "did you mean public.client?"),
    ("client(client_id)", "client", "is not a table and its columns"),
    ("select client_id from changed", "select last_nm from changed", '"last_nm" does not exist'),
    ("select client_id from changed", "select 1, 2", "does not give the key"),
    ("[derived", "[table client]\ngroup = x\n[derived", "matches no table that this agent takes"),
    ("public.client_full", "client_full", "write schema.table"),
]


def test_each_mistake_is_named_with_its_line(rowcast, source):
    source.sql(CLIENTS + """
        create table other (n int); create view behind as table other;
        create materialized view kept as table other""")  # fmt: skip
    rowcast.hub.start()
    for right, wrong, complaint in MISTAKES:
        source.configure(CLIENT_FULL.replace(right, wrong), tables=None)
        said = source.run("--check", status=2).stderr
        assert complaint in said and "shop.ini:" in said, (wrong, said)
    source.configure(CLIENT_FULL.replace(STATUS_WATCH, ""))
    assert "public.client_status" in source.run(status=2).stderr
    assert source.value("select to_regnamespace('rowcast')") is None


def test_check_print_sql_and_uninstall_cover_the_watches(rowcast, source, target):
    source.sql(CLIENTS)
    source.configure(CLIENT_FULL, tables=None)
    rowcast.hub.start()
    report = source.run("--check").stdout
    assert "watch public.client_status(status_cd) for public.client_full; a start adds" in report
    assert "derived table public.client_full: group main, key (client_id)" in report
    source.script(source.run("--print-sql").stdout)
    assert "a start adds" not in source.run("--check").stdout
    rowcast.start()
    rowcast.settle()
    assert_result(source, FULL, target, "client_full")
    source.stop()
    source.run("--uninstall")
    assert source.value("select count(*) from pg_trigger") == 0


def test_a_query_that_breaks_stops_only_its_own_table(rowcast, source, target):
    source.sql(CLIENTS)
    source.configure(CLIENT_FULL)
    rowcast.start()
    rowcast.settle()
    source.sql("alter table client_status rename descr to words; update client set last_nm = 'x'")
    eventually(lambda: '"descr" does not exist' in rowcast.cli("status").stdout, "the fault")
    target.wait_for("select bool_and(last_nm = 'x') from client")
    source.sql("alter table client_status rename words to descr")
    rowcast.settle()
    assert_result(source, FULL, target, "client_full")


def copy_of(name, table, option=""):
    return f"""
[derived public.{name}]
query = select * from {table}
key = id
watch {table}(id) = table changed
{option}
"""


def await_problem(rowcast, words):
    eventually(lambda: words in rowcast.cli("status").stdout, words)


def test_neither_a_typo_nor_a_rename_publishes_an_excluded_column(rowcast, source, target):
    table = "create table {0} (id int primary key, card text); insert into {0} values (1, 'x')"
    source.sql(table.format("early"))
    source.configure(
        copy_of("misspelt", "late", "exclude_columns = crad")
        + copy_of("renamed", "early")
        + "[table renamed]\nexclude_columns = card",
        tables=None,
    )
    rowcast.start()
    target.wait_for("select to_regclass('renamed') is not null")
    source.sql(table.format("late") + "; alter table early rename card to number")
    await_problem(rowcast, "crad matches no column of public.misspelt")
    await_problem(rowcast, "card matches no column of public.renamed")
    assert target.value("select to_regclass('misspelt')") is None
    assert target.rows("table renamed") in ([], [(1,)])


def test_a_shared_exclusion_that_no_table_can_confirm_holds_all_back(rowcast, source):
    source.configure("exclude_columns = crad" + copy_of("misspelt", "late"), tables=None)
    rowcast.start()
    await_problem(rowcast, "until exclude_columns can be held against")
    source.sql("create table late (id int primary key, card text)")
    assert source.wait_exit() == 2
    assert source.value("select to_regnamespace('rowcast')") is None


def test_a_refused_watch_is_tried_again_when_its_columns_change(rowcast, source, target):
    source.sql("""
        create table t (id int primary key); insert into t values (1);
        create view keys as select id from t""")
    source.configure(copy_of("twin", "t").replace("table changed", "table keys"), tables=None)
    rowcast.start()
    rowcast.settle()
    source.sql("drop view keys; create view keys as select 1 a, 2 b; alter table t add n int")
    await_problem(rowcast, "does not give the key")
    source.sql("drop view keys; create view keys as select id from t; update t set n = 2")
    target.wait_for("select to_jsonb(twin) ->> 'n' = '2' from twin")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_names_keep_their_case_and_queries_their_lines(rowcast, source, target, newline):
    source.sql("""create table "A=b (c)" ("Id: 1" int); insert into "A=b (c)" values (1)""")
    source.configure(
        """
        [Derived Public."Odd One"]
        Query = select "Id: 1", '; # x' as note -- it's odd
            from "A=b (c)";
        key = '"Id: 1"'
        WATCH "A=b (c)" ( "Id: 1" ) =
            select * -- all
            from changed
        """,
        tables=None,
    )
    source.config.write_text(source.config.read_text(), newline=newline)
    rowcast.start()
    rowcast.settle()
    source.sql('update "A=b (c)" set "Id: 1" = 2')
    rowcast.settle()
    assert target.rows('table "Odd One"') == [(2, "; # x")]
