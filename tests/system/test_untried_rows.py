"""The rest of a flood of refusals is parked untried, which costs its good rows nothing but time."""

import pytest

from harness import eventually
from harness.gate import Gate
from harness.waiting import PATIENCE

BAD = 11_000
TABLES = "create table t (id int primary key, n int); create table child (id int primary key)"
CHECK = "alter table t add constraint picky check (n > 0)"
REFERENCE = "alter table child add foreign key (id) references t"
LOOK_UP = """
create function look_up() returns trigger language plpgsql as $$ begin
    if not exists (select from t where id = new.id) then raise 'no parent'; end if;
    return new;
end $$;
create trigger look_up before insert on child for each row execute function look_up()
"""
# A retry has 5,000 rows in each of its transactions.
ALL_OR_NONE = """
create function all_or_none() returns trigger language plpgsql as $$ begin
    if (select count(*) from t) <> 20 then raise 'some are missing'; end if;
    return null;
end $$;
create constraint trigger all_or_none after insert on t initially deferred for each row
    execute function all_or_none()
"""


def start(rowcast, target, rules, config=""):
    rowcast.both(TABLES)
    target.sql(f"{CHECK}; {rules}")
    target.configure(config, retry_interval="1h")
    rowcast.start()
    rowcast.settle()


def flood(source, good, bad=BAD):
    """The good rows come last, and each tenth of them has a child."""
    source.sql(
        f"insert into t select i, (i > {bad})::int from generate_series(1, {bad + good}) i;"
        "insert into child select id from t where n = 1 and id % 10 = 0"
    )


def counts(target):
    return tuple(target.value(f"select count(*) from {table}") for table in ("t", "child"))


def test_the_rest_of_a_flood_is_tried_after_its_commit_and_wait_waits_for_that(
    rowcast, source, target
):
    written = "alter table t add written xid8 default pg_current_xact_id()"
    start(rowcast, target, f"{REFERENCE}; {written}")
    with Gate(target, "t", "new.n = 1") as gate:
        flood(source, good=12_000)
        gate.wait_until_reached()
        assert target.value("select count(*) from rowcast.parked where error ~ 'not tried'") > 12000
        target.kill()
        source.sql("insert into t values (-1, 1)")
        eventually(lambda: rowcast.json("audit", "t", "-1"), "the hub to have the change")
    target.start()
    rowcast.settle()
    assert counts(target) == (12_001, 1200)
    listed = rowcast.json("parked")
    assert len(listed) == BAD and all("picky" in row["error"] for row in listed)
    live = "(select written from t where id = -1)"
    assert target.value(f"select count(*) from t where written > {live}") > 1000


def test_a_discard_spares_the_untried_rows_and_those_that_a_trigger_holds_back_for_them(
    rowcast, source, target
):
    start(rowcast, target, LOOK_UP)
    with Gate(target, "t", "new.n = 1") as gate:
        flood(source, good=12_000)
        gate.wait_until_reached()
        rowcast.cli("parked", "--discard", "--detach")
    rowcast.settle()
    assert counts(target) == (12_000, 1200)
    assert rowcast.json("parked") == []


@pytest.mark.parametrize(
    ("rules", "config", "bad"),
    [(REFERENCE, "[table public.child]\non_error = halt", BAD), (ALL_OR_NONE, "", 18_000)],
    ids=["halting-child", "deferred-trigger"],
)
def test_rows_that_must_stay_in_their_transaction_are_not_put_off(
    rowcast, source, target, rules, config, bad
):
    start(rowcast, target, rules, config)
    flood(source, 20, bad)
    rowcast.settle()
    assert counts(target) == (20, 2)


def test_a_verify_behind_a_flood_of_refused_deletes_finds_exactly_those(rowcast, source, target):
    start(rowcast, target, REFERENCE)
    source.sql("insert into t select i, 1 from generate_series(1, 12000) i")
    rowcast.settle()
    target.sql("""
        create function keep() returns trigger language plpgsql as $$ begin raise 'kept'; end $$;
        create trigger keep before delete on t for each row when (old.id <= 10500)
            execute function keep()""")
    source.sql("delete from t")
    (verified,) = rowcast.json("verify", "t", status=1)
    assert (verified["parked"], verified["redundant"]) == (10_500, 0)
    assert target.column("select id from t order by id") == [*range(1, 10_501)]


def test_sql_server_gets_the_rest_of_a_flood_too(rowcast, source, ms_target):
    source.sql(TABLES)
    ms_target.sql("create table t (id int primary key, n int check (n > 0))")
    ms_target.configure(retry_interval="1h")
    rowcast.start()
    rowcast.settle()
    flood(source, good=20)
    rowcast.settle(timeout=5 * PATIENCE)
    assert counts(ms_target) == (20, 2)
    attempts = {int(row["key"]["id"]): row["attempts"] for row in rowcast.json("parked")}
    assert len(attempts) == BAD and attempts[BAD] == attempts[1] + 1
