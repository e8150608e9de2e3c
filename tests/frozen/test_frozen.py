"""This build goes on from what every earlier one has stored and sent."""

import os
import re

import pytest

from harness import assert_equal
from harness.derived import FULL, assert_result
from harness.published import published
from harness.wire import Stage

from . import conversation, databases, formats, sets, topics
from . import sqlserver as in_sqlserver

each_set = pytest.mark.parametrize("frozen", sets(), ids=lambda folder: folder.name)


@pytest.mark.parametrize("each", formats.FORMATS, ids=lambda each: each.name)
def test_a_format_changes_only_with_its_version(each):
    frozen = formats.read_frozen()
    assert each.changes(frozen) == [], f"raise the version in {each.version_file}"
    assert each.version() in frozen[each.name], "run tests/frozen/make"


@each_set
@pytest.mark.parametrize("store", ["embedded", "shared"])
def test_waiting_changes_a_parked_row_and_a_shake_outlast_an_upgrade(rowcast, frozen, store):
    if store == "shared":
        rowcast.hub.share(rowcast.new_database())
    source, target = databases.thaw(rowcast, frozen / "databases")
    assert target.value("select count(*) from client_full where client_id in (2, 4)") == 2
    rowcast.start()
    rowcast.settle()
    assert_equal(source, target, "client_status", "client", "wide")
    assert_result(source, FULL, target, "client_full")
    assert "shook public.wide" in target.log
    assert "shaking" not in target.log
    assert [each["processed"] for each in rowcast.json("audit", "client", "2")] == ["Y"]
    assert [each["result"] for each in rowcast.json("status")["targets"][0]["verified"]] == [
        "equal"
    ]

    assert [each["key"] for each in rowcast.json("parked")] == [{"id": "1"}]
    target.sql("alter table stock drop constraint in_stock")
    rowcast.cli("retry")
    assert target.rows("table stock") == [(1, -1)]


@pytest.mark.parametrize(
    "frozen", [each for each in sets() if (each / "sqlserver").exists()], ids=lambda each: each.name
)
def test_audits_routes_and_a_parked_row_in_sql_server_outlast_an_upgrade(
    sqlserver, rowcast, frozen
):
    source, target = in_sqlserver.thaw(rowcast, frozen / "sqlserver", sqlserver)
    assert target.column("select due from owing order by id") == [20, 40, 60, 80]
    source.sql("update client set status_id = 1 where id = 5")
    rowcast.start()
    rowcast.settle()
    assert_equal(source, target, "status", "client")
    assert target.rows("select id, due from owing order by id") == [(1, 20), (3, 66), (5, 100)]
    assert re.findall(r".*(?:shak|shook|load|capturing).*", source.log + target.log) == []

    assert [each["key"] for each in rowcast.json("parked")] == [{"id": "1"}]
    target.sql("alter table stock drop constraint held")
    rowcast.cli("retry")
    assert target.rows("select * from stock") == [(1, -1)]


@each_set
def test_a_ledger_and_a_state_topic_outlast_an_upgrade(rowcast, frozen, broker_address):
    if "ROWCAST_TEST_KAFKA" in os.environ:
        pytest.skip("the ledger is of a cluster with another id than the one in ROWCAST_TEST_KAFKA")
    source, target = topics.thaw(rowcast, frozen / "topics", broker_address)
    source.produce(topics.ITEM, ({"id": 3}, None), ({"id": 4}, {"id": 4, "n": 4}))
    rowcast.start()
    rowcast.settle()
    assert published(target, topics.ITEM) == [(1, 1), (2, 2), (4, 4)]
    assert [each["key"] for each in rowcast.json("parked")] == [{"id": "2"}]
    assert "shak" not in source.log + target.log


@each_set
def test_the_requests_of_an_older_agent_get_the_same_replies(rowcast, frozen):
    said = conversation.thaw(rowcast, frozen / "conversation")
    rowcast.hub.start()
    with Stage(rowcast) as stage:
        for name, request, reply in said:
            speaker = stage.client(rowcast.folder / f"{name}.cred")
            speaker.send_frames(request)
            assert speaker.receive_frame() == reply
