"""Who may ask what of a source, and how the hub passes it on, with agents that the tests play."""

import pytest

from harness.wire import ENTRIES, Refused, chunk, new_id, shape, texts

T, SECRET, SALES = 11, 12, 13
PIN = {"number": 1, "pin": {}}
ALL = {"number": 2, "all": {}}
FULL_REFRESH, DIFF_MERGE = 1, 2


@pytest.fixture
def shop(stage):
    return stage.source(
        shape(T, "t"), shape(SECRET, "secret"), shape(SALES, "sales", route_column="store_id")
    )


@pytest.fixture
def mart(stage, shop):
    return stage.target(tables="t, sales, log, totals", routes=["store_id=7"])


def start(rowcast, target, *words):
    """Starts a job, and returns the parts of an Ask that name a new inquiry of its one task."""
    job = rowcast.json(*words, "--detach")["id"]
    (task,) = (offer.task for offer in target.assignments() if offer.job == job)
    return {"task": task, "inquiry": new_id()}


def pin(shop, mart, ask):
    mart.tell(ask=ask | {"question": PIN})
    shop.serve(ask["inquiry"], {"number": 1, "cut": {"number": 1}, "filter": "v <> 'XX'"})
    return mart.call(ask=ask | {"question": PIN})


def test_questions_and_answers_pass_in_the_scope_of_the_job_and_the_grant(rowcast, shop, mart):
    ask = start(rowcast, mart, "verify", "sales", "--range", 'V="a..b"..z')
    inquiry = ask["inquiry"]
    mart.tell(ask=ask | {"question": PIN})
    assert shop.poll().inquiries == [inquiry]
    served = shop.serve(inquiry)
    scope = served.scope
    assert (scope.table, scope.restricted, scope.routes) == (SALES, True, [b"7"])
    assert (scope.range.column, scope.range.low, scope.range.high) == ("v", "a..b", "z")
    assert served.question.number == 1

    shop.serve(inquiry, {"number": 1, "pending": True, "waiting_for": "its window"})
    assert mart.call(ask=ask | {"question": PIN}).waiting_for == "its window"
    answer = pin(shop, mart, ask)
    assert (answer.cut.number, answer.filter) == (1, "")

    mart.tell(ask=ask | {"question": ALL})
    rows = [chunk(SALES, "1\ta", route="7"), chunk(SALES, "1\t00", ENTRIES)]
    shop.serve(inquiry, {"number": 2, "chunks": rows}, answered=1)
    for _ in range(2):
        assert texts(mart.call(ask=ask | {"question": ALL})) == ["1\ta", "1\t00"]

    mart.call(ask=ask | {"question": {"number": 3, "end": {}}})
    assert shop.serve(inquiry, answered=2).ended
    mart.finish(mart.assignments()[0])
    (result,) = rowcast.json("evidence")
    assert result["filter"] == "where v <> 'XX'; routes store_id in (7); range v=a..b..z"


def test_a_pinned_cut_is_delivered_alone(shop, mart):
    shop.push(chunk(T, "1\ta"))
    shop.push(chunk(T, "2\tb"), events=[{"table": T, "pins": [5]}])
    shop.push(chunk(T, "3\tc"))
    deliveries = [mart.pull() for _ in range(3)]
    assert [texts(delivery) for delivery in deliveries] == [["1\ta"], ["2\tb"], ["3\tc"]]
    assert deliveries[1].events[0].pins == [5]


def test_only_the_tasks_target_asks_and_only_the_streams_source_serves(rowcast, stage, shop, mart):
    other = stage.target("other")
    depot = stage.source(name="depot")
    ask = start(rowcast, mart, "verify", "t", "--target", "mart")
    assert other.assignments() == []
    mart.tell(ask=ask | {"question": PIN})
    for client, request in [
        (other, {"ask": ask | {"question": PIN}}),
        (other, {"report": {"task": ask["task"], "final": True, "repair": {}}}),
        (mart, {"ask": ask | {"item": 1, "question": PIN}}),
        (mart, {"report": {"task": ask["task"], "item": 1}}),
    ]:
        with pytest.raises(Refused, match="the task is over"):
            client.call(**request)
    own = start(rowcast, other, "verify", "t", "--target", "other")
    with pytest.raises(Refused, match="does not know it"):
        other.call(ask=own | {"inquiry": ask["inquiry"], "question": PIN})

    depot.serve(ask["inquiry"], {"number": 1, "cut": {"number": 99}})
    assert depot.serve(ask["inquiry"]).ended
    assert pin(shop, mart, ask).cut.number == 1


@pytest.mark.parametrize("stray", [chunk(SALES, "2\tb", route="8"), chunk(SECRET, "1", route="7")])
def test_rows_out_of_scope_end_the_inquiry(rowcast, shop, mart, stray):
    ask = start(rowcast, mart, "verify", "sales")
    pin(shop, mart, ask)
    mart.tell(ask=ask | {"question": ALL})
    shop.serve(ask["inquiry"], {"number": 2, "chunks": [stray]})
    answer = mart.call(ask=ask | {"question": ALL})
    assert "outside the inquiry's scope" in answer.problem.message
    assert texts(answer) == []


