-- A knot keeps a temporary table for each table involved, with each row as it is to end up. Beside
-- the table's columns stand the row's number in the knot, whether it is to go, and where the row
-- that it replaces is stored.

-- name: no_rows
(select *, 0 as rowcast_number, false as rowcast_gone, tableoid as rowcast_holder,
        ctid as rowcast_place
 from {{rows}} where false)

-- name: create_member
create table {{knot}} as {{no_rows}}

-- name: add_upserts
with {{s}}
insert into {{knot}}
select {{values}}, s.rowcast_number + {{first}}, false, t.tableoid, t.ctid
from s left join {{rows}} t on {{match}}

-- name: add_deletes
with {{s}}
insert into {{knot}}
select t.*, s.rowcast_number + {{first}}, true, t.tableoid, t.ctid
from s join {{rows}} t on {{match}}
where {{deletable}}

-- name: stored_at
{{knot_row}}.rowcast_place = {{row}}.ctid and {{knot_row}}.rowcast_holder = {{row}}.tableoid
