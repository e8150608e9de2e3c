"""SIGHUP makes a program read its config again."""

import signal

from harness import eventually

FAILED = "the reload failed, and the config before it stays"


def reload(program, awaited):
    logged = len(program.log)
    program.process.send_signal(signal.SIGHUP)
    eventually(lambda: awaited in program.log[logged:], f"{program.name} to log {awaited}")


def test_a_reload_takes_new_tables_and_settings_and_a_bad_one_changes_nothing(
    rowcast, source, target
):
    source.configure("tables = public.a")
    source.sql("create table a (id int primary key); create table b (id int primary key)")
    source.sql("insert into b values (1)")
    rowcast.start()
    rowcast.settle()

    source.configure("tables = public.a, public.b")
    reload(source, "capturing public.b")
    target.configure("changed_at_column = changed_at")
    reload(target, "is starting")
    rowcast.hub.configure(max_disk="1GB")
    reload(rowcast.hub, "listens on")
    rowcast.settle()
    assert target.rows("select id from b where changed_at is not null") == [(1,)]

    faults = [
        (agent, text)
        for agent in (source, target)
        for text in ("tabels = x", "tables = public.typo")
    ]
    faults += [
        (rowcast.hub, "max_disk = much"),
        (rowcast.hub, f"listen = tcp://127.0.0.1:{rowcast.cluster.port}"),
    ]
    for number, (program, text) in enumerate(faults, 2):
        sound = program.config.read_text()
        program.configure(text)
        reload(program, FAILED)
        program.config.write_text(sound)
        source.sql(f"insert into b values ({number})")
        rowcast.settle()
        assert target.value("select count(changed_at) from b") == number
    assert rowcast.hub.get()["hub"]["max_disk"] == 2**30
