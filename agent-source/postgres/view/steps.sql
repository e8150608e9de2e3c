-- name: begin_step
savepoint step

-- name: end_step
rollback to step;
release step

-- The next two give a table's oid, the first of its pages to read, and the page after the last.
-- name: all_pages
select {{oid}}, 0, pg_relation_size({{oid}}) / current_setting('block_size')::integer

-- name: pages_in_range
set local enable_seqscan = on;
set local enable_bitmapscan = on;
select tableoid, (min(ctid)::text::point)[0]::bigint, (max(ctid)::text::point)[0]::bigint + 1
from {{from}}
where {{range}}
group by tableoid
