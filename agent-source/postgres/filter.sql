-- A temporary twin of the table, so that the check locks nothing of the application's. The names in
-- the condition mean what they would to an application that uses the table's schema.
-- name: filter_prepare
begin;
create temporary table {{table|name}} ({{columns}});
set local search_path = pg_catalog, {{schema|name}}, public;

-- An index's predicate has just the limits that a filter needs: one expression, of the row's own
-- columns and immutable functions. It comes last, so that it can only be that.
-- name: filter_index
create index "rowcast filter" on pg_temp.{{table|name}} ((1)) where {{condition}}

-- The predicate in full names, then the names of the columns in it.
-- name: filter_read
set local search_path = pg_catalog;
select pg_get_expr(i.indpred, i.indrelid), a.attname
from pg_index i
left join pg_depend d on d.classid = 'pg_class'::regclass and d.objid = i.indexrelid
                     and d.refobjid = i.indrelid
left join pg_attribute a on a.attrelid = i.indrelid and a.attnum = d.refobjsubid
where i.indexrelid = 'pg_temp."rowcast filter"'::regclass
