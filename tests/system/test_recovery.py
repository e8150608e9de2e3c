"""Programs die and servers go away, and no change is lost."""

import pytest

from harness import assert_equal
from harness.gate import Gate
from harness.load import ACCOUNTS, bank_traffic, create_bank

PROGRAMS = ["source", "hub", "target"]


@pytest.fixture
def programs(rowcast, source, target):
    return {"source": source, "hub": rowcast.hub, "target": target}


def wait_for_more_changes(target):
    target.wait_for_growth("select count(*) from pgbench_history", by=20)


@pytest.fixture
def table(source):
    source.sql("create table t (id int primary key, n int)")
    source.sql("insert into t select i, 0 from generate_series(1, 1000) i")


@pytest.mark.parametrize("name", PROGRAMS)
def test_kill_during_the_load_and_under_writes(rowcast, source, target, programs, name):
    second = rowcast.add_target("second")
    create_bank(source)
    target.sql(ACCOUNTS)
    gate = Gate(target, "pgbench_accounts", "new.aid = 60000")
    with bank_traffic(source, rate=100):
        with gate:
            rowcast.start()
            gate.wait_until_reached()
            programs[name].kill()
        programs[name].start()
        rowcast.settle()
        for _ in range(3):
            wait_for_more_changes(second)
            programs[name].kill()
            programs[name].start()
        wait_for_more_changes(target)
    rowcast.assert_replicated()


def test_the_agents_carry_on_when_the_hub_comes_back(rowcast, source, target, table):
    source.start()
    target.start()
    for step in range(2):
        for agent in (source, target):
            agent.wait_for_log(f"(?s)(working again.*){{{step}}}cannot reach the hub")
        source.sql("update t set n = n + 1")
        rowcast.hub.start()
        rowcast.assert_replicated()
        rowcast.hub.stop()


@pytest.mark.parametrize("how", ["stop", "crash"])
def test_the_agents_carry_on_when_their_databases_come_back(rowcast, new_cluster, how):
    here, there = new_cluster(), new_cluster()
    source = rowcast.add_source(database=here.create_database())
    rowcast.add_target(database=there.create_database())
    source.sql("create table t (id int primary key, n int); insert into t values (1, 0)")
    rowcast.start()
    rowcast.settle()

    getattr(there, how)()
    source.sql("insert into t values (2, 0)")
    getattr(here, how)()
    rowcast.cli("wait", "--timeout", "1s", status=1)
    here.start()
    source.sql("update t set n = 1 where id = 1")
    there.start()
    rowcast.assert_replicated()


def test_the_agents_wait_for_a_database_that_is_down_at_their_start(rowcast, new_cluster):
    server = new_cluster()
    source = rowcast.add_source(database=server.create_database())
    target = rowcast.add_target(database=server.create_database())
    source.sql("create table t (id int primary key); insert into t values (1)")
    server.stop()
    rowcast.start()
    source.wait_for_log(f"127.0.0.1.*{server.port}")
    server.start()
    rowcast.settle()
    assert_equal(source, target)
