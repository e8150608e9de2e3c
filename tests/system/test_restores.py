"""A source, a hub or a target goes back in time, on real backups."""

import pytest

from harness import Database, eventually
from harness.capture import AUDITS_ARE_CLEARED
from harness.gate import Gate
from harness.restores import back_up_hub, dump, lose_hub, restore_hub
from harness.shakes import add_wide_table, kill_in_a_shake

TABLE = "create table t (id int primary key); insert into t values (1), (2)"
LOST_TIME = "insert into t values (3); delete from t where id = 1"
AFTER_IT = [2, 3]


def load(rowcast, source):
    source.sql(TABLE)
    rowcast.start()
    rowcast.settle()


def write(rowcast, source, statements=LOST_TIME):
    source.sql(statements)
    rowcast.settle()


def accept_rewind(rowcast, halted, held=AFTER_IT):
    """The target keeps the ids `held` until the operator runs the command in the hint."""
    (source,), (target,) = rowcast.sources, rowcast.targets
    command = halted.wait_for_log("(?s)the stream is halted.*?`rowcast (.*?)`")[1]
    waited = rowcast.cli("wait", "--timeout", "200ms", status=1)
    assert "halted" in waited.stdout + waited.stderr
    assert not rowcast.json("status")["healthy"]
    assert target.column("table t order by 1") == held
    rowcast.cli(*command.split())
    rowcast.assert_replicated()
    source.sql("insert into t values (99)")
    rowcast.assert_replicated()


def use_up_transaction_ids(source):
    source.script("select pg_current_xact_id();\n" * 300)


@pytest.fixture
def server(new_cluster):
    return new_cluster()


@pytest.fixture
def shop(rowcast, server):
    """A source on a server of its own."""
    return rowcast.add_source(database=server.create_database())


def test_a_restored_source_halts_even_when_its_transaction_ids_have_caught_up(
    rowcast, server, shop, target
):
    load(rowcast, shop)
    backup = server.back_up()
    write(rowcast, shop)
    shop.stop()
    server.restore(backup)
    shop.script("".join(f"insert into t values ({-n});\n" for n in range(200)))
    shop.start()
    accept_rewind(rowcast, shop)


def test_a_write_under_a_reused_transaction_id_is_not_taken_for_sent(rowcast, server, shop, target):
    load(rowcast, shop)
    backup = server.back_up()
    use_up_transaction_ids(shop)
    write(rowcast, shop, "alter table t add note text")
    shop.stop()
    server.restore(backup)
    with shop.connect() as late:
        late.execute("begin; insert into t values (7)")
        for _ in range(2):
            use_up_transaction_ids(shop)
        shop.start()
        rowcast.settle()
        late.execute("commit")
    rowcast.settle()
    assert target.column("select id from t order by 1") == [1, 2, 7]
    assert "all targets get a shake" in shop.log


def test_a_failover_halts_only_if_the_standby_was_behind(
    rowcast, server, shop, target, new_cluster
):
    current, behind = (new_cluster(copy_of=server, standby=True) for _ in range(2))
    servers = [server, current, behind]
    hosts = ",".join(f"127.0.0.1:{each.port}" for each in servers)
    name = shop.database.name
    shop.configure(database=f"postgresql://app@{hosts}/{name}?target_session_attrs=read-write")

    def catch_up(standby):
        written = server.admin.value("select pg_current_wal_insert_lsn()::text")
        server.admin.sql("checkpoint")
        standby.admin.wait_for("select pg_last_wal_replay_lsn() >= %s::pg_lsn", [written])

    def fail_over(old, new):
        old.crash()
        assert new.admin.value("select pg_promote()")
        shop.database = Database(new, name)

    load(rowcast, shop)
    catch_up(behind)
    behind.stop()
    write(rowcast, shop)
    catch_up(current)
    fail_over(server, current)
    shop.sql("insert into t values (4)")
    rowcast.assert_replicated()
    assert "halted" not in shop.log
    behind.start()
    fail_over(current, behind)
    accept_rewind(rowcast, shop, [*AFTER_IT, 4])


def test_a_source_from_a_dump_in_a_new_cluster_halts(rowcast, source, target, server):
    load(rowcast, source)
    script = dump(source)
    write(rowcast, source)
    source.database = server.create_database()
    source.as_role("postgres").script(script)
    source.sql("insert into t values (4)")
    source.configure(database=source.url)
    source.restart()
    accept_rewind(rowcast, source)


