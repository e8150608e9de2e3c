-- Whether the unread audits have more than $2 keys. It looks at no more audits than that.
-- name: exceeds
select sum(key_count) > $2::bigint
from (select key_count from {{unread}} a where key_count > 0 limit $2::bigint + 1) a

-- Of the unread audits: their number, their latest time and their keys; then the keys and the ids
-- of the transactions that have more than $2.
-- name: split
select sum(audits), max(latest), sum(keys), sum(keys) filter (where keys > $2::bigint),
       count(*) filter (where keys > $2::bigint), array_agg(xid) filter (where keys > $2::bigint)
from (select xid, count(*), max(time), sum(key_count)
      from {{unread}} a group by xid) t (xid, audits, latest, keys)

-- The unread audits that are not put off with the transactions $2.
-- name: live
(select * from {{unread}} a
 where key_count = 0 or cardinality($2::xid8[]) > 0 and xid <> all ($2::xid8[]))

-- What is left of a bulk; the parameters are the first five fields of a Bulk.
-- name: rest
(select * from {{audits}} a
 where (xid, at) > ($4::xid8, timestamptz 'epoch' + $5::bigint * interval '1 us')
   and xid < pg_snapshot_xmax($2) and key_count > 0
   and pg_visible_in_snapshot(xid, $2) and not pg_visible_in_snapshot(xid, $1)
   and (cardinality($3::xid8[]) = 0 or xid = any ($3::xid8[]) is true))

-- The audit with which that reaches $6 keys, if it does.
-- name: slice_end
select xid, time, keys
from (select xid, time, sum(key_count) over (order by xid, at) from {{rest}} a) a (xid, time, keys)
where keys >= $6::bigint
limit 1

-- The bound on xid alone ends the index scan.
-- name: slice
(select * from {{rest}} a
 where xid <= $6::xid8
   and (xid, at) <= ($6::xid8, timestamptz 'epoch' + $7::bigint * interval '1 us'))
