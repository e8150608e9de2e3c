"""Random tables with keys, unique values and foreign keys.

Row number n of any table has the nth value of its type in each key and unique column. So a row
can refer to any numbered row of any table, and one statement can fill tables that form a cycle.
"""

from dataclasses import dataclass, field

from harness.database import quote_name

from .datatypes import INTEGER, Type

_PLAIN_NAMES = ["id", "name", "value", "code", "key", "data", "t", "s", "n", "old", "new", "row"]
_ODD_NAMES = [
    *["select", "Mixed Case", 'a"b', "it's", "größe; --", "%s $1", "a.b", "x,y", "back\\slash"],
    *["{{name}}", "$$", "*", " lead", "tab\t", "new\nline", "表", "a:b", "NULL", "é" * 29],
]
_ACTIONS = ["no action", "restrict", "cascade", "cascade", "set null", "set default"]
_TIMINGS = ["", "", "", "deferrable", "deferrable initially deferred"]

PARTITION_NUMBER = Type("integer", nth="{n} % 3")


@dataclass(eq=False)
class Column:
    name: str  # quoted
    type: Type
    role: str  # "key", "unique", "reference", "data" or "generated"
    required: bool = False
    extra: str = ""

    def definition(self):
        words = [self.name, self.type.name, "not null" * self.required, self.extra]
        return " ".join(filter(None, words))


@dataclass(eq=False)
class Reference:
    columns: list
    parent: "Table"
    referred: list


@dataclass(eq=False)
class Table:
    name: str  # quoted
    columns: list = field(default_factory=list)
    references: list = field(default_factory=list)
    referable: list = field(default_factory=list)  # lists of columns
    partition_column: Column | None = None
    partitions: dict = field(default_factory=dict)  # names by value; the default one has None

    def having(self, *roles):
        return [column for column in self.columns if column.role in roles]


def names(columns):
    return ", ".join(column.name for column in columns)


