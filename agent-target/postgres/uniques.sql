-- One row for each part of each unique index and exclusion constraint.
-- name: uniques
select i.indexrelid, x.relname, i.indimmediate,
       coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false),
       coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'),
       array_to_string(array(select refobjsubid from pg_depend
                             where classid = 'pg_class'::regclass and objid = i.indexrelid
                               and refclassid = 'pg_class'::regclass and refobjid = i.indrelid), ' '),
       i.indkey[k], pg_get_indexdef(i.indexrelid, k + 1, false),
       coalesce(' collate ' || nullif(i.indcollation[k], 0)::regcollation::text, ''),
       (select format('operator(%s.%s)', oprnamespace::regnamespace, oprname)
        from pg_operator
        where oid = coalesce(
            (select conexclop[k + 1] from pg_constraint
             where conrelid = i.indrelid and conindid = i.indexrelid and contype <> 'f'),
            (select amopopr from pg_opclass o
             join pg_amop on (amopfamily, amoplefttype, amoprighttype, amopstrategy)
                           = (o.opcfamily, o.opcintype, o.opcintype, 3)
             where o.oid = i.indclass[k])))
from pg_index i
join pg_class x on x.oid = i.indexrelid
cross join generate_series(0, i.indnkeyatts - 1) k
where i.indrelid = $1 and (i.indisunique or i.indisexclusion)
order by i.indexrelid, k
