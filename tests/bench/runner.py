"""Runs workloads so that the failure of one costs no other."""

import time
import traceback

from . import compared, derived, flood, sqlserver, topic, trials, verify
from .replicators import REPLICATORS

_PEERS = [name for name in REPLICATORS if name != "none"]

# In the order in which they run, each with the replicators that it applies to.
COMPARED = {
    "load": (compared.load, _PEERS),
    "delay": (compared.steady_delay, _PEERS),
    "catch-up": (compared.catch_up, [*_PEERS, "none"]),
    "hot-rows": (compared.hot_rows, ["rowcast", "logical"]),
    "big-update": (compared.big_update, _PEERS),
}

TRIALS = {
    "create": trials.create,
    "idle": trials.idle,
    "many-tables": trials.many_tables,
    "many-targets": trials.many_targets,
    "far-link": trials.far_link,
    "dropping-link": trials.dropping_link,
    "tuning": trials.tuning,
    "dissolve": trials.dissolve,
    "ten-times": trials.ten_times,
    "long-delay": trials.long_delay,
    "open-transaction": trials.open_transaction,
    "verify": verify.million,
    "verify-ten-times": verify.ten_million,
    "topic": topic.million,
    "sqlserver": sqlserver.five_pairs,
    "derived": derived.million,
    "flood": flood.million,
}


class Runner:
    def __init__(self, results):
        self.failed = False
        self._results = results
        self._since = time.monotonic()

    def _say(self, workload, name, text):
        now = time.monotonic()
        print(f"{name} {workload}: {text} [took {now - self._since:.0f} s]", flush=True)
        self._since = now

    def _succeed(self, workload, name, figures):
        figures = {figure: round(value, 3) for figure, value in figures.items()}
        self._results.add(workload, name, figures=figures)
        self._say(workload, name, ", ".join(f"{key} {value:g}" for key, value in figures.items()))

    def _fail(self, workloads, name, error):
        self.failed = True
        traceback.print_exception(error)
        reason = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        for workload in workloads:
            self._results.add(workload, name, error=reason)
            self._say(workload, name, f"FAILED: {reason}")

    def trial(self, workload):
        try:
            self._succeed(workload, "rowcast", TRIALS[workload](self._results.scale))
        except Exception as error:
            self._fail([workload], "rowcast", error)

    def compare(self, name, workloads):
        """Runs those that apply on one site. After a failure the rest get a new one."""
        waiting = [w for w, (_, names) in COMPARED.items() if w in workloads and name in names]
        while waiting:
            loaded = False
            try:
                with REPLICATORS[name].installed(self._results.scale) as replicator:
                    if waiting[0] != "load":
                        replicator.load()
                        loaded = True
                    while waiting:
                        figures = compared.measure(replicator, COMPARED[waiting[0]][0])
                        self._succeed(waiting.pop(0), name, figures)
                        loaded = True
            except Exception as error:
                lost = 1 if loaded else len(waiting)
                self._fail(waiting[:lost], name, error)
                del waiting[:lost]
