"""Queries into what a source has installed for the group `main`."""

AUDITS_ARE_CLEARED = """
select sum(pg_relation_size('rowcast.audit_main_' || n)) = 0 from generate_series(0, 2) n
"""

MS_AUDITS = "(select count(*) from rowcast.audit_main) + (select count(*) from rowcast.taken_main)"
MS_TRIGGERS = "select name from sys.triggers where parent_id is not null"
