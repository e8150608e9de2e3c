-- The transactions whose locks on these tables keep triggers from being created or, with $2,
-- dropped.
-- name: lock_holders
select distinct virtualtransaction
from pg_locks
where relation = any ($1::oid[]) and granted and pid is distinct from pg_backend_pid()
  and database = (select oid from pg_database where datname = current_database())
  and ($2 or mode not in ('AccessShareLock', 'RowShareLock'))

-- name: in_the_way
select exists (select from pg_locks
               where locktype = 'relation' and not granted
                 and pg_backend_pid() = any (pg_blocking_pids(pid)))
