"""One seed's story."""

from collections import Counter
from random import Random

from psycopg import errors

from . import alterations, writes
from .datatypes import USER_TYPES, Catalog
from .schema import Schema, names

# How the source turns down a random statement that its own schema forbids.
_REFUSALS = (
    errors.IntegrityError,
    errors.DependentObjectsStillExist,
    errors.GeneratedAlways,
    errors.ObjectInUse,
    errors.TriggeredDataChangeViolation,
)


def _as_script(statements):
    return "".join(f"{statement};\n" for statement in statements)


class Run:
    """`script` replays what has happened so far, and `used` counts it by (topic, name)."""

    def __init__(self, seed, story, connection):
        version = story.source.cluster.version
        self.random = Random(seed)
        self.used = Counter()
        self.schema = Schema(self.random, Catalog(version), version, self.used)
        self.script = f"-- Seed {seed} of the generator, on PostgreSQL {version}.\n"
        self.last_number = 0
        self._story = story
        self._connection = connection

    def new_numbers(self, count):
        """The first of `count` row numbers that no row has had."""
        self.last_number += count
        return self.last_number - count + 1

    def any_number(self):
        fresh = self.new_numbers(1)
        return self.random.choice([fresh, self.random.randint(1, fresh)])

    def pick(self, table, count):
        """Up to `count` of the source's rows, each as SQL values by column, without the data."""
        columns = table.having("key", "unique")
        values = ", ".join(f"quote_nullable({column.name})" for column in columns)
        order = f"md5(row({names(table.having('key'))}, {self.random.randrange(1000)})::text)"
        query = f"select {values} from {table.name} order by {order} limit {count}"
        return [
            {c: f"{value}::{c.type.name}" for c, value in zip(columns, row, strict=True)}
            for row in self._connection.execute(query)
        ]

    def execute(self, statements):
        """Runs a transaction at the source."""
        block = _as_script(["begin", *statements, "commit"] if statements[1:] else statements)
        self.script += f"-- source\n{block}"
        self._connection.execute(block)

    def attempt(self, statements):
        """Returns whether the source took the transaction. Rowcast must never be why it did not."""
        script = self.script
        try:
            self.execute(statements)
        except _REFUSALS as refusal:
            if "rowcast" in str(refusal):
                raise
            self._connection.rollback()
            self.script = script
            return False
        return True

    def _play(self, marker, sql=""):
        self.script += f"-- {marker}\n{sql}"
        self._story.play_block(marker, sql)

    def _write(self):
        (write,) = self.random.choices(list(writes.WEIGHTS), list(writes.WEIGHTS.values()))
        statements = write(self, self.random.choice(self.schema.tables))
        if statements and self.schema.chance(0.3):
            statements.insert(0, "set constraints all deferred")
        if statements and self.attempt(statements):
            self.used["writes", write.__name__.replace("_", " ")] += 1

    def _alter(self):
        alter = self.random.choice(alterations.ALL)
        if alter(self, self.random.choice(self.schema.tables)):
            self.used["schema changes", alter.__name__.replace("_", " ")] += 1

    def _work(self, share_of_alterations):
        for _ in range(self.random.choice([3, 10, 25])):
            if self.schema.chance(share_of_alterations):
                self._alter()
            else:
                self._write()

    def play(self):
        prepared = self.schema.chance(0.7)
        self.used[
            "stories", "target with the same constraints" if prepared else "empty target"
        ] += 1
        statements = self.schema.add_tables(self.random.randint(1, 4))
        self._play("both" if prepared else "source", USER_TYPES + _as_script(statements))
        self.execute(writes.fill_every_table(self, None))
        self._work(0)
        self._play("start")

        share_of_alterations = self.random.choice([0, 0.1, 0.3])
        for _ in range(3):
            kind = self.random.choice(["live", "stopped", "killed under writes"])
            self.used["stories", f"agents {kind}"] += 1
            if kind != "stopped":
                self._work(share_of_alterations)
            if kind != "live":
                self._play("stop")
                self._work(share_of_alterations)
            self._play("start")
        self._story.verify()
