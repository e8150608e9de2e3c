"""A Kafka source's config is held against the topics, and nothing in it is ignored."""

from harness import Topics
from harness.feeds import COLUMNS, T, follow, held, row


def test_a_wrong_config_is_refused_by_name(rowcast, kafka):
    kafka.create(T)
    kafka.produce(T, row(1, "a"))
    source = rowcast.add_source(database=kafka)
    topic = kafka.topic(T)
    for text, complaint in {
        f"topics = {topic}x": f"{topic}x matches no topic",
        f"topics = {topic}, {kafka.prefix}sales.*": "sales.* matches no topic",
        "topics = a b": "is no topic's name or pattern",
        "topics =": "lacks topics",
        "tables = public.u": "public.u matches no table",
        "[table public.u]\nkey = id": "public.u matches no table",
        f"[table u*]\ntopic = {topic}": "is not the section of one table",
        "[table u]\ntopic = nowhere": "nowhere matches no topic",
        "where = id > 1": "where: a kafka source does not have this option",
        "[group main]\nbulk = dissolve": "bulk: a kafka source does not have this option",
        "[derived a.b]\nquery = select 1\nwatch t(a) = select 1": "source runs no queries",
        "[dataset d]\nquery = select 1": "query: a kafka source does not have this option",
        "exclude_columns = w": "w matches no column of public.t",
        "columns = v": "is part of the key, and must be published",
        "route_by = store": "is in no record so far",
    }.items():
        source.configure(COLUMNS + text)
        assert complaint in source.run(status=2).stderr


def test_other_engines_refuse_the_options_of_kafka(source):
    for name, line in {
        "topics": "topics = t",
        "data": "data = here",
        "format": "[table t]\nformat = json",
        "kafka.client.id": "kafka.client.id = me",
    }.items():
        source.configure(line)
        assert f"{name}: a postgresql source does not have" in source.run(status=2).stderr
    source.configure(tables=None)
    assert "[source] lacks tables" in source.run("--check", status=2).stderr


def test_no_pattern_matches_an_internal_topic(rowcast, kafka):
    internal = Topics(kafka.address, f"_{kafka.prefix}")
    internal.create(T)
    try:
        source = rowcast.add_source(config=f"topics = ?{kafka.prefix}*", database=kafka)
        assert "matches no topic" in source.run("--print-sql", status=2).stderr
        source.configure(topics=internal.topic(T))
        assert "installs nothing" in source.run("--print-sql").stdout
    finally:
        internal.delete_all()


def test_check_says_what_a_start_would_do_and_uninstall_undoes_it(rowcast, kafka, target):
    source = follow(rowcast, kafka, row(1, "a"), config=f"[table public.t]\n{COLUMNS}")
    data = rowcast.folder / "source-data"
    kafka.create("public.log", config={"cleanup.policy": "delete"})
    report = source.run("--check").stdout
    assert f"table public.t: topic {kafka.topic(T)}, group main, key (id), 2 columns\n" in report
    assert "once it has a record; possibly incomplete, since its cleanup.policy is delete" in report
    kafka.produce("public.log", row(1, "untyped"))
    assert "column_types = " in source.run("--check", status=3).stdout

    second = type(source)(rowcast.folder, "second", "source", kafka, {})
    second.config.write_text(source.config.read_text())
    second.start()
    try:
        second.wait_for_log("the data folder .* is in use")
    finally:
        second.stop()
    assert "is in use" in source.run("--uninstall", status=3).stderr
    source.stop()
    source.run("--uninstall")
    assert not data.exists()
    assert held(target) == {1: "a"}
