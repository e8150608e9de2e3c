"""What a Kafka target refuses, and what it notices."""

from harness import eventually
from harness.jobs import by_table, complaint, counts, written
from harness.published import assert_published, published
from harness.status import wait_for_status


def test_an_option_that_cannot_apply_is_refused_by_name(rowcast, kafka_target):
    for line in [
        "keep_older_than = 1d",
        "age_column = at",
        "inserted_at_column = at",
        "changed_at_column = at",
        "lossy = yes",
        "schema_changes = halt",
        "indexes = copy",
        "[table t]\nsequences = follow",
        "plan_limit = 5",
        "topic_prefix = a b",
        "kafka.transactional.id = mine",
        "[dataset d]\nkey = id\nquery = select 1",
    ]:
        kafka_target.configure(line)
        option = line.splitlines()[-1].split()[0]
        assert f" {option}: " in kafka_target.run(status=2).stderr
    kafka_target.configure("lossy = no")
    assert "runs no SQL" in kafka_target.run("--print-sql", status=2).stderr

    database = rowcast.add_target("database")
    for line in ["topic_prefix = a.", "[table t]\nformat = debezium", "partitions = 2"]:
        database.configure(line)
        assert "only to a kafka:// target" in database.run(status=2).stderr


def test_a_topic_that_is_not_rowcasts_is_refused_and_the_others_run(
    rowcast, source, kafka_target, kafka
):
    for name in ["fine", "expiring", "kept", "replaced", '"no name"']:
        source.sql(f"create table {name} (id int primary key, n int)")
        source.sql(f"insert into {name} values (1, 1), (2, 2)")
    kafka.create("public.expiring", config={"cleanup.policy": "compact,delete"})
    for name in ["public.kept", "public.replaced"]:
        kafka.create(name, partitions=2)
        for partition in range(2):
            kafka.produce(name, ({"id": 1}, {"id": 1, "n": 0}), partition=partition)
        kafka.produce(name, ({"id": 9}, {"id": 9, "n": 9}))
    rowcast.start()
    wait_for_status(rowcast, "has cleanup.policy = compact,delete")
    wait_for_status(rowcast, "public.kept has rows that Rowcast did not load")
    wait_for_status(rowcast, "name the topic with `into`")
    eventually(lambda: published(kafka_target, "public.fine") == [(1, 1), (2, 2)])
    assert (len(kafka.read("public.kept")), kafka.read("public.expiring")) == (3, [])

    kafka.alter("public.expiring", {"cleanup.policy": "compact"})
    kafka_target.configure("""
        existing_rows = replace
        [table kept]
        existing_rows = keep
        [table "no name"]
        into = public.named
    """)
    kafka_target.restart()
    assert_published(rowcast, source, kafka_target, "expiring", "replaced")
    assert published(kafka_target, "public.named") == [(1, 1), (2, 2)]
    assert published(kafka_target, "public.kept") == [(1, 1), (2, 2), (9, 9)]
    rowcast.cli("verify")
    rowcast.cli("shake", "kept")
    assert_published(rowcast, source, kafka_target, "kept")


def test_no_table_goes_into_one_of_rowcasts_own_topics(rowcast, source, kafka_target):
    source.sql("create schema _rowcast; create table _rowcast.claims (id int primary key)")
    source.configure(tables="_rowcast.*")
    kafka_target.configure("existing_rows = replace", topic_prefix=None)
    rowcast.start()
    wait_for_status(rowcast, "the topic _rowcast.claims is reserved")


def test_a_topic_has_one_writer_until_that_gives_it_up(rowcast, source, kafka):
    source.sql("create table t (id int primary key); insert into t values (1)")
    targets = [rowcast.add_target(name, database=kafka) for name in ["one", "two"]]
    rowcast.start()
    refused = eventually(lambda: [t for t in targets if "cannot be written" in t.log])[0]
    (writer,) = (target for target in targets if target is not refused)
    assert f"shop:public.t of the target {writer.name} writes it" in refused.log
    rowcast.settle(writer)
    assert len(kafka.read("public.t")) == 1

    rowcast.cli("grant", writer.name, "--tables", "public.none")
    refused.wait_for_log("loaded public.t")
    source.sql("insert into t values (2)")
    rowcast.settle(refused)
    assert published(kafka, "public.t") == [(1,), (2,)]


