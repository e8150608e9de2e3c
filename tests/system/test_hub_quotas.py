"""What the hub keeps for one agent is bounded, and the others do not pay for it."""

import pytest

from harness import eventually
from harness.wire import LOST, PlayedTarget, Refused, chunk, new_id, shape, texts

T = 5
MB = 2**20


@pytest.fixture
def shop(rowcast, stage):
    rowcast.hub.configure(max_disk="32MB")
    return stage.source(shape(T, "t"))


def test_a_source_cannot_fill_the_hubs_memory_with_tables(shop):
    heavy = shape(T, "t", indexes=[{}] * MB)  # 2 MB that take about 150 in memory
    shop.publish(heavy)
    with pytest.raises(Refused, match="tables of shop would take more than 256 MB"):
        shop.publish(heavy | {"id": T + 1})
    shop.publish(shape(T + 1, "light"))


def test_a_cut_with_too_much_of_something_is_refused(shop):
    twins = shape(T, "t")
    twins["columns"][1]["name"] = "id"
    for why, cut in [
        ("two columns of a table have one name", {"events": [{"table": T, "shape": twins}]}),
        ("more scans than an order", {"slice": [{"id": 1, "table": T}] * 257}),
        ("bookmark is larger than 1 MB", {"bookmark": bytes(MB + 1)}),
    ]:
        with pytest.raises(Refused, match=why):
            shop.push(**cut)
    with pytest.raises(Refused, match="label is too long"):
        shop.push(chunk(T, "1\ta", route="7" * 1025))


def test_the_problems_of_all_streams_of_an_agent_share_one_bound(rowcast, shop):
    groups = [f"g{n}" for n in range(4)]
    shop.call(announce={"groups": groups})
    problems = [{"message": "x" * 3000}] * 1000
    for group in groups:
        shop.tell(poll={"group": group, "state": {"problems": problems}})
    (source,) = rowcast.hub.get()["sources"]
    kept = [len(s["problems"]) for s in source["streams"] if s["group"] in groups]
    assert kept[0] == 1000 and kept[-1] == 1 and sum(kept) < 2200


def test_a_target_cannot_make_the_hub_keep_large_patterns_or_orders(stage, shop):
    mart = stage.target()
    with pytest.raises(Refused, match="`tables` exceed 1 MB"):
        mart.call(discover={"tables": ["t" * MB]})
    with pytest.raises(Refused, match="at most 50000 tables and 16 kB"):
        mart.call(propose={"job": 1, "tables": ["t"], "order": {"keys": ["1" * 20_000]}})


def test_unfinished_cuts_cost_no_other_source_its_backlog(rowcast, stage, shop):
    mart = stage.target()
    shop.push(chunk(T, "1\t" + "a" * MB))
    rogue = stage.source(name="rogue")
    rogue.call(announce={"groups": ["a", "b", "c"]})
    for group in "abc":
        rogue.call(push={"group": group, "cut_id": 1, "chunks": [chunk(T, bytes(15 * MB))]})
    rowcast.hub.wait_for_log("of rogue/. does not fit within max_disk")
    eventually(lambda: rowcast.hub.get()["hub"]["store_bytes"] <= 32 * MB)
    assert mart.pull().status != LOST


def test_parked_rows_cannot_fill_the_hubs_disk_or_stop_a_stream(rowcast, stage, shop):
    mart = stage.target()

    def list_more():
        rows = [{"table": T, "key": b"%d" % new_id() + bytes(8000)} for _ in range(300)]
        mart.call(parked={"stream": PlayedTarget.STREAM, "listing": 1, "rows": rows})
        return rowcast.hub.get()["hub"]

    with pytest.raises(Refused, match="at most 10000 parked rows"):
        mart.call(parked={"stream": mart.STREAM, "listing": 1, "released": [{}] * 10_001})
    (problem,) = eventually(lambda: list_more()["problems"])
    assert "beyond max_disk" in problem["message"]
    assert list_more()["store_bytes"] - list_more()["store_bytes"] == 0
    with pytest.raises(Refused, match="beyond max_disk"):
        mart.call(propose={"job": 1, "tables": ["t"], "order": {}})
    shop.push(chunk(T, "1\ta"))
    assert texts(mart.pull()) == ["1\ta"]
