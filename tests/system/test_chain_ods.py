"""deploy/examples/ods, run from its own files."""

import contextlib
import random
from collections import defaultdict

import pytest

from harness import eventually
from harness.background import repeating
from harness.examples import Example
from harness.jobs import counts, written

CLIENTS = "select client_id, last_nm, balance, status_cd from {}client order by 1"
STATUSES = "select status_cd, descr from {}client_status order by 1"
JOINED = "select client_id, last_nm, balance, status_cd, descr from ods.client_full order by 1"
TOTALS = "select status_cd, descr, clients, balance from status_totals order by 1"


class Ods:
    def __init__(self, rowcast, monkeypatch):
        self.rowcast = rowcast
        example = Example(rowcast, monkeypatch, "ods")
        self.crm, self.reference, self.central = (rowcast.new_database() for _ in range(3))
        for name in ("crm", "reference", "central"):
            database = getattr(self, name)
            monkeypatch.setenv(f"{name.upper()}_DATABASE", database.url)
            example.add("source", name, name, database)
            if name != "central":
                database.script((example.folder / f"{name}.sql").read_text())
        for name in ("mirror", "joined"):
            example.add("target", name, name, self.central)
        self.marts = [
            example.add("target", name, "mart", rowcast.new_database())
            for name in ("sales", "risk")
        ]

    def start(self, program):
        is_mart = program in self.marts
        program.start(env={"MART": program.name, "MART_DATABASE": program.url} if is_mart else None)

    def assert_layers_are_right(self):
        """What each layer must hold is worked out here, from the two applications alone."""
        clients = self.crm.rows(CLIENTS.format(""))
        statuses = dict(self.reference.rows(STATUSES.format("")))
        assert self.central.rows(CLIENTS.format("mirror.")) == clients
        assert dict(self.central.rows(STATUSES.format("mirror."))) == statuses
        joined = [(*row, statuses[row[3]]) for row in clients if row[3] in statuses]
        assert joined and self.central.rows(JOINED) == joined
        balances = defaultdict(list)
        for _, _, balance, status, descr in joined:
            balances[status, descr].append(balance)
        totals = sorted((*status, len(each), sum(each)) for status, each in balances.items())
        for mart in self.marts:
            assert mart.rows(TOTALS) == totals


@pytest.fixture
def ods(rowcast, monkeypatch):
    made = Ods(rowcast, monkeypatch)
    made.crm.sql("""
        insert into client select i, 'client ' || i, (array['AC', 'BL', 'CL'])[i % 3 + 1], i
        from generate_series(4, 300) i""")
    return made


def write_once(chance, crm, reference):
    client, status = chance.randint(1, 400), chance.choice(["AC", "BL", "CL", "DO", "EX"])
    writes = [
        (crm, f"update client set balance = balance + 1.25 where client_id % 50 = {client % 50}"),
        (crm, f"update client set status_cd = '{status}' where client_id = {client}"),
        (crm, f"delete from client where client_id = {client}"),
        (crm, f"insert into client values ({client}, 'new', '{status}', 7) on conflict do nothing"),
        (reference, f"update client_status set descr = '{client}' where status_cd = '{status}'"),
        (reference, f"delete from client_status where status_cd = nullif('{status}', 'AC')"),
        (reference, f"insert into client_status values ('{status}', 'new') on conflict do nothing"),
    ]
    connection, statement = chance.choice(writes)
    connection.execute(statement)


@contextlib.contextmanager
def random_writes(ods, seed):
    chance = random.Random(seed)
    with (
        ods.crm.connect() as crm,
        ods.reference.connect() as reference,
        repeating(lambda _: write_once(chance, crm, reference), pause=0.01),
    ):
        yield


def test_random_writes_and_kills_end_with_every_layer_equal_to_its_query(rowcast, ods):
    chance = random.Random(9)
    programs = rowcast.programs
    with random_writes(ods, seed=9):
        for program in chance.sample(programs, len(programs)):
            ods.start(program)
        for program in chance.sample(programs, len(programs)):
            program.kill()
            ods.start(program)
        rowcast.settle()
        for program in chance.sample(programs, len(programs)):
            seen = ods.marts[0].rows(TOTALS)
            eventually(lambda seen=seen: ods.marts[0].rows(TOTALS) != seen, "changes to pass")
            program.kill()
            ods.start(program)
    rowcast.settle()
    ods.assert_layers_are_right()


def test_a_fault_in_a_middle_layer_is_found_there_and_mended_through_to_the_last(rowcast, ods):
    for program in reversed(rowcast.programs):
        ods.start(program)
    rowcast.settle()
    ods.assert_layers_are_right()
    right = ods.marts[0].rows(TOTALS)
    ods.central.sql("""
        update ods.client_full set balance = 0 where client_id = 1;
        delete from ods.client_full where client_id = 2;
        insert into ods.client_full values (999, 'nobody', 5, 'ZZ', 'made up')""")
    rowcast.settle()
    assert ods.marts[0].rows(TOTALS) != right
    (found,) = [r for r in rowcast.json("verify", status=1) if r["result"] != "equal"]
    assert (found["target"], found["table"], counts(found)) == (
        "joined",
        "ods.client_full",
        (1, 1, 1),
    )

    untouched = "select xmin::text from status_totals where status_cd = 'BL'"
    before = ods.marts[0].value(untouched)
    (repair,) = rowcast.json("reconcile", "--target", "joined")
    assert written(repair) == (1, 1, 1)
    rowcast.settle()
    ods.assert_layers_are_right()
    assert ods.marts[0].value(untouched) == before

    # An exchange fires no trigger, so only a shake of the next layer carries its repair on.
    for layer, table in [("mirror", "mirror.client"), ("joined", "ods.client_full")]:
        ods.central.sql(f"update {table} set balance = -1 where client_id < 10")
        rowcast.settle()
        assert ods.marts[0].rows(TOTALS) != right
        rowcast.cli("reconcile", "--target", layer, "--pattern", "exchange")
        rowcast.settle()
        ods.assert_layers_are_right()
    ods.crm.sql("update client set balance = 1 where client_id = 3")
    rowcast.settle()
    ods.assert_layers_are_right()
    rowcast.cli("verify")
