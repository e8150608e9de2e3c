"""Two banks, three targets, and all that goes on at them at once."""

import contextlib
import itertools
from collections import Counter
from dataclasses import dataclass
from functools import partial

from .bank import CONFIG, DERIVED, LARGEST_MEMO, TELLERS, Bank, read_sql
from .routines import Routines
from .witness import Witness

SOURCES = ("north", "south")
TARGETS = {"plain": "", "strict": "", "staged": "plan_limit = 1"}

_CONSTRAIN = f"""
alter table memo add check (size <= {LARGEST_MEMO});
create trigger rewind after update on till for each row when (new.serial < old.serial)
  execute function public.note_rewind()
"""


@dataclass
class Pace:
    """The seconds between two of each, at one bank or target."""

    transfer: float
    memo: float
    bulk: float
    job: float
    snapshot: float
    schema_change: float | None = None


class Business:
    """`database_for(name)` gives an agent's database, and `options_for(agent)` its options.

    The target `strict` has the sources' constraints, and refuses long memos. At the others Rowcast
    creates the tables.
    """

    def __init__(self, rowcast, database_for, options_for=lambda agent: {}):
        self.rowcast = rowcast
        self.witness = Witness()
        self.done = Counter()
        self.banks = []
        for name in SOURCES:
            source = rowcast.add_source(name, database=database_for(name))
            source.configure(CONFIG.format(name=name, **DERIVED), **options_for(source))
            self.banks.append(Bank(source))
        for name, config in TARGETS.items():
            target = rowcast.add_target(name, database=database_for(name))
            target.configure(config, **options_for(target))
        self._strict = rowcast.targets[1]
        self._strict.sql(read_sql("rewinds"))
        for bank in self.banks:
            bank.create_tables(self._strict)
            self._strict.sql(f"set search_path = {bank.name}; {_CONSTRAIN}")

    @contextlib.contextmanager
    def running(self, seed, pace):
        """Loads the targets, and works for as long as the `with` lasts. It gives the Routines."""
        self.rowcast.start()
        self.rowcast.settle()
        with Routines(seed) as routines:
            self.done = routines.done
            for bank in self.banks:
                self._add_writers(routines, bank, pace)
                for target in self.rowcast.targets:
                    look = partial(self.witness.look, bank, target)
                    routines.add_session(
                        f"snapshots: {bank.name}, {target.name}", pace.snapshot, target, look
                    )
            for target in TARGETS:
                routines.add(f"verifies: {target}", pace.job, partial(self._verify, target))
            routines.add("shakes", pace.job, self._shake)
            routines.add("reconciles", pace.job, self._reconcile)
            yield routines

    def _add_writers(self, routines, bank, pace):
        def add(kind, interval, step):
            routines.add_session(f"{kind}: {bank.name}", interval, bank.source, step)

        for teller in TELLERS:
            add(f"transfers: teller {teller}", pace.transfer, partial(bank.transfer, teller))
        add("memos", pace.memo, bank.write_memo)
        add("bulks", pace.bulk, bank.bulk)
        if pace.schema_change:
            add("schema changes", pace.schema_change, bank.alter)

    def _job(self, target, *command):
        """The hub may be down, so the results are taken from its evidence in the end."""
        self.rowcast.cli(*command, "--target", target, "--timeout", "20s", status=None)

    def _verify(self, target, random):
        self._job(target, "verify", f"{random.choice(SOURCES)}:*")

    def _shake(self, random):
        table = random.choice(["*", "account", "entry", "coupon", "archive", *DERIVED])
        self._job(random.choice(list(TARGETS)), "shake", f"{random.choice(SOURCES)}.{table}")

    def _reconcile(self, random):
        pattern = random.choice(["smooth", "full-refresh", "overwrite", "exchange"])
        table = f"{random.choice(SOURCES)}.coupon"
        self._job(random.choice(list(TARGETS)), "reconcile", table, "--pattern", pattern)

    def is_witnessed(self):
        """Whether each bank was checked at each target, in several states and in full."""
        return all(
            len(self.witness.states[pair]) >= 10 and self.witness.with_derived[pair] > 0
            for pair in itertools.product(SOURCES, TARGETS)
        )

    def _results(self):
        evidence = self.rowcast.json("evidence")
        assert [each for each in evidence if each["result"] == "different"][:3] == []
        return Counter(each["result"] for each in evidence)

    def is_verified(self):
        """Whether a verify has found some table equal."""
        return self._results()["equal"] > 0

    def assert_all_ends_equal(self):
        for bank in self.banks:
            bank.shorten_memos()
        self.rowcast.settle()
        for target in self.rowcast.targets:
            assert target.rows("table rowcast.parked") == []
            for bank in self.banks:
                bank.assert_copied(target)
        assert self._strict.rows("table rewinds") == []
        self.rowcast.cli("verify")

    def figures(self):
        """What was done and checked. It fails if a verify has found a difference."""
        figures = Counter()
        for routine, count in self.done.items():
            figures[routine.partition(":")[0]] += count
        figures["snapshots"] = self.witness.snapshots.total()
        figures["snapshots with derived tables"] = self.witness.with_derived.total()
        figures["different states"] = sum(map(len, self.witness.states.values()))
        return figures | Counter({f"tables {kind}": n for kind, n in self._results().items()})