class Schema:
    def __init__(self, random, catalog, version, used):
        self.random = random
        self.catalog = catalog
        self.tables = []
        self._version = version
        self._used = used
        self._names = {"mood", "amount", "label", "moods", "pair"}

    def chance(self, probability):
        return self.random.random() < probability

    def new_name(self):
        name = self.random.choice(_ODD_NAMES if self.chance(0.3) else _PLAIN_NAMES)
        if name in self._names:
            name += str(len(self._names))
        self._names.add(name)
        return quote_name(name)

    def data_column(self):
        column = Column(self.new_name(), self.catalog.any(self.random), "data", self.chance(0.2))
        self._note_type(column.type)
        if self.chance(0.2) and not column.type.name.startswith("reg"):
            column.extra = f"default {column.type.sample(self.random)}"
        return column

    def _note_type(self, kind):
        self._used["types", kind.name.removesuffix("[]")] += 1
        self._used["types", "any array"] += kind.name.endswith("[]")

    def _note(self, constraint):
        self._used["constraints", constraint] += 1

    def _add(self, table, kind, role, required, extra=""):
        table.columns.append(Column(self.new_name(), kind, role, required, extra))
        self._note_type(kind)
        return table.columns[-1]

    def _add_key(self, table):
        kind = self.random.choice(["primary key"] * 3 + ["deferrable key", "unique index as key"])
        self._note(kind)
        if self.tables and self.chance(0.2):
            self._add_identifying_reference(table)
        if self.chance(0.2):
            self._add_identity(table, "key")
        elif not table.columns or self.chance(0.7):
            self._add(table, self.catalog.any_key(self.random), "key", True)
        if self.chance(0.2):
            self._add(table, self.catalog.any_key(self.random), "key", True)
        if self.chance(0.2):
            self._note("partitioned")
            table.partition_column = self._add(table, PARTITION_NUMBER, "key", True)
            table.partitions = {value: self.new_name() for value in (0, 1, None)}
        key = table.having("key")
        self.random.shuffle(key)
        if len(key) > 1:
            self._note("composite key")
        if kind == "deferrable key":
            return f"alter table {table.name} add primary key ({names(key)}) deferrable"
        table.referable.append(key)
        if kind == "primary key":
            return f"alter table {table.name} add primary key ({names(key)})"
        return f"create unique index on {table.name} ({names(key)})"

    def _add_identifying_reference(self, table):
        parent = self.random.choice(self.tables)
        if parent.referable:
            self._note("foreign key within the key")
            referred = parent.referable[0]
            columns = [self._add(table, column.type, "key", True) for column in referred]
            table.references.append(Reference(columns, parent, referred))

    def _add_identity(self, table, role):
        when = self.random.choice(["always", "by default"])
        self._note(f"identity {when}")
        self._add(table, INTEGER, role, True, f"generated {when} as identity")

    def _add_unique(self, table):
        kinds = ["unique", "unique", "deferrable unique", "composite unique", "partial unique"]
        kinds += ["unique nulls not distinct"] * (self._version >= 15)
        kinds += ["unique expression", "exclusion"] * (not table.partitions)
        kind = self.random.choice(kinds)
        self._note(kind)
        columns = [
            self._add(table, self.catalog.any_key(self.random), "unique", self.chance(0.6))
            for _ in range(1 + (kind == "composite unique"))
        ]
        first = columns[0].name
        columns += [table.partition_column] * bool(table.partitions)
        if kind in ("unique", "composite unique"):
            table.referable.append(columns)
        timing = self.random.choice([each for each in _TIMINGS if each])
        add, index = f"alter table {table.name} add", f"create unique index on {table.name}"
        return {
            "deferrable unique": f"{add} unique ({names(columns)}) {timing}",
            "partial unique": f"{index} ({names(columns)}) where {first} is not null",
            "unique nulls not distinct": f"{add} unique nulls not distinct ({names(columns)})",
            "unique expression": f"{index} ((case when {first} is not null then {first} end))",
            "exclusion": f"{add} exclude ({first} with =)",
        }.get(kind, f"{add} unique ({names(columns)})")

    def _new_table(self):
        """Returns the table, and the statements for its key and unique values."""
        table = Table(self.new_name())
        statements = [self._add_key(table)]
        statements += [self._add_unique(table) for _ in range(self.random.choice([0, 1, 1, 2]))]
        table.columns += [self.data_column() for _ in range(self.random.randint(0, 6))]
        if self.chance(0.1):
            self._add_identity(table, "unique")
        if table.columns and self.chance(0.2):
            self._note("generated column")
            base = self._add(table, INTEGER, "unique", False)
            self._add(
                table, INTEGER, "generated", False, f"generated always as (-{base.name}) stored"
            )
        return table, statements

    def _add_reference(self, table, parent):
        referred = self.random.choice(parent.referable)
        required = self.chance(0.4)
        columns = [self._add(table, column.type, "reference", required) for column in referred]
        table.references.append(Reference(columns, parent, referred))

    def _reaches(self, start, goal, seen=()):
        parents = {reference.parent for reference in start.references} - set(seen)
        return goal in parents or any(self._reaches(each, goal, (*seen, each)) for each in parents)

    def _foreign_key(self, table, reference):
        parent = reference.parent
        on_delete, on_update = self.random.choices(_ACTIONS, k=2)
        timing, match = self.random.choice(_TIMINGS), "match full" * self.chance(0.2)
        traits = {
            f"on delete {on_delete}": True,
            f"on update {on_update}": True,
            timing or "immediate": True,
            "match full": match,
            "composite": len(reference.columns) > 1,
            "to a unique value": reference.referred[0].role == "unique",
            "to its own table": parent is table,
            "in a cycle": parent is not table and self._reaches(parent, table),
        }
        for trait in filter(traits.get, traits):
            self._note(f"foreign key {trait}")
        return (
            f"alter table {table.name} add foreign key ({names(reference.columns)})"
            f" references {parent.name} ({names(reference.referred)}) {match}"
            f" on delete {on_delete} on update {on_update} {timing}"
        )

    def _create(self, table):
        self.random.shuffle(table.columns)
        columns = ",\n  ".join(column.definition() for column in table.columns)
        split = f" partition by list ({table.partition_column.name})" if table.partitions else ""
        yield f"create table {table.name} (\n  {columns}){split}"
        for value, name in table.partitions.items():
            bounds = "default" if value is None else f"for values in ({value})"
            yield f"create table {name} partition of {table.name} {bounds}"

    def add_tables(self, count):
        """Returns the statements that create them. They refer only to each other."""
        earlier, self.tables = self.tables, []
        constraints = []
        for _ in range(count):
            table, statements = self._new_table()
            self.tables.append(table)
            constraints += statements
        parents = [table for table in self.tables if table.referable]
        for _ in range(self.random.randint(0, count + 1) if parents else 0):
            self._add_reference(self.random.choice(self.tables), self.random.choice(parents))
        statements = [each for table in self.tables for each in self._create(table)] + constraints
        for table in self.tables:
            statements += [self._foreign_key(table, each) for each in table.references]
        self.tables = earlier + self.tables
        return statements
