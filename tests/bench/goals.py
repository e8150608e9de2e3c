"""The goals. Each holds one of Rowcast's figures to a bound, which may depend on other figures."""

import dataclasses
from collections.abc import Callable

from .delay import RATE
from .topic import SINK_MODES
from .trials import FIXED_LIMITS

TRIGGER_PEERS = ("slony", "bucardo", "londiste")


@dataclasses.dataclass(frozen=True)
class Goal:
    """`figure(results, replicator)` and `bound(results)` may raise NoFigure."""

    title: str
    figure: Callable
    words: str
    bound: Callable
    at_least: bool = False
    peers: tuple = ()  # those that have the figure too

    def ratio(self, results):
        bound = self.bound(results)
        return self.figure(results, "rowcast") / bound if bound else float("inf")

    def reached(self, results):
        ratio = self.ratio(results)
        return ratio >= 1 if self.at_least else ratio <= 1


def _of(workload, name):
    return lambda results, replicator="rowcast": results.figure(workload, name, replicator)


def _times(factor, figure, replicator="rowcast"):
    return lambda results: factor * figure(results, replicator)


def _best(pick, figure, factor=1):
    return lambda results: factor * pick(figure(results, peer) for peer in TRIGGER_PEERS)


def _limit(title, figure, bound, at_least=False, **more):
    words = f"{'at least' if at_least else 'at most'} {bound:,}"
    return Goal(title, figure, words, lambda _: bound, at_least, **more)


def _peak_memory(results, replicator):
    workloads = ("load", "delay", "catch-up", "big-update")
    return max(results.figure(workload, "memory", replicator) for workload in workloads)


def _created(results, replicator):
    return results.figure("create" if replicator == "rowcast" else "load", "seconds", replicator)


def _slowest_writers(results, _):
    """A delay that was measured under less load than was asked for proves nothing."""
    asked = {
        ("delay", "rate"): RATE,
        ("long-delay", "rate"): RATE,
        ("dissolve", "update_rate"): RATE,
        ("dissolve", "shake_rate"): RATE,
        ("open-transaction", "held_rate"): RATE,
        ("many-tables", "rate"): RATE,
        ("many-targets", "many_rate"): 100,
        ("many-targets", "slow_rate"): 100,
    }
    return min(100 * results.figure(*figure) / rate for figure, rate in asked.items())


def _best_fixed_limit(results, _):
    return min(results.figure("tuning", f"fixed_{limit}") for limit in FIXED_LIMITS)


def _against_logical(title, workload, words, factor, peers):
    seconds = _of(workload, "seconds")
    return Goal(title, seconds, words, _times(factor, seconds, "logical"), peers=peers)


def _delay(percentile):
    figure = _of("delay", percentile)
    title = f"delay at 1,000 updates/s, {percentile}, ms"
    bound = _best(min, figure, 1 / 3)
    return Goal(title, figure, "a third of the best trigger peer", bound, peers=_ALL)


def _against_itself(title, workload, name, factor, words, baseline):
    bound = _times(factor, _of(workload, baseline))
    return Goal(title, _of(workload, name), f"{factor} times {words}", bound)


_ALL = ("logical", *TRIGGER_PEERS)
_RATE = _of("catch-up", "rate")

LOAD = _against_logical("first load into empty tables, s", "load", "1.25 times logical", 1.25, _ALL)
P50, P99 = _delay("p50"), _delay("p99")
CATCH_UP = _against_logical(
    "catching up 300,000 transactions, s", "catch-up", "1.5 times as fast as logical", 1 / 1.5, _ALL
)
BIG_UPDATE = _against_logical(
    "one update of all rows, s", "big-update", "1.2 times as fast as logical", 1 / 1.2, _ALL
)
SOURCE_RATE = Goal(
    "source updates/s with capture on",
    _RATE,
    "the best trigger peer",
    _best(max, _RATE),
    at_least=True,
    peers=_ALL,
)

CHARTED = [LOAD, CATCH_UP, P50, P99, BIG_UPDATE, SOURCE_RATE]

BESIDE_PEERS = [
    LOAD,
    Goal(
        "the same, Rowcast creating the tables, s",
        _created,
        "less than logical",
        _times(1, _created, "logical"),
        peers=("logical",),
    ),
    P50,
    P99,
    CATCH_UP,
    _against_logical(
        "the same on 1,000 hot rows, s",
        "hot-rows",
        "10 times as fast as logical",
        0.1,
        ("logical",),
    ),
    BIG_UPDATE,
    SOURCE_RATE,
    Goal(
        "the same, beside no capture",
        _RATE,
        "70% of no capture",
        _times(0.7, _RATE, "none"),
        at_least=True,
        peers=("none",),
    ),
    _limit("peak memory of its programs, MB", _peak_memory, 64, peers=TRIGGER_PEERS),
]

