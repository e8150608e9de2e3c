-- name: stage
insert into {{into}} (rowcast_identity, rowcast_fault, rowcast_line, rowcast_unfit, rowcast_number,
                      rowcast_key, rowcast_size, rowcast_operation, {{time}} {{columns}})
select {{identity}}, $6::text, $7::bytea, $8::integer[], s.*
from (select i.number as rowcast_number, i.key as rowcast_key, i.size as rowcast_size,
             i.operation as rowcast_operation, i.time::{{time_type}} as rowcast_time {{values}}
      from rows from (unnest($1::bigint[]), unnest($2::bytea[]), unnest($3::integer[]),
                      unnest($4::"char"[]), unnest($5::text[]) {{arrays}})
           i (number, key, size, operation, time {{fields}})
      where true {{checks}}
      offset 0) s

-- name: no_identity
'!' || encode(s.rowcast_key, 'hex')

-- name: probe
select num_nulls({{value}}) from (select $1::text as c{{place}} offset 0) i where {{check}}

-- name: forget_parked
delete from pg_temp.rowcast_parked

-- name: parked_keys
select key_hash, key, is_delete or row_text is not null
from rowcast.target_parked
where stream = $1 and table_id = $2 and key_hash > $3
order by key_hash
limit 5000
