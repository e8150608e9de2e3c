"""A target's database as the next layer's source."""

import pytest

from harness import Deployment, assert_equal, eventually
from harness.load import traffic
from harness.status import wait_for_status

TABLE = "create table t (id int primary key, n int)"
FILLED = f"{TABLE}; insert into t select i, i from generate_series(1, 100) i"


def add_layers(rowcast, middle=None, config=""):
    """The target that writes the middle database, the source that reads it, and its target."""
    writer = rowcast.add_target("middle", database=middle, grant="shop:*")
    relay = rowcast.add_source("relay", config, database=writer.database)
    return writer, relay, rowcast.add_target("last", grant="relay:*")


def sent_rows(rowcast, name):
    (source,) = [source for source in rowcast.hub.get()["sources"] if source["name"] == name]
    return source["streams"][0]["changed_rows"]


def test_a_first_load_waits_for_the_layer_before_it(rowcast, source):
    source.sql(FILLED)
    middle, _, last = add_layers(rowcast)
    middle.sql(TABLE)
    waits = "public.t waits for the target middle to load public.t from shop:public.t"
    rowcast.cli("pause", "middle")
    for program in (rowcast.hub, source, middle):
        program.start()
    middle.wait_for_log("taking public.t")
    rowcast.start()
    last.wait_for_log("taking public.t")
    assert waits in rowcast.cli("wait", "--timeout", "1s", status=1).stderr
    assert f"relay: {waits}" in rowcast.cli("status").stdout
    status = rowcast.json("status")
    assert status["healthy"]
    assert status["targets"][1]["streams"][0]["loading"][0]["state"] == "waiting"
    assert "loading public.t" not in last.log
    rowcast.cli("resume", "middle")
    rowcast.settle(last)
    assert_equal(source, last)


def test_wait_sees_a_change_through_every_layer_while_writes_go_on(rowcast, source):
    source.sql(FILLED)
    middle, relay, last = add_layers(rowcast, config="tables = public.t")
    last.configure("tables = public.t")
    idle = rowcast.add_target("idle", grant="shop:*")
    for program in (rowcast.hub, last, relay):
        program.start()
    relay.wait_for_log("waiting for a target to create a table: .*public.t matches no table")
    assert not rowcast.json("status")["healthy"]
    for program in (source, middle):
        program.start()
    rowcast.settle(last)
    assert_equal(source, last)
    assert "has no primary key" not in relay.log

    with traffic(source, "update t set n = n + 1 where id = 1", rate=200):
        for n in range(10):
            source.sql(f"update t set n = {-n} where id = 2")
            rowcast.settle(last if n < 5 else None)
            assert last.value("select n from t where id = 2") == -n
            if n == 4:
                idle.start()
    rowcast.cli("pause", "middle")
    source.sql("delete from t where id = 3")
    assert "middle" in rowcast.cli("wait", "--target", "last", "--timeout", "1s", status=1).stderr


def test_a_repair_flows_on_as_the_rows_that_changed_and_an_exchange_as_a_shake(rowcast, source):
    source.sql(FILLED)
    middle, _, last = add_layers(rowcast)
    rowcast.start()
    rowcast.settle()
    for repair in (["shake"], ["reconcile"], ["reconcile", "--pattern", "exchange"]):
        middle.sql("update t set n = 0 where id < 3")
        rowcast.settle()
        assert last.value("select n from t where id = 1") == 0
        before = sent_rows(rowcast, "relay")
        rowcast.cli(*repair, "--target", "middle")
        rowcast.settle()
        assert_equal(source, last)
        assert sent_rows(rowcast, "relay") - before == (0 if "exchange" in repair else 2)
    before = sent_rows(rowcast, "relay")
    rowcast.cli("shake", "--rewrite", "--target", "middle")
    rowcast.settle()
    assert sent_rows(rowcast, "relay") - before == 100


def test_an_exchanged_partition_shakes_the_next_layer_and_is_captured_again(rowcast, source):
    source.sql(FILLED)
    middle, _, last = add_layers(rowcast)
    middle.sql(f"{TABLE} partition by range (id); create table rest partition of t default")
    rowcast.start()
    rowcast.settle()
    middle.sql("update t set n = 0 where id < 3")
    rowcast.settle()
    rowcast.cli("reconcile", "--target", "middle", "--pattern", "exchange", "--partition", "rest")
    source.sql("delete from t where id = 50")
    rowcast.settle()
    assert_equal(source, last)


