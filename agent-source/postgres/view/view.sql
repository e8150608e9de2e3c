-- name: begin_view
begin isolation level repeatable read read only

-- name: import_snapshot
set transaction snapshot {{snapshot|literal}}

-- name: own_process
select pg_backend_pid()

-- Whether another session waits for a table that the process $1 has read.
-- name: holds_up
select exists (select from pg_locks
               where locktype = 'relation' and not granted and $1 = any (pg_blocking_pids(pid)))
