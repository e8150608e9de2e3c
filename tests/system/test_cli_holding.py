"""What an operator holds back from a target: paused streams and discarded rows."""

from harness import eventually


def states(rowcast):
    return {
        f"{target['name']} {stream['group']}": stream["state"]
        for target in rowcast.hub.get()["targets"]
        for stream in target["streams"]
    }


def test_a_pause_holds_just_its_streams_back_and_outlasts_the_hub(rowcast, source, target):
    source.configure("[table public.b]\ngroup = other")
    other = rowcast.add_target("branch")
    source.sql("create table a (id int primary key); create table b (id int primary key)")
    rowcast.start()
    rowcast.settle()
    rowcast.cli("pause", "mart")
    assert rowcast.json("pause", "shop/other", "--target", "branch")["streams"] == [
        {"target": "branch", "source": "shop", "group": "other"}
    ]
    rowcast.hub.restart()
    source.sql("insert into a values (1); insert into b values (1)")
    other.wait_for("select exists (table a)")
    shake = rowcast.json("shake", "a", "--target", "mart", "--detach")
    eventually(
        lambda: rowcast.cli("wait", "--timeout", "1s", status=1).stderr.count("is paused") == 3
    )
    assert list(states(rowcast).values()).count("paused") == 3 and rowcast.hub.get()["healthy"]
    assert "rowcast resume mart" in str(rowcast.json("jobs", shake["id"]))
    assert target.rows("table a union table b") == other.rows("table b") == []

    rowcast.cli("resume", "shop/main")
    target.wait_for("select exists (table a)")
    assert states(rowcast)["mart other"] == "paused"
    rowcast.cli("resume", "shop")
    rowcast.assert_replicated()
    for words, refusal in [
        ("shop/x", "no group x"),
        ("mart/main", "not source"),
        ("nrat", "nrat"),
    ]:
        assert refusal in rowcast.cli("pause", words, status=2).stderr


def test_discard_forgets_just_the_named_rows_and_verify_still_finds_them(rowcast, source, target):
    rowcast.both("create table a (id text primary key); create table b (id text primary key)")
    target.sql("alter table a add check (false); alter table b add check (false)")
    source.sql("insert into a values ('1'), ('2,x'), ('3'); insert into b values ('1')")
    rowcast.start()
    rowcast.settle()

    def parked():
        return sorted(f"{row['table']} {row['key']['id']}" for row in rowcast.json("parked"))

    assert "go with --discard" in rowcast.cli("parked", "a", status=2).stderr
    assert "needs one table" in rowcast.cli("parked", "--discard", "--key", "1", status=2).stderr
    rowcast.cli("parked", "--discard", "a", "--key", "1", "--key", '"2,x"')
    assert parked() == ["public.a 3", "public.b 1"]
    rowcast.cli("parked", "--discard", "b")
    assert parked() == ["public.a 3"]
    assert rowcast.json("parked", "--discard")["kind"] == "discard"
    assert parked() == target.rows("table rowcast.parked") == []
    assert [result["missing"] for result in rowcast.json("verify", status=1)] in ([3, 1], [1, 3])
