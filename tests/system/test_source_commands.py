"""--check, --print-sql and --uninstall."""

import pytest

LEFT_BEHIND = """
select (select count(*) from pg_namespace where nspname = 'rowcast')
     + (select count(*) from pg_trigger where not tgisinternal)
"""
TRIGGERS = "select oid, xmin::text from pg_trigger order by 1"


@pytest.fixture(autouse=True)
def tables(source):
    source.sql("""
        create table t (id int primary key); insert into t values (1);
        create table sale (day date primary key) partition by range (day);
        create table sale_rest partition of sale default""")


def test_check_says_what_a_start_would_do_and_changes_nothing(rowcast, source):
    rowcast.hub.start()
    report = source.run("--check").stdout
    assert "table public.t: group main, key (id), 1 of 1 columns; a start adds triggers" in report
    assert "accepts the credentials" in report
    source.sql("create table keyless (n int)")
    assert "ALTER TABLE public.keyless ADD COLUMN row_id" in source.run("--check", status=3).stdout
    assert source.value(LEFT_BEHIND) == 0


def test_check_names_the_grant_that_is_missing(rowcast, source):
    name = source.database.name
    source.sql(f"revoke create on database {name} from app")
    rowcast.hub.start()
    assert f"GRANT CREATE ON DATABASE {name} TO app" in source.run("--check", status=3).stderr


def test_the_printed_sql_installs_what_a_start_would(rowcast, source, target):
    source.script(source.run("--print-sql").stdout)
    triggers = source.rows(TRIGGERS)
    assert "create" not in source.run("--print-sql").stdout
    rowcast.start()
    rowcast.settle()
    source.sql("insert into t values (2); insert into sale values ('2026-01-01')")
    rowcast.assert_replicated()
    assert source.rows(TRIGGERS) == triggers


def test_uninstall_leaves_nothing_behind_but_not_under_a_running_agent(rowcast, source, target):
    source.configure("[table sale]\ngroup = sales")
    rowcast.start()
    rowcast.settle()
    assert "a source agent is running" in source.run("--uninstall", status=3).stderr
    source.stop()
    source.run("--uninstall")
    assert source.value(LEFT_BEHIND) == 0
    source.sql("insert into t values (2); insert into sale values ('2026-01-01')")
    assert "was not installed" in source.run("--uninstall").stderr


def test_a_schema_of_a_later_release_is_left_alone(rowcast, source):
    source.script(source.run("--print-sql").stdout)
    source.sql("update rowcast.parts set version = version + 1")
    assert "this release knows only format" in source.run("--uninstall", status=3).stderr
    assert source.value(LEFT_BEHIND) > 0
