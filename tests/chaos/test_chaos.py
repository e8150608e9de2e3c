"""Random faults break no promise. --faults says how many, and --first-seed which."""

import contextlib

import pytest

from harness import eventually
from harness.link import Link

from .business import SOURCES, TARGETS, Business, Pace
from .faults import Faults

PACE = Pace(transfer=0.1, memo=0.5, bulk=6, job=3, snapshot=0.25, schema_change=3)

# The server of each agent's database, and of the hub's store where that is shared.
SERVERS = {"north": 1, "south": 2, "plain": 2, "strict": 3, "staged": 3, "hub": 1}


@pytest.fixture
def new_link():
    with contextlib.ExitStack() as stack:
        yield lambda port: stack.enter_context(Link(port))


def test_random_faults_show_no_false_state_and_lose_nothing(
    new_link, rowcast, new_cluster, request
):
    seed, count = (request.config.getoption(name) for name in ("first_seed", "faults"))
    clusters = {f"server {number}": new_cluster() for number in sorted(set(SERVERS.values()))}
    links = {}

    def database_for(name):
        return clusters[f"server {SERVERS[name]}"].create_database()

    def over_links(agent):
        to_database = links[f"{agent.name} to its database"] = new_link(agent.cluster.port)
        to_hub = links[f"{agent.name} to the hub"] = new_link(rowcast.hub.port)
        return {"hub": to_hub.address, "database": to_database.url_of(agent)}

    if seed % 2 == 0:
        rowcast.hub.share(database_for("hub"))
    business = Business(rowcast, database_for, over_links)
    with business.running(seed, PACE) as routines:
        with Faults(seed, rowcast.programs, clusters, links) as faults:
            faults.cause(count, routines.rest)
        states = business.witness.states
        meanwhile = min(len(states[bank, target]) for bank in SOURCES for target in TARGETS)
        rowcast.check_alive()
        eventually(lambda: routines.rest(0) or business.is_witnessed(), "snapshots of each target")
        eventually(lambda: routines.rest(0) or business.is_verified(), "a verify under writes")
    figures = business.figures()
    print(dict(faults.counts), f"of which {faults.overlaps} overlapped", dict(figures), sep="\n")
    business.assert_all_ends_equal()
    # The faults must leave time for work, or the checks above have seen nothing.
    assert meanwhile > count // 50
    assert figures["tables equal"] > count // 50
