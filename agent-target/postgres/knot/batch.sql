-- name: delete
delete from {{rows}} t using {{knot}} k where {{k_at_t}} and {{which}}

-- name: update
update {{rows}} t set {{assignments}} from {{knot}} k where {{k_at_t}} and {{which}}

-- name: insert
insert into {{table}} ({{columns}}) overriding system value
select {{values}} from {{knot}} k where {{which}}

-- name: all_written
(select count(*) from {{part}}) = (select count(*) from {{knot}} k where {{which}})
