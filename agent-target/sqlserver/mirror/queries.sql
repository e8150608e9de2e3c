-- name: select_rows
select {{values}}, case when {{live}} then 1 else 0 end, case when {{young}} then 1 else 0 end,
       case when {{kept}} then 1 else 0 end
from {{table}} t
where {{own}} and {{wanted}};

-- name: any_row
select top (1) 1 from {{table}} t where {{own}} and {{condition}};

-- name: any_kept
select top (1) 1 from rowcast.target_kept where stream = {{stream}} and table_id = {{table}};

-- name: delete_one
delete top (1) t from {{table}} t where {{own}} and {{condition}};
set @gone = @gone + case when @@rowcount > 0 then '1' else '0' end;

-- It runs apart, since one batch may hold it twice, and could not declare its variable again.
-- name: delete_each
exec sp_executesql {{statements|literal}}, N'@gone varchar(8000)', '';

-- name: tell_gone
select @gone;

-- name: delete_rows
delete t from {{table}} t where {{own}} and {{condition}};

-- name: among_hashes
{{hash}} in (select h.hash from (values {{hashes}}) h (hash))

-- name: row_hash
hashbytes('SHA2_256', cast('' as varchar(max)) {{parts}})

-- name: hash_part
+ isnull(cast(cast(substring(hashbytes('SHA2_256', {{image}}), 1, 8) as bigint) as varchar(20)), '') + ','

-- A plain cast to text would drop digits of these three.
-- name: image_of_money
cast(cast(t.{{column|name}} as decimal(19, 4)) as varchar(40))

-- name: image_of_float
convert(varchar(40), cast(t.{{column|name}} as float), 3)

-- name: image_of_timestamp
cast(cast(t.{{column|name}} as datetime2(7)) as varchar(40))

-- name: image_of_bytes
cast(t.{{column|name}} as varbinary(max))

-- name: image_of_other
cast(t.{{column|name}} as nvarchar(max))
