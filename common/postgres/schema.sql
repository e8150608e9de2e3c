-- Keeps two agents from changing the schema at once.
-- name: lock_schema
begin;
select pg_advisory_xact_lock(hashtext('rowcast'), 0);

-- name: find_schema
select to_regnamespace('rowcast') is not null, to_regclass('rowcast.parts') is not null

-- name: find_part
select version from rowcast.parts where name = {{name|literal}}

-- name: create_schema
create schema if not exists rowcast;

-- name: create_parts
create table if not exists rowcast.parts (
    name text primary key,
    version integer not null,
    -- The same in every row. It tells this database from others when tables are chained.
    database_id uuid not null
);

-- name: add_part
insert into rowcast.parts
values ({{name|literal}}, {{version}},
        coalesce((select database_id from rowcast.parts limit 1), gen_random_uuid()));

-- name: remove_part
delete from rowcast.parts where name = {{name|literal}};
select not exists (select from rowcast.parts);

-- A schema that holds anything else stays.
-- name: drop_schema
drop table rowcast.parts;
do $$
begin
    drop schema rowcast;
exception when dependent_objects_still_exist or insufficient_privilege then
    null;
end $$;

-- The oid and the cluster's identifier tell a restored or templated copy from its original.
-- name: lineage_prefix
select md5(concat_ws(' ', (select database_id from rowcast.parts limit 1), d.oid,
                     (select system_identifier from pg_control_system()))) || '/'
from pg_database d
where d.datname = current_database()
