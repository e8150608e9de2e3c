-- What the catalog says about a table at the target.

-- name: relation
select c.oid, n.nspname, c.relname, c.relkind = 'r', c.relkind in ('r', 'p')
from pg_class c
join pg_namespace n on n.oid = c.relnamespace
where c.oid = $1

-- name: find_relation
select c.oid
from pg_class c
join pg_namespace n on n.oid = c.relnamespace
where n.nspname = $1 and c.relname = $2

-- With $2, only those columns and in that order.
-- name: columns
select a.attnum, a.attname, format_type(a.atttypid, a.atttypmod), b.modifier,
       case when b.oid <> a.atttypid then format_type(b.oid, -1) end,
       case when coalesce(e.typnamespace, b.typnamespace) = 'pg_catalog'::regnamespace
            then coalesce(e.typname, b.typname) else '' end,
       e.oid is not null, b.typtype = 'e',
       coalesce((select min(oprnamespace::regnamespace::text) from pg_operator
                 where oprname = '=' and oprleft = b.oid and oprright = b.oid), 'pg_catalog'),
       nullif(a.attcollation, 0)::regcollation,
       coalesce((select collisdeterministic from pg_collation where oid = a.attcollation), true),
       a.attnotnull, a.atthasdef or a.attidentity <> '', a.attidentity = 'a', a.attgenerated <> ''
from pg_attribute a
cross join lateral (
    with recursive chain as (
        select *, a.atttypmod as modifier from pg_type where oid = a.atttypid
        union all
        select t.*, chain.typtypmod
        from chain, lateral (select * from pg_type where oid = chain.typbasetype offset 0) t)
    select * from chain where typtype <> 'd') b
left join lateral (select * from pg_type where oid = b.typelem and typarray = b.oid offset 0) e
       on true
where a.attrelid = $1 and a.attnum > 0 and not a.attisdropped
  and coalesce(a.attnum = any ($2::smallint[]), true)
order by array_position($2::smallint[], a.attnum), a.attnum

-- The foreign keys from and to a table. One is protected if acting on it could change a row that
-- Rowcast writes.
-- name: references
with recursive near as materialized (
    select *, coalesce(pg_partition_root(conrelid)::oid, conrelid) as child,
              coalesce(pg_partition_root(confrelid)::oid, confrelid) as parent,
              confdeltype in ('c', 'n', 'd') as on_delete, confupdtype in ('c', 'n', 'd') as on_update
    from pg_constraint
    where contype = 'f' and conparentid = 0)
select conname, conrelid, conkey, confrelid, confkey, child, parent, on_delete, on_update,
       confmatchtype = 'f', conrelid = $1, $1 in (confrelid, parent),
       exists (with recursive reached (oid, goes_on) as (
                   select f.child, f.on_delete or f.on_update
                   union
                   select n.child, true from reached join near n on n.parent = reached.oid
                   where goes_on and (n.on_delete or n.on_update))
               select from reached
               join rowcast.target_tables t on t.relation in (reached.oid, f.conrelid)
               where t.phase > 0)
from near f
where $1 in (conrelid, confrelid, parent)
order by f.oid

-- Fills {{ancestors}}: the table $1 and all that it refers to, at any distance.
-- name: ancestors
with recursive ancestor (oid) as (
    select $1::oid
    union
    select coalesce(pg_partition_root(f.confrelid)::oid, f.confrelid)
    from ancestor, lateral (select confrelid from pg_constraint
                            where conrelid = ancestor.oid and contype = 'f' offset 0) f)
select oid from ancestor

-- name: rank_and_stamp
select (select count(*) from ({{ancestors}}) a), rowcast.layout_stamp($1)

-- Whether rows can be looked up by the columns $2, and whether those are unique: at all, and after
-- each row. An index may also start with the column $3.
-- name: key_indexes
select coalesce(bool_or(indkey[0] = any ($2::smallint[])
                        or (indkey[0] = $3 and indkey[1] = any ($2::smallint[]))), false),
       coalesce(bool_or(covered), false), coalesce(bool_or(covered and indimmediate), false)
from pg_index i
join pg_class x on x.oid = i.indexrelid
join pg_am m on m.oid = x.relam and m.amname in ('btree', 'hash')
cross join lateral (select indisunique and (indkey::smallint[])[0 : indnkeyatts - 1]
                                           <@ ($2::smallint[] || $3::smallint)) c (covered)
where indrelid = $1 and indisvalid and indpred is null
