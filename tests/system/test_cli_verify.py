"""The commands around verify and reconcile, with real agents."""

import csv
import io


def test_listed_keys_can_be_shaken_and_the_evidence_stays_as_found(rowcast, source, target):
    source.sql("""
        create table item (shop int, name text, price numeric(8, 2), primary key (shop, name));
        insert into item select n, 'x', n from generate_series(1, 3000) n;
        insert into item values (0, 'a,"b"', 1.10), (0, '', 2);
        create table log (line text);
        create table unwanted (line text);
    """)
    target.configure("tables = item, log")
    rowcast.start()
    rowcast.settle()
    assert [r["result"] for r in rowcast.json("verify", status=3)] == ["equal", "unchecked"]
    target.sql("""
        update item set price = 1.11 where shop = 0;
        delete from item where shop between 1 and 2500;
        insert into item values (5000, 'x', 0);
    """)

    listing = rowcast.cli("verify", "item", "--csv", status=1).stdout
    lines = list(csv.DictReader(io.StringIO(listing)))
    assert len({line["key"] for line in lines}) == len(lines) == 2503
    keys = [f"--key={line['key']}" for line in lines if line["columns"] == "price"]
    assert rowcast.json("shake", "item", *keys)[0]["repair"]["updated"] == 2
    assert rowcast.json("shake", "item", "--range", "shop=..500")[0]["repair"]["inserted"] == 500
    assert "to be repaired" in rowcast.cli("reconcile", "item", "--dry-run", status=1).stdout

    rowcast.cli("reconcile", "item", "--detach")
    rowcast.hub.kill()
    rowcast.hub.start()
    rowcast.assert_replicated("item")
    rowcast.cli("verify", "item")
    assert [
        (r["missing"], r["redundant"], r["different"]) for r in rowcast.json("evidence", "item")
    ] == [(0, 0, 0), (2500, 1, 2), (0, 0, 2), (500, 0, 0), (2000, 1, 0), (2000, 1, 0), (0, 0, 0)]
    assert [v["result"] for v in rowcast.json("status")["targets"][0]["verified"]] == ["equal"]
