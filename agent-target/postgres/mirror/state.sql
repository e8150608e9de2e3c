-- The same text as in rowcast.target_kept.
-- name: identity
(row({{key}})::text collate "C")

-- name: keyless_identity
(encode(sha256(textsend(row({{columns}})::text)), 'base64') collate "C")

-- A cast to text would trim padding, and IS NULL looks into a composite.
-- name: text
(case when num_nulls({{value}}) = 0 then format('%s', {{value}}) end collate "C")

-- name: is_referred
exists (select from {{child}} c where {{refers}})

-- Gives whether the table has another file than the snapshot knows. That would look empty to it.
-- name: enter
{{begin}};
lock table {{rows}} in access share mode;
select {{expectation}};
set local enable_seqscan = on;
set constraints all immediate;
select exists (select from pg_class
               where oid = any (array(select {{oid}}::oid
                                      union select relid from pg_partition_tree({{oid}})))
                 and relfilenode <> pg_relation_filenode(oid))

-- name: leave_snapshot
rollback to visit;
release visit;
