"""A second agent runs with the credentials of a first."""

import pytest

from harness import Database, assert_equal, eventually
from harness.programs import Agent

TABLE = "create table t (id int primary key); insert into t values (1)"


def add_twin(rowcast, agent, database):
    """An agent with the same credentials, for that database. It is not started."""
    role, agents = ("source", rowcast.sources)
    if agent in rowcast.targets:
        role, agents = ("target", rowcast.targets)
    options = {"hub": rowcast.hub.address, "credentials": agent.credentials.name}
    options |= getattr(database, f"{role}_options")
    agents.append(Agent(rowcast.folder, f"twin-of-{agent.name}", role, database, options))
    agents[-1].configure()
    return agents[-1]


@pytest.fixture
def loaded(rowcast, source, target):
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()


def wait_until_status_shows_twin(rowcast):
    eventually(lambda: "two agents run as" in rowcast.cli("status").stdout)


@pytest.mark.parametrize("role", ["source", "target"])
def test_a_twin_on_the_same_database_waits_until_the_first_has_ended(
    rowcast, source, target, loaded, role
):
    first = source if role == "source" else target
    add_twin(rowcast, first, first.database).start()
    wait_until_status_shows_twin(rowcast)
    source.sql("insert into t values (2)")
    rowcast.assert_replicated()
    first.kill()
    source.sql("insert into t values (3)")
    rowcast.assert_replicated()


def test_a_cloned_source_never_reaches_the_targets(rowcast, target, new_cluster):
    server = new_cluster()
    source = rowcast.add_source(database=server.create_database())
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    clone = add_twin(rowcast, source, Database(new_cluster(copy_of=server), source.database.name))
    clone.sql("update t set id = -1")
    clone.start()
    clone.wait_for_log("the stream is halted: another agent")
    wait_until_status_shows_twin(rowcast)
    rowcast.cli("verify")

    source.stop()
    eventually(lambda: "halted: another agent" in rowcast.cli("status").stdout)
    assert target.column("table t") == [1]
    source.sql("insert into t values (2)")
    source.start()
    rowcast.settle()
    assert target.column("table t order by 1") == [1, 2]
    assert "shaking" not in target.log


def test_a_twin_of_a_source_with_other_groups_does_not_retire_the_stream(
    rowcast, source, target, loaded
):
    twin = add_twin(rowcast, source, rowcast.new_database())
    twin.sql("create table t (id int primary key); insert into t values (-1)")
    twin.configure(group="other")
    twin.start()
    wait_until_status_shows_twin(rowcast)
    source.sql("insert into t values (2)")
    rowcast.settle()
    assert_equal(source, target)
    assert [each["group"] for each in rowcast.json("status")["sources"][0]["streams"]] == ["main"]
    assert "retired" not in rowcast.hub.log


def test_a_twin_of_a_target_on_another_database_gets_nothing_while_the_first_runs(
    rowcast, source, target, loaded
):
    twin = add_twin(rowcast, target, rowcast.new_database())
    twin.start()
    twin.wait_for_log("another agent runs as mart")
    wait_until_status_shows_twin(rowcast)
    source.sql("insert into t values (2)")
    rowcast.cli("shake")
    rowcast.cli("verify")
    assert_equal(source, target)
    assert twin.column("table t") == []
    target.run("--check")
    target.stop()
    rowcast.settle()
    assert_equal(source, twin)
