-- name: partitions
select c.oid, n.nspname, c.relname, coalesce(pg_get_partition_constraintdef(c.oid), 'true')
from pg_partition_tree($1::oid) p
join pg_class c on c.oid = p.relid
join pg_namespace n on n.oid = c.relnamespace
where c.relispartition

-- name: try_partition
select from pg_temp.rowcast_right where {{in_part}} limit 0

-- The session holds this lock for as long as it needs the copy of the table $1.
-- name: claim
select pg_try_advisory_lock(hashtext('rowcast exchange'), $1::oid::integer)

-- name: copies
select oid::regclass, substr(relname, 10)::oid from pg_class
where relnamespace = to_regnamespace('rowcast') and relkind = 'r' and relname ~ '^exchange_\d+$'
  and pg_has_role(relowner, 'usage')

-- name: drop_copy
drop table if exists {{copy}}

-- name: release
select pg_advisory_unlock(hashtext('rowcast exchange'), $1::oid::integer)

-- Every reader queues behind a waiting lock.
-- name: be_impatient
set local lock_timeout = '100ms'

-- The other columns of that row find their table's columns by name, as after a restore.
-- name: hand_over
update rowcast.target_tables set relation = $2::oid where relation = $1::oid

-- name: find_copy
select $1::regclass::oid

-- name: unchecked_references
select format('alter table %s validate constraint %I', conrelid::regclass, conname), conname,
       conname = any ($2::name[])
from pg_constraint
where conrelid = $1 and contype = 'f' and conparentid = 0 and not convalidated

-- name: valid_references
select array(select conname from pg_constraint
             where conrelid = $1 and contype = 'f' and convalidated)

-- name: validate
set local enable_seqscan = on;
{{statement}};
