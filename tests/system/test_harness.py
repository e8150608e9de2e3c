"""The comparison that every other test trusts can fail."""

import pytest

from harness import differences


@pytest.mark.parametrize(
    ("kind", "here", "there"),
    [
        ("numeric", "1.0", "1.00"),
        ("interval", "'1 day'", "'24 hours'"),
        ("text", "null", "''"),
        ("bpchar", "'a'", "'a '"),
        ("float8", "'0'", "'-0'"),
        ("json", "'[1,2]'", "'[1, 2]'"),
        ("int[]", "'{1}'", "'[0:0]={1}'"),
    ],
)
def test_values_that_look_alike_differ(rowcast, kind, here, there):
    source, target = rowcast.new_database(), rowcast.new_database()
    for database in (source, target):
        database.sql(f"create table t (v {kind}); insert into t values ({here})")
    assert differences(source, target) == []
    target.sql(f"update t set v = {there}")
    assert len(differences(source, target)) == 1


def test_a_doubled_row_and_a_missing_table_or_column_differ(rowcast):
    source, target = rowcast.new_database(), rowcast.new_database()
    source.sql("create table a as select 1 v; create table b (v int); create table c (v int)")
    target.sql("create table a as select 1 v union all select 1; create table b (w int)")
    assert len(differences(source, target)) == 3
    assert len(differences(source, target, "a", "public.c")) == 2
