"""A million rows in one transaction that the target takes, refuses by a check, or finds orphaned.

Each step gives its seconds, and the longest that a live change of the marker waited meanwhile.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

from .processes import PeakMemory
from .replicators import Rowcast
from .site import timed

ROWS = 1_000_000
_PAUSE = 0.1  # seconds between two live changes

_FILL = "insert into {} select i, 0, md5(i::text) from generate_series(1, {}) i"
CONSTRAINTS = {
    "checked": "check (version > 0)",
    "orphans": "foreign key (version) references parent",
}


def _beside_live_changes(rowcast, name, action):
    site = rowcast.site
    done = threading.Event()

    def longest_wait():
        longest = 0
        while not done.wait(_PAUSE):
            longest = max(longest, timed(lambda: rowcast.wait(site.mark(), site.targets)))
        return longest

    with ThreadPoolExecutor(1) as pool:
        waited = pool.submit(longest_wait)
        try:
            seconds = timed(action)
        finally:
            done.set()
        return {f"{name}_seconds": seconds, f"{name}_wait": waited.result()}


def _steps(rowcast, table, rows):
    """Yields the name and the action of each."""
    site = rowcast.site

    def change(statement):
        site.source.sql(statement)
        rowcast.settle()

    def retry():
        rowcast.deployment.cli("retry", "--timeout", f"{site.timeout}s")

    yield "bulk", lambda: change(_FILL.format(table, rows))
    if table in CONSTRAINTS:
        if site.target.value("select count(*) from rowcast.parked") != rows:
            raise AssertionError(f"not all rows of {table} are parked")
        yield "change", lambda: change(f"delete from {table} where id = 1")
        yield "retry", retry
        site.target.sql(f"alter table {table} drop constraint picky")
        yield "release", retry


def _measure(scale, table, constraint):
    with Rowcast.installed(scale, tables=0, others={table: 0, "parent": 0}) as rowcast:
        rowcast.targets[0].configure(retry_interval="1d")
        if constraint:
            rowcast.site.target.sql(f"alter table {table} add constraint picky {constraint}")
        rowcast.load()
        figures = {}
        with PeakMemory(rowcast.pids) as memory:
            for name, action in _steps(rowcast, table, round(ROWS * scale)):
                figures |= _beside_live_changes(rowcast, f"{table}_{name}", action)
        rowcast.assert_equal()
        return figures | {f"{table}_memory": memory.megabytes}


def million(scale):
    figures = _measure(scale, "taken", None)
    for table, constraint in CONSTRAINTS.items():
        figures |= _measure(scale, table, constraint)
    return figures
