"""Random schemas and workloads replicate exactly. --runs and --first-seed choose the seeds."""

import pytest

from harness import BIN
from harness.cases import Story

from .datatypes import USER_TYPES, Catalog
from .run import Run


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        first, runs = (metafunc.config.getoption(name) for name in ("first_seed", "runs"))
        metafunc.parametrize("seed", range(first, first + runs))


def test_a_random_story_ends_with_equal_tables(rowcast, seed, request):
    story = Story(rowcast)
    with story.source.connect() as connection:
        run = Run(seed, story, connection)
        try:
            run.play()
        except Exception as failure:
            script = BIN.parent / f"failed-seeds/seed-{seed}.sql"
            script.parent.mkdir(exist_ok=True)
            script.write_text(run.script)
            failure.add_note(f"replay it: tests/run tests/system/test_cases.py --case {script}")
            raise
        finally:
            uses = [(*what, count) for what, count in run.used.items()]
            request.node.user_properties.append(("uses", uses))


@pytest.mark.parametrize("where", ["both", "source"])
def test_every_value_of_every_type_arrives_by_load_and_live(rowcast, where):
    types = list(Catalog(rowcast.cluster.version).by_name.values())
    columns = ", ".join(f"c{place} {each.name}" for place, each in enumerate(types))

    def values(row, shift):
        return ", ".join(f"{t.samples[(row + shift) % len(t.samples)]}::{t.name}" for t in types)

    def inserts(first):
        return "".join(f"insert into v values ({first + n}, {values(n, 0)});\n" for n in rows)

    rows = range(max(len(each.samples) for each in types))
    all_columns = ", ".join(f"c{place}" for place in range(len(types)))
    story = Story(rowcast)
    story.play_block(where, f"{USER_TYPES} create table v (id int primary key, {columns})")
    story.play_block("source", inserts(0))
    story.play_block("start")
    story.play_block("source", inserts(100))
    for row in rows:
        story.source.sql(f"update v set ({all_columns}) = ({values(row, 1)}) where id = {row}")
    story.finish()
