"""Hubs that share a store in PostgreSQL: one is active, and the others stand by."""

import contextlib
import urllib.error

import pytest

from harness import eventually, free_port, run
from harness.freezing import frozen
from harness.load import traffic
from harness.ports import listens
from harness.programs import Hub
from harness.status import backlog
from harness.wire import Refused, chunk, shape, texts

T = 11
WRITES = "insert into t values (default, 0); update t set n = n + 1 where id % 50 = 0"


@contextlib.contextmanager
def second_hub(rowcast):
    with free_port() as port, free_port() as http_port:
        hub = Hub(rowcast.folder, port, http_port, "standby")
        hub.share(rowcast.hub.store)
        try:
            yield hub
        finally:
            if hub.process:
                hub.stop()
        assert not hub.sanitizer_report()


@pytest.fixture
def store(rowcast):
    rowcast.hub.share(rowcast.new_database())
    return rowcast.hub.store


@pytest.fixture
def standby(rowcast, store):
    with second_hub(rowcast) as hub:
        yield hub


def await_more_rows(target):
    target.wait_for_growth("select count(*) from t", by=20)


def test_agents_follow_the_active_hub_through_a_kill_a_freeze_and_a_stop(rowcast, standby):
    first = rowcast.hub
    both = f"hub = {standby.address}, {first.address}"
    source, target = rowcast.add_source(config=both), rowcast.add_target(config=both)
    source.sql("create table t (id serial primary key, n int)")
    rowcast.start()
    standby.stand_by()
    rowcast.settle()
    target.run("--check")
    with pytest.raises(urllib.error.HTTPError, match="503"):
        standby.get()
    assert run("rowcast", "-c", standby.config, "status").stdout.count("mart") > 0

    with traffic(source, WRITES, rate=100):
        await_more_rows(target)
        first.kill()
        await_more_rows(target)
        first.stand_by()

        with frozen(standby):
            first.wait_for_log("deposed")
            await_more_rows(target)
        standby.wait_for_log("(?s)listens on.*standing by")

        first.stop()
        await_more_rows(target)
    rowcast.assert_replicated()
    assert "shaking" not in target.log


@pytest.mark.parametrize("writes", [True, False])
def test_a_deposed_hub_neither_writes_nor_answers(rowcast, stage, store, standby, writes):
    shop = stage.source(shape(T, "t"))
    mart = stage.target()
    standby.stand_by()
    with frozen(rowcast.hub):
        if writes:
            shop.send(push=shop.next_push(chunk(T, "1\tlate")))
        mart.send(describe={"stream": mart.STREAM})
        eventually(lambda: listens(standby.port), "the standby to take over")
    rowcast.hub.wait_for_log("standing by")
    assert store.rows("select cut from rowcast.hub_cuts") == [(1,)]
    assert not shop.has_reply() and not mart.has_reply()


def test_a_hub_waits_for_its_store_and_keeps_what_it_acknowledged(rowcast, stage, new_cluster):
    server = new_cluster(synchronous_commit="off", wal_writer_delay="10s")
    rowcast.hub.share(server.create_database())
    shop = stage.source(shape(T, "t"))
    mart = stage.target()
    shop.push(chunk(T, "1\tkept"))
    stage.hang_up()
    server.crash()
    eventually(lambda: not listens(rowcast.hub.port), "the hub to step down")
    server.start()
    eventually(lambda: listens(rowcast.hub.port), "the hub to come back")
    assert texts(mart.pull()) == ["1\tkept"]


def test_a_cut_that_the_shared_store_refuses_is_not_acknowledged(rowcast, stage, store):
    shop = stage.source(shape(T, "t"))
    mart = stage.target()
    push = shop.next_push(chunk(T, "1\ta"))
    store.sql("alter table rowcast.hub_chunks add constraint no_room check (false)")
    with pytest.raises(Refused, match="cannot use the hub's store.*no_room"):
        shop.call(push=push)
    assert shop.open().position.number == 1
    store.sql("alter table rowcast.hub_chunks drop constraint no_room")
    shop.call(push=push)
    assert texts(mart.pull()) == ["1\ta"]


def test_a_new_shared_store_takes_over_all_of_the_embedded_one(rowcast, source, target):
    rowcast.both("create table t (id text primary key, n int)")
    target.sql("alter table t add check (n > 0)")
    source.sql("insert into t values ('a', 1), (repeat('long', 2000), 0), ('b', 0)")
    rowcast.start()
    rowcast.settle()
    source.sql("update t set n = 2 where id = 'b'")
    rowcast.settle()
    rowcast.cli("verify", status=None)
    target.stop()
    source.sql("insert into t values ('c', 3)")
    eventually(lambda: backlog(rowcast))
    questions = [["evidence"], ["parked"], ["audit", "t", "b"], ["jobs"]]
    before = [rowcast.json(*question) for question in questions]
    rowcast.hub.stop()
    rowcast.hub.share(rowcast.new_database())
    assert "would copy the keys and the store" in rowcast.hub.run("--check").stdout
    rowcast.hub.start()
    assert [rowcast.json(*question) for question in questions] == before
    target.start()
    rowcast.settle()
    assert target.rows("select * from t order by 1") == [("a", 1), ("b", 2), ("c", 3)]
    assert "shaking" not in target.log


def test_the_commands_of_a_hub_with_a_shared_store(rowcast, store):
    hub = rowcast.hub
    hub.configure(data=None)
    assert "would make the keys" in hub.run("--check").stdout
    assert store.value("select to_regnamespace('rowcast') is null")
    store.sql(hub.run("--print-sql").stdout)
    hub.start()
    assert "a hub is running" in hub.run("--check").stdout
    assert "is in use" in hub.run("--uninstall", status=3).stderr
    assert "own tools" in rowcast.cli("backup", rowcast.folder / "copy", status=2).stderr
    hub.stop()
    store.sql("update rowcast.parts set version = 2")
    assert "has format 2" in hub.run(status=3).stderr
    store.sql("update rowcast.parts set version = 1")
    hub.run("--uninstall")
    assert store.value("select to_regnamespace('rowcast') is null")
    hub.configure(data=None, store=None)
    assert "lacks data" in hub.run(status=2).stderr
    hub.configure(store="mysql://app:secret@127.0.0.1/hub")
    refusal = hub.run(status=2).stderr
    assert "not the URL of a PostgreSQL" in refusal and "secret" not in refusal
