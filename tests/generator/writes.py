"""What an application does to rows.

Each function takes the run and a table, and returns the statements of one transaction: none if
the table offers no chance for it. The source may refuse them.
"""

from .schema import names

BULK_ROWS = 1200  # enough for the target's LARGE plan


def _data(run, column):
    if not column.required and run.schema.chance(0.2):
        return f"null::{column.type.name}"
    return column.type.sample(run.random)


def _assign(values):
    return ", ".join(f"{column.name} = {value}" for column, value in values.items())


def _is(table, row):
    return " and ".join(f"{column.name} = {row[column]}" for column in table.having("key"))


def _update(table, row, values):
    return f"update {table.name} set {_assign(values)} where {_is(table, row)}"


def _delete(table, row):
    return f"delete from {table.name} where {_is(table, row)}"


def _insert(table, values, rest=""):
    return (
        f"insert into {table.name} ({names(values)}) overriding system value\n"
        f"  select {', '.join(values.values())}{rest}"
    )


def _some(run, table):
    """A condition that about a third of the rows meet, the same in every replay."""
    salt = run.random.randrange(1000)
    return f"md5(row({names(table.having('key'))}, {salt})::text) < '5'"


def _parent_values(run, reference):
    rows = run.pick(reference.parent, 1)
    if not rows or (not reference.columns[0].required and run.schema.chance(0.2)):
        return {column: f"null::{column.type.name}" for column in reference.columns}
    return {c: rows[0][r] for c, r in zip(reference.columns, reference.referred, strict=True)}


def _new_row(run, table):
    """It may take the key or the unique values of a row that is gone."""
    values = {column: _data(run, column) for column in table.having("data")}
    for role in ("key", "unique"):
        number = run.any_number()
        values |= {column: column.type.value(number) for column in table.having(role)}
    for reference in table.references:
        values |= _parent_values(run, reference)
    return values


def _fill(run, tables, count):
    first = run.new_numbers(count)
    inserts = []
    for table in tables:
        values = {column: column.type.value("n") for column in table.having("key", "unique")}
        for reference in table.references:
            step, shift = run.random.randrange(3), run.random.randrange(count)
            parent = f"{first} + (n * {step} + {shift}) % {count}"
            values = {c: c.type.value(parent) for c in reference.columns} | values
        for column in table.having("data"):
            values[column] = (
                f"case n % 2 when 0 then {_data(run, column)} else {_data(run, column)} end"
            )
        inserts.append(
            _insert(table, values, f" from generate_series({first}, {first + count - 1}) n")
        )
    steps = ",\n".join(f"step{i} as ({insert})" for i, insert in enumerate(inserts))
    return [f"with {steps}\nselect"]


def fill_every_table(run, _table):
    return _fill(run, run.schema.tables, run.random.randint(2, 8))


def bulk_insert(run, _table):
    return _fill(run, run.schema.tables, BULK_ROWS) if run.last_number < BULK_ROWS else []


def insert(run, table):
    return [_insert(table, _new_row(run, table))]


def insert_into_partition(run, table):
    if not table.partitions:
        return []
    value, name = run.random.choice(list(table.partitions.items()))
    values = _new_row(run, table) | {table.partition_column: str(2 if value is None else value)}
    return [_insert(table, values).replace(f"into {table.name}", f"into {name}", 1)]


def update(run, table):
    values = {c: _data(run, c) for c in table.having("data") if run.schema.chance(0.6)}
    return [f"update {table.name} set {_assign(values)} where {_some(run, table)}"] * bool(values)


def change_parent(run, table):
    if not table.references:
        return []
    values = _parent_values(run, run.random.choice(table.references))
    return [_update(table, row, values) for row in run.pick(table, 2)]


def delete(run, table):
    return [_delete(table, row) for row in run.pick(table, 1)]


def delete_many(run, table):
    return [f"delete from {table.name} where {_some(run, table)}"]


def replace_row(run, table):
    return [
        statement
        for row in run.pick(table, 1)
        for statement in (
            _delete(table, row),
            _insert(table, _new_row(run, table) | {c: row[c] for c in table.having("key")}),
        )
    ]


def _change(run, table, role):
    if not table.having(role):
        return []
    column = run.random.choice(table.having(role))
    return [
        _update(table, row, {column: column.type.value(run.any_number())})
        for row in run.pick(table, 1)
    ]


def change_key(run, table):
    return _change(run, table, "key")


def change_unique_value(run, table):
    return _change(run, table, "unique")


def _rotate(run, table, columns):
    """Each of a few rows takes the values of the one before, by way of spare values."""
    rows = run.pick(table, run.random.randint(2, 4))
    if len(rows) < 2 or not columns:
        return []
    number = run.new_numbers(1)
    spare = {column: column.type.value(number) for column in columns}
    holders = [*rows[1:], rows[0] | spare]
    return [_update(table, rows[0], spare)] + [
        _update(table, holder, {column: before[column] for column in columns})
        for before, holder in zip(rows, holders, strict=True)
    ]


def rotate_keys(run, table):
    return _rotate(run, table, table.having("key"))


def rotate_unique_values(run, table):
    return _rotate(run, table, [c for c in table.having("unique") if run.schema.chance(0.8)])


def hand_over_unique_values(run, table):
    rows = run.pick(table, 2)
    if len(rows) < 2 or not table.having("unique"):
        return []
    values = {column: rows[0][column] for column in table.having("unique")}
    if run.schema.chance(0.5):
        return [_delete(table, rows[0]), _update(table, rows[1], values)]
    return [_delete(table, rows[0]), _insert(table, _new_row(run, table) | values)]


def truncate(run, table):
    refill = fill_every_table(run, table) * run.schema.chance(0.7)
    return [f"truncate {table.name} cascade", *refill]


def truncate_partition(run, table):
    return [
        f"truncate {name} cascade" for name in table.partitions.values() if run.schema.chance(0.4)
    ]


WEIGHTS = {
    fill_every_table: 4,
    bulk_insert: 0.15,
    insert: 6,
    insert_into_partition: 4,
    update: 8,
    change_parent: 6,
    delete: 6,
    delete_many: 2,
    replace_row: 4,
    change_key: 5,
    change_unique_value: 4,
    rotate_keys: 4,
    rotate_unique_values: 8,
    hand_over_unique_values: 5,
    truncate: 0.7,
    truncate_partition: 1,
}
