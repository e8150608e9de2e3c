"""Schema changes, made at the source alone.

Each function takes the run and a table, and returns whether it made its change.
"""

from .datatypes import INTEGER, WIDER
from .schema import Column


def _any(run, choices):
    return run.random.choice(choices) if choices else None


def _alter(run, table, change):
    return run.attempt([f"alter table {table.name} {change}"])


def _add(run, table, column):
    added = _alter(run, table, f"add column {column.definition()}")
    table.columns += [column] * added
    return added


def add_column(run, table):
    column = run.schema.data_column()
    column.required, column.extra = False, ""
    return _add(run, table, column)


def add_column_with_default(run, table):
    column = run.schema.data_column()
    column.extra = f"default {column.type.sample(run.random)}"
    return not column.type.name.startswith("reg") and _add(run, table, column)


def add_column_with_volatile_default(run, table):
    default = "default pg_catalog.random() * 1000"
    return _add(run, table, Column(run.schema.new_name(), INTEGER, "data", True, default))


def drop_column(run, table):
    column = _any(run, table.having("data"))
    if not column or not _alter(run, table, f"drop column {column.name}"):
        return False
    table.columns.remove(column)
    return True


def rename_column(run, table):
    column, name = run.random.choice(table.columns), run.schema.new_name()
    if not _alter(run, table, f"rename column {column.name} to {name}"):
        return False
    column.name = name
    return True


def widen_column(run, table):
    column = _any(run, [each for each in table.having("data") if each.type.name in WIDER])
    if not column or not _alter(run, table, f"alter {column.name} type {WIDER[column.type.name]}"):
        return False
    column.type = run.schema.catalog.by_name[WIDER[column.type.name]]
    return True


def rewrite_column(run, table):
    column = _any(run, table.having("data"))
    if not column:
        return False
    value = column.type.sample(run.random)
    return _alter(run, table, f"alter {column.name} type {column.type.name} using {value}")


def drop_not_null(run, table):
    column = _any(run, [each for each in table.having("data") if each.required])
    if not column or not _alter(run, table, f"alter {column.name} drop not null"):
        return False
    column.required = False
    return True


def rename_table(run, table):
    name = run.schema.new_name()
    if not _alter(run, table, f"rename to {name}"):
        return False
    table.name = name
    return True


def create_table(run, _table):
    run.execute(run.schema.add_tables(1))
    return True


def drop_table(run, table):
    """Only a table without parents: the target keeps its rows, which would pin theirs."""
    alone = not table.references and len(run.schema.tables) > 1
    if not alone or not run.attempt([f"drop table {table.name}"]):
        return False
    run.schema.tables.remove(table)
    return True


def add_partition(run, table):
    name, value = run.schema.new_name(), 2 + run.new_numbers(1)
    create = f"create table {name} partition of {table.name} for values in ({value})"
    if not table.partitions or not run.attempt([create]):
        return False
    table.partitions[value] = name
    return True


def _any_partition(run, table):
    """A value and its partition, which is not the default one."""
    return _any(run, [each for each in table.partitions.items() if each[0] is not None]) or (0, "")


def _remove_partition(run, table, drop):
    value, name = _any_partition(run, table)
    steps = [f"alter table {table.name} detach partition {name}", *[f"drop table {name}"] * drop]
    if not name or not run.attempt(steps):
        return False
    del table.partitions[value]
    return True


def drop_partition(run, table):
    return _remove_partition(run, table, drop=True)


def detach_partition(run, table):
    """It becomes a published table of its own."""
    return _remove_partition(run, table, drop=False)


def attach_changed_partition(run, table):
    value, name = _any_partition(run, table)
    return bool(name) and run.attempt(
        [
            f"alter table {table.name} detach partition {name}",
            f"delete from {name} whole where md5(whole::text) < '5'",
            f"alter table {table.name} attach partition {name} for values in ({value})",
        ]
    )


def write_with_triggers_off(run, table):
    column = _any(run, table.having("data"))
    return bool(column) and run.attempt(
        [
            f"alter table {table.name} disable trigger user",
            f"update {table.name} set {column.name} = {column.type.sample(run.random)}",
            "set constraints all immediate",
            f"alter table {table.name} enable trigger user",
        ]
    )


def add_enum_label(run, table):
    label = f"label {run.new_numbers(1)}"
    run.execute([f"alter type mood add value '{label}' before 'NULL'"])
    column = Column(run.schema.new_name(), run.schema.catalog.by_name["mood"], "data")
    column.extra = f"default '{label}'"
    return _add(run, table, column)


ALL = [
    add_column,
    add_column_with_default,
    add_column_with_volatile_default,
    drop_column,
    rename_column,
    widen_column,
    rewrite_column,
    drop_not_null,
    rename_table,
    create_table,
    drop_table,
    add_partition,
    drop_partition,
    detach_partition,
    attach_changed_partition,
    write_with_triggers_off,
    add_enum_label,
]
