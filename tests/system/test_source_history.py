"""The source notices when it and the hub no longer share a history."""

import shutil
import subprocess

import pytest

from harness import PG_BIN

TABLE = "create table t (id int primary key); insert into t values (1)"
HALTED = "the stream is halted"


def accept_rewind(rowcast, source, target, held):
    """The target keeps the ids `held` until the operator runs the command in the hint."""
    command = source.wait_for_log(f"(?s){HALTED}.*?`rowcast (.*?)`")[1]
    assert rowcast.cli("wait", "--timeout", "200ms", status=None).returncode != 0
    assert target.column("table t order by 1") == held
    rowcast.cli(*command.split())
    rowcast.assert_replicated()
    source.sql("insert into t values (99)")
    rowcast.assert_replicated()


def test_a_restore_halts_even_when_its_transaction_ids_have_caught_up(rowcast, target, new_cluster):
    server = new_cluster()
    source = rowcast.add_source(database=server.create_database())
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    backup = server.back_up()
    source.sql("insert into t values (2)")
    rowcast.settle()
    source.stop()
    server.restore(backup)
    source.script("".join(f"insert into t values ({-n});\n" for n in range(200)))
    source.start()
    accept_rewind(rowcast, source, target, [1, 2])


def test_a_database_from_a_dump_halts(rowcast, source, target):
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    dump = subprocess.run([PG_BIN / "pg_dump", source.url], check=True, capture_output=True)
    source.sql("insert into t values (2)")
    rowcast.settle()
    source.database = rowcast.new_database()
    source.as_role("postgres").script(dump.stdout.decode())
    source.sql("insert into t values (3)")
    source.configure(database=source.url)
    source.restart()
    accept_rewind(rowcast, source, target, [1, 2])


@pytest.mark.parametrize("cleared", [False, True], ids=["audits-kept", "audits-cleared"])
def test_a_restored_hub_gets_what_it_lacks(rowcast, source, target, cleared):
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    rowcast.stop()
    backup = shutil.copytree(rowcast.hub.data, rowcast.folder / "backup")
    source.sql("update t set id = 2")
    rowcast.hub.start()
    source.start(fault=None if cleared else "source-after-push")
    if cleared:
        source.wait_for(
            "select sum(pg_relation_size('rowcast.audit_main_' || n)) = 0"
            " from generate_series(0, 2) n"
        )
    else:
        source.wait_exit()
    rowcast.stop()
    shutil.rmtree(rowcast.hub.data)
    shutil.copytree(backup, rowcast.hub.data)
    rowcast.start()
    rowcast.assert_replicated()
    assert ("all targets get a shake" in source.log) == cleared


def test_a_second_agent_waits_until_the_first_has_ended(rowcast, source, target):
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()
    standby = type(source)(rowcast.folder, "standby", "source", source.database, {})
    standby.config = source.config
    rowcast.sources.append(standby)
    standby.start()
    standby.wait_for_log("another agent is capturing the group main")
    source.kill()
    source.sql("insert into t values (2)")
    rowcast.assert_replicated()
