"""`rowcast plans`."""

import json

import pytest


@pytest.fixture(autouse=True)
def table(source):
    source.sql("create table t (id int primary key, n int)")
    source.sql("insert into t select i, 0 from generate_series(1, 20000) i")


def plans_of(rowcast, *arguments):
    return {(plans["target"], plans["table"]): plans for plans in rowcast.json("plans", *arguments)}


def only(rowcast):
    return plans_of(rowcast)["mart", "public.t"]


def change_in_zone(rowcast, source, turn):
    low, high = only(rowcast)["zone"]
    rows = low + (high - low) * (1 + turn % 4) // 8
    source.sql(f"update t set n = n + 1 where id <= {rows}")
    rowcast.settle()
    return rows


def test_samples_and_fits_are_shown_and_outlast_restarts(rowcast, source, target):
    rowcast.start()
    rowcast.settle()
    empty = {"fit": None, "samples": []}
    assert only(rowcast).items() >= {"tuned": True, "small": empty, "large": empty}.items()
    sizes = []
    while not ((plans := only(rowcast))["small"]["fit"] and plans["large"]["fit"]):
        assert len(sizes) < 60
        sizes.append(change_in_zone(rowcast, source, len(sizes)))
    samples = plans["small"]["samples"] + plans["large"]["samples"]
    assert {sample["rows"] for sample in samples} <= set(sizes)
    assert all(sample["us"] > 0 for sample in samples)
    assert plans["zone"][0] < plans["limit"] < plans["zone"][1]
    assert rowcast.cli("plans").stdout.count("us/row") == 2
    rowcast.stop()
    rowcast.start()
    rowcast.settle()
    assert only(rowcast) == plans


def test_a_jump_in_the_cost_per_row_is_flagged(rowcast, source, target):
    rowcast.start()
    rowcast.settle()
    turns = iter(range(100))
    while max(len(only(rowcast)[plan]["samples"]) for plan in ("small", "large")) < 17:
        change_in_zone(rowcast, source, next(turns))
    target.sql("""
        create function slow() returns trigger language plpgsql as
          $$ begin perform pg_sleep(0.7); return new; end $$;
        create trigger slow before update on t for each row when (new.id = 1)
          execute function slow()""")
    while not only(rowcast)["cost_jumped"]:
        change_in_zone(rowcast, source, next(turns))
    assert "the cost per row jumped" in rowcast.cli("plans").stdout


def test_a_fixed_limit_and_a_key_without_an_index_are_shown(rowcast, source, target):
    target.sql("create table t (id int not null, n int)")
    fixed = rowcast.add_target("fixed", "plan_limit = 5")
    rowcast.start()
    rowcast.settle()
    # A table is looked at for the report, although nothing was written since the start.
    target.restart()
    rowcast.settle()
    assert only(rowcast)["key_indexed"] is False
    assert rowcast.cli("plans").stdout.count("the key has no index") == 1
    (plans,) = plans_of(rowcast, "--target", fixed.name).values()
    expected = {"target": "fixed", "limit": 5, "tuned": False, "zone": None, "key_indexed": True}
    assert plans.items() >= expected.items()
    assert "did you mean mart?" in rowcast.cli("plans", "--target", "marts", status=2).stderr


def test_a_target_that_cannot_answer_is_left_out_with_a_warning(rowcast, source, target):
    other = rowcast.add_target("other")
    rowcast.start()
    rowcast.settle()
    assert len(plans_of(rowcast)) == 2
    target.stop()
    result = rowcast.cli("plans", "--json")
    assert [plans["target"] for plans in json.loads(result.stdout)] == [other.name]
    assert "mart is left out for shop/main" in result.stderr


def test_a_missing_table_stops_neither_the_report_nor_the_stream(rowcast, source, target):
    source.sql("create table u (id int primary key)")
    rowcast.start()
    rowcast.settle()
    target.sql("drop table t")
    target.restart()
    rowcast.settle()
    assert only(rowcast)["key_indexed"] is None
    source.sql("insert into u values (1)")
    target.wait_for("select exists (table u)")
