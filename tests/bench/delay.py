"""The delay from a row's commit at the source until a reader of a target can see it.

Single rows are updated at a steady rate, each row once. The source's commit times come from
track_commit_timestamp, and so lie just before each commit's fsync. At the targets' server a reader
notes every millisecond which transactions it can see. So the figures err on the long side.
"""

import bisect
import contextlib
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from . import writers

RATE = 1000
WINDOW = 30  # seconds

# Each call lasts half a second, so that the reader holds back no clean-up.
_WATCH = """
create function pg_temp.watch() returns table (at float8, seen text) language plpgsql as $$
declare
  previous text;
begin
  while clock_timestamp() < now() + interval '0.5 s' loop
    select pg_current_snapshot()::text into seen;
    if seen is distinct from previous then
      at := extract(epoch from clock_timestamp());
      previous := seen;
      return next;
    end if;
    perform pg_sleep(0.001);
  end loop;
end $$
"""

_WRITTEN = """
select '{name} ' || id, xmin::text::bigint,
       extract(epoch from pg_xact_commit_timestamp(xmin))::float8
from {name} where version = {stamp}
"""


class _Reader:
    """Snapshots cover a whole server, so one reader serves all of its databases."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._times = []
        self._snapshots = []

    def _watch(self, connection, done):
        batches = []
        last_round = False
        while not last_round:
            last_round = done.is_set()
            query = "select string_agg(at || ' ' || seen, ' ') from pg_temp.watch()"
            batches.append(connection.execute(query).fetchone()[0])
        return " ".join(batches).split()

    @contextlib.contextmanager
    def watching(self):
        done = threading.Event()
        with self._cluster.admin.connect() as connection, ThreadPoolExecutor(1) as pool:
            connection.execute(_WATCH)
            watch = pool.submit(self._watch, connection, done)
            try:
                yield
            finally:
                done.set()
            words = watch.result()
        self._times, self._snapshots = [float(word) for word in words[::2]], words[1::2]

    def first_sighting(self, xid, committed):
        place = bisect.bisect_left(self._times, committed)
        while not _sees(self._snapshots[place], xid):
            place += 1
        return self._times[place]


def _sees(snapshot, xid):
    _, limit, running = snapshot.split(":")
    return xid < int(limit) and str(xid) not in running.split(",")


def window(site, seconds=WINDOW):
    """Something to measure during, when there is nothing but the time."""
    return lambda: time.sleep(site.seconds(seconds))


def measure(replicator, during, rate=RATE, targets=None):
    """Writes for as long as `during` runs. Each percentile is that of the worst target."""
    site = replicator.site
    targets = targets or site.targets
    reader = _Reader(site.target.cluster)
    with reader.watching():
        with writers.steady(site, rate) as stamp:
            during()
        replicator.wait(site.mark(), targets)

    query = " union all ".join(_WRITTEN.format(name=name, stamp=stamp) for name in site.names)
    commits = {row: committed for row, _, committed in site.source.rows(query)}
    p50 = p99 = most = 0
    for target in targets:
        seen = {row: reader.first_sighting(xid, at) for row, xid, at in target.rows(query)}
        delays = [1000 * (seen[row] - committed) for row, committed in commits.items()]
        percentiles = statistics.quantiles(delays, n=100, method="inclusive")
        p50, p99, most = max(p50, percentiles[49]), max(p99, percentiles[98]), max(most, *delays)
    kept = len(commits) / (max(commits.values()) - min(commits.values()))
    return {"p50": p50, "p99": p99, "most": most, "rate": kept}