def test_a_rewrite_outlasts_kills_and_ends_with_its_shake(rowcast, source, target):
    source.sql(f"{FILLED}; create table k (a int, b int, primary key (a, b))")
    source.sql("insert into k values (1, 1), (1, 2)")
    rowcast.start()
    rowcast.settle()
    target.sql("""
        create table fired (name text);
        create function note() returns trigger language plpgsql as
          $$ begin insert into fired values (tg_table_name); return null; end $$;
        create trigger note after update on t for each row execute function note();
        create trigger note after update on k for each row execute function note()""")
    fired = "select name, count(*) from fired group by 1 order by 1"
    source.stop()
    target.stop()
    rowcast.cli("shake", "--rewrite", "--detach")
    rowcast.hub.kill()
    rowcast.hub.start()
    target.start()
    eventually(lambda: rowcast.json("jobs")[0]["tasks"][0]["state"] == "running")
    target.kill()
    rowcast.start()
    rowcast.settle()
    assert target.rows(fired) == [("k", 2), ("t", 100)]

    source.sql("update t set n = n")
    rowcast.cli("shake")
    rowcast.settle()
    assert target.rows(fired) == [("k", 2), ("t", 100)]
    refusal = rowcast.cli("shake", "t", "--rewrite", "--key", "1", status=2)
    assert "--rewrite takes whole tables" in refusal.stderr


def test_a_source_feeds_its_own_next_layer_and_may_start_first(rowcast, source):
    source.sql(FILLED)
    source.configure("tables = public.t, second.t\nchained = yes")
    config = "[table public.t]\ninto = second.t\n[table second.t]\ninto = third.t"
    target = rowcast.add_target(config=config, database=source.database)
    source.start()
    source.wait_for_log("waiting for a target to create a table")
    rowcast.start()
    rowcast.settle()
    source.sql("update t set n = -n")
    rowcast.settle()
    assert target.rows("table third.t order by 1") == source.rows("table public.t order by 1")
    eventually(lambda: rowcast.json("status")["healthy"])


@pytest.mark.parametrize(
    "config",
    ["tables = public.*\n[table public.tt]\nwhere = id < 0", "exclude_columns = m\ntables = t, u"],
)
def test_a_chained_source_publishes_nothing_while_a_typo_could_let_data_out(
    rowcast, source, config
):
    source.sql(FILLED + "; alter table t add m int")
    source.configure(f"chained = yes\n{config}")
    rowcast.start()
    eventually(lambda: "matches no table" in str(rowcast.json("status")["sources"]))
    assert source.value("select to_regnamespace('rowcast')") is None


def test_a_typo_ends_a_source_once_no_target_can_bring_the_table(rowcast, source, target):
    source.sql(FILLED)
    other = rowcast.add_source("other", "tables = public.typo")
    rowcast.hub.start()
    other.start()
    other.wait_for_log("waiting for a target to create a table")
    rowcast.start()
    assert other.wait_exit() == 2


def test_another_hub_takes_the_next_layer_and_a_loop_through_it_is_refused(
    rowcast, source, target, cluster
):
    source.sql(FILLED)
    (folder := rowcast.folder / "far").mkdir()
    rowcast.start()
    rowcast.settle()
    with Deployment(folder, cluster) as far:
        far.add_source("shop", database=target.database)
        last = far.add_target("mart")
        far.start()
        far.settle()
        assert_equal(source, last)
        back = far.add_target("back", "existing_rows = replace", database=source.database)
        back.start()
        back.wait_for_log("shop:public.t would flow back to public.t")


@pytest.mark.parametrize(("engine", "schema"), [("source", "public"), ("ms_source", "dbo")])
def test_of_two_tables_that_would_feed_each_other_one_is_refused_at_once(
    rowcast, request, engine, schema
):
    source = request.getfixturevalue(engine)
    source.sql("create table a (id int primary key); create table b (id int primary key)")
    config = f"[table a]\ninto = {schema}.b\n[table b]\ninto = {schema}.a"
    target = rowcast.add_target(config=config, database=source.database)
    rowcast.start()
    target.wait_for_log(f"shop:{schema}.b would flow back to {schema}.a")
    source.sql("insert into a values (1)")
    eventually(lambda: source.rows("select id from b") == [(1,)])
    assert f"taking {schema}.b" not in target.log


