"""Whatever a source sends, it reaches only its own tables. The test plays the source."""

import pytest

from harness import eventually
from harness.database import quote_name
from harness.sqlserver import bracketed
from harness.wire import Refused, chunk, new_id, shape

# Each would end some kind of quoting, or be taken for a hole in a template or a format.
# Babelfish cannot parse a name with "]", which tests/tsql covers instead.
BREAKOUTS = ['"', "'", "\\'", "[", "$$", "{{x}}", "%s%n", "*/", "\n"]
PLANT = ";create table planted(a int)--"


def plant(label):
    """Fits the 63 bytes of a name in PostgreSQL."""
    return label + "".join(BREAKOUTS) + PLANT


def own_type(label):
    return {"schema": plant("s"), "name": plant(label), "modifier": -1}


def column(number, name, type):
    return {"id": number, "ordinal": number, "name": name, "type": type, "not_null": number == 1}


def planted_shape():
    """Each text in it is an attack."""
    integer = {"logical": "LOGICAL_INTEGER", "size": 4, "name": plant("n")}
    text = {"logical": "LOGICAL_TEXT", "size": 100, "name": plant("n")}
    columns = [column(1, plant("k"), integer)]
    columns += [column(n, f"c{n}{end}{PLANT}", text) for n, end in enumerate(BREAKOUTS, 2)]
    index = {"columns": [2], "descending": [True]}
    return {
        "id": new_id(),
        "schema": plant("s"),
        "name": plant("t"),
        "engine": plant("e"),
        "columns": columns,
        "key_columns": 1,
        "indexes": [
            index | {"name": plant("i"), "method": "btree"},
            index | {"name": "j", "method": "btree ((1)); create table public.planted (); --"},
        ],
        "lineage": [plant("l")],
    }


def load(source, row):
    order, *others = source.wait_for_scans()
    assert others == [], "the target wants a table that it should refuse"
    source.push_slice(order, row, ended=True)


def refusals(rowcast):
    (target,) = rowcast.hub.get()["targets"]
    return {p["table"]: p["message"] for s in target["streams"] for p in s["problems"]}


@pytest.mark.parametrize(
    ("engine", "quote"), [("target", quote_name), ("ms_target", bracketed)], ids=["pg", "ms"]
)
def test_no_name_or_value_from_the_wire_becomes_sql(request, rowcast, stage, engine, quote):
    target = request.getfixturevalue(engine)
    if engine == "target":
        target.configure("indexes = copy")
    table = planted_shape()
    source = stage.source(table)
    rowcast.start()
    value = plant("v")
    values = "\t".join([value.replace("\\", "\\\\").replace("\n", "\\n")] * len(BREAKOUTS))
    load(source, f"1\t{values}")
    source.push(chunk(table["id"], f"{value[:8]}\t{values}"))  # is parked
    # Babelfish can rename nothing whose name needs brackets.
    if engine == "target" or not request.getfixturevalue("sqlserver").is_babelfish:
        table["name"] = plant("u")
        table["columns"][1]["name"] = plant("c")
    sequences = [{"column": 1, "value": 5}]
    event = {"table": table["id"], "shape": table, "sequences": sequences}
    source.push(chunk(table["id"], f"2\t{values}"), events=[event])

    wanted = [source.head["number"]]
    eventually(lambda: "taking" in target.log, "the table to be taken")
    eventually(lambda: target.column("select cut from rowcast.positions") == wanted, "the last cut")
    first, name = quote(table["columns"][1]["name"]), quote(table["name"])
    rows = f"select {first} from {quote(table['schema'])}.{name}"
    assert target.column(rows) == [value, value]
    assert target.value("select count(*) from rowcast.parked") == 1
    names = target.column("select table_name from information_schema.tables")
    assert "planted" not in names


