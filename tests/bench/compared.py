"""The workloads that run on the peers too, one after another on one loaded site.

Each takes a replicator, returns its figures, and ends as soon as the target has caught up.
"""

from . import delay, writers
from .processes import PeakMemory
from .site import timed

BACKLOG = 300_000
HOT_ROWS = 1000


def measure(replicator, workload):
    """Adds the peak memory to a workload's figures, and checks that the target is equal."""
    replicator.site.tidy()
    if workload is not load:
        # A peer may pause after its load, or poll slowly after a quiet time.
        replicator.wait(replicator.site.mark())
    with PeakMemory(replicator.pids) as memory:
        figures = workload(replicator)
    replicator.assert_equal()
    return figures | {"memory": memory.megabytes}


def load(replicator):
    return {"seconds": timed(replicator.load)}


def steady_delay(replicator):
    return delay.measure(replicator, delay.window(replicator.site))


def catch_up(replicator, rows=None):
    """The time counts from the start of the programs. Writing the backlog gives the rate."""
    site = replicator.site
    replicator.stop()
    rate = writers.burst(site, site.scaled(BACKLOG), rows or site.rows)
    arrived = site.mark()

    def resume():
        replicator.start()
        replicator.wait(arrived)

    return {"seconds": timed(resume), "rate": rate}


def hot_rows(replicator):
    site = replicator.site
    return catch_up(replicator, min(site.rows, HOT_ROWS // len(site.names)))


def big_update(replicator):
    site = replicator.site

    def update():
        site.source.sql(";".join(f"update {name} set version = version + 1" for name in site.names))
        replicator.wait(site.mark())

    return {"seconds": timed(update)}
