-- The parts of the delta. A source's row that does not fit is still written, so that it is parked
-- with its values and tried again. A dataset's must not be: its stream would check it by
-- other types.
-- name: emptied
rowcast_action in ('U', 'R') and rowcast_fault is null and not rowcast_parked

-- name: deletes
rowcast_action in ('D', 'T')

-- name: upserts
rowcast_action in ('I', 'U', 'R')
and (rowcast_fault is null or (rowcast_line is not null and {{from_source}}))

-- name: faults
rowcast_action in ('I', 'U', 'R')
and rowcast_fault is not null and (rowcast_line is null or not {{from_source}})

-- A page ends with the row that takes it past 2 MB. This is the guard of every repair: a key that
-- the live path has touched is marked and passed over.
-- name: page
with page as materialized (
    select *, (rowcast_pending and $3) or exists (
               select from pg_temp.rowcast_overtaken o
               where hashtext(o.rowcast_identity) = hashtext(sized.rowcast_identity)
                 and o.rowcast_identity = sized.rowcast_identity offset 0) as rowcast_passed
    from (select *, sum(rowcast_weight) over (order by rowcast_step) - rowcast_weight
                        as rowcast_earlier
          from (select *, {{weight}} as rowcast_weight from pg_temp.rowcast_delta
                where rowcast_step >= $1 and not rowcast_done and {{part}}
                order by rowcast_step
                limit $2) next) sized
    where rowcast_earlier < 2000000),
marked as (
    update pg_temp.rowcast_delta set rowcast_overtaken = true
    where rowcast_step = any (array(select rowcast_step from page where rowcast_passed)))
select d.rowcast_step, d.rowcast_passed, d.rowcast_action, {{line}}, {{key}} {{fields}}
from page d
order by d.rowcast_step

-- name: row_weight
coalesce(rowcast_size, 0) + coalesce(length(rowcast_unsent::text), 0)

-- name: key_weight
length(rowcast_identity)

-- name: insert_time
coalesce(d.rowcast_inserted::{{type}}, {{earlier}}::{{type}}, now()::{{type}})

-- name: strays
select max(rowcast_step), array_agg(rowcast_step), array_agg(rowcast_holder),
       array_agg(rowcast_place), array_agg(rowcast_version)
from (select * from pg_temp.rowcast_delta
      where rowcast_step >= $1 and rowcast_action = 'S' and not rowcast_done
      order by rowcast_step
      limit 5000) page

-- A row that was written since the comparison has another place or version, and stays.
-- name: delete_strays
with gone as (
    delete from {{rows}} t
    using unnest($1::bigint[], $2::oid[], $3::tid[], $4::xid[]) s (step, holder, place, version)
    where t.ctid = any (array[s.place]) and t.tableoid = s.holder and t.xmin = s.version {{free}}
    returning s.step)
select array(select step from gone)

-- name: mark_strays
update pg_temp.rowcast_delta
set rowcast_overtaken = rowcast_step not in (select unnest($2::bigint[]))
where rowcast_step = any ($1::bigint[])

-- name: count
select rowcast_action, rowcast_overtaken,
       not rowcast_done and (rowcast_fault is not null and rowcast_action <> 'S'
                             or ($1 and p.rowcast_identity is not null)),
       count(*), count(*) filter (where not rowcast_done)
from pg_temp.rowcast_delta d
left join (select distinct rowcast_identity from pg_temp.rowcast_parked) p using (rowcast_identity)
where rowcast_action is not null
group by 1, 2, 3
