"""The delay from a row's commit at the source until a reader of a target can see it.

pgbench updates single rows at a steady rate, each row once. The source's commit times come from
track_commit_timestamp, and so lie just before each commit's fsync. At each target a reader notes
every millisecond which transactions it can see. So the figures err on the long side.
"""

import bisect
import contextlib
import statistics
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import PG_BIN

from . import tables

GOAL_P99_MS = 250
CLIENTS = 4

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

_WRITTEN = " union all ".join(
    f"select '{name} ' || id, xmin::text::bigint,"
    f" extract(epoch from pg_xact_commit_timestamp(xmin))::float8 from {name} where version = 1"
    for name in tables.NAMES
)


def _pgbench_script():
    count = len(tables.NAMES)
    lines = [
        rf"\set n :step * {CLIENTS} + :client_id",
        r"\set step :step + 1",
        rf"\set id permute(:n / {count}, {tables.ROWS}, 1)",
    ]
    for number, name in enumerate(tables.NAMES):
        update = f"update {name} set version = 1 where id = :id;"
        lines += [rf"\if :n % {count} = {number}", update, r"\endif"]
    return "\n".join(lines)


def _write(source, options):
    each = options.seconds * options.rate // CLIENTS
    flags = f"-n -M prepared -f - -D step=0 -c {CLIENTS} -R {options.rate} -t {each}".split()
    command = [PG_BIN / "pgbench", *flags, source.url]
    subprocess.run(command, input=_pgbench_script(), text=True, check=True, stdout=subprocess.PIPE)


class _Reader:
    def __init__(self, target):
        self.target = target
        self._batches = []

    def watch(self, done):
        with self.target.connect() as connection:
            connection.execute(_WATCH)
            last_round = False
            while not last_round:
                last_round = done.is_set()
                query = "select string_agg(at || ' ' || seen, ' ') from pg_temp.watch()"
                self._batches.append(connection.execute(query).fetchone()[0])

    def first_sightings(self):
        """When each written row could first be seen."""
        words = " ".join(self._batches).split()
        times, snapshots = [float(word) for word in words[::2]], words[1::2]
        sightings = {}
        for row, xid, committed in self.target.rows(_WRITTEN):
            place = bisect.bisect_left(times, committed)
            while not _sees(snapshots[place], xid):
                place += 1
            sightings[row] = times[place]
        return sightings


def _sees(snapshot, xid):
    _, limit, running = snapshot.split(":")
    return xid < int(limit) and str(xid) not in running.split(",")


@contextlib.contextmanager
def _watching(readers):
    done = threading.Event()
    with ThreadPoolExecutor(len(readers)) as pool:
        watches = [pool.submit(reader.watch, done) for reader in readers]
        try:
            yield
        finally:
            done.set()
        for watch in watches:
            watch.result()


def measure(source, targets, catch_up, options):
    """Prints the figures, and returns whether the rate was kept and the goal reached."""
    readers = [_Reader(target) for target in targets]
    with _watching(readers):
        _write(source, options)
        catch_up()

    commits = {row: committed for row, _, committed in source.rows(_WRITTEN)}
    rate = len(commits) / (max(commits.values()) - min(commits.values()))
    print(f"{len(commits)} rows in {len(tables.NAMES)} tables, at {rate:.0f} a second")
    reached = rate > 0.95 * options.rate
    for reader in readers:
        sightings = reader.first_sightings()
        delays = [1000 * (sightings[row] - committed) for row, committed in commits.items()]
        percentiles = statistics.quantiles(delays, n=100, method="inclusive")
        p50, p99 = percentiles[49], percentiles[98]
        print(
            f"{reader.target.name}: p50 {p50:.1f} ms, p99 {p99:.1f} ms, most {max(delays):.1f} ms"
        )
        reached = reached and p99 < GOAL_P99_MS
    print(f"goal of a p99 under {GOAL_P99_MS} ms at that rate:", "reached" if reached else "missed")
    return reached
