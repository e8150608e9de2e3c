-- Whether $3 lookups by the columns $2 would read over 200,000 pages of the table $1, in which the
-- agent may create an index.
-- name: is_costly
select sum(pg_relation_size(c.oid)) / 8192 * $3::bigint > 200000
       and bool_and(pg_has_role(c.relowner, 'usage'))
from pg_class c
where c.oid = any (array(select $1::oid union select relid from pg_partition_tree($1::oid)))
  and not exists (select from pg_index i
                  join pg_attribute a on (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
                  where i.indrelid = c.oid and i.indisvalid and a.attname = any ($2))

-- rowcast.layout_stamp() overlooks an index of such a name.
-- name: create_index
create index if not exists {{name|name}} on {{table}} ({{columns}})
