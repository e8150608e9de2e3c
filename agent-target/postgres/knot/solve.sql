-- name: leave_out
delete from {{knot}} where rowcast_number in (select unnest($1::integer[]))

-- Whether a value that children may refer to passes from one row to another.
-- name: is_handed_over
select exists (select from {{knot}} k
               join {{rows}} p on {{k_at_p}}
               join {{knot}} u on not u.rowcast_gone and {{u_like_p}}
               where case when k.rowcast_gone then {{acts_on_delete}}
                          else {{acts_on_update}} and {{k_differs}} end)

-- name: changes_columns
select exists (select from {{knot}} k join {{rows}} t on {{k_at_t}}
               where not k.rowcast_gone and {{k_differs}})

-- name: step_aside
with stepped as (
    update {{rows}} t set {{column}} = {{value}}
    from {{knot}} k
    where {{k_at_t}} and not k.rowcast_gone and {{k_differs}}
    returning k.rowcast_number, t.tableoid, t.ctid)
update {{knot}} k set rowcast_holder = stepped.tableoid, rowcast_place = stepped.ctid
from stepped where stepped.rowcast_number = k.rowcast_number

-- name: past_the_largest
greatest((select max({{column}}) from {{rows}}), (select max({{column}}) from {{knot}}))
    + (k.rowcast_number + 1) * {{step}}
