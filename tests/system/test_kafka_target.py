"""What a Kafka target publishes, and how its options shape that."""

import base64
import json
from decimal import Decimal

from harness import eventually
from harness.published import (
    assert_published,
    java_partition,
    live_records,
    published,
)
from harness.status import wait_for_status
from harness.topics import parse

MANY_TYPES = """
create table v (id int primary key, yes bool, big int8, n numeric(30, 4), free numeric, f float8,
    r real, t text, b bytea, d date, at time, ts timestamp, tz timestamptz, i interval, u uuid,
    j json, a int[]);
insert into v values (1, true, 9007199254740993, -12345678901234567890123456.7890, 1.10, 1e-45,
    0.1, E'a\\t"b"\\\\\\n\\001😀', '\\x00ff5c', '2026-01-31', '09:30:00.5', '1969-12-31 23:59:59.5',
    '2026-01-31 09:30:00+02', '-1 year 2 days -00:00:01.5',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  null}', '{1,NULL}');
insert into v (id) values (2)
"""


def test_the_reference_partitioner_agrees_with_the_hashes_in_kafkas_own_tests():
    hashes = {b"21": -973932308, b"foobar": -790332482, b"a-little-bit-long-string": -985981536}
    for key, signed in hashes.items():
        assert java_partition(key, 1 << 31) == signed & 0x7FFFFFFF


def test_a_topic_follows_its_table_through_compaction_and_restarts(
    rowcast, source, kafka_target, kafka
):
    source.sql("create table t (n int, name text, id int, primary key (id, name))")
    source.sql("insert into t select 0, repeat('é', i % 5), i from generate_series(1, 300) i")
    kafka_target.configure("partitions = 5\nreplication_factor = 1")
    rowcast.start()
    assert_published(rowcast, source, kafka_target, "t")
    assert kafka.config("public.t") == {"cleanup.policy": "compact"}
    assert kafka.partitions("public.t") == 5

    source.sql("""
        update t set n = 1 where id <= 100; delete from t where id > 250;
        update t set id = 1000 where id = 5""")
    assert_published(rowcast, source, kafka_target, "t")
    records = kafka.read("public.t")
    assert len(records) == 300 + 100 + 50 + 1
    assert all(record.partition == java_partition(record.key, 5) for record in records)
    assert [r.value for r in records if r.key == b'{"id":5,"name":""}'][-1] is None

    kafka_target.stop()
    kafka.compact("public.t", drop_tombstones=True)
    kafka.state.compact("mart")
    source.sql("delete from t where id = 1")
    kafka_target.start()
    assert_published(rowcast, source, kafka_target, "t")
    assert len(kafka.read("public.t")) == 251, "the restart published a row again"


def test_every_value_is_exact_in_both_formats(rowcast, source, kafka_target, kafka):
    source.sql(MANY_TYPES)
    source.sql("create table w (like v including all); insert into w table v")
    kafka_target.configure("[table w]\nformat = debezium")
    rowcast.start()
    rowcast.settle()
    shared = {
        "id": 1,
        "yes": True,
        "big": 9007199254740993,
        "f": Decimal("1e-45"),
        "r": Decimal("0.1"),
        "t": 'a\t"b"\\\n\x01😀',
        "b": "AP9c",
        "tz": "2026-01-31T07:30:00Z",
        "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "j": '{"a":  null}',
        "a": "{1,NULL}",
    }
    full, empty = kafka.read("public.v")
    assert b'"n":-12345678901234567890123456.7890,"free":1.10,' in full.value
    assert parse(full.value) == shared | {
        "n": Decimal("-12345678901234567890123456.7890"),
        "free": Decimal("1.10"),
        "d": "2026-01-31",
        "at": "09:30:00.5",
        "ts": "1969-12-31T23:59:59.5",
        "i": "-1 years +2 days -00:00:01.5",
    }
    assert parse(empty.value) == dict.fromkeys(parse(full.value)) | {"id": 2}

    unscaled = (-123456789012345678901234567890).to_bytes(13, "big", signed=True)
    envelope = parse(kafka.read("public.w")[0].value)
    assert envelope["schema"]["name"] == kafka.topic("public.w.Envelope")
    assert (envelope["payload"]["op"], envelope["payload"]["before"]) == ("r", None)
    assert envelope["payload"]["after"] == shared | {
        "n": base64.b64encode(unscaled).decode(),
        "free": {"scale": 2, "value": "bg=="},
        "d": 20484,
        "at": 34200500000,
        "ts": -500000,
        "i": "P-1Y0M2DT0H0M-1.5S",
    }

    source.sql("""
        update v set f = 'NaN', d = 'infinity', tz = '0044-03-15 12:00:00+00 BC' where id = 2;
        delete from w where id = 1;
        insert into w (id, f, free, d) values (3, 'NaN', 0, null), (4, 0, 'NaN', null),
            (5, 0, 0, 'infinity')""")
    rowcast.settle()
    odd = parse(kafka.read("public.v")[-1].value)
    assert (odd["f"], odd["d"], odd["tz"]) == ("NaN", "infinity", "0044-03-15 12:00:00+00 BC")
    first, _, event, tombstone = kafka.read("public.w")
    assert (event.key, tombstone.key, tombstone.value) == (first.key, first.key, None)
    assert parse(first.key)["payload"] == {"id": 1}
    payload = parse(event.value)["payload"]
    assert (payload["op"], payload["before"]["id"], payload["after"]) == ("d", 1, None)
    assert sorted(row["error"].split(": ", 1)[1] for row in rowcast.json("parked")) == [
        "NaN has no form in format = debezium",
        "NaN has no form in format = debezium",
        "infinity has no form in format = debezium",
    ]
    results = rowcast.json("verify", status=None)
    assert [(r["missing"], r["redundant"], r["different"], r["parked"]) for r in results] == [
        (0, 0, 0, 0),
        (0, 0, 0, 3),
    ]


