-- name: sequence_values
select case when has_sequence_privilege(s, 'select, usage') then pg_sequence_last_value(s) end
from unnest($1::oid[]) with ordinality u (s, place)
order by place

-- The view is there if a target agent writes to this database.
-- name: has_inflow
select has_table_privilege(to_regclass('rowcast.inflow'), 'select')

-- name: inflow
select relation, unnest(lineage) from rowcast.inflow
