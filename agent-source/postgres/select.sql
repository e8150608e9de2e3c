-- Every read of published rows. The inner query calls the published columns c0, c1 and so on, and
-- has `route` and `flaw` where they are needed.
-- name: select_rows
select {{outputs}}
from {{keys}} (select {{inputs}} from {{from}} as {{table|name}}
               where {{wanted}} and ({{filter}}) offset 0) "rowcast row"
where {{kept}}

-- For rowcast.probe(): NULL for a row that can be sent, and empty for one that the filter leaves
-- out.
-- name: probe
select case when ({{filter}}) is not true then ''
            when convert_to(row({{columns}})::text, 'UTF8') is null then '' end
from (select ($1).*) as {{table|name}}

-- name: has_twin_by_index
(select count(*) from {{from}} as {{table|name}} where {{same_key}} and ({{filter}})) > 1

-- name: has_twin_by_text
row({{own_key}})::text collate "C" in (
    select row({{key}})::text collate "C" from {{from}} as {{table|name}} where {{filter}}
    group by 1 having count(*) > 1)

-- IS TRUE makes it one pass over the table, with the keys in a hash table.
-- name: wanted_by_text
(({{texts}}) in (select * from unnest({{parameters}}))) is true

-- name: wanted_by_value
(({{own}}) in (select {{given}} from unnest({{parameters}}) "rowcast key" ({{names}}))) is true

-- name: wanted_pages
ctid >= '({{first}},0)' and ctid < '({{end}},0)'

-- PostgreSQL 13 cannot scan a range of pages, so this names every place in them.
-- name: wanted_places
ctid = any (array(select format('(%s,%s)', page, place)::tid
                  from generate_series({{first}}, {{end}} - 1) page,
                       generate_series(1, current_setting('block_size')::integer / 28) place))
