"""A SQL Server source and target and their hub, stopped in the middle of their work.

A row of `stock` is parked. Changes of `client` wait at the hub, in a cut that was never sent, and
in the audits. `owing` is derived from it, and the source knows the route of each of its rows.

No backup goes from one kind of TDS server to another, so a database is frozen as three scripts:
the application's tables, the agent's objects, and the rows of those.
"""

import json
import re

from harness.capture import MS_AUDITS
from harness.database import quote_literal
from harness.sqlserver import bracketed
from harness.wire import xxh3

from .files import KEEP_ALL, freeze_files, freeze_script, frozen_script, thaw_files

_CONFIG = """
[derived dbo.owing]
query = select c.id, status_id, debt * rate as due from client c join status s on s.id = status_id
key = id
route_by = status_id
watch client(id) = select id from changed
watch status(id) = select c.id from client c join changed on changed.id = status_id
"""
# They have no text, whose collation is the server's to choose.
_TABLES = """
create table status (id int primary key, rate int);
create table client (id int primary key, status_id int, debt int);
"""
_OWN_TABLES = {
    "source": "create table stock (id int primary key, qty int);\n",
    "target": "create table stock (id int primary key, qty int constraint held check (qty >= 0));\n"
    "create table owing (id int primary key, status_id int, due int);\n",
}
_LIST_TABLES = """
select concat(schema_name(schema_id), '.', name), object_id from sys.tables
where schema_id = schema_id(%s) order by 1
"""
_LIST_COLUMNS = """
select name, type_name(system_type_id), is_identity from sys.columns
where object_id = %s order by column_id
"""
_EXACT = {"datetime2": "cast({} as varchar(40))"}


def _deploy(rowcast, server):
    rowcast.hub.configure(**KEEP_ALL)
    given, taken = (rowcast.new_sqlserver_database(server) for _ in range(2))
    return {
        "source": rowcast.add_source(config=_CONFIG, database=given),
        "target": rowcast.add_target(database=taken, routes=["status_id=1"]),
    }


def _ids(database, *schemas):
    return dict(row for schema in schemas for row in database.rows(_LIST_TABLES, [schema]))


def _literal(value):
    if value is None:
        return "null"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    return f"N{quote_literal(str(value))}"


def _rows_script(database, schema):
    """Gives the schema's tables the rows that they have now."""
    lines = []
    for table, number in _ids(database, schema).items():
        columns = database.rows(_LIST_COLUMNS, [number])
        names = ", ".join(bracketed(name) for name, *_ in columns)
        values = ", ".join(
            _EXACT.get(kind, "{}").format(bracketed(name)) for name, kind, _ in columns
        )
        inserts = [
            f"insert into {table} ({names}) values ({', '.join(map(_literal, row))});"
            for row in database.rows(f"select {values} from {table}")
        ]
        if any(identity for *_, identity in columns):
            switch = f"set identity_insert {table}"
            inserts = [f"{switch} on;", *inserts, f"{switch} off;"]
        lines += [f"delete from {table};", *inserts]
    return "\n".join([*lines, ""])


def _work(rowcast, source, target):
    rowcast.start()
    rowcast.settle()
    source.sql("insert into stock values (1, -1)")
    rowcast.settle()
    target.stop()
    source.sql("delete from client where id = 2")
    source.wait_for(f"{MS_AUDITS} = 0")
    source.stop()
    source.sql("update client set debt = 33 where id = 3")
    source.start(fault="source-before-push")
    assert source.wait_exit() == -9
    assert source.rows("select 1 from rowcast.taken_main")
    source.sql(
        "update client set status_id = 2 where id = 4; update status set rate = 7 where id = 2"
    )
    rowcast.stop()


def freeze(rowcast, folder, server):
    agents = _deploy(rowcast, server)
    for role, agent in agents.items():
        agent.sql(_TABLES + _OWN_TABLES[role])
    agents["source"].sql("""
        insert into status values (1, 2), (2, 3);
        insert into client values (1, 1, 10), (2, 1, 20), (3, 1, 30), (4, 1, 40), (5, 2, 50)""")
    objects = {role: agent.run("--print-sql").stdout for role, agent in agents.items()}
    for role, agent in agents.items():
        agent.sql(objects[role])
    _work(rowcast, **agents)
    freeze_files(rowcast, folder / "files")
    for role, agent in agents.items():
        (folder / role).mkdir()
        (folder / role / "ids.json").write_text(json.dumps(_ids(agent, "dbo", "rowcast")) + "\n")
        for name, script in {
            "tables": f"{_TABLES}{_OWN_TABLES[role]}go\n{_rows_script(agent, 'dbo')}",
            "objects": objects[role],
            "rows": _rows_script(agent, "rowcast"),
        }.items():
            freeze_script(script, folder / role / f"{name}.sql.xz")


def _capture(purpose, table):
    """The number in a trigger's name and audits, in format 1, for the key `id`."""
    form = f"main {purpose} {table} 1:1 int id,".encode()
    return xxh3(form, len(form), 0) >> 1


def _labels(old, new, rows):
    """Maps each table's old id to its new one, and likewise each capture that is made from it."""
    watches = re.findall(r"N'rowcast', N'(\d+)'", rows)  # the names in their records
    labels = {}
    for table, number in new.items():
        labels[str(old[table])] = str(number)
        for purpose in ["", *watches]:
            then, now = _capture(purpose, old[table]), _capture(purpose, number)
            labels |= {str(then): str(now), f"{then:016x}": f"{now:016x}"}
    return labels


def _relabel(script, labels):
    return re.sub(r"[^\W_]+", lambda word: labels.get(word[0], word[0]), script)


def _note_triggers(source):
    """A record has the id and the time of its trigger, and the agent shakes if those differ."""
    version = """select object_id, convert(varchar(23), modify_date, 121) from sys.triggers
                 where name = %s"""
    for record, facts in source.rows("select id, facts from rowcast.source_tables"):
        if noted := re.search(r"trigger 0\t(.*)", facts):
            capture = int(re.search(r"capture 0\t(\d+)", facts)[1])
            ((number, time),) = source.rows(version, [f"rowcast_main_{capture:016x}"])
            facts = facts.replace(noted[1], rf"{number}\t{time.rstrip('0').rstrip('.')}")
            source.sql("update rowcast.source_tables set facts = %s where id = %s", [facts, record])


def _thaw_database(database, folder):
    old = json.loads((folder / "ids.json").read_text())
    tables, objects, rows = (
        frozen_script(folder / f"{name}.sql.xz") for name in ("tables", "objects", "rows")
    )
    database.sql(tables)
    for script in (objects, rows):
        database.sql(_relabel(script, _labels(old, _ids(database, "dbo", "rowcast"), rows)))


def thaw(rowcast, folder, server):
    """Returns the source and the target, as if they had never moved. No agent has run on them."""
    agents = _deploy(rowcast, server)
    thaw_files(rowcast, folder / "files")
    for role, agent in agents.items():
        _thaw_database(agent, folder / role)
    _note_triggers(agents["source"])
    return agents.values()
