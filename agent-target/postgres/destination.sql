-- The tables' own triggers get the search path that they were written for. With scans ruled out,
-- a plan made while a table was small stays good when it grows.
-- name: settings
select set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(reset_val, ''), 'pg_temp'),
                  false)
from pg_settings where name = 'search_path';
set plan_cache_mode = force_generic_plan;
set enable_seqscan = off;
set temp_buffers = '32MB';
set work_mem = '32MB';

-- The stream's own transaction waits for the lane, which the deadlock detector cannot see.
-- name: lane_settings
set lock_timeout = '250ms';
set synchronous_commit = off;

-- Such a trigger may look at any table.
-- name: has_deferrable_trigger
select exists (select from pg_trigger where tgdeferrable and not tgisinternal and tgenabled <> 'D')

-- A commit that moves the position need not wait for the disk: if a crash takes it back, the
-- position goes back with the rows, and the hub sends the cuts again.
-- name: move_position
with moved as (
    update rowcast.target_streams set cut = $3, cut_id = $4, applied_at = clock_timestamp()
    where id = $1 and cut = $2 and not disturbed
    returning 1)
select case when exists (select from moved) then set_config('synchronous_commit', 'off', true)
            else rowcast.refuse('40001', 'another stream has changed what this one writes')::text end
