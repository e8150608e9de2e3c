"""A database that stops answering holds up neither a stop nor, for long, the stream."""

import socket

import pytest

from harness import BIN, eventually, free_port
from harness.hosts import can_make_hosts, network
from harness.jobs import holding, wait_until_blocked
from harness.link import Link

SET_UP = f"""
cp {BIN}/rowcast {BIN}/rowcast-hub {BIN}/rowcast-source .
printf '[hub]\\nlisten = tcp://127.0.0.1:7400\\ndata = data\\n' > hub.ini
printf '[source]\\nhub = tcp://127.0.0.1:7400\\ncredentials = shop.cred\\n' > source.ini
echo 'tables = t' >> source.ini
echo 'database = postgresql://postgres:secret@db/postgres' >> source.ini
./rowcast -c hub.ini enroll source shop --out shop.cred
./rowcast-hub -c hub.ini &> hub.log &
./rowcast-source -c source.ini &> source.log &
"""
SESSIONS = "select count(*) from pg_stat_activity where application_name like 'rowcast%'"


def test_a_stop_does_not_wait_for_a_silent_server(rowcast, source, target):
    source.sql("create table t (id int primary key)")
    with Link(target.cluster.port) as link:
        target.configure(database=link.url_of(target))
        rowcast.start()
        rowcast.settle()
        with holding(target, "lock table t"):
            source.sql("insert into t values (1)")
            wait_until_blocked(target)
            with link.silent():
                target.stop()
        target.start()
        rowcast.assert_replicated()


def test_a_silent_server_does_not_hide_the_next_one_in_the_url(rowcast, source, target):
    source.sql("create table t (id int primary key); insert into t values (1)")
    with free_port() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        ports = closed, silent.getsockname()[1], target.cluster.port
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
        target.configure(
            database=f"postgresql://app@{hosts}/{target.database.name}?connect_timeout=1"
        )
        rowcast.start()
        rowcast.assert_replicated()


def test_both_ends_give_up_on_bytes_that_nobody_acknowledges(tmp_path):
    """Keepalives do not help here: TCP sends none while it is sending data again."""
    if not can_make_hosts():
        pytest.skip("machines made of namespaces need root")
    with network(tmp_path, ["db", "agents"]) as hosts:
        db, agents = hosts["db"], hosts["agents"]
        db.start_postgres()
        db.sql("postgres", "alter role postgres password 'secret'; create table t (id int unique)")
        db.sql("postgres", "alter table t alter id set not null; insert into t values (1)")
        agents.run(SET_UP)
        agents.run("./rowcast -c hub.ini wait")
        # From now on the server hears the agent, and its answers are lost.
        db.run("ip neighbour replace 192.0.2.2 lladdr 02:00:00:00:00:99 dev eth0")
        eventually(lambda: "has been silent" in agents.run("cat source.log"), "the agent", 90)
        eventually(lambda: db.sql("postgres", SESSIONS) == "0", "the server", 90)
