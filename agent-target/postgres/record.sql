-- name: create_record
create table {{record}} (key text not null)

-- name: drop_record
drop table if exists {{record}}, {{record}}_aside, {{record}}_rest

-- Fills {{rest}}.
-- name: rest
{{rows}} t
where {{own}} and {{deletable}}
  and not exists (select from {{record}} r where r.key = row({{key}})::text)
  and not exists (select from rowcast.target_kept k
                  where k.stream = {{stream}} and k.table_id = {{table}}
                    and k.key = row({{key}})::text)

-- Fills {{rest}} in a table that is sweeping.
-- name: gathered_rest
{{record}}_rest t where not exists (select from {{record}} r where r.key = row({{key}})::text)

-- About 50,000 keys, for which the search takes a tenth of a second.
-- name: is_large
select pg_relation_size({{record|literal}}) > 2000000

-- name: set_aside
alter table {{record}} rename to {{aside}};
create table {{record}} (key text not null);

-- Workers of a parallel plan would take the processors from live changes.
-- name: gather_rest
set local max_parallel_workers_per_gather = 0;
drop table if exists {{gathered}};
create unlogged table {{gathered}} as select {{key}} from {{rest}};
analyze {{gathered}};
select count(*) from {{rows}} t where {{own}} and {{deletable}}

-- Without statistics the planner would take the new record for a few distinct keys.
-- name: prepare_sweep
analyze {{record}};
set local enable_seqscan = on;
set local enable_nestloop = off;

-- name: end_sweep
set local enable_seqscan = off;
set local enable_nestloop = on;

-- name: count_rest
select (select count(*) from {{rest}}),
       (select count(*) from {{rows}} t where {{own}} and {{deletable}})

-- name: count_gathered
select count(*) from {{rest}}

-- name: read_rest
copy (select {{sent_key}} from {{rest}}) to stdout

-- name: delete_keyless
delete from {{rest}} and num_nulls({{key}}) > 0

-- name: keep_rest
insert into rowcast.target_kept select {{stream}}, {{table}}, row({{key}})::text from {{rest}}

-- name: forget_kept
delete from rowcast.target_kept where stream = $1 and table_id = $2
