-- The source's part of the schema rowcast.
-- name: install
create table rowcast.source_streams (
    name text primary key, -- the group's
    -- Random. It changes when the audits here stop being the sequel of the cuts that were sent.
    history bigint not null,
    place text not null, -- where that history began: a dump or a copy of the database is elsewhere
    cleared text not null -- the bookmark up to which audits may be gone, or empty
);
create table rowcast.source_tables (
    stream text not null,
    id bigint not null,
    incarnation bigint not null,
    relation oid not null,
    schema_name text not null,
    table_name text not null,
    -- Unless it is live, changes may have been missed. One that is gone has left the group.
    state text not null check (state in ('live', 'interrupted', 'gone')),
    facts text not null,
    primary key (stream, id)
);
create index on rowcast.source_tables (relation);
-- The routes at which targets may hold each row of a derived table. The key is its digest.
create table rowcast.source_routes (
    table_id bigint,
    key uuid,
    route_digest bigint,
    route text not null,
    primary key (table_id, key, route_digest)
);
-- A crash empties this along with the application's unlogged tables.
create unlogged table rowcast.source_canary (
    one boolean primary key default true,
    token uuid not null default gen_random_uuid()
);

-- The next three let the agent read past a bad row. Each call costs a subtransaction.

-- The text, with its bytes escaped if it has no UTF-8 form.
create function rowcast.legible(value text) returns text language plpgsql stable strict as $$
begin
    perform convert_to(value, 'UTF8');
    return value;
exception when untranslatable_character or character_not_in_repertoire then
    return encode(convert_to(value, getdatabaseencoding()), 'escape');
end $$;

-- The text as a value of the second argument's type, or NULL if it is none any more.
create function rowcast.parsed(value text, inout result anyelement) language plpgsql stable as $$
begin
    result := value;
exception when others then
    result := null;
end $$;

-- Runs a query on a row, and returns its result or its error.
create function rowcast.probe(query text, subject anyelement, out result text)
language plpgsql stable as $$
begin
    execute query into result using subject;
exception when others then
    result := rowcast.legible(sqlerrm);
end $$;

-- Empties each audit table that is out of turn and holds only what the bookmark covers, or else
-- passes the turn on to an empty one. It never waits for a lock, and as one statement it cannot
-- keep one while the agent is slow. Returns whether any audits are left.
create function rowcast.clear_audits(stream text, bookmark text, covered pg_snapshot)
returns boolean language plpgsql as $$
declare
    turn regclass := format('rowcast.%I', 'turn_' || stream);
    in_turn bigint := pg_sequence_last_value(turn);
    audits regclass;
    uncovered boolean;
    truncated boolean := false;
    vacant integer;
    audits_left boolean := false;