ALONE = [
    _limit("five minutes to two targets, p99, ms", _of("long-delay", "p99"), 250),
    _limit("during a dissolved update of 5M rows, p99, ms", _of("dissolve", "update_p99"), 1000),
    _limit("during a shake of 5M rows, p99, ms", _of("dissolve", "shake_p99"), 1000),
    *(
        _against_itself(
            f"a transaction open for 10 minutes, {percentile}, ms",
            "open-transaction",
            f"held_{percentile}",
            2,
            "that before it",
            f"before_{percentile}",
        )
        for percentile in ("p50", "p99")
    ),
    _limit("1,000 tables, p99, ms", _of("many-tables", "p99"), 1000),
    _limit("100 targets at 100 rows/s, p99, ms", _of("many-targets", "many_p99"), 1000),
    _against_itself(
        "the source's cost then, % of a core",
        "many-targets",
        "many_cpu",
        1.25,
        "that with one target",
        "one_cpu",
    ),
    _against_itself(
        "the other 99 beside a slow target, p99, ms",
        "many-targets",
        "slow_p99",
        1.25,
        "that with none slow",
        "many_p99",
    ),
    _limit("lowest write rate in a delay run, % of that asked", _slowest_writers, 95, True),
    _against_itself(
        "catching up over 50 ms links, s", "far-link", "far_seconds", 2, "loopback", "near_seconds"
    ),
    _limit("drops of each link that a large cut outlasts", _of("dropping-link", "drops"), 2, True),
    *(
        _against_itself(
            f"ten times the rows, {title}",
            "ten-times",
            f"ten_{name}",
            factor,
            "that at a million rows",
            f"one_{name}",
        )
        for name, title, factor in (
            ("load", "first load, s", 12),
            ("update", "one update of all, s", 12),
            ("memory", "peak memory, MB", 1.5),
        )
    ),
    *(
        _limit(f"idle {program}, % of a core", _of("idle", program), 1)
        for program in ("source", "hub", "target")
    ),
    Goal(
        "a mix of sizes with the self-tuned limit, s",
        _of("tuning", "tuned"),
        "1.1 times the best fixed limit",
        _times(1.1, _best_fixed_limit),
    ),
    _limit("stretch: delay, p50, ms", P50.figure, 2),
    _against_logical(
        "stretch: catching up, s", "catch-up", "3 times as fast as logical", 1 / 3, ()
    ),
]

_VERIFIED = {"verify": "1M rows", "verify-ten-times": "10M rows"}
_STATES = {"equal": "equal", "damaged": "1% differing"}

VERIFY = [
    *(
        Goal(
            f"verify, {rows}, {words}, s",
            _of(workload, f"{state}_seconds"),
            "half of reladiff's best",
            _times(0.5, _of(workload, f"{state}_reladiff")),
        )
        for workload, rows in _VERIFIED.items()
        for state, words in _STATES.items()
    ),
    *(
        Goal(
            f"verify, 10M rows, {words}, peak memory, MB",
            _of("verify-ten-times", f"{state}_memory"),
            "1.5 times that at 1M rows",
            _times(1.5, _of("verify", f"{state}_memory")),
        )
        for state, words in _STATES.items()
    ),
    *(
        _limit(f"verify, {rows}, equal, % of the table on the wire", _of(workload, "wire"), 1)
        for workload, rows in _VERIFIED.items()
    ),
]


def _against_sink(title, name, words, factor):
    def bound(results):
        return factor * min(results.figure("topic", f"{mode}_{name}") for mode in SINK_MODES)

    return Goal(title, _of("topic", name), words, bound)


TOPIC = [
    _against_sink("1M records from a topic, s", "seconds", "a fifth of the JDBC sink's best", 0.2),
    _against_sink("peak memory then, MB", "memory", "a tenth of the JDBC sink's least", 0.1),
]

SQLSERVER = [
    _limit("from SQL Server: rows a second that were written", _of("sqlserver", "rate"), 990, True),
    _limit("p99 delay to PostgreSQL, ms", _of("sqlserver", "postgres_p99"), 1000),
    _limit("p99 delay to SQL Server, ms", _of("sqlserver", "sqlserver_p99"), 1000),
]

DERIVED = [
    _against_itself(
        "one changed row reaches a derived table of 1M rows, p50, ms",
        "derived",
        "p50",
        0.01,
        "REFRESH MATERIALIZED VIEW",
        "refresh",
    ),
]


def _flood(table, words):
    def against_taken(title, name, factor):
        title = f"{words}, {title}"
        return _against_itself(
            title, "flood", f"{table}_{name}", factor, "that with the rows taken", f"taken_{name}"
        )

    def retry_wait(results, _):
        return max(results.figure("flood", f"{table}_{step}_wait") for step in ("retry", "release"))

    return [
        against_taken("a live change's longest wait, s", "bulk_wait", 3),
        _limit(f"{words}, the same during retries, s", retry_wait, 5),
        _limit(
            f"{words}, `wait` after one more change, s", _of("flood", f"{table}_change_seconds"), 5
        ),
        against_taken("peak memory, MB", "memory", 1.5),
    ]


FLOOD = [*_flood("checked", "1M rows fail a check"), *_flood("orphans", "1M orphans")]
