-- Undoes the settings that are meant for writes by key.
-- name: plan_freely
reset enable_seqscan;
reset plan_cache_mode;

-- The columns of the primary key come first, in its order.
-- name: list_columns
select attname, attnum = any (conkey)
from pg_attribute
left join pg_constraint on conrelid = attrelid and contype = 'p'
where attrelid = $1 and attnum > 0 and not attisdropped
order by array_position(conkey, attnum), attnum
