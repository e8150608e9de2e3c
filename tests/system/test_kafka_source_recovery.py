"""Whatever fails or is lost, a Kafka source neither skips a record nor takes a row back."""

import contextlib
import shutil
import signal
import time

import pytest

from harness import eventually
from harness.feeds import T, follow, held, note_rewinds, problems, row, tombstone, traffic
from harness.freezing import frozen
from harness.status import stream


def wait_for_progress(target):
    target.wait_for_growth("select max(v::int) from t")


def test_no_crash_under_load_skips_or_rewinds(rowcast, new_broker, target):
    broker = new_broker()
    kafka = rowcast.new_topics(broker.address)
    source = follow(rowcast, kafka, row(0, "0"), partitions=3)
    note_rewinds(target)
    with traffic(kafka) as rows:
        for point in (
            "source-before-ledger-commit",
            "source-after-ledger-commit",
            "source-before-push",
            "source-after-push",
            "source-before-clear",
            "source-after-clear",
        ):
            source.restart(fault=f"{point}:2")
            assert source.wait_exit() == -signal.SIGKILL
        source.start()
        for program in (source, rowcast.hub, target, broker):
            wait_for_progress(target)
            program.kill()
            program.start()
        wait_for_progress(target)
    rowcast.settle()
    assert held(target) == rows
    assert target.rows("table rewinds") == []
    assert "shake" not in source.log


def test_a_ledger_that_is_behind_lost_or_ahead_skips_and_rewinds_nothing(rowcast, kafka, target):
    source = follow(rowcast, kafka, *(row(key, "0") for key in range(4)), partitions=2)
    note_rewinds(target)
    data = rowcast.folder / "source-data"

    def put_back(folder, copy):
        shutil.rmtree(folder)
        if copy:
            shutil.copytree(rowcast.folder / copy, folder)

    def write(number):
        kafka.produce(T, row(0, str(number)), tombstone(number))

    rowcast.kill()
    shutil.copytree(data, rowcast.folder / "old-ledger")
    shutil.copytree(rowcast.hub.data, rowcast.folder / "old-hub")
    write(1)
    rowcast.start()
    rowcast.settle()
    for number, copy in ((2, "old-ledger"), (3, None)):
        source.kill()
        put_back(data, copy)
        write(number)
        source.start()
        rowcast.settle()
        assert held(target) == {0: str(number)} | dict.fromkeys(range(number + 1, 4), "0")

    rowcast.hub.kill()
    put_back(rowcast.hub.data, "old-hub")
    write(4)
    rowcast.hub.start()
    rowcast.settle()
    assert held(target) == {0: "4"}
    assert target.rows("table rewinds") == []


@pytest.mark.parametrize("absence", ["stopped", "frozen"])
def test_a_tombstone_that_vanished_unread_leads_to_a_shake(rowcast, kafka, target, absence):
    settings = {"delete.retention.ms": 1}
    source = follow(rowcast, kafka, row(1, "a"), row(2, "b"), row(3, "c"), settings=settings)
    if absence == "stopped":
        source.stop()
    with frozen(source) if source.process else contextlib.nullcontext():
        # A fetch that is under way may take this record, and so does not take the tombstone.
        began = time.monotonic()
        kafka.produce(T, row(3, "d"))
        eventually(lambda: absence == "stopped" or time.monotonic() > began + 2, "a noticeable lag")
        kafka.produce(T, tombstone(2))
        kafka.compact(T, drop_tombstones=True)
    rowcast.start()
    rowcast.settle()
    assert held(target) == {1: "a", 3: "d"}
    assert "shook" in target.log


def test_an_offset_out_of_range_leads_to_a_shake_that_deletes_nothing(rowcast, kafka, target):
    source = follow(rowcast, kafka, row(1, "a"), settings={"cleanup.policy": "delete"})
    source.stop()
    kafka.produce(T, row(2, "expires unread"))
    kafka.expire(T)
    kafka.produce(T, row(3, "c"))
    source.start()
    rowcast.settle()
    assert held(target) == {1: "a", 3: "c"}
    assert "has lost the offsets from 1" in source.log
    assert "shook" in target.log


def test_a_recreated_topic_halts_the_stream_until_it_is_accepted(rowcast, kafka, target):
    source = follow(rowcast, kafka, row(1, "first"), row(2, "first"))

    def recreate(*records):
        kafka.delete(T)
        kafka.create(T)
        kafka.produce(T, *records)

    def accept(before, after):
        eventually(lambda: f"topic {kafka.topic(T)} was made anew" in problems(rowcast))
        assert stream(rowcast)["state"] == "stalled"
        assert "rowcast resume shop --accept-rewind" in problems(rowcast)
        assert held(target) == before
        rowcast.cli("resume", "shop", "--accept-rewind")
        rowcast.settle()
        assert held(target) == after

    # While it runs, with fewer records.
    recreate(row(3, "second"))
    accept({1: "first", 2: "first"}, {3: "second"})

    # Unseen, and grown past the old offsets by the next fetch.
    third = dict.fromkeys(range(5), "third")
    with frozen(source):
        recreate(*(row(*pair) for pair in third.items()))
    accept({3: "second"}, third)

    # While it is away and loses its ledger, with old timestamps, so that only a record can tell.
    fourth = dict.fromkeys(range(9), "fourth")
    source.stop()
    shutil.rmtree(rowcast.folder / "source-data")
    recreate()
    kafka.produce(T, *(row(*pair) for pair in fourth.items()), timestamp=1000)
    source.start()
    accept(third, fourth)

    recreate()
    accept(fourth, {})
