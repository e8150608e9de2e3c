-- Describing the query takes its locks, and only then may the snapshot be taken: an older one would
-- see a table that was truncated and reloaded meanwhile as empty.
-- name: begin_dataset
begin isolation level read committed read only;
set local search_path to default;

-- name: describe_dataset
select * from {{query}} dataset limit 0

-- One row for each of the types $1. An array goes by its element's name.
-- name: name_types
select n.nspname, coalesce(e.typname, t.typname), e.oid is not null
from pg_catalog.unnest($1::pg_catalog.oid[]) with ordinality u (type, place)
join pg_catalog.pg_type t on t.oid = u.type
left join pg_catalog.pg_type e on e.oid = t.typelem and e.typarray = t.oid
join pg_catalog.pg_namespace n on n.oid = coalesce(e.typnamespace, t.typnamespace)
order by u.place

-- name: select_dataset
select {{outputs}} from {{query}} {{table|name}} ({{names}}) where {{range}} and ({{filter}})
