"""deploy/examples/backbone, run from its own files."""

import contextlib
import functools
import os
import shutil
import subprocess

import pytest

from harness import BIN, ROOT, Deployment, assert_equal
from harness.programs import Agent

TABLES = """
create table v (id int primary key, yes bool, small int2, big int8, n numeric(30, 4), free numeric,
    f float8, r real, t text, short varchar(9), padded char(4), b bytea, d date, at time,
    ts timestamp, tz timestamptz, i interval, u uuid, j json, jb jsonb, a int[], net inet);
insert into v values
    (1, true, -32768, -9223372036854775808, -12345678901234567890123456.7890, 1.10, 5e-324, 1e-45,
     E'a\\t"b"\\\\\\n\\001😀', '\\N', 'a', '\\x00ff5c', '0044-03-15 BC', '24:00',
     '1969-12-31 23:59:59.5',
     '0044-03-15 12:00:00.000001+00 BC', '-1 year 2 days -00:00:00.000001',
     'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1,  "a": 2}', 'null', '{1,NULL}', '::1'),
    (2, false, 0, 9007199254740993, 0, 1e40, '-0', 16777216, '', '', '', '', '12345-01-31', '00:00',
     '20000-01-01 00:00:00.000001', 'infinity', '1 year 2 mons 100:05:06.5', null, '"text"',
     '[1.10]', '{}', null);
insert into v (id, tz, i) values (3, '12345-01-31 09:30+00', '0');
create table line (sale int, no text, primary key (sale, no));
insert into line select i / 3, i % 3 from generate_series(1, 100) i
"""


@pytest.fixture
def run_site(rowcast, kafka, cluster, monkeypatch):
    """Starts a hub and its two agents from a copy of one of the example's folders."""
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    monkeypatch.setenv("KAFKA", kafka.url)
    monkeypatch.setenv("TOPIC_PREFIX", kafka.prefix)

    def run(name, files, database):
        folder = shutil.copytree(ROOT / "deploy/examples/backbone" / files, rowcast.folder / name)
        logs = folder / "logs"
        logs.mkdir()
        site = stack.enter_context(Deployment(logs, cluster))
        env = {"HUB": site.hub.address, "DATABASE": database.url}
        site.cli = functools.partial(site.cli, env=env)
        stack.callback(lambda: print(*site.logs().values(), sep="\n"))
        subprocess.run([folder / "enroll"], check=True, env=os.environ | env)
        site.sources.append(Agent(logs, "source", "source", database, {}))
        site.targets.append(Agent(logs, "target", "target", database, {}))
        for program in site.programs:
            program.config = folder / f"{program.name}.ini"
            program.start(env=env)
        site.settle()
        return site

    with contextlib.ExitStack() as stack:
        yield run


def test_every_site_ends_equal_to_the_source(rowcast, kafka, run_site):
    shop, north, south = (rowcast.new_database() for _ in range(3))
    shop.sql(TABLES)
    publisher = run_site("publisher", "publisher", shop)
    first = run_site("north", "consumer", north)
    assert_equal(shop, north)

    shop.sql("""
        alter table v add more int; update v set id = id + 10, more = 1 where id < 3;
        truncate line; insert into line values (1, '1'), (200, 'new')""")
    publisher.settle()
    first.settle()
    assert_equal(shop, north)
    assert publisher.json("parked") == first.json("parked") == []
    publisher.cli("verify")
    first.cli("verify")

    publisher.stop()
    kafka.compact("public.v", drop_tombstones=True)
    run_site("south", "consumer", south)
    assert_equal(shop, south)
