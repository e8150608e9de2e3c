-- The copy takes the rows that nothing is known against. The others go to the writer afterwards.
-- name: choose_rows
update pg_temp.rowcast_delta set rowcast_done = true
where rowcast_action in ('I', 'U', 'D', 'S') and rowcast_in_part and rowcast_fault is null
  and not rowcast_parked and not rowcast_overtaken

-- name: drop_orphans
with orphans as (
    update pg_temp.rowcast_delta d set rowcast_done = false
    where rowcast_done and not rowcast_overtaken and rowcast_action in ('I', 'U')
      and num_nulls({{columns}}) <= {{most_nulls}}
      and not exists (select from {{parent}} p where {{refers}})
    returning 1)
select exists (select from orphans)

-- name: join_by_hash
set local enable_nestloop = off

-- name: join_by_index
set local enable_nestloop = on;
set local enable_seqscan = off;

-- name: carried_value
case when d.rowcast_action = 'U' then d.{{name}} else t.{{name}} end

-- name: carried_flag
case d.rowcast_action when 'U' then '0'::{{type}} when 'D' then '1'::{{type}} else t.{{name}} end

-- name: carried_changed_at
case when t.rowcast_renewed or d.rowcast_action is not null then now()::{{type}} else t.{{name}} end

-- name: carried_inserted_at
case when t.rowcast_renewed then now()::{{type}} else t.{{name}} end

-- name: carry_over
insert into {{copy}} ({{columns}})
select {{values}}
from (select t.*, t.tableoid as rowcast_holder, t.ctid as rowcast_place, t.xmin as rowcast_version,
             {{identity}} as rowcast_identity, ({{renewed}}) is true as rowcast_renewed
      from {{part}} t) t
left join pg_temp.rowcast_delta d
       on d.rowcast_identity = t.rowcast_identity and d.rowcast_done
      and (d.rowcast_action = 'D' or (d.rowcast_action = 'U' and {{updates}}))
where (d.rowcast_action is distinct from 'D' or {{flags}})
  and not exists (select from pg_temp.rowcast_delta x
                  where x.rowcast_action = 'S' and x.rowcast_done
                    and x.rowcast_holder = t.rowcast_holder and x.rowcast_place = t.rowcast_place
                    and x.rowcast_version = t.rowcast_version)

-- The live path may have brought a missing row by now.
-- name: add_missing
insert into {{copy}} ({{columns}})
select {{values}} from pg_temp.rowcast_delta d
where rowcast_action = 'I' and rowcast_done
  and not exists (select from {{copy}} t where {{identity}} = d.rowcast_identity)

-- The same two steps for some of the delta, in a copy that has its indexes.
-- name: write_some
with some_rows as materialized (
    select * from pg_temp.rowcast_delta
    where rowcast_step >= $1 and rowcast_step < $2 and rowcast_done),
changed as (
    update {{copy}} t set {{assignments}}
    from some_rows s where s.rowcast_action = 'U' and {{match}})
insert into {{copy}} ({{columns}})
select {{values}} from some_rows d
where rowcast_action = 'I'
  and not exists (select from (select d.*) s, {{copy}} t where {{match}} offset 0)

-- name: leave_to_writer
update pg_temp.rowcast_delta set rowcast_done = false where rowcast_step = $1

-- A parked row may have been written meanwhile, too.
-- name: touched_keys
(select distinct on (rowcast_identity) *
 from (select * from pg_temp.rowcast_overtaken union all select * from pg_temp.rowcast_parked) k) s

-- name: catch_up
set local enable_seqscan = off;
delete from {{copy}} t using {{keys}} where {{match}};
insert into {{copy}} ({{columns}}) select {{values}} from {{keys}} join {{part}} t on {{match}};
set local enable_seqscan = on;
analyze pg_temp.rowcast_overtaken (rowcast_identity);
update pg_temp.rowcast_delta set rowcast_overtaken = true, rowcast_done = true
where rowcast_identity in (select rowcast_identity from pg_temp.rowcast_overtaken);
