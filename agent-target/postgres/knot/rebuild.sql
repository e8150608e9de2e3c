-- The lock keeps new children away, which a delete could otherwise reach unsaved.
-- name: lock_rows
select count(*) from (select from {{rows}} t join {{knot}} k on {{k_at_t}} for update of t) locked

-- Where a table refers to itself, one statement goes down all generations.
-- name: save_children
with recursive found (rowcast_holder, rowcast_place) as (
    select c.tableoid, c.ctid
    from {{knot}} k join {{parent}} p on {{k_at_p}} join {{child}} c on {{p_for_c}}
    where {{which}}
    union
    select c.tableoid, c.ctid
    from found k join {{parent}} p on {{k_at_p}} join {{child}} c on {{p_for_c}}
    where {{recurses}})
insert into {{child_knot}}
select {{values}}, null, false, c.tableoid, c.ctid
from (select * from found except select rowcast_holder, rowcast_place from {{child_knot}}) m
join {{child}} c on {{m_at_c}}

-- name: would_follow
select exists (select from {{knot}} k
               join {{parent}} p on {{k_at_p}}
               join {{child}} c on {{p_for_c}}
               where not k.rowcast_gone and {{k_differs}})

-- A trigger of the table's owner, enabled, for inserts (4) or deletes (8).
-- name: has_triggers
select exists (select from pg_trigger
               where tgrelid = any (array(select $1::oid union select relid from pg_partition_tree($1::oid)))
                 and not tgisinternal and not starts_with(tgname, 'rowcast_')
                 and tgenabled in ('O', 'A') and tgtype & 12 <> 0)