def test_names_columns_and_routes_shape_the_records(rowcast, source, kafka):
    source.configure("[table client]\nroute_by = store")
    source.sql("create table client (id int primary key, last_nm text, secret text, store int)")
    source.sql("insert into client values (1, 'Ay', 'x', 7), (2, 'Bee', 'y', 8)")
    config = """
        name_case = upper
        [table client]
        into = crm.*
        columns = last_nm
        rename_columns = last_nm as "Name"
    """
    rowcast.add_target(config=config, database=kafka, routes=["store=7"])
    rowcast.start()
    rowcast.settle()
    assert kafka.names() == ["CRM.CLIENT"]
    assert kafka.newest("CRM.CLIENT") == {b'{"ID":1}': {"ID": 1, "Name": "Ay"}}
    source.sql("update client set store = 15 - store")
    rowcast.settle()
    assert kafka.newest("CRM.CLIENT") == {b'{"ID":2}': {"ID": 2, "Name": "Bee"}}


def test_each_delete_mode_keeps_what_it_says(rowcast, source, kafka_target):
    modes = ["soft", "rigid", "ignore"]
    sections = "".join(f"[table t_{mode}]\ndelete = {mode}\n" for mode in modes)
    kafka_target.configure(f"format = debezium\npartitions = 2\n{sections}")

    def each(statements):
        source.sql(";".join(statements.replace("TABLE", f"t_{mode}") for mode in modes))

    def topics():
        rowcast.settle()
        return [published(kafka_target, f"public.t_{mode}") for mode in modes]

    each("create table TABLE (id int primary key, t text)")
    each("insert into TABLE values (1, 'a'), (2, 'b'), (3, 'c')")
    rowcast.start()
    rowcast.settle()
    each("insert into TABLE values (9); delete from TABLE where id in (1, 9)")
    soft = [(1, "a", True), (2, "b", False), (3, "c", False)]
    assert topics() == [soft, [*soft, (9, None, True)], [(1, "a"), (2, "b"), (3, "c")]]

    each("update TABLE set t = 'new' where id = 2; insert into TABLE values (1, 'back')")
    rowcast.settle()
    each("delete from TABLE where id = 2")
    assert topics()[0] == [(1, "back", False), (2, "new", True), (3, "c", False)]
    rowcast.cli("verify")

    each("truncate TABLE; insert into TABLE values (3, 'again')")
    soft = [(1, "back", True), (2, "new", True), (3, "again", False)]
    kept = [(1, "back"), (2, "new"), (3, "again")]
    assert topics() == [soft, [*soft, (9, None, True)], kept]


def test_sources_that_share_a_topic_leave_each_others_rows_alone(
    rowcast, source, kafka_target, kafka
):
    depot = rowcast.add_source("depot")
    for site in (source, depot):
        site.sql("create table t (id int primary key); insert into t values (1), (2)")
    kafka_target.configure("source_column = site")
    rowcast.start()
    rowcast.settle()
    assert b'{"id":1,"site":"depot"}' in kafka.newest("public.t")
    source.sql("truncate t; insert into t values (2)")
    rowcast.cli("shake")
    rowcast.settle()
    assert published(kafka_target, "public.t") == [(1, "depot"), (2, "depot"), (2, "shop")]
    rowcast.cli("verify")


