"""The tables that every workload uses: rows of about 100 bytes."""

NAMES = [f"t{number}" for number in range(10)]
ROWS = 100_000


def create(source, targets):
    """Creates them everywhere, and fills them at the source."""
    for name in NAMES:
        for database in (source, *targets):
            database.sql(f"create table {name} (id int primary key, version int, pad text)")
        source.sql(f"""
            insert into {name} select i, 0, md5(i::text) || md5('a' || i) || md5('b' || i)
            from generate_series(0, {ROWS - 1}) i""")


def tidy(databases):
    """Does now what the servers would otherwise do for the load during the measurement."""
    for database in databases:
        database.as_role("postgres").script("vacuum analyze; checkpoint")
