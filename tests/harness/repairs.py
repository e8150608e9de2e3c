"""Runs a reconcile in the background, and holds it between its comparison and its first write."""

from concurrent.futures import ThreadPoolExecutor

# Indexing the delta is the first thing that a repair does after the comparison.
_INSTALL = """
create schema if not exists hold;
grant usage on schema hold to public;
create or replace function hold.repair() returns event_trigger language plpgsql as $$
begin
    if current_query() like '%rowcast_delta%' then
        perform pg_advisory_xact_lock_shared(4712);
    end if;
end $$;
drop event trigger if exists hold;
create event trigger hold on ddl_command_start when tag in ('CREATE INDEX')
  execute function hold.repair()
"""

_REACHED = """
select exists (select from pg_locks join pg_database d on d.oid = database
               where datname = current_database() and objid = 4712 and not granted)
"""


def written(result):
    """What a table's repair did, without the zeros."""
    return {name: count for name, count in result["repair"].items() if count}


def problem(result):
    """A table's one problem, with its hint."""
    (found,) = result["problems"]
    return f"{found['message']}; {found['hint']}"


class Reconcile:
    """Runs `rowcast reconcile` during its `with`. `results` has its JSON afterwards."""

    def __init__(self, rowcast, *arguments, status=0):
        self._run = lambda: rowcast.json("reconcile", *arguments, status=status)
        self.results = None

    def __enter__(self):
        self._pool = ThreadPoolExecutor(1)
        self.future = self._pool.submit(self._run)
        return self

    def __exit__(self, failure, *_):
        self._pool.shutdown(wait=False)
        if not failure:
            self.results = self.future.result()


class HeldReconcile(Reconcile):
    """Its `with` begins when the first table has been compared. Nothing is written until its end."""

    def __init__(self, rowcast, target, *arguments, status=0):
        super().__init__(rowcast, *arguments, status=status)
        self._target = target

    def __enter__(self):
        self._target.as_role("postgres").sql(_INSTALL)
        self._holder = self._target.connect()
        self._holder.execute("select pg_advisory_lock(4712)")
        super().__enter__()
        self._target.wait_for(_REACHED)
        return self

    def __exit__(self, *failure):
        self._holder.close()
        super().__exit__(*failure)