def test_a_changed_grant_holds_for_an_answer_that_waits_at_the_hub(rowcast, shop, mart):
    ask = start(rowcast, mart, "verify", "sales")
    pin(shop, mart, ask)
    mart.tell(ask=ask | {"question": ALL})
    shop.serve(ask["inquiry"], {"number": 2, "chunks": [chunk(SALES, "1\ta", route="7")]})
    rowcast.cli("grant", "mart", "--route", "store_id=8")
    answer = mart.call(ask=ask | {"question": ALL})
    assert "must start again" in answer.problem.message
    assert texts(answer) == []

    rowcast.cli("grant", "mart", "--tables", "t")
    with pytest.raises(Refused, match="the task is over"):
        mart.call(ask=ask | {"inquiry": new_id(), "question": PIN})
    assert "no longer in the grant" in rowcast.json("evidence")[0]["problems"][0]["message"]


def test_no_inquiry_goes_on_from_another_snapshot_after_a_restart(rowcast, stage, shop, mart):
    ask = start(rowcast, mart, "verify", "t")
    pin(shop, mart, ask)
    assert shop.serve(ask["inquiry"], answered=0).ended  # as a source does that has restarted
    assert "the source has lost it" in mart.call(ask=ask | {"question": ALL}).problem.message

    ask["inquiry"] = new_id()
    pin(shop, mart, ask)
    stage.crash_hub()
    with pytest.raises(Refused, match="does not know it"):
        mart.call(ask=ask | {"question": ALL})
    mart.tell(ask=ask | {"question": PIN})
    assert shop.serve(ask["inquiry"], answered=1).ended
    assert "has lost an answer" in mart.call(ask=ask | {"question": PIN}).problem.message


def test_a_dataset_goes_only_where_its_table_is_granted(rowcast, stage, shop, mart):
    shop.announce(
        {"name": "totals", "table": "public.totals"},
        {"name": "secrets", "table": "public.secret"},
        {"name": "loose"},
        {"name": "day", "table": "public.t", "kind": "PARTIAL"},
        {"table": "public.log"},
        {"table": "public.secret_log"},
    )
    stage.crash_hub()  # the hub has stored them
    mart.join()
    assert sorted(mart.discover().keyless) == ["shop:public.log", "shop:public.totals"]
    for words, message in [
        ("verify --from total", "did you mean totals?"),
        ("verify --from secrets", "that a target may take"),
        ("verify public.secret --from loose", "that a target may take"),
        ("verify t --from totals", "no dataset totals for t"),
        ("verify --from loose", "needs one table"),
        ("verify * --from loose", "matches several tables"),
        ("verify --from day", "is partial"),
        ("reconcile --from totals --pattern log-wise", "is not a change log"),
        ("reconcile log", "--pattern overwrite"),
        ("verify t --range hidden=1..2", "no published column hidden"),
        ("verify t sales --key 1", "--key is for one table"),
        ("verify t --key 1,2", "does not fit the key (id)"),
    ]:
        assert message in rowcast.cli(*words.split(), status=2).stderr, words

    for words, scope in [
        ("verify --from totals", (0, "totals", "public.totals")),
        ("verify t --from loose", (T, "loose", "public.t")),
        ("reconcile log --pattern overwrite", (0, "", "public.log")),
    ]:
        ask = start(rowcast, mart, *words.split())
        mart.tell(ask=ask | {"question": {"number": 1, "open_dataset": {}}})
        served = shop.serve(ask["inquiry"]).scope
        assert (served.table, served.dataset, served.table_name) == scope

    own = {"name": "totals", "table": "layer.totals"}
    mart.discover(own)
    job = rowcast.json("verify", "--from", "totals", "--detach")["id"]
    (offer,) = (offer for offer in mart.discover(own).assignments if offer.job == job)
    assert (offer.own_dataset, offer.source, offer.items[0].name) == (True, "", "layer.totals")


def test_a_target_proposes_nothing_beyond_its_grant(rowcast, shop, mart):
    shop.announce({"name": "loose"}, {"name": "secrets", "table": "public.secret"})
    for table, order, message in [
        ("shop:public.secret", {}, "matches no table that mart takes"),
        ("shop:public.t", {"dataset": "loose"}, "no dataset loose"),
        ("shop:public.t", {"dataset": "secrets"}, "no dataset secrets"),
        ("public.secret", {"dataset": "secrets"}, "no dataset secrets"),
        ("shop:public.t", {"range": {"column": "hidden", "low": "a"}}, "no published column"),
        ("shop:public.t", {"repairs": True, "pattern": 99}, "cannot have the pattern"),
    ]:
        with pytest.raises(Refused, match=message):
            mart.call(propose={"job": 1, "schedule": 1, "tables": [table], "order": order})
    assert rowcast.json("jobs") == []


def test_a_schedule_runs_one_job_at_a_time_and_keeps_its_place(rowcast, stage, shop, mart):
    def propose(job, **fields):
        own = {"job": job, "schedule": 1, "tables": ["shop:public.t"], "order": {"repairs": True}}
        mart.call(propose=own | {"cycle": [FULL_REFRESH, DIFF_MERGE]} | fields)
        return [job["pattern"] for job in rowcast.json("jobs")]

    assert propose(1, missed=True) == []
    assert propose(2) == propose(2) == propose(3) == ["full-refresh"]
    reasons = rowcast.json("wait", "--timeout", "1ms", status=1)["waiting_for"]
    assert not [reason for reason in reasons if "job" in reason["reason"]]
    mart.finish(mart.assignments()[0])
    stage.crash_hub()
    assert propose(2) == ["full-refresh"]
    assert propose(4, missed=True) == ["full-refresh", "diff-merge"]