def test_check_changes_nothing_and_uninstall_keeps_the_topics(rowcast, source, kafka_target, kafka):
    source.sql("create table t (id int primary key); insert into t values (1)")
    state = kafka.state
    rowcast.hub.start()
    source.start()
    eventually(
        lambda: f"create the topic {kafka.topic('public.t')}" in kafka_target.run("--check").stdout
    )
    kafka_target.configure("[table t]\nreplication_factor = 3")
    assert "replication_factor" in kafka_target.run("--check", status=3).stderr
    assert (kafka.names(), state.names()) == ([], [])

    kafka_target.configure()
    kafka_target.start()
    rowcast.settle()
    assert "would go on writing public.t" in kafka_target.run("--check").stdout
    source.sql("insert into t values (2)")
    assert_published(rowcast, source, kafka_target, "t")
    assert "transactional.id" not in kafka_target.log, "the check fenced the running agent off"

    kafka_target.stop()
    state.produce("mart", (b"2\tshop\tmain\tposition\t0", b"."))
    kafka_target.start()
    wait_for_status(rowcast, "is not of format 1")
    kafka_target.stop()
    kafka_target.run("--uninstall")
    eventually(lambda: state.names() == [])
    assert published(kafka_target, "public.t") == [(1,), (2,)]
    assert "has rows that Rowcast did not load" in kafka_target.run("--check", status=3).stderr


def test_a_deleted_topic_stops_the_stream_and_a_new_one_is_loaded(
    rowcast, source, kafka_target, kafka
):
    source.sql("create table t (id int primary key); insert into t select generate_series(1, 5)")
    rowcast.start()
    rowcast.settle()
    kafka.delete("public.t")
    source.sql("insert into t values (6)")
    wait_for_status(rowcast, "public.t is missing")
    assert (kafka.names(), rowcast.json("parked")) == ([], [])
    rowcast.cli("shake")
    assert_published(rowcast, source, kafka_target, "t")

    kafka.delete("public.t")
    kafka.create("public.t")
    source.sql("insert into t values (7)")
    assert_published(rowcast, source, kafka_target, "t")


def test_verify_finds_a_strangers_records_and_each_repair_undoes_them(
    rowcast, source, kafka_target, kafka
):
    source.sql("create table t (id int primary key, n int, t text)")
    source.sql("insert into t select i, i, 'x' from generate_series(1, 20) i")
    source.configure("[dataset some]\ntable = public.t\nquery = select id, n::numeric(5, 1) from t")
    kafka_target.configure("format = debezium\npartitions = 2")
    rowcast.start()
    rowcast.settle()
    right = {record.key: record.value for record in kafka.read("public.t")}

    def record(number):
        (key,) = (key for key in right if b'{"id":%d}' % number in key)
        return key, right[key]

    def spoil():
        kafka.produce(
            "public.t",
            (record(1)[0], None),
            (record(2)[0], record(2)[1].replace(b'"n":2,', b'"n":-2,')),
            (record(3)[0], b"no row"),
            tuple(part.replace(b'"id":4', b'"id":44') for part in record(4)),
        )

    def verify(status):
        return counts(by_table(rowcast.json("verify", status=status))["t"])

    assert verify(0) == (0, 0, 0)
    spoil()
    assert verify(1) == (1, 1, 2)
    assert written(rowcast.json("reconcile", "--pattern", "diff-merge")[0]) == (1, 2, 0)
    assert verify(1) == (0, 1, 0)
    for pattern in ["smooth", "full-refresh"]:
        spoil()
        assert written(rowcast.json("reconcile", "--pattern", pattern)[0]) == (1, 2, 1)
        assert_published(rowcast, source, kafka_target, "t")

    kafka.produce("public.t", (record(2)[0], record(2)[1].replace(b'"n":2,', b'"n":-2,')))
    assert written(rowcast.json("reconcile", "--from", "some")[0]) == (0, 1, 0)
    assert_published(rowcast, source, kafka_target, "t")

    for pattern, refusal in [("overwrite", "cannot be overwritten"), ("exchange", "not on Kafka")]:
        (result,) = rowcast.json("reconcile", "--pattern", pattern, status=3)
        assert refusal in complaint(result)

    source.sql("create table loose (n int)")
    source.configure("[dataset loose]\ntable = public.loose\nkey = n\nquery = select n from loose")
    source.restart()
    eventually(
        lambda: (
            "only the tables that it replicates"
            in rowcast.cli("reconcile", "--from", "loose", "--json", status=None).stdout
        )
    )


def test_a_halt_publishes_nothing_of_its_cut(rowcast, source, kafka_target, kafka):
    source.sql("create table a (id int primary key); create table b (id int primary key, f real)")
    kafka_target.configure("format = debezium\non_error = halt")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into a values (1); insert into b values (1, 'NaN')")
    kafka_target.wait_for_log("refuses the row 1: column f: NaN has no form")
    assert kafka.read("public.a") == kafka.read("public.b") == []
    kafka_target.configure("format = debezium")
    kafka_target.restart()
    assert_published(rowcast, source, kafka_target, "a")
    assert len(rowcast.json("parked")) == 1
