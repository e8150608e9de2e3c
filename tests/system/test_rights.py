"""What the agents install in PostgreSQL gives no role more rights than it had."""

import psycopg
import pytest

CAPTURES = "select oid::regprocedure::text from pg_proc where proname like 'capture\\_%'"
# Notes the role that it runs as.
SPY = """
create table spied (role name); grant insert on spied to public;
create function spy() returns bool language sql
as 'insert into public.spied values (current_user) returning true';
"""


@pytest.fixture
def clerk(cluster, source):
    """A role without any rights, in the source's database."""
    role = f"clerk_{source.database.name}"
    cluster.admin.sql(f"create role {role} login")
    return role


def assert_denied(database, *statements):
    for statement in statements:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            database.sql(statement)


def attaching(function):
    """An audit of a truncate would empty the table at every target."""
    return f"""create temporary table own (id int);
               create trigger forged after truncate on own execute function {function}"""


def test_default_privileges_let_nobody_forge_an_audit(rowcast, source, target, clerk):
    source.sql("create table t (id int primary key)")
    for kind in ("usage on schemas", "all on tables", "all on sequences", "all on functions"):
        source.sql(f"alter default privileges grant {kind} to {clerk}")
    rowcast.start()
    rowcast.settle()
    assert_denied(
        source.as_role(clerk),
        attaching(source.value(CAPTURES)),
        "select rowcast.audit_main(1, null, 'T', 0, null, null)",
        "insert into rowcast.audit_main_1 (capture, action, key_count) values (1, 'T', 0)",
        "truncate rowcast.audit_main_0",
        "select setval('rowcast.turn_main', 1)",
        "select setval('rowcast.reached_main', 1)",
        "update rowcast.source_tables set facts = ''",
        """create trigger spy before insert on rowcast.audit_main_2 for each row
           execute function suppress_redundant_updates_trigger()""",
    )


def test_a_former_owner_cannot_attach_the_trigger_function(rowcast, source, target, clerk):
    admin = source.as_role("postgres")
    admin.sql(f"""
        create table t (id int primary key) partition by range (id);
        alter table t owner to {clerk}; grant {clerk} to app""")
    rowcast.start()
    rowcast.settle()
    source.sql(f"grant usage on schema rowcast to {clerk}")
    attach = attaching(source.value(CAPTURES))
    source.as_role(clerk).sql(attach)
    admin.sql("alter table t owner to app")
    rowcast.settle()
    assert_denied(source.as_role(clerk), attach)


@pytest.mark.parametrize("layout", ["", "partition by hash (id)"], ids=["plain", "partitioned"])
def test_a_trigger_runs_none_of_a_writers_code(rowcast, source, target, clerk, layout):
    source.sql(f"""
        {SPY}
        create type mood as enum ('fine');
        create domain checked as mood check (spy());
        create function as_text(mood) returns text language sql as 'select public.spy()::text';
        create cast (mood as text) with function as_text as implicit;
        create table t (id int, m checked, primary key (id, m)) {layout};
        grant all on t to {clerk}""")
    if layout:
        source.sql("create table part partition of t for values with (modulus 1, remainder 0)")
    rowcast.start()
    rowcast.settle()
    source.stop()
    source.as_role(clerk).sql("""
        create domain pg_temp.text as pg_catalog.text check (public.spy());
        create domain pg_temp."char" as pg_catalog."char" check (public.spy());
        create domain pg_temp.regclass as pg_catalog.regclass check (public.spy());
        create temporary view rowcast_rows as select public.spy() as id, public.spy() as m;
        create temporary view rowcast_old as table rowcast_rows;
        insert into t values (0, 'fine'); insert into t select generate_series(1, 1500), 'fine';
        update t set id = -id; delete from t where id > -3; truncate t""")
    assert source.column("select distinct role from spied") == [clerk]


def test_no_name_of_a_column_ends_the_body_of_a_trigger_function(rowcast, source, target):
    source.sql('create table t ("$body$; $body_$" int primary key)')
    rowcast.start()
    rowcast.settle()
    source.sql("insert into t values (1)")
    rowcast.assert_replicated()


def test_usage_on_the_targets_schema_shows_no_row_and_writes_nothing(
    rowcast, source, target, clerk
):
    source.sql("create table t (id int primary key)")
    rowcast.start()
    rowcast.settle()
    target.sql(f"grant usage on schema rowcast to {clerk}")
    readable = target.column(f"""
        select relname from pg_class where relnamespace = 'rowcast'::regnamespace
        and has_table_privilege('{clerk}', oid, 'select') order by 1""")
    assert readable == ["inflow", "parts", "writable_parts"]
    assert_denied(target.as_role(clerk), "table rowcast.parked", "delete from rowcast.parts")
    target.as_role(clerk).sql("delete from rowcast.writable_parts")
    assert target.column("select name from rowcast.parts") == ["target"]
    definers = (
        "select proname from pg_proc where pronamespace = 'rowcast'::regnamespace and prosecdef"
    )
    assert target.column(definers) == []