def test_a_dump_that_replaces_the_source_under_its_running_agent_halts(rowcast, source, target):
    load(rowcast, source)
    script = dump(source, "--clean")
    write(rowcast, source)
    source.as_role("postgres").script(f"begin;\n{script}\ncommit;")
    accept_rewind(rowcast, source)


def test_a_source_that_is_restored_in_a_shake_takes_no_row_away(rowcast, server, shop, target):
    load(rowcast, shop)
    backup = server.back_up()
    write(rowcast, shop)
    target.sql("delete from t where id = 3")
    with Gate(target, "t", "new.id = 3") as gate:
        rowcast.cli("shake", "--detach")
        gate.wait_until_reached()
        server.restore(backup)
    target.wait_for("select count(*) = 2 from t")
    accept_rewind(rowcast, shop)


@pytest.mark.parametrize("cleared", [False, True], ids=["audits-kept", "audits-cleared"])
def test_a_restored_hub_gets_what_it_lacks_and_repairs_every_target(
    rowcast, source, target, cleared
):
    behind = rowcast.add_target("behind")
    load(rowcast, source)
    source.stop()
    behind.stop()
    backup = back_up_hub(rowcast)
    source.sql(LOST_TIME)
    source.start(fault=None if cleared else "source-after-push")
    target.wait_for("select min(id) = 2 from t")
    if cleared:
        source.wait_for(AUDITS_ARE_CLEARED)
    else:
        source.wait_exit()
    target.stop()
    restore_hub(rowcast, backup)
    source.sql("delete from t where id = 2")
    rowcast.start()
    rowcast.assert_replicated()
    assert ("all targets get a shake" in source.log) == cleared
    assert "halted" not in source.log + target.log


def test_a_lost_hub_is_replaced_and_a_later_restore_is_still_noticed(rowcast, server, shop, target):
    load(rowcast, shop)
    backup = server.back_up()
    write(rowcast, shop)
    shop.wait_for(AUDITS_ARE_CLEARED)
    lose_hub(rowcast)
    target.sql("insert into t values (-1)")
    rowcast.start()
    rowcast.assert_replicated()
    server.restore(backup)
    accept_rewind(rowcast, shop)


@pytest.mark.parametrize("hub", ["restored", "lost"])
def test_a_target_that_is_ahead_of_both_hub_and_source_keeps_its_rows(
    rowcast, server, shop, target, hub
):
    load(rowcast, shop)
    backups = server.back_up(), back_up_hub(rowcast)
    write(rowcast, shop)
    rowcast.stop()
    server.restore(backups[0])
    if hub == "lost":
        lose_hub(rowcast)
    else:
        restore_hub(rowcast, backups[1])
    # The new chain overtakes the target's position before the target comes back.
    rowcast.hub.start()
    shop.start()

    def overtaken():
        shop.sql("insert into t select min(id) - 1 from t")
        return any(each["head"] > position for each in rowcast.hub.get()["sources"][0]["streams"])

    position = target.value("select cut from rowcast.positions")
    eventually(overtaken)
    target.start()
    accept_rewind(rowcast, target)


def test_a_restored_target_goes_on_from_its_own_position_or_reloads(rowcast, source, server):
    target = rowcast.add_target(database=server.create_database())
    load(rowcast, source)
    backup = server.back_up()
    write(rowcast, source)
    server.restore(backup)
    rowcast.assert_replicated()
    assert "shaking" not in target.log

    rowcast.hub.configure(history="1s")
    rowcast.hub.restart()
    eventually(lambda: rowcast.hub.get()["sources"][0]["streams"][0]["kept_cuts"] == 0)
    server.restore(backup)
    rowcast.assert_replicated()
    assert "shaking" in target.log


def test_a_target_from_a_dump_taken_in_a_shake_catches_up(rowcast, source, target):
    add_wide_table(source, target)
    load(rowcast, source)
    kill_in_a_shake(rowcast, target)
    script = dump(target)
    target.start()
    write(rowcast, source, LOST_TIME + "; delete from wide where id < 10")
    target.database = rowcast.new_database()
    target.as_role("postgres").script(script)
    target.configure(database=target.url)
    target.restart()
    rowcast.assert_replicated()


def test_sql_server_vouches_for_a_lost_hub_unless_it_went_back_too(rowcast, ms_source, target):
    load(rowcast, ms_source)
    lose_hub(rowcast)
    rowcast.start()
    rowcast.assert_replicated()
    lose_hub(rowcast)
    ms_source.sql("update rowcast.source_streams set reached = 0")
    rowcast.start()
    target.wait_for_log("the stream is halted")
