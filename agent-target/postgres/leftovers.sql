-- Foreign keys come first, since they may depend on one of the others.
-- name: on_columns
select conrelid::regclass, conname, conrelid = $1
from pg_constraint
where conparentid = 0 and coninhcount = 0 and contype in ('f', 'c', 'u', 'x')
  and ((conrelid = $1 and conkey && $2) or (confrelid = $1 and confkey && $2))
order by contype <> 'f', oid

-- The foreign keys between the table $1 and others of the stream $2.
-- name: on_table
select conrelid::regclass, conname, false
from pg_constraint
where conparentid = 0 and contype = 'f' and $1 in (conrelid, confrelid) and conrelid <> confrelid
  and exists (select from rowcast.target_tables
              where stream = $2 and phase > 0 and relation <> $1 and relation in (conrelid, confrelid))
order by oid

-- name: drop_constraint
alter table {{table}} drop constraint {{constraint|name}};
