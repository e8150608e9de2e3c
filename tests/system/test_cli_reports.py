"""What status, wait, parked, audit and the jobs report, with agents that the tests play."""

import json

import pytest

from harness import eventually
from harness.wire import AUDITS, chunk, new_id, shape

pytestmark = pytest.mark.usefixtures("either_store")

T, SALES = 11, 12
NOON = 1_800_014_400_000_000  # 2027-01-15T12:00:00Z


@pytest.fixture
def shop(stage):
    return stage.source(shape(T, "t"), shape(SALES, "sales", route_column="store_id"))


@pytest.fixture
def mart(stage, shop):
    return stage.target(routes=["store_id=*"])


def park(target, *keys, error="refused", since_cut=2):
    rows = [
        {"table": T, "key": key, "error": error, "attempts": 3, "since_cut": since_cut}
        for key in keys
    ]
    target.call(parked={"stream": target.STREAM, "listing": new_id(), "rows": rows, "last": True})


def change(key, action, statement, table=T, route=None):
    fields = [key, action, statement, NOON, *([route] if route else [])]
    return chunk(table, "\t".join(map(str, fields)), AUDITS)


def test_status_shows_backlog_lag_and_problems(rowcast, shop, mart):
    shop.push(chunk(T, "1\ta"), chunk(T, "2\tb"), change(1, "I", 1), age_us=90_000_000)
    problem = {"message": "the disk is \x1b[31mfull", "hint": "free some"}
    mart.report(stalled=True, problems=[problem])
    status = rowcast.json("status")
    (stream,) = status["targets"][0]["streams"]
    assert (stream["position"], stream["backlog"]["rows"]) == (1, 2)
    assert stream["lag_seconds"] >= 90
    assert stream["problems"] == [problem | {"table": None, "has_values": False}]
    assert not status["healthy"]
    assert "mart: the disk is \\x1b[31mfull\n    hint: free some" in rowcast.cli("status").stdout

    def caught_up():
        mart.pull()
        mart.report()
        shop.open()
        return rowcast.hub.get()["healthy"]

    eventually(caught_up)
    assert rowcast.json("status")["targets"][0]["streams"][0]["lag_seconds"] == 0


@pytest.mark.store("embedded")
def test_wait_needs_the_sources_answer_and_then_the_targets_position(rowcast, stage, shop, mart):
    admin = stage.client(rowcast.hub.data / "admin.cred")
    cursor = admin.call(admin={"wait": {"name": "mart"}}).cursor

    def reasons():
        reply = admin.call(admin={"wait": {"name": "mart"}, "cursor": cursor})
        return [entry["reason"].split()[1] for entry in json.loads(reply.json)["waiting_for"]]

    mart.report()
    assert reasons() == ["source"]
    shop.push(chunk(T, "1\tbefore the call"))
    shop.poll(barrier=shop.poll().barrier)
    assert reasons() == ["target"]
    mart.pull()
    shop.push(chunk(T, "2\tafter the call"))
    assert reasons() == ["target"]
    mart.report()
    assert reasons() == []

    stage.crash_hub()
    shop.poll(barrier=cursor.barrier)
    assert "source" in reasons()


def test_wait_names_a_source_that_never_came_unless_the_grant_rules_it_out(rowcast, stage, shop):
    stage.target(tables="shop:t")
    rowcast.cli("enroll", "source", "late", "--out", rowcast.folder / "late.cred")
    wait = ["wait", "--timeout", "10ms"]
    assert "the source late has never connected" in rowcast.cli(*wait, status=1).stderr
    assert "late" not in rowcast.cli(*wait, "--target", "mart", status=1).stderr


def test_parked_lists_every_row_over_many_pages_and_targets(rowcast, stage, mart):
    keys = [f"{n:04}" for n in range(1000)]
    park(mart, *(key.encode() for key in keys))
    park(stage.target("second"), b"tab\\there \xff", error='a "quote"\nand a line')
    stage.crash_hub()
    rows = rowcast.json("parked")
    assert [row["key"]["id"] for row in rows] == [*keys, "tab\there \ufffd"]
    assert rowcast.json("parked", "--target", "second") == rows[-1:]
    assert rows[-1]["error"] == 'a "quote"\nand a line'
    assert len(rowcast.cli("parked").stdout.splitlines()) == 1 + 1001
    park(mart)
    assert rowcast.json("parked", "--target", "mart") == []


