-- The statements of both plans. {{s}} is the WITH item of the incoming rows.

-- Counting the changed rows makes the update run first, which frees unique values for the insert.
-- name: upsert
with {{s}},
changed as ({{update}})
insert into {{table}} ({{columns}}) overriding system value
select {{values}} from s
where (select count(*) from changed) {{leaves_some}}
  and not exists (select from {{rows}} t where {{match}} {{lookup}})

-- name: update
update {{rows}} t set {{assignments}} from s
where {{guards}} and {{match}} and {{differs}}
returning 1

-- It gives no row, but the guards must run: the planner would drop them from "... and false".
-- name: no_update
select where not ({{guards}})

-- name: delete
with {{s}}
delete from {{rows}} t using s where {{guards}} and {{match}} and {{deletable}}

-- name: flag
update {{rows}} t set {{assignments}} from s where {{match}} and {{deletable}}

-- name: soft_delete
with {{s}}
{{flag}}

-- name: rigid_delete
with {{s}},
flagged as ({{flag}})
insert into {{table}} ({{columns}}) overriding system value
select {{values}} from s
where not exists (select from {{rows}} t where {{match}} {{lookup}})

-- name: record
with {{s}}
insert into {{record}} select row({{key}})::text from s

-- name: probe
with {{s}}
select count(*) from s

-- A condition that raises a row error, before anything is written, if a row meets {{condition}}.
-- name: guard
(select count(rowcast.refuse({{code|literal}}, {{reason|literal}}))
 from s join {{rows}} t on {{match}} where {{condition}}) = 0

-- name: referred
exists (select from {{child}} c where {{refers}} {{besides}} offset 0)

-- name: not_deleted_too
and (c.tableoid, c.ctid) not in (select t.tableoid, t.ctid from s join {{rows}} t on {{match}}
                                 where {{deletable}})