def test_schema_changes_leave_no_record_of_the_old_shape(rowcast, source, kafka_target, kafka):
    source.sql("create table t (id int primary key, a text, b text)")
    source.sql("insert into t select i, 'a', 'b' from generate_series(1, 3) i")
    rowcast.start()
    rowcast.settle()
    source.sql("alter table t add c int; insert into t values (4, 'a', 'b', 1)")
    rowcast.settle()
    assert len(kafka.read("public.t")) == 4, "an empty new column made it publish every row"
    rowcast.cli("verify")

    source.sql("alter table t drop b; alter table t rename a to z; alter table t rename id to no")
    rowcast.settle()
    rows = {
        b'{"no":%d}' % no: {"no": no, "z": "a", "c": 1 if no == 4 else None} for no in range(1, 5)
    }
    assert kafka.newest("public.t") == rows

    source.sql("alter table t rename to u; delete from u where no = 4")
    assert_published(rowcast, source, kafka_target, "u")
    source.sql("create table t (id int primary key); insert into t values (7)")
    eventually(lambda: published(kafka_target, "public.t") == [(7,)])


def test_a_row_outlives_the_tombstone_of_its_former_key_bytes(rowcast, source, kafka_target, kafka):
    """A consumer that reads keys, not their bytes, must end with every row."""
    source.sql("create table t (id int primary key); insert into t select generate_series(1, 20)")
    kafka_target.configure("partitions = 2\nmax_delete = 1")

    def check(partitions):
        assert_published(rowcast, source, kafka_target, "t")
        live = live_records(kafka_target, "public.t")
        assert all(r.partition == java_partition(r.key, partitions) for r in live)
        last = {}
        for record in sorted(kafka.read("public.t"), key=lambda r: (r.offset, r.timestamp)):
            key = json.loads(record.key)
            last[record.partition, key.get("payload", key)["id"]] = record
        for number in range(1, 21):
            records = [record for (_, key), record in last.items() if key == number]
            assert max(records, key=lambda record: record.timestamp).value is not None

    rowcast.start()
    check(2)
    kafka_target.configure("format = debezium\nmax_delete = 1")
    kafka_target.restart()
    check(2)
    source.sql("alter table t alter id type bigint")
    check(2)
    kafka.add_partitions("public.t", 3)
    kafka_target.restart()
    source.sql("update t set id = id")
    check(2)
    assert "has new partitions" in kafka_target.log
    rowcast.cli("shake")
    check(3)


def test_a_record_that_is_too_large_is_parked_and_retried(rowcast, source, kafka_target, kafka):
    kafka.create("public.t", config={"max.message.bytes": 2000})
    noise = "(select string_agg(md5(i::text), '') from generate_series(1, %d) i)"
    source.sql("create table t (id int primary key, t text)")
    source.sql("insert into t select i, md5(i::text) from generate_series(1, 200) i")
    kafka_target.configure("retry_interval = 1h")
    rowcast.start()
    rowcast.settle()
    source.sql(f"update t set t = {noise % 40_000} where id = 1")
    source.sql(f"update t set t = {noise % 100} where id in (2, 3); delete from t where id = 4")
    rowcast.settle()
    parked = rowcast.json("parked")
    assert sorted(str(row["key"]["id"]) for row in parked) == ["1", "2", "3"]
    assert all("max.message.bytes" in row["error"] for row in parked)

    source.sql("update t set t = 'small' where id = 3")
    rowcast.cli("shake")
    assert len(published(kafka_target, "public.t")) == 199, (
        "a parked row's older record was removed"
    )
    kafka_target.stop()
    kafka.state.compact("mart")
    kafka_target.start()
    eventually(lambda: [row["attempts"] for row in rowcast.json("parked")] == [2, 2])
    rowcast.cli("retry", status=None)
    assert [row["attempts"] for row in rowcast.json("parked")] == [3, 3]

    kafka.alter("public.t", {"max.message.bytes": 2_000_000})
    rowcast.cli("retry")
    assert_published(rowcast, source, kafka_target, "t")
    kafka_target.restart()
    rowcast.settle()
    assert rowcast.json("parked") == []
    assert not any(b"parked" in r.key for r in live_records(kafka.state, "mart"))


def test_a_shake_tombstones_what_the_source_lacks_within_max_delete(
    rowcast, source, kafka_target, kafka
):
    source.sql("create table t (id int primary key); insert into t select generate_series(1, 50)")
    kafka_target.configure("partitions = 3\nmax_delete = 10")
    rowcast.start()
    rowcast.settle()

    def add_strangers(count):
        keys = [{"id": 100 + number} for number in range(count)]
        kafka.produce("public.t", *((key, key) for key in keys), (b"no key", b"no row"))

    add_strangers(9)
    rowcast.cli("shake")
    assert_published(rowcast, source, kafka_target, "t")

    add_strangers(10)
    rowcast.cli("shake", status=None)
    wait_for_status(rowcast, "a shake would delete 11 rows")
    assert len(live_records(kafka_target, "public.t")) == 61
    rowcast.cli("shake", "--force")
    assert_published(rowcast, source, kafka_target, "t")

    source.sql("truncate t; insert into t values (7), (70)")
    assert_published(rowcast, source, kafka_target, "t")