def test_audit_follows_a_change_from_waiting_to_parked_to_applied(rowcast, shop, mart):
    def flags():
        return [(line["action"], line["processed"]) for line in rowcast.json("audit", "t", "-1")]

    shop.push(chunk(T, "-1\ta"), change(-1, "I", 7), change(-10, "I", 7))
    mart.pull()
    mart.report()
    shop.push(chunk(T, "-1\tb"), change(-1, "U", 8))
    assert flags() == [("I", "Y"), ("U", "N")]
    mart.pull()
    park(mart, b"-1", since_cut=3)
    mart.report()
    assert flags() == [("I", "Y"), ("U", "E")]
    park(mart)
    shop.push(change("\\N", "T", 9))
    assert flags() == [("I", "Y"), ("U", "Y"), ("T", "N")]
    first, second, third = rowcast.json("audit", "shop:public.t", "-1")
    assert (first["statement"], first["changed_at"]) == (7, "2027-01-15T12:00:00.000000Z")
    assert first["processed_at"] < second["processed_at"] and third["processed_at"] is None


def test_audit_does_not_call_an_unlisted_change_applied_after_a_restart(rowcast, shop, mart):
    shop.push(chunk(T, "1\ta"), change(1, "I", 7))
    mart.pull()
    mart.report(unlisted_from=2)
    rowcast.hub.restart()
    assert [line["processed"] for line in rowcast.json("audit", "t", "1")] == ["N"]


def test_audit_shows_a_moved_row_once_to_each_target_concerned(rowcast, stage, shop, mart):
    for store in (7, 8, 9):
        stage.target(f"store{store}", routes=[f"store_id={store}"])
    shop.push(change(1, "U", 5, SALES, route=7), change(1, "U", 5, SALES, route=8))
    lines = rowcast.json("audit", "sales", "1")
    assert [line["target"] for line in lines] == ["mart", "store7", "store8"]


def test_audit_loses_no_line_between_its_pages(rowcast, shop, mart):
    shop.push(*(change(1 + n % 7, "U", n) for n in range(5000)))
    assert [line["statement"] for line in rowcast.json("audit", "t", "1")] == [*range(0, 5000, 7)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("audit slaes 1", "did you mean sales?"),
        ("audit * 1", "matches several tables"),
        ("audit t 1 2", "the key of t is (id)"),
        ("shake slaes --all-targets", "did you mean sales?"),
        ("shake sales --target narrow", "matches no table that narrow takes"),
        ("shake", "--all-targets"),
        ("retry", "--all-targets"),
        ("wait --target shop", "shop has the role source"),
    ],
)
def test_a_name_that_misses_is_wrong_usage(rowcast, stage, mart, words, message):
    stage.target("narrow", tables="t")
    assert message in rowcast.cli(*words.split(), status=2).stderr
    assert rowcast.json("status")["jobs"] == []


def test_a_job_survives_a_crash_and_is_repeated_until_taken(rowcast, stage, shop, mart):
    def state():
        return rowcast.json("status")["jobs"][0]["state"]

    job = rowcast.json("shake", "t", "--force", "--detach")["id"]
    stage.crash_hub()
    for _ in range(2):
        assert [(j.id, list(j.tables), j.force) for j in mart.pull().jobs] == [(job, [T], True)]
    mart.takings["wanted"] = [T]
    mart.report(jobs_taken=[job])
    shop.push_slice(shop.wait_for_scans()[0], "1\ta", ended=True)
    assert list(mart.pull().jobs) == []
    assert state() == "running"
    mart.takings["wanted"] = []
    mart.report()
    assert state() == "done"


def test_a_job_fails_when_its_target_is_removed(rowcast, mart):
    assert "goes on at the hub" in rowcast.cli("retry", "--timeout", "10ms", status=1).stdout
    rowcast.cli("remove", "mart")
    eventually(lambda: rowcast.hub.get()["jobs"][0]["state"] == "failed")


def test_a_rewind_is_accepted_only_for_a_halted_source_and_only_once(rowcast, shop):
    assert "is halted" in rowcast.cli("resume", "shop", "--accept-rewind", status=3).stderr
    shop.poll(stalled=True)
    rowcast.cli("resume", "shop", "--accept-rewind")
    assert shop.open().rewind_accepted
    shop.push(gap=True)
    assert not shop.open().rewind_accepted


def test_a_retired_stream_is_offered_until_the_target_has_all_of_it(shop, mart):
    shop.push(chunk(T, "1\ta"))
    shop.call(announce={"groups": ["other"]})
    streams = mart.call(discover={"version": 2})
    assert ([stream.group for stream in streams.streams], streams.complete) == (["main"], False)
    mart.pull()
    mart.report()
    assert list(mart.call(discover={"version": streams.version}).streams) == []