def test_no_type_from_the_wire_becomes_sql(rowcast, stage, target):
    table = shape(new_id(), "t")
    text = {"schema": "pg_catalog", "name": "text", "modifier": -1}
    definitions = [
        own_type("e") | {"kind": "ENUM", "labels": [plant("a")]},
        own_type("d") | {"kind": "DOMAIN", "parts": [own_type("e")]},
        own_type("c") | {"kind": "COMPOSITE", "labels": [plant("f")], "parts": [own_type("d")]},
        own_type("r") | {"kind": "RANGE", "parts": [text]},
    ]
    table["types"] = [{k: v for k, v in d.items() if k != "modifier"} for d in definitions]
    table["columns"] += [column(n, k, own_type(k)) for n, k in enumerate("edcr", 3)]
    missing = shape(new_id(), "missing")
    missing["columns"][1]["type"] = {"schema": "pg_catalog", "name": f"int){PLANT}"}
    source = stage.source(table, missing)
    rowcast.start()
    load(source, "1\ta" + "\t\\N" * 4)
    table["types"][0]["labels"].insert(0, plant("b"))
    table["types"][2]["labels"].append(plant("g"))
    table["types"][2]["parts"].append(text)
    source.publish(table)

    target.wait_for("select count(*) = 2 from pg_enum")
    assert target.column("select enumlabel from pg_enum order by enumsortorder") == [
        plant("b"),
        plant("a"),
    ]
    assert target.column("select id from t") == ["1"]
    assert "does not exist" in eventually(lambda: refusals(rowcast))["public.missing"]
    assert target.value("select to_regclass('planted')") is None


def test_a_source_cannot_name_the_tables_of_the_server_or_of_rowcast(rowcast, stage):
    database = rowcast.new_database().as_role("postgres")
    target = rowcast.add_target(database=database, config="existing_rows = replace")
    places = ["rowcast.target_kept", "rowcast.new", "pg_catalog.pg_seclabel", "pg_temp.t"]
    shapes = [shape(new_id(), p.split(".")[1], schema=p.split(".")[0]) for p in places]
    own = {"schema": "rowcast", "name": "mood"}
    typed = shape(new_id(), "typed", types=[own | {"kind": "ENUM"}])
    typed["columns"][1]["type"] = own | {"modifier": -1}
    moving = shape(new_id(), "moving")
    source = stage.source(*shapes, typed, moving)
    rowcast.start()
    load(source, "1\ta")
    eventually(lambda: sorted(refusals(rowcast)) == sorted([*places, "public.typed"]))
    assert all("is reserved" in message for message in refusals(rowcast).values())

    source.publish(moving | {"schema": "rowcast"})
    target.wait_for_log("rowcast.moving.* is reserved")
    assert target.column("select id from moving") == ["1"]


def test_a_source_cannot_name_the_reserved_schemas_of_sql_server(rowcast, stage, ms_target):
    ms_target.configure("existing_rows = replace")
    places = ["rowcast.target_kept", "ROWCAST.new", "sys.objects", "INFORMATION_SCHEMA.new"]
    shapes = [shape(new_id(), p.split(".")[1], schema=p.split(".")[0]) for p in places]
    moving = shape(new_id(), "moving")
    source = stage.source(*shapes, moving)
    rowcast.start()
    load(source, "1\ta")
    eventually(lambda: len(refusals(rowcast)) == len(places))
    assert all("is reserved" in message for message in refusals(rowcast).values())

    source.publish(moving | {"schema": "rowcast"})
    ms_target.wait_for_log("rowcast.moving.* is reserved")
    assert ms_target.column("select id from moving") == ["1"]
    assert "new" not in ms_target.column("select table_name from information_schema.tables")


def test_a_bad_chunk_or_shape_stops_no_other_stream(rowcast, stage, source, target):
    source.sql("create table t (id int primary key)")
    bad = shape(new_id(), "bad")
    rogue = stage.source(bad, name="rogue")
    domains = [{"kind": "DOMAIN", "schema": "public", "name": f"d{n}"} for n in range(1001)]
    for domain, base in zip(domains, domains[1:] + domains[:1], strict=True):
        domain["parts"] = [{"schema": "public", "name": base["name"], "modifier": -1}]
    deep = shape(new_id(), "deep", types=domains)
    deep["columns"][1]["type"] = domains[0]["parts"][0]
    with pytest.raises(Refused, match="1000 user-defined types"):
        rogue.publish(deep)
    rogue.publish(deep | {"types": domains[1:]})
    rowcast.start()
    load(rogue, "1\ta")
    rogue.push(chunk(bad["id"], "2\ttoo\twide"))
    target.wait_for_log("a chunk of public.bad does not fit its shape")

    source.sql("insert into t values (1)")
    target.wait_for("select count(*) = 1 from t")