begin
    for slot in 0..2 loop
        audits := format('rowcast.%I', concat('audit_', stream, '_', slot));
        continue when slot = in_turn;
        begin
            if pg_relation_size(audits) > 0 then
                execute format('lock table %s nowait', audits);
                execute format('select exists (select from %1$s where xid >= $1)
                                    or exists (select from %1$s where xid = any ($2))', audits)
                    into uncovered
                    using pg_snapshot_xmax(covered), array(select pg_snapshot_xip(covered));
                if uncovered then
                    raise lock_not_available;
                end if;
                execute format('truncate %s', audits);
                truncated := true;
            end if;
            vacant := slot;
        exception when lock_not_available then
            audits_left := true;
        end;
    end loop;
    if truncated then
        update rowcast.source_streams set cleared = bookmark where name = stream;
    end if;
    if pg_relation_size(format('rowcast.%I', concat('audit_', stream, '_', in_turn))) = 0 then
        return audits_left;
    end if;
    if not truncated and vacant is not null then
        perform setval(turn, vacant);
    end if;
    return true;
end $$;
-- Takes a trigger function from all roles but its owner and the keeper: from those of default
-- privileges too. On a table of their own it would forge audits.
create function rowcast.confine(function_name name, keeper name) returns void
language plpgsql as $$
declare
    revocation text;
begin
    for revocation in
        select format('revoke all on function %s from %s', p.oid::regprocedure,
                      coalesce(nullif(grantee, 0)::regrole::text, 'public'))
        from pg_proc p, aclexplode(coalesce(proacl, acldefault('f', proowner)))
        where proname = function_name and pronamespace = 'rowcast'::regnamespace
          and grantee <> proowner and pg_get_userbyid(grantee) <> keeper
    loop
        execute revocation || ' cascade';
    end loop;
end $$;
revoke all on function rowcast.legible, rowcast.parsed, rowcast.probe, rowcast.clear_audits,
                       rowcast.confine
    from public;

-- The triggers have been removed before this runs.
-- name: uninstall
do $$
declare
    stream text;
begin
    for stream in select name from rowcast.source_streams loop
        execute format('drop function if exists rowcast.%I', 'audit_' || stream);
        execute format('drop sequence if exists rowcast.%I', 'turn_' || stream);
        execute format('drop sequence if exists rowcast.%I', 'reached_' || stream);
        for slot in 0..2 loop
            execute format('drop table if exists rowcast.%I',
                           concat('audit_', stream, '_', slot));
        end loop;
    end loop;
end $$;
drop function rowcast.legible, rowcast.parsed, rowcast.probe, rowcast.clear_audits,
              rowcast.confine;
drop table rowcast.source_tables, rowcast.source_routes, rowcast.source_streams, rowcast.source_canary;

-- Fills {{place}}.
-- name: place
(select concat_ws(' ', system_identifier, d.oid, 'rowcast.source_streams'::regclass::oid)
 from pg_control_system(), pg_database d where d.datname = current_database())

-- A group has three audit tables. The application writes to the one whose number is the sequence's
-- last value, which every transaction sees at once. The third keeps the other two in rotation
-- while a long transaction holds one. (A group's name needs no quoting.)
-- name: create_stream
insert into rowcast.source_streams
values ({{group|literal}}, hashtextextended(gen_random_uuid()::text, 0), {{place}}, '');
create sequence rowcast."turn_{{group}}" minvalue 0 maxvalue 2;
select setval('rowcast."turn_{{group}}"', 0);
-- The number of the newest cut. As a sequence it leaves no dead rows.
create sequence rowcast."reached_{{group}}" minvalue 0;
create table rowcast."audit_{{group}}_0" (
    capture bigint not null,
    statement timestamptz, -- the same in all audits of a statement that has several
    action "char" not null,
    key_count integer not null,
    -- Each key is the text of a row value, with the route as its last field in a routed table.
    keys text,
    old_keys text, -- of updated rows; may be left out where they equal `keys`
    xid xid8 not null default pg_current_xact_id(),
    at timestamptz not null default clock_timestamp()
) with (autovacuum_enabled = off, toast.autovacuum_enabled = off);
alter table rowcast."audit_{{group}}_0"
    alter keys set storage external, alter old_keys set storage external;
create index on rowcast."audit_{{group}}_0" (xid, at);
create table rowcast."audit_{{group}}_1" (like rowcast."audit_{{group}}_0" including all)
    with (autovacuum_enabled = off, toast.autovacuum_enabled = off);
create table rowcast."audit_{{group}}_2" (like rowcast."audit_{{group}}_0" including all)
    with (autovacuum_enabled = off, toast.autovacuum_enabled = off);
alter table rowcast."audit_{{group}}_0" replica identity full;
alter table rowcast."audit_{{group}}_1" replica identity full;
alter table rowcast."audit_{{group}}_2" replica identity full;
-- It runs under the application's search path.
create function rowcast."audit_{{group}}"(bigint, timestamptz, "char", bigint, text, text)
returns boolean language plpgsql as $$
declare
    turn bigint := pg_catalog.pg_sequence_last_value('rowcast."turn_{{group}}"');
begin
    if turn operator(pg_catalog.=) 1 then
        insert into rowcast."audit_{{group}}_1" values ($1, $2, $3, $4, $5, $6);
    elsif turn operator(pg_catalog.=) 2 then
        insert into rowcast."audit_{{group}}_2" values ($1, $2, $3, $4, $5, $6);
    else
        insert into rowcast."audit_{{group}}_0" values ($1, $2, $3, $4, $5, $6);
    end if;
    return true;
end $$;
revoke all on function rowcast."audit_{{group}}" from public;
-- Default privileges may leave others the right to read, which a backup needs, and no more.
do $$
declare
    revocation text;
begin
    for revocation in
        select format('revoke %s on %s from %s cascade', privilege_type, c.oid::regclass,
                      coalesce(nullif(grantee, 0)::regrole::text, 'public'))
        from pg_class c, aclexplode(relacl)
        where relnamespace = 'rowcast'::regnamespace and relname ~ '^(audit|turn|reached|source)_'
          and grantee <> relowner and privilege_type <> 'SELECT'
    loop
        execute revocation;
    end loop;
end $$;

-- Every statement of the agent's is meant to go by an index, whatever the statistics say. Its
-- locks are given up well before the deadlock detector could pick the application as the victim.
-- name: tune_session
set enable_seqscan = off;
set enable_bitmapscan = off;
set max_parallel_workers_per_gather = 0;
set plan_cache_mode = force_generic_plan;
set lock_timeout = '100ms';
select set_config('synchronous_commit', 'local', false)
where current_setting('synchronous_commit') = 'off';

-- Each group's agent shares the first lock, which --uninstall needs alone.
-- name: lock_stream
select pg_try_advisory_lock_shared(hashtext('rowcast source'), 0)
   and pg_try_advisory_lock(hashtext('rowcast group'), hashtext($1))

-- name: lock_all_streams
select pg_try_advisory_lock(hashtext('rowcast source'), 0)

-- name: list_streams
select name from rowcast.source_streams order by name

-- name: find_stream
select place = {{place}} from rowcast.source_streams where name = $1

-- Oids mean nothing in a copy of the database.
-- name: forget_relations
update rowcast.source_tables set relation = 0, state = 'gone' where stream = {{group|literal}};

-- name: start_over
delete from rowcast."audit_{{group}}_0";
delete from rowcast."audit_{{group}}_1";
delete from rowcast."audit_{{group}}_2";
update rowcast.source_streams
set history = hashtextextended(gen_random_uuid()::text, 0), place = {{place}}, cleared = ''
where name = {{group|literal}};

-- name: read_canary
insert into rowcast.source_canary default values on conflict do nothing;
select token from rowcast.source_canary;

-- name: may_install
select not pg_is_in_recovery() and current_setting('transaction_read_only') = 'off',
       coalesce((select has_schema_privilege(oid, 'create') and has_schema_privilege(oid, 'usage')
                 from pg_namespace where nspname = 'rowcast'),
                has_database_privilege(current_database(), 'create')),
       case when to_regnamespace('rowcast') is null
            then format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user)
            else format('GRANT USAGE, CREATE ON SCHEMA rowcast TO %I', current_user) end
