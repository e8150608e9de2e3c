-- Each query gives pairs: the number of a row of the knot, and that of a row which it needs, or
-- NULL if it needs one that the knot lacks.

-- A key that is spelt anew is a delete and an upsert of equal keys. They become one update.
-- name: merge_respelt
with pair as (
    select g.rowcast_number as old, u.rowcast_number as new, g.rowcast_holder, g.rowcast_place
    from {{knot}} g
    join {{knot}} u on {{same_key}}
    where g.rowcast_gone and not u.rowcast_gone and u.rowcast_place is null),
merged as (
    update {{knot}} u set rowcast_holder = pair.rowcast_holder, rowcast_place = pair.rowcast_place
                          {{kept_values}}
    from pair join {{knot}} g on g.rowcast_number = pair.old
    where u.rowcast_number = pair.new),
dropped as (delete from {{knot}} where rowcast_number in (select old from pair))
select old, new from pair

-- Rows whose parent is not in place, or will not stay.
-- name: orphans
select c.rowcast_number, u.rowcast_number
from {{knot}} c
left join {{parent_knot}} u on not u.rowcast_gone and {{u_for_c}}
where not c.rowcast_gone and num_nulls({{referring}}) < {{nulls_that_excuse}}
  and not exists (select from {{parent}} p
                  where {{p_for_c}}
                    and not exists (select from {{parent_knot}} m
                                    where {{m_at_p}} and (m.rowcast_gone or ({{m_like_p}}) is not true)))

-- Rows that take away a value which children refer to: another row must bring it, or they must go.
-- name: deserters
select distinct k.rowcast_number, coalesce(u.rowcast_number, m.rowcast_number)
from {{knot}} k
join {{parent}} p on {{k_at_p}}
join {{child}} c on {{p_for_c}}
left join {{knot}} u on not u.rowcast_gone and {{u_like_p}}
left join {{child_knot}} m on {{m_at_c}} and (m.rowcast_gone or ({{p_for_m}}) is not true)
where case when k.rowcast_gone then {{minds_delete}}
           else {{minds_update}} and ({{k_like_p}}) is not true end

-- Rows that want a value which another row holds, or wants too.
-- name: collisions
with final as materialized (
    select {{values}}, rowcast_number, rowcast_holder, rowcast_place
    from {{knot}} where not rowcast_gone and {{predicate}})
select a.rowcast_number, m.rowcast_number
from final a
join (select {{values}}, tableoid, ctid from {{rows}} where {{predicate}}) b
  on {{collide}} and ({{a_at_b}}) is not true
left join {{knot}} m on {{m_at_b}}
union all
select a.rowcast_number, null
from final a join final b on {{collide}} and a.rowcast_number > b.rowcast_number
