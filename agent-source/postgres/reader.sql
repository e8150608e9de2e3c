-- TRUNCATE and rewrites show an older snapshot an empty table.
-- name: replaced_files
select exists (select from pg_class
               where oid = any ($1::oid[]) and relfilenode <> coalesce(pg_relation_filenode(oid), 0))

-- name: table_size
select sum(greatest(reltuples, 0))::bigint, sum(pg_table_size(oid))
from pg_class
where oid = any ($1::oid[]) and relkind = 'r'

-- name: extent
select pg_relation_filenode($1::oid),
       pg_relation_size($1::oid) / current_setting('block_size')::integer

-- name: export_snapshot
select pg_export_snapshot()