def test_a_loop_through_derived_tables_is_refused_by_name(rowcast, source):
    source.sql("create table t (id int primary key, n int)")
    source.configure(
        """
        [derived public.doubled]
        query = select id, 2 * n as n from t
        key = id
        watch public.t(id) = select id from changed""",
        tables=None,
    )
    middle = rowcast.add_target("middle", grant="shop:*")
    rowcast.add_source("relay", database=middle.database)
    config = "[table public.doubled]\ninto = public.t"
    back = rowcast.add_target("back", config, database=source.database, grant="relay:*")
    rowcast.start()
    back.wait_for_log("relay:public.doubled would flow back to public.t")
    assert "would flow back" in rowcast.cli("status").stdout


def test_rows_do_not_flow_back_to_their_topic_or_their_table(rowcast, source, kafka):
    source.sql("create table t (id int primary key); insert into t values (1)")
    rowcast.add_target("out", "format = debezium", database=kafka, grant="shop:*")
    rowcast.start()
    rowcast.settle()
    rowcast.add_source("relay", database=kafka)
    replace = "existing_rows = replace"
    rowcast.add_target("to_topic", replace, database=kafka, grant="relay:*")
    rowcast.add_target("to_table", replace, database=source.database, grant="relay:*")
    rowcast.start()
    for target in rowcast.targets[1:]:
        target.wait_for_log("relay:public.t would flow back to public.t")
    wait_for_status(rowcast, "would flow back")
    assert len(kafka.read("public.t")) == 1


@pytest.mark.parametrize("first", ["source", "target"])
def test_agents_of_two_roles_share_the_schema_and_leave_it_in_any_order(
    rowcast, source, cluster, first
):
    source.sql(FILLED)
    database = rowcast.new_database()
    writes, reads, looks = (f"{deed}_{database.name}" for deed in ("writes", "reads", "looks"))
    cluster.admin.sql(f"""
        create role {writes} login; create role {looks} login;
        create role {reads} login in role {writes}""")
    database.as_role("postgres").sql(f"""
        create schema rowcast; grant usage on schema rowcast to {looks};
        grant usage, create on schema rowcast, public to {writes};
        {TABLE}; alter table t owner to {writes}""")
    middle = rowcast.add_target("middle", database=database.as_role(writes), grant="shop:*")
    relay = rowcast.add_source("relay", "tables = *", database=database.as_role(reads))
    last = rowcast.add_target("last", grant="relay:*")
    early, late = (relay, middle) if first == "source" else (middle, relay)
    for program in (rowcast.hub, source, early):
        program.start()
    early.wait_for_log("capturing|taking")
    rowcast.start()
    rowcast.settle()
    assert_equal(source, last)
    assert [result["table"] for result in rowcast.json("verify")] == ["public.t"] * 2
    rowcast.cli("reconcile", "--target", "middle", "--pattern", "exchange")
    database.as_role(looks).sql("delete from rowcast.writable_parts")
    assert relay.value("select count(*) from rowcast.parts") == 2

    early.stop()
    eventually(lambda: early.run("--uninstall", status=None).returncode == 0)
    rowcast.cli("remove", early.name)
    written, follower = (source, middle) if first == "source" else (middle, last)
    written.sql("update t set n = -n")
    rowcast.settle()
    assert_equal(written, follower, "t")
    late.stop()
    eventually(lambda: late.run("--uninstall", status=None).returncode == 0)


def test_sql_server_in_the_middle(rowcast, source, sqlserver):
    source.sql(f"{FILLED}; create table k (a int primary key); insert into k values (1)")
    middle, relay, last = add_layers(rowcast, rowcast.new_sqlserver_database(sqlserver))
    back = rowcast.add_target("back", database=source.database, grant="relay:t")
    back.configure("existing_rows = replace\n[table dbo.t]\ninto = public.t")
    last.configure("[table dbo.*]\ninto = public.*")
    for program in rowcast.programs[:-1]:
        program.start()
    rowcast.settle(last)
    assert_equal(source, last)
    back.start()
    back.wait_for_log("relay:dbo.t would flow back to public.t")

    middle.sql("update t set n = 0 where id < 3")
    for flags, rows in [([], 2), (["--rewrite"], 101)]:
        rowcast.settle(last)
        before = sent_rows(rowcast, "relay")
        rowcast.cli("shake", *flags, "--target", "middle")
        rowcast.settle(last)
        assert sent_rows(rowcast, "relay") - before == rows
    assert_equal(source, last)

    relay.stop()
    eventually(lambda: relay.run("--uninstall", status=None).returncode == 0)
    source.sql("delete from t where id > 1")
    rowcast.settle(middle)
    assert middle.rows("select id, n from t") == [(1, 1)]
