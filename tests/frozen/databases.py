"""A PostgreSQL source and target and their hub, stopped in the middle of their work.

A row of `stock` is parked, `wide` is half shaken, and changes of `client` wait both at the hub and
in the audits. `client_full` is derived from it.
"""

import re

from harness import eventually
from harness.derived import CLIENT_FULL, CLIENTS
from harness.shakes import add_wide_table, kill_in_a_shake
from harness.status import follower, stream

from .files import KEEP_ALL, freeze_database, freeze_files, thaw_database, thaw_files


def _deploy(rowcast):
    rowcast.hub.configure(**KEEP_ALL)
    return rowcast.add_source(config=CLIENT_FULL), rowcast.add_target()


def freeze(rowcast, folder):
    source, target = _deploy(rowcast)
    add_wide_table(source, target)
    source.sql(CLIENTS)
    rowcast.both("create table stock (id int primary key, qty int)")
    target.sql("alter table stock add constraint in_stock check (qty >= 0)")
    rowcast.start()
    rowcast.settle()
    rowcast.cli("verify", "client")
    source.sql("insert into stock values (1, -1)")
    rowcast.settle()
    kill_in_a_shake(rowcast, target)
    sent = stream(rowcast)["changed_rows"]
    source.sql("delete from client where client_id = 2")
    eventually(lambda: stream(rowcast)["changed_rows"] > sent)
    source.stop()
    assert follower(rowcast)["loading"][0]["state"] == "scanning"
    source.sql("delete from client where client_id = 4")
    source.sql("update client_status set descr = 'in the audits' where status_cd = 'B'")
    rowcast.stop()
    freeze_files(rowcast, folder / "files")
    rowcast.hub.share(rowcast.new_database())
    rowcast.hub.configure(**KEEP_ALL)
    rowcast.hub.start()
    rowcast.hub.stop()
    for name, database in {"source": source, "target": target, "hub": rowcast.hub.store}.items():
        freeze_database(database, folder / f"{name}.sql.xz")


# The server's counters must not be behind those of the server that the dump is from.
_CATCH_UP = """
do $$ begin
    while pg_current_xact_id() < '10000' loop commit; end loop;
    while lo_create(0) < 20000 loop rollback; end loop;
    rollback;
end $$
"""
_MOVE_IN = """
update rowcast.source_streams
set place = (select concat_ws(' ', system_identifier, d.oid,
                              'rowcast.source_streams'::regclass::oid)
             from pg_control_system(), pg_database d where datname = current_database())
"""


def _captures(source):
    facts = source.rows("select id, facts from rowcast.source_tables")
    return {
        table: found[1] for table, text in facts if (found := re.search(r"capture 0\t(\d+)", text))
    }


def _pass_for_the_original(source):
    """A dump loses the oids, for which the agent would halt, or shake every table.

    So it learns the new ones without a hub, and the frozen audits are relabelled to match.
    """
    source.sql(_MOVE_IN)
    before = _captures(source)
    incarnations = source.rows("select incarnation, id from rowcast.source_tables")
    source.start()
    source.wait_for_log("main: cannot reach the hub")
    source.stop()
    for pair in incarnations:
        source.sql("update rowcast.source_tables set incarnation = %s where id = %s", pair)
    for slot in range(3):
        audits = f"rowcast.audit_main_{slot}"
        source.sql(f"delete from {audits} where action = 'S'")
        for table, capture in _captures(source).items():
            source.sql(f"update {audits} set capture = {capture} where capture = {before[table]}")


def thaw(rowcast, folder):
    """Returns the source and the target. With a shared store, the frozen one is that."""
    store = rowcast.hub.store
    source, target = _deploy(rowcast)
    thaw_files(rowcast, folder / "files")
    if store:
        store.sql("drop schema rowcast cascade")
        thaw_database(store, folder / "hub.sql.xz")
    source.script(_CATCH_UP)
    thaw_database(source, folder / "source.sql.xz")
    thaw_database(target, folder / "target.sql.xz")
    _pass_for_the_original(source)
    return source, target
